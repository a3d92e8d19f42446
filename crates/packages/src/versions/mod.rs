//! Saves, compares and restores the versions of one skill. The store keeps them on disk.

mod diff;
mod restore;

use std::path::PathBuf;

use skilltrial_core::{Code, Form, Problem, Suite, TestCounts};
use skilltrial_files::paths;
use skilltrial_project::{Environment, Silence, SkillUnderTest};
use skilltrial_store::{FileList, NewVersion, SavedVersion, StoredVersion, VersionStore};

use crate::collect::{CollectedFiles, FollowLinks};
pub use diff::{ChangeKind, FileChange};
pub(crate) use restore::ReplaceScope;
pub use restore::RestoreOutcome;

/// One skill, as it is on disk and in its saved versions.
pub struct SkillVersions {
    pub name: String,
    silence: Silence,
    environment: Environment,
    /// The skill's folder, or the sub-agent's file.
    path: PathBuf,
    form: Form,
    suites: Vec<Suite>,
    read_problems: Vec<Problem>,
}

pub struct SaveOutcome {
    pub version: StoredVersion,
    /// This is false when the version already held the same files.
    pub is_new: bool,
    pub problems: Vec<Problem>,
}

impl SkillVersions {
    pub fn of(tested: SkillUnderTest) -> Self {
        Self {
            name: tested.skill.name.clone(),
            silence: tested.silence,
            environment: tested.environment,
            path: tested.skill.dir.clone(),
            form: tested.skill.form,
            suites: tested.suites,
            read_problems: tested.problems,
        }
    }

    /// Finds what [`SkillUnderTest::find`] does, and also a skill that was deleted after it was
    /// saved.
    pub fn find(path_or_name: &str, environment: &Environment) -> Result<Self, Problem> {
        match SkillUnderTest::find(path_or_name, environment) {
            Ok(tested) => Ok(Self::of(tested)),
            Err(problem) => Self::find_deleted(path_or_name, environment).ok_or(problem),
        }
    }

    fn find_deleted(path_or_name: &str, environment: &Environment) -> Option<Self> {
        let absolute = |path: &str| paths::absolute(&environment.cwd, path);
        let mut candidates = VersionStore::newest_of_each_skill(&environment.cwd);
        candidates.retain(|newest| {
            newest.skill == path_or_name || absolute(&newest.path) == absolute(path_or_name)
        });
        let [only] = candidates.as_slice() else {
            return None;
        };
        Some(Self {
            name: only.skill.clone(),
            silence: Silence::default(),
            environment: environment.clone(),
            path: absolute(&only.path),
            form: only.form,
            suites: Vec::new(),
            read_problems: Vec::new(),
        })
    }

    /// Every skill that has a version.
    pub fn all(environment: &Environment) -> Vec<Self> {
        let find = |newest: StoredVersion| {
            Self::find(&newest.path, environment)
                .or_else(|_| Self::find(&newest.skill, environment))
                .ok()
        };
        let newest = VersionStore::newest_of_each_skill(&environment.cwd);
        newest.into_iter().filter_map(find).collect()
    }

    /// All versions, newest first, and a warning for each that cannot be read.
    pub fn versions(&self) -> (Vec<StoredVersion>, Vec<Problem>) {
        self.store().list()
    }

    /// The version with this name: `3`, `v3` or `latest`.
    pub fn version(&self, name: &str) -> Result<StoredVersion, Problem> {
        self.store().get(name)
    }

    /// The number of the newest version that holds exactly what is on disk now.
    pub fn current(&self) -> Result<Option<u32>, Problem> {
        let on_disk = self.collect()?;
        let all = FileList::of(&on_disk.files);
        let is_same = |version: &&StoredVersion| {
            if version.has_all_tests {
                return version.holds(&all);
            }
            let mut known = on_disk.files.clone();
            known.retain(|name, _| {
                version.has_file(name) || on_disk.path_of(name).starts_with(&self.path)
            });
            version.holds(&FileList::of(&known))
        };
        let (versions, _) = self.versions();
        let same = versions.iter().find(is_same);
        Ok(same.map(|version| version.number))
    }

    /// Saves what is on disk. It adds no version when the newest holds the same files and there is
    /// no new message.
    pub fn save(&self, message: &str) -> Result<SaveOutcome, Problem> {
        let on_disk = self.collect()?;
        if on_disk.files.is_empty() {
            let problem = Problem::error(Code::NoSkill, format!("{} no longer exists", self.name));
            return Err(problem.remedy("`skilltrial version restore` brings it back"));
        }
        let newest = self
            .version("latest")
            .ok()
            .filter(|newest| message.is_empty() || newest.message == message);
        self.save_unless_same(&on_disk, message, newest.as_slice())
    }

    fn save_unless_same(
        &self,
        on_disk: &CollectedFiles,
        message: &str,
        earlier: &[StoredVersion],
    ) -> Result<SaveOutcome, Problem> {
        let SavedVersion { version, is_new } = self.store().save(&NewVersion {
            files: &on_disk.files,
            message,
            tests: TestCounts::of(&self.suites),
            unless_same_as: earlier,
        })?;
        let mut problems = on_disk.problems.clone();
        self.silence.apply(&mut problems);
        Ok(SaveOutcome {
            version,
            is_new,
            problems,
        })
    }

    fn collect(&self) -> Result<CollectedFiles, Problem> {
        let links = FollowLinks::Anywhere;
        let environment = &self.environment;
        CollectedFiles::empty(&self.path, self.form, &self.suites, environment, links)
            .with_skill_and_tests(&self.suites, &self.read_problems)
    }

    fn store(&self) -> VersionStore {
        VersionStore::new(&self.environment.cwd, &self.name, &self.path, self.form)
    }
}
