//! The short names by which a client points at a test, such as `triggers#3`.

use skilltrial_core::text::shorten;
use skilltrial_core::{Case, Problem, Suite};
use skilltrial_project::SkillUnderTest;

use super::error::bad_argument;

const IDS_SUGGESTED: usize = 40;

/// A test with the id that a client knows it by.
pub(super) struct NamedTest<'a> {
    pub id: String,
    pub suite: &'a Suite,
    pub case: &'a Case,
}

/// Joins the ids of a suite and a case, without the skill's name with which the suite's starts.
pub(super) fn id(suite: &str, skill: Option<&str>, case: &str) -> String {
    let short = skill.and_then(|skill| suite.strip_prefix(skill)?.strip_prefix('/'));
    format!("{}#{case}", short.unwrap_or(suite))
}

pub(super) fn all(tested: &SkillUnderTest) -> impl Iterator<Item = NamedTest<'_>> {
    tested.suites.iter().flat_map(move |suite| {
        suite.cases.iter().map(move |case| NamedTest {
            id: id(&suite.id, Some(&tested.skill.name), &case.id),
            suite,
            case,
        })
    })
}

pub(super) fn find<'a>(tested: &'a SkillUnderTest, id: &str) -> Result<NamedTest<'a>, Problem> {
    let found = all(tested).find(|test| test.id == id);
    found.ok_or_else(|| unknown(id, all(tested).map(|test| test.id)))
}

/// Says that there is no such test, and which ones there are.
pub(super) fn unknown(wanted: &str, known: impl Iterator<Item = String>) -> Problem {
    let known: Vec<String> = known.take(IDS_SUGGESTED).collect();
    let message = format!("there is no test `{}`", shorten(wanted, 80));
    if known.is_empty() {
        bad_argument(message, "add tests with save_tests first")
    } else {
        bad_argument(message, format!("use ids such as {}", known.join(", ")))
    }
}
