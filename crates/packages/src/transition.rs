//! TRANSITION: the old names, until their callers have moved.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use skilltrial_core::{Cancel, Problem};
use skilltrial_project::{Environment, Project, SkillUnderTest, Target, secrets};
use skilltrial_store::Redactor;

pub use crate::{
    FileChange as Change, ImportOptions as Choice, PackagedTests as Tests, StoredVersion as Version,
};
use crate::{ImportSource, ImportedSkill, SkillVersions};
pub use skilltrial_core::TestCounts;

#[derive(Clone, Debug)]
pub struct Context {
    pub cwd: PathBuf,
    pub variables: BTreeMap<String, String>,
}

impl Context {
    fn environment(&self) -> Environment {
        Environment::new(&self.cwd, &self.variables)
    }

    pub fn read(&self, path: &str) -> skilltrial_formats::Project {
        Project::open(&Target::path(path), &self.environment()).into_contents()
    }

    pub fn shown(&self, path: &Path) -> String {
        self.environment().display_path(path)
    }

    pub fn redactor(&self) -> Redactor {
        Redactor::new(secrets(&self.variables).into_iter().map(|s| s.value))
    }
}

pub struct Subject(SkillUnderTest);

impl Subject {
    pub fn find(context: &Context, name: &str) -> Result<Self, Problem> {
        SkillUnderTest::find(name, &context.environment()).map(Self)
    }
}

impl Deref for Subject {
    type Target = SkillUnderTest;

    fn deref(&self) -> &SkillUnderTest {
        &self.0
    }
}

pub struct History(SkillVersions);

impl History {
    pub fn find(context: &Context, name: &str) -> Result<Self, Problem> {
        SkillVersions::find(name, &context.environment()).map(Self)
    }

    pub fn all(context: &Context) -> Vec<Self> {
        let all = SkillVersions::all(&context.environment());
        all.into_iter().map(Self).collect()
    }

    pub fn names_a_version(word: &str) -> bool {
        skilltrial_store::VersionStore::is_version_name(word)
    }

    pub fn of(subject: Subject) -> Self {
        Self(SkillVersions::of(subject.0))
    }
}

impl Deref for History {
    type Target = SkillVersions;

    fn deref(&self) -> &SkillVersions {
        &self.0
    }
}

pub struct Offer(ImportSource);

impl Offer {
    pub fn open(context: &Context, source: &str, cancel: &Cancel) -> Result<Self, Problem> {
        ImportSource::open(source, &context.environment(), cancel).map(Self)
    }

    pub fn fetch(context: &Context, url: &str, cancel: &Cancel) -> Result<Self, Problem> {
        ImportSource::fetch(url, &context.environment(), cancel).map(Self)
    }

    pub fn upload(context: &Context, uploads: Vec<(String, Vec<u8>)>) -> Result<Self, Problem> {
        ImportSource::upload(uploads, &context.environment()).map(Self)
    }

    pub fn install(
        &self,
        context: &Context,
        choice: &Choice,
    ) -> Result<Vec<ImportedSkill>, Problem> {
        self.0.install(choice, &context.environment())
    }
}
