//! The short names by which a client points at a test, such as `triggers#3`.

use std::collections::HashMap;
use std::path::PathBuf;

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

/// For each skill, the request that each id stood for when the client last read the tests. An id
/// may be a position, and a client may send several edits before it reads again.
#[derive(Default)]
pub(super) struct IdsAsRead(HashMap<PathBuf, HashMap<String, String>>);

impl IdsAsRead {
    /// The client has been shown the tests as they are.
    pub fn reset(&mut self, tested: &SkillUnderTest) {
        self.0.remove(&tested.skill.dir);
        self.add_new(tested);
    }

    /// Takes note of the ids that have no meaning yet.
    pub fn add_new(&mut self, tested: &SkillUnderTest) {
        let prompts = self.0.entry(tested.skill.dir.clone()).or_default();
        for test in all(tested) {
            prompts
                .entry(test.id)
                .or_insert_with(|| test.case.prompt.clone());
        }
    }

    /// The client has given the test with this id a new request.
    pub fn reword(&mut self, tested: &SkillUnderTest, id: String, prompt: String) {
        let prompts = self.0.entry(tested.skill.dir.clone()).or_default();
        prompts.insert(id, prompt);
    }

    /// The id that the test which the client means has now.
    pub fn current(&self, tested: &SkillUnderTest, id: &str) -> Result<String, Problem> {
        let prompts = self.0.get(&tested.skill.dir);
        let Some(prompt) = prompts.and_then(|prompts| prompts.get(id)) else {
            return Ok(id.to_owned());
        };
        let suite_of = |id: &str| id.split('#').next().map(str::to_owned);
        let is_meant =
            |test: &NamedTest| test.case.prompt == *prompt && suite_of(&test.id) == suite_of(id);
        all(tested)
            .find(is_meant)
            .map(|test| test.id)
            .ok_or_else(|| {
                let message = format!("{id} has been removed or reworded since it was read");
                bad_argument(
                    message,
                    "get_document shows the tests with their ids as they are now",
                )
            })
    }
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
