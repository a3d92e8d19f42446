//! Drafts tasks: a happy path and edge cases, with their files, persona and checks.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use skilltrial_core::SuiteKind;
use skilltrial_core::text::{one_line, shorten};
use skilltrial_grade::blocks;

use super::check::{DraftCheck, what_the_judge_sees};
use crate::drafts::lint::{DraftEntry, lint_drafts};
use crate::error::AuthorError;
use crate::schema::{list, object, one_of, text};
use crate::session::AuthorSession;
use crate::session::ask::{AuthorQuestion, retain_valid};

/// More tasks than this, with their files, may not fit in one reply.
const TASKS_PER_QUESTION: usize = 4;
const EXISTING_SHOWN: usize = 40;
const TYPES: [&str; 2] = ["happy-path", "edge-case"];

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(expecting = "struct Scenario")]
pub struct DraftTask {
    name: String,
    #[serde(rename = "type")]
    type_name: String,
    pub prompt: String,
    pub expected_output: String,
    files: Vec<InputFile>,
    /// The model gives one persona for all the tasks of a reply.
    #[serde(skip_deserializing)]
    persona: String,
    /// Facts that the simulated user gives only when asked.
    user_knows: Vec<String>,
    pub checks: Vec<DraftCheck>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct InputFile {
    path: String,
    content: String,
}

#[derive(Deserialize)]
struct TasksReply {
    persona: String,
    tasks: Vec<DraftTask>,
}

/// How many questions it takes to draft this many tasks.
pub fn questions(wanted: usize) -> usize {
    wanted.div_ceil(TASKS_PER_QUESTION)
}

/// Drafts at most as many tasks as are wanted. `brief` tells the model what they are to be about.
pub fn draft(
    session: &AuthorSession<'_>,
    brief: &str,
    wanted: usize,
) -> Result<Vec<DraftTask>, AuthorError> {
    let mut drafted = Vec::new();
    for _ in 0..questions(wanted) {
        let size = TASKS_PER_QUESTION.min(wanted - drafted.len());
        match ask_batch(session, brief, &drafted, size) {
            Err(AuthorError::UnusableReply(_)) if !drafted.is_empty() => break,
            batch => drafted.extend(batch?),
        }
    }
    Ok(drafted)
}

fn ask_batch(
    session: &AuthorSession<'_>,
    brief: &str,
    earlier: &[DraftTask],
    size: usize,
) -> Result<Vec<DraftTask>, AuthorError> {
    let existing = earlier
        .iter()
        .map(|task| &task.prompt)
        .chain(session.cases(SuiteKind::Task).map(|case| &case.prompt))
        .take(EXISTING_SHOWN)
        .map(|prompt| format!("- {}", shorten(&one_line(prompt), 400)));
    let material = [
        brief.to_owned(),
        blocks::write("existing tasks", &Vec::from_iter(existing).join("\n")),
        what_the_judge_sees(session.context.host),
        format!("Number of tasks to write: {size}\n"),
    ];
    let question = AuthorQuestion {
        step: "drafting tasks",
        instructions: concat!(include_str!("tasks.txt"), include_str!("checks.txt")),
        material: material.concat(),
        schema: schema(),
    };
    session.ask(&question, |TasksReply { persona, mut tasks }, faults| {
        tasks.truncate(size);
        for task in &mut tasks {
            task.persona = one_line(&persona);
            task.user_knows.retain(|fact| !fact.trim().is_empty());
            retain_valid(&mut task.checks, faults, |check| check.validate());
        }
        drop_what_lint_refuses(session, earlier, &mut tasks, faults);
        if tasks.is_empty() && faults.is_empty() {
            faults.push("it holds no task".to_owned());
        }
        (!tasks.is_empty()).then_some(tasks)
    })
}

fn schema() -> Value {
    let file = object([("path", text()), ("content", text())]);
    let task = object([
        ("name", text()),
        ("type", one_of(&TYPES)),
        ("prompt", text()),
        ("files", list(file)),
        ("expected_output", text()),
        ("user_knows", list(text())),
        ("checks", list(DraftCheck::schema())),
    ]);
    object([("persona", text()), ("tasks", list(task))])
}

/// Drops one faulty check or task at a time. Dropping a check can spoil its task, so lint looks
/// again after each, until it finds nothing.
fn drop_what_lint_refuses(
    session: &AuthorSession<'_>,
    earlier: &[DraftTask],
    tasks: &mut Vec<DraftTask>,
    faults: &mut Vec<String>,
) {
    loop {
        retain_valid(tasks, faults, |task| task.validate());
        let entries = Vec::from_iter(earlier.iter().chain(&*tasks).map(DraftTask::lint_entry));
        // A check goes before a whole task does, since that may be enough to save the task.
        let next = lint_drafts(session, &entries)
            .into_iter()
            .filter(|fault| fault.draft >= earlier.len())
            .min_by_key(|fault| fault.check.is_none());
        let Some(fault) = next else { return };
        let position = fault.draft - earlier.len();
        let Some(task) = tasks.get_mut(position) else {
            return;
        };
        faults.push(format!("in the task \"{}\": {}", task.name, fault.message));
        if let Some(check) = fault.check
            && check < task.checks.len()
        {
            task.checks.remove(check);
        } else {
            tasks.remove(position);
        }
    }
}

impl DraftTask {
    /// The keys of its saved entry other than its prompt, expected output and checks.
    pub fn extra_keys(&self) -> Map<String, Value> {
        let fields = [
            ("name", json!(self.name)),
            ("type", json!(self.type_name)),
            ("files", json!(self.files)),
            ("persona", json!(self.persona)),
            ("persona_modifications", json!(self.user_knows)),
        ];
        fields
            .into_iter()
            .filter(|(_, value)| *value != json!([]) && value != "")
            .map(|(key, value)| (key.to_owned(), value))
            .collect()
    }

    /// The task as the user is shown it.
    pub fn lines(&self) -> Vec<String> {
        let files = Vec::from_iter(self.files.iter().map(|file| file.path.as_str()));
        let rows = [
            ("request", &self.prompt),
            ("files", &files.join(", ")),
            ("persona", &self.persona),
            ("if asked", &self.user_knows.join(" ")),
        ];
        let mut lines = vec![
            String::new(),
            format!("Task {} ({})", self.name, self.type_name),
        ];
        for (name, text) in rows {
            if !text.is_empty() {
                lines.push(format!("  {name:<11}{}", shorten(&one_line(text), 400)));
            }
        }
        lines.extend(self.checks.iter().map(DraftCheck::line));
        lines
    }

    fn validate(&self) -> Result<(), String> {
        if self.checks.is_empty() || !TYPES.contains(&self.type_name.as_str()) {
            let name = &self.name;
            return Err(format!(
                "the task \"{name}\" has no usable check, or an unknown type"
            ));
        }
        Ok(())
    }

    fn lint_entry(&self) -> DraftEntry {
        DraftEntry {
            fields: json!({
                "prompt": self.prompt,
                "expected_output": self.expected_output,
                "files": self.files,
            }),
            checks: self.checks.iter().map(DraftCheck::entry).collect(),
        }
    }
}
