//! `save_tests`: adds, changes and removes tests in a skill's own test files.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use skilltrial_core::{Problem, SuiteKind};
use skilltrial_formats::edit::{EditableCheck, EditableTest};
use skilltrial_packages::SkillVersions;

use super::test_edits::TestEdits;
use super::text::{self, brief};
use super::{Arguments, CallContext, ToolResult, bad_argument};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SaveTests {
    /// A skill's name or folder, or a sub-agent's file
    #[serde(alias = "name")]
    skill: String,
    /// Trigger tests to add or change
    #[serde(default)]
    triggers: Vec<GivenTrigger>,
    /// Task tests to add or change
    #[serde(default)]
    tasks: Vec<GivenTask>,
    /// The ids of tests to remove
    #[serde(default)]
    remove: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GivenTrigger {
    /// To reword a test: its id from get_document
    id: Option<String>,
    /// A request as a user would type it
    #[serde(alias = "prompt")]
    query: String,
    should_trigger: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GivenTask {
    /// To change a test: its id from get_document. What you leave out stays as it is
    id: Option<String>,
    /// The request, with every detail that it needs
    prompt: String,
    /// What a good result looks like, in one line
    expected_output: Option<String>,
    /// Statements that anyone could verify from the output
    expectations: Option<Vec<String>>,
    /// Existing files to start with, from the skill's folder, such as evals/files/form.pdf
    files: Option<Vec<String>>,
}

impl Arguments for SaveTests {
    const DESCRIPTION: &str = "Adds, changes or removes tests in a skill's own test files, and \
        lints the result. Other tests stay. A test with the same request is updated, not added \
        twice. Get the user's agreement first.";
    const EXAMPLE: &str = concat!(
        r#"{"skill": "pdf-forms", "#,
        r#""triggers": [{"query": "Fill in this W-9", "should_trigger": true}], "#,
        r#""tasks": [{"prompt": "Fill in form.pdf for Acme Ltd", "#,
        r#""expectations": ["Every field has a value"]}]}"#
    );

    fn carry_out(mut self, call: &CallContext) -> ToolResult {
        if self.triggers.is_empty() && self.tasks.is_empty() && self.remove.is_empty() {
            let remedy = format!("pass arguments such as {}", Self::EXAMPLE);
            return Err(bad_argument("there is nothing to save", remedy).into());
        }
        let _writing = call.lock_writes();
        let before = call.find_skill(&self.skill)?;
        let mut ids = call.server.ids_as_read.lock();
        ids.add_new(&before);
        let reworded = self.reworded();
        for id in self.ids() {
            *id = ids.current(&before, id)?;
        }
        let mut edits = TestEdits::new(&before);
        self.apply_to(&mut edits)?;

        let counts = edits.counts();
        let mut reply = format!(
            "Added {}, changed {}, removed {}.",
            counts.added, counts.changed, counts.removed
        );
        if counts.changed + counts.removed > 0 {
            let saved = SkillVersions::of(before.clone()).save("")?;
            let number = saved.version.number;
            reply += &format!(" The tests as they were are in version {number}.");
        }
        let files = edits.save()?.join(" and ");

        let after = call.find_skill(&self.skill)?;
        for (id, prompt) in reworded {
            ids.reword(&after, id, prompt);
        }
        ids.add_new(&after);
        Ok(format!(
            "{reply} Wrote {files}.\n\
             {} now has {}. Ids keep their meaning until get_document shows the new ones.\n{}",
            after.skill.name,
            after.counts(),
            text::problems(&after.lint(), call.environment())
        ))
    }
}

impl SaveTests {
    fn ids(&mut self) -> impl Iterator<Item = &mut String> {
        let triggers = self.triggers.iter_mut().flat_map(|test| &mut test.id);
        let tasks = self.tasks.iter_mut().flat_map(|test| &mut test.id);
        triggers.chain(tasks).chain(&mut self.remove)
    }

    /// The id and the request of each test that is changed by its id.
    fn reworded(&self) -> Vec<(String, String)> {
        let triggers = self.triggers.iter().map(|test| (&test.id, &test.query));
        let tasks = self.tasks.iter().map(|test| (&test.id, &test.prompt));
        let given = triggers.chain(tasks);
        given
            .filter_map(|(id, prompt)| Some((id.clone()?, prompt.clone())))
            .collect()
    }

    fn apply_to(&self, edits: &mut TestEdits) -> Result<(), Problem> {
        // The tests to remove are located before any other edit can move them.
        let mut removals = Vec::new();
        for id in &self.remove {
            removals.push(edits.locate(id)?);
        }
        for trigger in &self.triggers {
            let id = trigger.id.as_deref();
            edits.put(SuiteKind::Trigger, id, &trigger.query, |test| {
                test.should_trigger = Some(trigger.should_trigger);
                Ok(())
            })?;
        }
        for task in &self.tasks {
            let id = task.id.as_deref();
            edits.put(SuiteKind::Task, id, &task.prompt, |test| task.fill(test))?;
        }
        for location in &removals {
            edits.remove(location)?;
        }
        Ok(())
    }
}

impl GivenTask {
    /// Sets the parts of the test that were given, and keeps the others.
    fn fill(&self, test: &mut EditableTest) -> Result<(), Problem> {
        if let Some(expected_output) = &self.expected_output {
            test.expected_output = expected_output.clone();
        }
        if let Some(files) = &self.files {
            test.files = files.clone();
        }
        if let Some(expectations) = &self.expectations {
            let mut checks = Vec::new();
            for expectation in expectations {
                checks.push(check_for(expectation, &test.checks)?);
            }
            test.checks = checks;
        }
        if test.checks.is_empty() && test.expected_output.trim().is_empty() {
            let message = format!("the task \"{}\" checks nothing", brief(&self.prompt, 60));
            let remedy = "give it `expectations` or an `expected_output`";
            return Err(bad_argument(message, remedy));
        }
        Ok(())
    }
}

/// The existing check with this wording, or else a new statement for the judge.
fn check_for(expectation: &str, existing: &[EditableCheck]) -> Result<EditableCheck, Problem> {
    if let Some(check) = existing.iter().find(|check| check.text == expectation) {
        return Ok(check.clone());
    }
    // The editor would make a machine check of an object, and a client may not add commands to run.
    if let Ok(Value::Object(_)) = serde_json::from_str(expectation) {
        let message = "an expectation is a JSON object";
        return Err(bad_argument(message, "say in words what must hold"));
    }
    Ok(EditableCheck::new(expectation))
}
