//! A run that was stored in format 1 opens whole in every later version. Never edit `format-one/`:
//! a change that breaks these tests needs a default for its new field, or a new format and a
//! migration.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use skilltrial_store::RunDir;

use crate::support::{AgentSetup, TestProject, files_under};

/// The run has three trigger trials, of which one was refused, and a judged task in two arms that
/// were compared blind.
fn stored_run() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/faults/format-one")
}

/// Whether `read` has all that `stored` has. It may have more.
fn holds(read: &Value, stored: &Value) -> bool {
    match (read, stored) {
        (Value::Object(_), Value::Object(fields)) => {
            fields.iter().all(|(key, value)| holds(&read[key], value))
        }
        (Value::Array(read), Value::Array(stored)) => {
            read.len() == stored.len()
                && read
                    .iter()
                    .zip(stored)
                    .all(|(read, stored)| holds(read, stored))
        }
        _ => read == stored,
    }
}

#[test]
fn every_stored_field_is_read() {
    let assert_whole = |mut read: Value, file: PathBuf| {
        read["format"] = json!(1);
        let stored = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
        assert!(
            holds(&read, &stored),
            "{} was read as {read:#}",
            file.display()
        );
    };
    let (dir, run) = RunDir::open(&stored_run()).unwrap();
    assert_whole(json!(run), stored_run().join("run.json"));
    let trials = Vec::from_iter(
        run.manifest
            .plan
            .trial_keys()
            .map(|key| dir.trial(&key).unwrap()),
    );
    assert_eq!(trials.len(), 5);
    for trial in trials {
        assert_whole(
            json!(trial.load().unwrap().unwrap()),
            trial.path().join("task.json"),
        );
    }
}

#[test]
fn it_is_reported_as_it_was() {
    let project = TestProject::new(AgentSetup::Builtin);
    for file in files_under(&stored_run()) {
        let name = file.strip_prefix(stored_run()).unwrap().display();
        project.write(&format!("old/{name}"), fs::read_to_string(&file).unwrap());
    }
    let run = project.json("report old", 3);
    assert_eq!(run.counts(), [4, 1, 0]);
    assert_eq!(run.causes(), ["request_rejected"]);
    let suites = run.json["suites"].as_array().unwrap().iter();
    let rates = Value::from_iter(suites.map(|suite| {
        json!([
            suite["kind"],
            suite["arm"],
            suite["metrics"]["pass_rate"]["value"]
        ])
    }));
    let expected = json!([
        ["task", "with_skill", 1.0],
        ["task", "without_skill", 0.0],
        ["trigger", "with_skill", 1.0]
    ]);
    assert_eq!(rates, expected);
    project
        .text("report old --format html", 3)
        .says("Please pay. Accounts Receivable");
}
