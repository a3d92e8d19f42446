//! `SKILLTRIAL_LOG` writes diagnostic lines to stderr.

use serde_json::Value;

use crate::support::{AgentSetup, KEY, TestProject, load};

/// Runs one trial, and gives what was written to stderr.
fn stderr_with(level: Option<&str>) -> String {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(vec![vec![load()]], vec![]);
    let mut command = project.command("run --json");
    if let Some(level) = level {
        command.env("SKILLTRIAL_LOG", level);
    }
    let output = command.output().unwrap();
    let document: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(document["verdict"], "pass");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn lines_are_written_only_on_request_and_hold_no_key() {
    assert!(!stderr_with(None).contains("DEBUG"));
    let log = stderr_with(Some("trace"));
    assert!(log.contains("the run starts"), "{log}");
    assert!(!log.contains(KEY), "{log}");
}

#[test]
fn a_value_that_is_no_level_is_pointed_out() {
    assert!(stderr_with(Some("yes")).contains("SKILLTRIAL_LOG is ignored"));
}
