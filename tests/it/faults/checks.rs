//! Checks and set-up commands that are missing, never end, or leave something running.

use serde_json::{Value, json};

use super::injection::{FOR_EVER, work};
use super::subtests::{Subtest, subtest};
use crate::support::{AgentSetup, TestProject};

fn checked_by(setup: AgentSetup, mut check: Value) -> TestProject {
    let project = TestProject::new(setup);
    check["type"] = json!("run_command");
    project.task(vec![vec![work()]], json!([check]), json!({}));
    project
}

#[test]
fn a_missing_checker_is_not_the_skills_failure() {
    let project = checked_by(
        AgentSetup::Builtin,
        json!({"command": "no-such-checker out.txt"}),
    );
    let run = project.json("run", 3);
    assert_eq!(run.causes(), ["check_broken"]);
    run.assert_no_rate();
}

#[test]
fn a_check_is_heard_out_while_its_children_hold_its_pipes() {
    // The output has no line end, and one child has neither our marker nor its parent's session.
    let command = format!("printf ok; env -i setsid {FOR_EVER} & {FOR_EVER} &");
    let project = checked_by(
        AgentSetup::Builtin,
        json!({"command": command, "expected_stdout": "ok"}),
    );
    project.json("run", 0);
    project.assert_nothing_left();
}

#[test]
fn a_server_from_the_set_up_may_go_on_logging() {
    let project = TestProject::new(AgentSetup::Builtin);
    let server = "(until [ -e out.txt ]; do sleep 0.05; done; \
                  echo one; sleep 0.1; echo two; touch served) &";
    let check =
        json!({"type": "run_command", "command": "until [ -e served ]; do sleep 0.05; done"});
    project.task(
        vec![vec![work()]],
        json!([check]),
        json!({"pre_run": [{"command": server}]}),
    );
    project.json("run", 0);
}

#[test]
fn a_failed_set_up_is_unmeasured_and_free() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.configure(json!({"setup": ["echo no database >&2; exit 7"]}));
    project.file_task(vec![vec![work()]]);
    project.text("run", 3).says("exited with 7: no database");
    assert_eq!(project.provider.agent_requests().len(), 0);
}

/// The agent's work may be what hangs, so a check that runs out of time fails.
pub fn slow_subtests(setup: AgentSetup) -> Vec<Subtest> {
    let commands = [
        format!("trap '' TERM; while :; do (setsid {FOR_EVER} &); sleep 0.2; done"),
        "while :; do echo more; echo more >&2; sleep 0.01; done".to_owned(),
    ];
    let never_ends = |command: String| {
        subtest(format!("check `{command}`, {setup:?}"), move || {
            let project = checked_by(setup, json!({"command": command, "timeout": 2}));
            project.text("run", 1).says("timed out after 2 s");
            project.assert_nothing_left();
        })
    };
    commands.map(never_ends).into()
}
