//! `update_evaluation`: takes the results of tests that the client ran itself.

use std::collections::HashSet;
use std::time::SystemTime;

use schemars::JsonSchema;
use serde::Deserialize;
use skilltrial_core::SuiteKind;
use skilltrial_core::text::count;

use super::reply::brief;
use super::{Arguments, Call, Reply, bad_argument, test_ids};
use crate::reported::{Method, Report, Reported};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct UpdateEvaluation {
    /// A skill's name or folder, or a sub-agent's file
    #[serde(alias = "name")]
    skill: String,
    /// The model that the tests ran on
    model: String,
    /// `fresh_context`: each request went to a fresh agent with the skill installed. `simulated_selection`: a fresh agent chose from names and descriptions
    method: Method,
    /// One for each test that you ran. Leave out any that you could not run
    results: Vec<Given>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Given {
    /// The test's id from get_document
    id: String,
    /// A trigger test: the skill loaded or stayed out, as labelled. A task: every check held, with the skill
    passed: bool,
    /// A task: every check held without the skill
    passed_without_skill: Option<bool>,
    /// The evidence, in a sentence or two
    #[serde(default)]
    note: String,
}

impl Arguments for UpdateEvaluation {
    const DESCRIPTION: &str = "Records the results of tests that you ran yourself, when start_run is not possible. \
        They are shown as unverified, under your name, and decide no gate. Do not repeat a start_run's results here.";
    const EXAMPLE: &str = r#"{"skill": "pdf-forms", "model": "the-model-id", "method": "fresh_context", "results": [{"id": "triggers#1", "passed": true, "note": "loaded in the first turn"}]}"#;

    fn carry_out(self, call: &Call) -> Reply {
        let (subject, context) = (call.subject(&self.skill)?, call.context());
        if self.results.is_empty() || self.model.trim().is_empty() {
            let remedy = format!("pass arguments such as {}", Self::EXAMPLE);
            return Err(bad_argument("`model` and `results` must not be empty", remedy).into());
        }
        // Masked before it is shortened, which could cut a secret in two.
        let redactor = context.redactor();
        let kept = |text: &str, limit| brief(&redactor.text(text), limit);
        let (mut seen, mut results) = (HashSet::new(), Vec::new());
        for Given {
            id,
            passed,
            passed_without_skill,
            note,
        } in &self.results
        {
            let (suite, case) = test_ids::find(&subject, id)?;
            if !seen.insert(id) {
                return Err(bad_argument(
                    format!("{id} has two results"),
                    "give one for each test",
                )
                .into());
            }
            results.push(Reported {
                kind: suite.kind,
                prompt: case.prompt.clone(),
                should_trigger: case.should_trigger(),
                passed: *passed,
                passed_without_skill: passed_without_skill
                    .filter(|_| suite.kind == SuiteKind::Task),
                note: kept(note, 600),
            });
        }
        let report = Report {
            at: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            place: context.shown(&subject.skill.dir),
            client: kept(&call.client, 80),
            model: kept(&self.model, 80),
            method: self.method,
            results,
            skill_hashes: skilltrial_engine::skill_hashes(&subject.skill),
        };
        let _alone = call.alone();
        report.save(context)?;
        let missing = test_ids::all(&subject).count().saturating_sub(seen.len());
        let missing = if missing > 0 {
            format!(" No result was given for {}.", count(missing, "test"))
        } else {
            String::new()
        };
        Ok(format!(
            "Recorded: {report}.{missing}\nThey show in the workbench (`skilltrial serve`) and decide no gate."
        ))
    }
}
