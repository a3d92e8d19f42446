//! The mark that says where a test came from, when its author did not write it.

use std::path::{Path, PathBuf};

use skilltrial_core::{Format, Problem, Skill, Suite, SuiteKind};

use super::json::JsonMap;
use super::{EditableCheck, EditableTest, TestList, TextFile, table};
use crate::paths;

const KEY: &str = "origin";

#[derive(Clone, Copy)]
pub enum TestOrigin {
    /// A model wrote and labelled it.
    Model,
    /// It is a request from an agent's log, which a person labelled.
    RealUse,
}

impl TestOrigin {
    /// Adds the mark to the keys of a test or a check.
    pub fn mark(self, mut entry: JsonMap) -> JsonMap {
        entry.insert(KEY.to_owned(), self.name().into());
        entry
    }

    fn name(self) -> &'static str {
        match self {
            Self::Model => "model-labelled",
            Self::RealUse => "real-use",
        }
    }
}

/// Saves one more trigger test of the skill, and returns the file that has it now. `suites` are
/// those of the project.
pub fn add_marked_trigger(
    skill: &Skill,
    suites: &[Suite],
    prompt: &str,
    should_fire: bool,
    origin: TestOrigin,
) -> Result<PathBuf, Problem> {
    let mark = origin.mark(JsonMap::new());
    let is_own_table = |suite: &&Suite| {
        suite.format == Format::Triggers
            && suite.skill.as_ref().is_some_and(|it| it.dir == skill.dir)
            && matches!(&*paths::extension(&suite.source.file), "csv" | "tsv")
    };
    for suite in suites.iter().filter(is_own_table) {
        if let Ok(mut file) = TextFile::open(&suite.source.file)
            && let Some(text) =
                table::with_trigger(&file.text(), &skill.name, prompt, should_fire, mark.clone())
        {
            file.save(&text)?;
            return Ok(file.path().to_owned());
        }
    }
    let path = TestList::path_for_marked(SuiteKind::Trigger, skill, suites);
    let mut list = TestList::open(&path, skill)?;
    list.add_with(&EditableTest::trigger(prompt, should_fire), mark)?;
    list.save()?;
    Ok(path)
}

impl TestList {
    /// The skill's own file of this kind. If a test could not be marked there, it is the first file
    /// with the usual name, or that name and a number, that is free or can take the mark.
    pub fn path_for_marked(kind: SuiteKind, skill: &Skill, suites: &[Suite]) -> PathBuf {
        let own = Self::path_for(kind, skill, suites);
        let usual = Self::path_for(kind, skill, &[]);
        let stem = usual.file_stem().unwrap_or_default().to_string_lossy();
        let numbered = (2..100).map(|number| usual.with_file_name(format!("{stem}-{number}.json")));
        [own, usual.clone()]
            .into_iter()
            .chain(numbered)
            .find(|file| file.symlink_metadata().is_err() || keeps_mark(file, skill, kind))
            .unwrap_or(usual.clone())
    }
}

/// Whether a test that is added to this file keeps its mark. It tries one, in memory.
fn keeps_mark(file: &Path, skill: &Skill, kind: SuiteKind) -> bool {
    if std::fs::read_to_string(file).is_err() {
        return false;
    }
    let Ok(mut list) = TestList::open(file, skill) else {
        return false;
    };
    let mut test = EditableTest::trigger("x", true);
    if kind == SuiteKind::Task {
        test.checks = vec![EditableCheck::new("x")];
    }
    let origin = TestOrigin::Model;
    let marks_before = list.text().matches(origin.name()).count();
    list.add_with(&test, origin.mark(JsonMap::new())).is_ok()
        && list.text().matches(origin.name()).count() > marks_before
}
