//! `update_evaluation`: takes the results of tests that the client ran itself.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Deserialize;
use skilltrial_core::text::count;
use skilltrial_core::{Problem, SuiteKind};
use skilltrial_history::{ReportedResult, ReportedRun, TriggerMethod};
use skilltrial_project::SkillUnderTest;

use super::test_ids::{self, NamedTest};
use super::text::brief;
use super::{Arguments, CallContext, ToolResult, bad_argument};

const LONGEST_NAME: usize = 80;
const LONGEST_NOTE: usize = 600;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct UpdateEvaluation {
    /// A skill's name or folder, or a sub-agent's file
    #[serde(alias = "name")]
    skill: String,
    /// The model that the tests ran on
    model: String,
    #[schemars(
        description = "`fresh_context`: each request went to a fresh agent with the skill \
            installed. `simulated_selection`: a fresh agent chose from names and descriptions"
    )]
    method: TriggerMethod,
    /// One for each test that you ran. Leave out any that you could not run
    results: Vec<GivenResult>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GivenResult {
    /// The test's id from get_document
    id: String,
    #[schemars(
        description = "A trigger test: the skill loaded or stayed out, as labelled. A task: every \
            check held, with the skill"
    )]
    passed: bool,
    /// A task: every check held without the skill
    passed_without_skill: Option<bool>,
    /// The evidence, in a sentence or two
    #[serde(default)]
    note: String,
}

impl Arguments for UpdateEvaluation {
    const DESCRIPTION: &str = "Records the results of tests that you ran yourself, when start_run \
        is not possible. They are shown as unverified, under your name, and decide no gate. Do \
        not repeat a start_run's results here.";
    const EXAMPLE: &str = concat!(
        r#"{"skill": "pdf-forms", "model": "the-model-id", "method": "fresh_context", "#,
        r#""results": [{"id": "triggers#1", "passed": true, "note": "loaded in the first turn"}]}"#
    );

    fn carry_out(self, call: &CallContext) -> ToolResult {
        let tested = call.find_skill(&self.skill)?;
        if self.results.is_empty() || self.model.trim().is_empty() {
            let remedy = format!("pass arguments such as {}", Self::EXAMPLE);
            return Err(bad_argument("`model` and `results` must not be empty", remedy).into());
        }
        let reported = ReportedRun::new(
            &tested,
            safe_to_store(call, &call.client, LONGEST_NAME),
            safe_to_store(call, &self.model, LONGEST_NAME),
            self.method,
            match_with_tests(call, &tested, &self.results)?,
        );
        let _writing = call.lock_writes();
        reported.save(call.environment())?;

        let mut text = format!("Recorded: {reported}.");
        let test_count = test_ids::all(&tested).count();
        let missing = test_count.saturating_sub(reported.results.len());
        if missing > 0 {
            text += &format!(" No result was given for {}.", count(missing, "test"));
        }
        Ok(text + "\nThey show in the workbench (`skilltrial serve`) and decide no gate.")
    }
}

/// Looks up the test of each result. A test that is unknown, or has two results, is refused.
fn match_with_tests(
    call: &CallContext,
    tested: &SkillUnderTest,
    given_results: &[GivenResult],
) -> Result<Vec<ReportedResult>, Problem> {
    let mut seen_ids = HashSet::new();
    let mut results = Vec::new();
    for given in given_results {
        let NamedTest { suite, case, .. } = test_ids::find(tested, &given.id)?;
        if !seen_ids.insert(&given.id) {
            let message = format!("{} has two results", given.id);
            return Err(bad_argument(message, "give one for each test"));
        }
        results.push(ReportedResult {
            kind: suite.kind,
            prompt: case.prompt.clone(),
            should_trigger: case.should_trigger(),
            passed: given.passed,
            passed_without_skill: match suite.kind {
                SuiteKind::Task => given.passed_without_skill,
                SuiteKind::Trigger => None,
            },
            note: safe_to_store(call, &given.note, LONGEST_NOTE),
        });
    }
    Ok(results)
}

/// The text is masked before it is shortened, since shortening could cut a secret in two.
fn safe_to_store(call: &CallContext, text: &str, most_characters: usize) -> String {
    brief(&call.redact(text), most_characters)
}
