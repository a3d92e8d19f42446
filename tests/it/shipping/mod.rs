//! Shards, CI, `init`, and the files that ship beside the program.

mod action;
mod changed;
mod github;
mod init;
mod kubernetes;
mod manual;
mod shards;

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use skilltrial_formats::Frontmatter;

use crate::support::TestProject;

/// A file of this repository.
fn shipped(path: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn yaml_documents(path: &str) -> Vec<Value> {
    let read = |text: &str| {
        let keys = Frontmatter::parse(&format!("---\n{text}\n---\n")).keys;
        Value::Object(
            keys.into_iter()
                .map(|key| (key.name, key.value.unwrap()))
                .collect(),
        )
    };
    std::fs::read_to_string(shipped(path))
        .unwrap()
        .split("\n---\n")
        .map(read)
        .collect()
}

/// The project's `PATH`, with `skilltrial` on it.
fn search_path(project: &TestProject) -> String {
    let binary = PathBuf::from(env!("CARGO_BIN_EXE_skilltrial"));
    format!(
        "{}:{}",
        binary.parent().unwrap().display(),
        project.env["PATH"]
    )
}

/// A program to start in the project, which can call `skilltrial` by name.
fn program(project: &TestProject, name: &str) -> Command {
    let mut command = project.program(name);
    command.env("PATH", search_path(project));
    command
}

#[track_caller]
fn sh(project: &TestProject, script: &str) {
    let output = program(project, "sh")
        .args(["-ec", script])
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{script}\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
}

/// Commits all that is there, in a new repository if there is none.
fn commit(project: &TestProject) {
    sh(
        project,
        "git init -q -b main; git add -A; \
         git -c user.name=t -c user.email=t@example.com commit -qm change",
    );
}
