//! The stored result of `ablate`, and whether it is out of date.

use std::path::Path;

use skilltrial_ablation::Coverage;
use skilltrial_core::{Code, PlannedSuite, Problem, RunPlan, SuiteKind};
use skilltrial_project::SkillUnderTest;
use skilltrial_store::{Journal, StoreError, short_hash};

use crate::changed_files;

const FILE: &str = "ablation.json";

/// The skill's newest result, with what has changed since.
pub fn read(tested: &SkillUnderTest) -> Result<Option<Coverage>, StoreError> {
    let Some(mut coverage): Option<Coverage> = journal(tested).read(FILE)? else {
        return Ok(None);
    };
    coverage.changed = changed_files(&coverage.skill_hashes, &tested.skill, &tested.suites);
    coverage.have_tests_changed = coverage.tests_hash != tests_hash(tested);
    Ok(Some(coverage))
}

/// The error for a skill that has no result.
pub fn missing(tested: &SkillUnderTest) -> Problem {
    let message = format!("the parts of {} have not been measured", tested.skill.name);
    Problem::error(Code::NoAblation, message).remedy("`skilltrial ablate` measures them")
}

/// A result with gaps never takes the place of a complete one that still holds.
pub fn write(tested: &SkillUnderTest, coverage: &Coverage) -> Result<(), StoreError> {
    let has_a_better_one = read(tested)
        .is_ok_and(|stored| stored.is_some_and(|it| it.is_complete() && it.is_current()));
    if has_a_better_one && !coverage.is_complete() {
        return Ok(());
    }
    journal(tested).write(FILE, coverage)
}

/// A hash of what the skill's tasks ask and check.
pub fn tests_hash(tested: &SkillUnderTest) -> String {
    let suites = tested.suites.iter().filter(|it| it.kind == SuiteKind::Task);
    let cases = suites.flat_map(|suite| &suite.cases);
    let asked = Vec::from_iter(cases.map(|it| (&it.prompt, &it.expected_output, &it.checks)));
    short_hash(&asked)
}

/// The results that are about the very versions of the skills that this run tested.
pub(crate) fn of_run(cwd: &Path, plan: &RunPlan) -> Vec<Coverage> {
    let all = Journal::all(cwd).filter_map(|journal| journal.read::<Coverage>(FILE).ok()?);
    let mut found = Vec::from_iter(
        all.filter(|coverage| plan.suites.iter().any(|suite| is_about(coverage, suite))),
    );
    found.sort_by(|one, other| one.skill.cmp(&other.skill));
    found
}

fn is_about(coverage: &Coverage, suite: &PlannedSuite) -> bool {
    let parts = coverage.parts.iter();
    let mut files = parts.flat_map(|part| part.more_files.iter().chain([&part.file]));
    suite.skill.as_ref() == Some(&coverage.skill)
        && files.all(|file| suite.skill_hashes.get(file) == coverage.skill_hashes.get(file))
}

fn journal(tested: &SkillUnderTest) -> Journal {
    Journal::of(&tested.skill, &tested.environment.cwd)
}
