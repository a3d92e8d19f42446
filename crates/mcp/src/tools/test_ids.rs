//! The short names by which a client points at a test, such as `triggers#3`.

use skilltrial_core::text::shorten;
use skilltrial_core::{Case, Problem, Suite};
use skilltrial_project::SkillUnderTest;

use super::bad_argument;

pub(super) fn id(suite: &str, skill: Option<&str>, case: &str) -> String {
    let short = skill
        .and_then(|skill| suite.strip_prefix(skill)?.strip_prefix('/'))
        .unwrap_or(suite);
    format!("{short}#{case}")
}

pub(super) fn all(subject: &SkillUnderTest) -> impl Iterator<Item = (String, &Suite, &Case)> {
    subject.suites.iter().flat_map(move |suite| {
        suite.cases.iter().map(move |case| {
            (
                id(&suite.id, Some(&subject.skill.name), &case.id),
                suite,
                case,
            )
        })
    })
}

pub(super) fn find<'a>(
    subject: &'a SkillUnderTest,
    wanted: &str,
) -> Result<(&'a Suite, &'a Case), Problem> {
    let found = all(subject)
        .find(|(id, ..)| id == wanted)
        .map(|(_, suite, case)| (suite, case));
    found.ok_or_else(|| unknown(wanted, all(subject).map(|(id, ..)| id)))
}

pub(super) fn unknown(wanted: &str, ids: impl Iterator<Item = String>) -> Problem {
    let ids = Vec::from_iter(ids.take(40)).join(", ");
    let remedy = if ids.is_empty() {
        "add tests with save_tests first".into()
    } else {
        format!("use ids such as {ids}")
    };
    bad_argument(
        format!("there is no test `{}`", shorten(wanted, 80)),
        remedy,
    )
}
