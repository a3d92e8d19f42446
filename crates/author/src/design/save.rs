//! Adds drafts to the skill's test files, in the dialect that those have.

use std::path::PathBuf;

use serde_json::{Map, Value};
use skilltrial_core::{Problem, SuiteKind};
use skilltrial_formats::edit::{Statement, Test, TestList};

use super::ORIGIN;
use super::requests::Request;
use super::scenarios::Scenario;
use crate::FileChange;
use crate::desk::AuthorSession;

pub fn changes(
    desk: &AuthorSession<'_>,
    tasks: &[Scenario],
    requests: &[Request],
) -> Result<Vec<FileChange>, Problem> {
    let tasks = tasks.iter().map(|task| {
        let test = Test {
            prompt: task.prompt.clone(),
            expected_output: task.expected_output.clone(),
            checks: task
                .checks
                .iter()
                .map(|check| statement(check.entry()))
                .collect(),
            ..Test::default()
        };
        (test, task.extras())
    });
    let requests = requests.iter().map(|request| {
        let notes = [("meant_for", &request.meant_for), ("doubt", &request.doubt)];
        let notes = notes
            .into_iter()
            .filter_map(|(key, note)| Some((key.to_owned(), note.clone()?.into())));
        (
            Test::trigger(&request.query, request.should_trigger),
            notes.collect(),
        )
    });
    let mut lists: Vec<TestList> = Vec::new();
    for (kind, tests) in [
        (SuiteKind::Task, Vec::from_iter(tasks)),
        (SuiteKind::Trigger, requests.collect()),
    ] {
        if tests.is_empty() {
            continue;
        }
        let file = file_for(desk, kind);
        let open = lists.pop_if(|list| list.file().path() == file);
        let mut list = open.map_or_else(|| TestList::open(&file, &desk.skill), Ok)?;
        for (test, extras) in tests {
            list.add_with(&test, marked(extras))?;
        }
        lists.push(list);
    }
    Ok(lists.iter().map(change).collect())
}

pub fn marked(mut entry: Map<String, Value>) -> Map<String, Value> {
    entry.insert(ORIGIN.0.to_owned(), ORIGIN.1.into());
    entry
}

pub fn statement(entry: Map<String, Value>) -> Statement {
    Statement::new(Value::from(entry).to_string())
}

/// With the byte-order mark and the line endings that the file has.
pub fn change(list: &TestList) -> FileChange {
    let file = list.file().path().to_owned();
    let before = fs_err::read_to_string(&file).ok();
    let old = before.as_deref().unwrap_or_default();
    let mark = if old.starts_with('\u{feff}') {
        "\u{feff}"
    } else {
        ""
    };
    let after = mark.to_owned()
        + &list
            .text()
            .replace('\n', if old.contains("\r\n") { "\r\n" } else { "\n" });
    FileChange {
        file,
        before,
        after: Some(after),
    }
}

/// The skill's own file of this kind, unless a draft could not be marked there.
fn file_for(desk: &AuthorSession<'_>, kind: SuiteKind) -> PathBuf {
    let takes_marks = |file: &PathBuf| {
        let probe = |mut list: TestList| {
            let test = Test {
                checks: Vec::from_iter((kind == SuiteKind::Task).then(|| Statement::new("x"))),
                ..Test::trigger("x", true)
            };
            let before = list.text().matches(ORIGIN.1).count();
            list.add_with(&test, marked(Map::new())).is_ok()
                && list.text().matches(ORIGIN.1).count() > before
        };
        fs_err::read_to_string(file).is_ok() && TestList::open(file, &desk.skill).is_ok_and(probe)
    };
    let usual = TestList::path_for(kind, &desk.skill, &[]);
    let stem = usual.file_stem().unwrap_or_default().to_string_lossy();
    let numbered = (2..100).map(|number| usual.with_file_name(format!("{stem}-{number}.json")));
    let own = TestList::path_for(kind, &desk.skill, &desk.project.suites);
    let mut files = [own, usual.clone()].into_iter().chain(numbered);
    files
        .find(|file| file.symlink_metadata().is_err() || takes_marks(file))
        .unwrap_or(usual.clone())
}
