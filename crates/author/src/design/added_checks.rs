//! Drafted checks for a task that exists: which are usable, and adding them to its file.

use serde_json::{Map, Value, json};
use skilltrial_core::text::one_line;
use skilltrial_core::{Case, Code, Input, Problem, Suite, SuiteKind};
use skilltrial_formats::edit::{EditableCheck, TestList};

use super::check::DraftCheck;
use super::save;
use crate::drafts::lint::{DraftEntry, lint_drafts};
use crate::session::AuthorSession;
use crate::session::ask::retain_valid;

const MOST_CHECKS_PER_TASK: usize = 4;

/// Keeps the drafts whose checks are new to the case, and that lint accepts.
pub fn keep_usable<T>(
    session: &AuthorSession<'_>,
    case: &Case,
    mut drafts: Vec<T>,
    check_of: fn(&T) -> &DraftCheck,
    faults: &mut Vec<String>,
) -> Vec<T> {
    let existing = Vec::from_iter(case.checks.iter().map(|check| one_line(&check.description)));
    drafts.retain(|draft| !existing.contains(&one_line(&check_of(draft).text)));
    retain_valid(&mut drafts, faults, |draft| check_of(draft).validate());
    drafts.truncate(MOST_CHECKS_PER_TASK);
    let refused = lint_drafts(session, &[lint_entry(case, drafts.iter().map(check_of))]);
    let mut accepted = Vec::new();
    for (position, draft) in drafts.into_iter().enumerate() {
        match refused.iter().find(|fault| fault.check == Some(position)) {
            Some(fault) => faults.push(fault.message.clone()),
            None => accepted.push(draft),
        }
    }
    accepted
}

/// The case with the drafted checks, for lint. It has the case's starting files, since a check
/// that those already satisfy cannot fail.
fn lint_entry<'a>(case: &Case, drafts: impl Iterator<Item = &'a DraftCheck>) -> DraftEntry {
    let files = Vec::from_iter(case.workspace.inputs.iter().filter_map(inline_file));
    let mut checks = Vec::from_iter(drafts.map(DraftCheck::entry));
    // The existing checks follow in words. Without them, lint would take a new check that forbids
    // something to be all that the case has.
    for check in &case.checks {
        checks.push(Map::from_iter([(
            "text".to_owned(),
            check.description.as_str().into(),
        )]));
    }
    DraftEntry {
        fields: json!({"prompt": case.prompt, "files": files}),
        checks,
    }
}

fn inline_file(input: &Input) -> Option<Value> {
    match input {
        Input::Inline { to, content, .. } => Some(json!({"path": to, "content": content})),
        Input::Copy { to, from, .. } => {
            Some(json!({"path": to, "content": fs_err::read_to_string(from).ok()?}))
        }
        Input::Repo { .. } => None,
    }
}

pub fn add_checks<'a>(
    list: &mut TestList,
    suite: &Suite,
    case: &Case,
    drafts: impl Iterator<Item = &'a DraftCheck>,
) -> Result<(), Problem> {
    // Tasks may share a prompt, so it is their order that tells them apart.
    let task_number = suite
        .cases
        .iter()
        .position(|other| other.id == case.id)
        .unwrap_or_default();
    let found = list
        .tests()
        .iter()
        .enumerate()
        .filter(|(position, _)| list.kind(*position) == SuiteKind::Task)
        .nth(task_number);
    let (position, mut test) = match found {
        Some((position, test)) if test.prompt.trim() == case.prompt.trim() => {
            (position, test.clone())
        }
        _ => {
            let message = "the task is no longer where it was";
            return Err(Problem::error(Code::FileChanged, message).at(&case.source));
        }
    };
    // The expected output is judged only while there is no check, so it becomes a check itself.
    if test.checks.is_empty() && !test.expected_output.is_empty() {
        test.checks.push(EditableCheck::new(&test.expected_output));
    }
    for draft in drafts {
        test.checks
            .push(save::statement(save::with_origin(draft.entry())));
    }
    list.change(position, &test)?;
    Ok(())
}
