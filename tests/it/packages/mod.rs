//! Versions, export and import.

mod export;
mod git;
mod import;
mod round_trip;
mod secrets;
mod subagents;
mod versions;

use std::collections::BTreeMap;
use std::fs;
use std::io::{Cursor, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::{Value, json};
use zip::write::SimpleFileOptions;

use crate::support::{AgentSetup, SKILL, TestProject, files_under};

/// A skill with a program, both kinds of test and an input.
pub fn project() -> TestProject {
    let project = TestProject::new(AgentSetup::Builtin);
    project.write(&inside("scripts/send.sh"), "#!/bin/sh\necho sent\n");
    fs::set_permissions(
        project.path(&inside("scripts/send.sh")),
        fs::Permissions::from_mode(0o755),
    )
    .unwrap();
    project.write(&inside("evals/files/ledger.csv"), "who,owes\nAcme,40\n");
    let task = json!({"id": 1, "prompt": "Chase ledger.csv", "files": ["evals/files/ledger.csv"], "expectations": ["Names Acme"]});
    project.write(
        &inside("evals/evals.json"),
        json!({"skill_name": SKILL, "evals": [task]}),
    );
    let triggers = json!([{"query": "Chase Acme", "should_trigger": true}, {"query": "Pay Acme", "should_trigger": false}]);
    project.write(&inside("evals/triggers.json"), triggers);
    project
}

pub fn inside(path: &str) -> String {
    format!("{SKILL}/{path}")
}

/// Each file's content, and whether it is a program.
fn contents(folder: &Path) -> BTreeMap<String, (String, bool)> {
    let entry = |file: std::path::PathBuf| {
        let is_program = file.metadata().unwrap().permissions().mode() & 0o100 != 0;
        let text = String::from_utf8_lossy(&fs::read(&file).unwrap()).into_owned();
        (
            file.strip_prefix(folder).unwrap().display().to_string(),
            (text, is_program),
        )
    };
    files_under(folder).into_iter().map(entry).collect()
}

fn names(folder: &Path) -> Vec<String> {
    contents(folder).into_keys().collect()
}

/// What `list` says of each case, in an order and form that no file name decides.
fn cases(listing: &Value) -> Vec<String> {
    let facts = |case: &Value| {
        json!([
            case["kind"],
            case["prompt"],
            case["should_trigger"],
            case["checks"]
        ])
        .to_string()
    };
    let mut cases = Vec::from_iter(listing["cases"].as_array().unwrap().iter().map(facts));
    cases.sort();
    cases
}

pub fn skill_text(name: &str) -> String {
    format!("---\nname: {name}\ndescription: Does what {name} does.\n---\nThe body.\n")
}

/// A content that starts with `-> ` makes a link.
pub fn zip_of(entries: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in entries {
        if let Some(target) = content.strip_prefix("-> ") {
            zip.add_symlink(*name, target, SimpleFileOptions::default())
                .unwrap();
        } else {
            zip.start_file(*name, SimpleFileOptions::default()).unwrap();
            zip.write_all(content.as_bytes()).unwrap();
        }
    }
    zip.finish().unwrap().into_inner()
}
