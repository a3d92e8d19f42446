use std::fs;

use serde_json::{Value, json};
use skilltrial_core::{Problem, Severity};
use skilltrial_formats::{ReadRequest, read};
use skilltrial_lint::lint;

pub const DESCRIPTION: &str =
    "Fills PDF forms, merges scanned contracts and extracts invoice tables.";

pub fn skill(fields: &str, body: &str) -> String {
    format!("---\nname: paperwork\n{fields}\n---\n{body}\n")
}

pub fn good_skill(body: &str) -> String {
    skill(&format!("description: {DESCRIPTION}"), body)
}

/// Writes the files, with a sound `paperwork/SKILL.md` unless they replace it, and lints them.
/// Gives the findings and the reader's problems.
pub fn lint_and_read(files: &[(&str, &str)]) -> (Vec<Problem>, Vec<Problem>) {
    let root = tempfile::tempdir().unwrap();
    for (path, content) in [("paperwork/SKILL.md", good_skill("Work carefully.").as_str())]
        .iter()
        .chain(files)
    {
        let path = root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    let project = read(&ReadRequest {
        cwd: root.path().to_owned(),
        ..ReadRequest::default()
    });
    (lint(&project), project.problems)
}

pub fn lint_files(files: &[(&str, &str)]) -> Vec<Problem> {
    let (findings, unread) = lint_and_read(files);
    assert!(!unread.iter().any(Problem::is_error), "{unread:#?}");
    findings
}

pub fn lint_skill(text: &str) -> Vec<Problem> {
    lint_files(&[("paperwork/SKILL.md", text)])
}

/// A trigger file with one request a line, from line 2.
pub fn triggers(positives: &[&str], negatives: &[&str]) -> String {
    let labelled = positives
        .iter()
        .map(|query| (query, true))
        .chain(negatives.iter().map(|query| (query, false)));
    let rows: Vec<_> = labelled
        .map(|(query, fires)| json!({ "query": query, "should_trigger": fires }).to_string())
        .collect();
    format!("[\n{}\n]", rows.join(",\n"))
}

pub fn lint_triggers(positives: &[&str], negatives: &[&str]) -> Vec<Problem> {
    lint_files(&[(
        "paperwork/evals/triggers.json",
        &triggers(positives, negatives),
    )])
}

pub fn evals(case: Value) -> String {
    json!({ "skill_name": "paperwork", "evals": [case] }).to_string()
}

pub fn codes(problems: &[Problem]) -> Vec<&str> {
    problems.iter().map(|problem| problem.code.name()).collect()
}

/// The codes of the errors and warnings.
pub fn faults(problems: &[Problem]) -> Vec<&str> {
    let faults = problems.iter().filter(|it| it.severity != Severity::Note);
    faults.map(|problem| problem.code.name()).collect()
}

pub fn severity_of(code: &str, problems: &[Problem]) -> Option<Severity> {
    let problem = problems.iter().find(|it| it.code.name() == code)?;
    Some(problem.severity)
}

/// The rule fires on the first and stays quiet on the second. Gives the finding.
#[track_caller]
pub fn tells_apart(code: &str, faulty: Vec<Problem>, sound: Vec<Problem>) -> Problem {
    assert!(
        !codes(&sound).contains(&code),
        "{code} on sound input: {sound:#?}"
    );
    assert!(codes(&faulty).contains(&code), "no {code}: {faulty:#?}");
    faulty
        .into_iter()
        .find(|problem| problem.code.name() == code)
        .unwrap()
}
