//! Adds drafts to the skill's test files, in the dialect that those have.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};
use skilltrial_core::{Problem, Skill, SuiteKind};
use skilltrial_formats::edit::{EditableCheck, EditableTest, TestList, TestOrigin};

use super::tasks::DraftTask;
use crate::drafts::requests::DraftRequest;
use crate::proposal::file_change::FileChange;
use crate::session::AuthorSession;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// The changes that add these drafts to the skill's files. `lists` are those edited already.
pub fn changes(
    session: &AuthorSession<'_>,
    mut lists: Vec<TestList>,
    tasks: &[DraftTask],
    requests: &[DraftRequest],
) -> Result<Vec<FileChange>, Problem> {
    if !tasks.is_empty() {
        let mut list = take_or_open(
            &mut lists,
            &file_for(session, SuiteKind::Task),
            &session.skill,
        )?;
        for task in tasks {
            let test = EditableTest {
                prompt: task.prompt.clone(),
                expected_output: task.expected_output.clone(),
                checks: task
                    .checks
                    .iter()
                    .map(|check| statement(check.entry()))
                    .collect(),
                ..EditableTest::default()
            };
            list.add_with(&test, with_origin(task.extra_keys()))?;
        }
        lists.push(list);
    }
    if !requests.is_empty() {
        let mut list = take_or_open(
            &mut lists,
            &file_for(session, SuiteKind::Trigger),
            &session.skill,
        )?;
        for request in requests {
            let test = EditableTest::trigger(&request.query, request.should_trigger);
            list.add_with(&test, with_origin(notes(request)))?;
        }
        lists.push(list);
    }
    Ok(lists.iter().map(file_change).collect())
}

/// Takes the list of `file` out of the edited ones, so that its edits are kept. Otherwise it opens
/// the file.
pub fn take_or_open(
    edited: &mut Vec<TestList>,
    file: &Path,
    skill: &Skill,
) -> Result<TestList, Problem> {
    match edited.iter().position(|list| list.file().path() == file) {
        Some(position) => Ok(edited.remove(position)),
        None => TestList::open(file, skill),
    }
}

/// Marks the entry as written by a model.
pub fn with_origin(entry: Map<String, Value>) -> Map<String, Value> {
    TestOrigin::Model.mark(entry)
}

pub fn statement(entry: Map<String, Value>) -> EditableCheck {
    EditableCheck::new(Value::from(entry).to_string())
}

/// The change that saves the list, with the byte-order mark and line endings that its file has.
pub fn file_change(list: &TestList) -> FileChange {
    let file = list.file().path().to_owned();
    let before = fs_err::read_to_string(&file).ok();
    let old = before.as_deref().unwrap_or_default();
    let mut after = list.text().to_owned();
    if old.contains("\r\n") {
        after = after.replace('\n', "\r\n");
    }
    if old.starts_with(BYTE_ORDER_MARK) {
        after.insert(0, BYTE_ORDER_MARK);
    }
    FileChange::new(file, before, Some(after))
}

fn notes(request: &DraftRequest) -> Map<String, Value> {
    let mut notes = Map::new();
    if let Some(neighbour) = &request.meant_for {
        notes.insert("meant_for".to_owned(), neighbour.as_str().into());
    }
    if let Some(doubt) = &request.doubt {
        notes.insert("doubt".to_owned(), doubt.as_str().into());
    }
    notes
}

fn file_for(session: &AuthorSession<'_>, kind: SuiteKind) -> PathBuf {
    TestList::path_for_marked(kind, &session.skill, &session.project_suites)
}
