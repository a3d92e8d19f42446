//! The tools that plan, start, follow and cancel a run.

use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use serde_json::{Value, json};

use super::Client;
use crate::support::{
    AgentSetup, DESCRIPTION, SKILL, TestProject, load, say, step, with_keys, write_reminder,
};

/// The arguments of a call that waits for the end of the run, and `more`.
fn to_the_end(more: Value) -> Value {
    with_keys(json!({"skill": SKILL, "wait_seconds": 600}), more)
}

/// A project with three trials. The second says when it has started, and is answered only once the
/// sender is dropped.
fn project_with_a_held_trial() -> (TestProject, Receiver<()>, Sender<()>) {
    let project = TestProject::new(AgentSetup::Builtin);
    project.configure(json!({"jobs": 1}));
    let (arrive, arrived) = mpsc::channel();
    let (release, released) = mpsc::channel::<()>();
    let released = Mutex::new(released);
    let held = step(move |seen| {
        _ = arrive.send(());
        _ = released.lock().unwrap().recv();
        load()(seen)
    });
    project.triggers(vec![vec![load()], vec![held], vec![load()]], vec![]);
    (project, arrived, release)
}

#[test]
fn a_run_is_planned_reports_progress_and_leaves_evidence() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(
        vec![vec![load()], vec![say("No skill needed.")]],
        vec![vec![]],
    );
    project.evals(
        vec![vec![load(), write_reminder()]],
        &["It is signed \"Accounts Receivable\""],
    );
    let mut client = Client::start(&project, "");
    client
        .call("plan_run", json!({"skill": SKILL}))
        .says("Ready to run")
        .says("5 trials");
    assert_eq!(project.provider.trials_started(), 0);

    client
        .call("start_run", to_the_end(json!({})))
        .says("FAILED")
        .says("that failed: triggers#2");
    let done = Vec::from_iter(
        client
            .progress
            .iter()
            .map(|report| report["progress"].as_f64().unwrap()),
    );
    assert!(
        done.is_sorted_by(|one, next| one < next) && done.last() == Some(&5.0),
        "{done:?}"
    );
    assert_eq!(client.progress.last().unwrap()["total"], 5.0);

    client
        .call("get_results", json!({"test": "triggers#2"}))
        .says("loaded no skill")
        .says("No skill needed.");
    let task = client.call("get_results", json!({"skill": SKILL, "test": "evals#1"}));
    task.says("without_skill, repeat 1: loaded no skill\n  FAILED: It is signed")
        .says("held: It is signed");
    project.skill(DESCRIPTION, "", "Be rude.");
    client
        .call("get_results", json!({"skill": SKILL}))
        .says("OUT OF DATE: SKILL.md");

    // What a client claims changes no verdict.
    let claim = json!([{"id": "triggers#2", "passed": true}]);
    client.call(
        "update_evaluation",
        json!({"skill": SKILL, "model": "m", "method": "fresh_context", "results": claim}),
    );
    assert_eq!(project.json("report", 1).json["verdict"], "fail");
}

#[test]
fn a_client_can_lower_a_cap_and_never_raise_one() {
    for (in_file, flag, asked, paid) in [
        (json!(2), "", 5, 2),
        (json!(null), "--max-trials 3", 5, 3),
        (json!(3), "", 1, 1),
    ] {
        let project = TestProject::new(AgentSetup::Builtin);
        project.configure(json!({"max_trials": in_file}));
        project.triggers(vec![vec![load()]; 6], vec![]);
        Client::start(&project, flag)
            .call("start_run", to_the_end(json!({"max_trials": asked})))
            .says("capped");
        assert_eq!(project.provider.trials_started(), paid);
    }
}

#[test]
fn a_huge_run_needs_a_cap() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(vec![vec![load()]; 2], vec![]);
    let mut client = Client::start(&project, "");
    for tool in ["plan_run", "start_run"] {
        client
            .refused(tool, to_the_end(json!({"repeats": 501})))
            .says("uncapped-run");
    }
    assert_eq!(project.provider.trials_started(), 0);
}

#[test]
fn a_long_run_is_followed_cancelled_and_resumed() {
    let (project, arrived, release) = project_with_a_held_trial();
    let mut client = Client::start(&project, "");
    client
        .call("start_run", json!({"skill": SKILL, "wait_seconds": 0}))
        .says("Still running");
    arrived.recv().unwrap();
    client
        .call("follow_run", json!({"wait_seconds": 0}))
        .says("1/3 trials");
    client
        .refused("start_run", json!({"skill": SKILL}))
        .says("call follow_run or cancel_run first");
    client
        .call("cancel_run", json!({}))
        .says("\"resume\": true");
    assert_eq!(project.provider.trials_started(), 2);

    drop(release);
    client
        .call("start_run", to_the_end(json!({"resume": true})))
        .says("PASSED");
    assert_eq!(project.provider.trials_started(), 4);
}

#[test]
fn a_call_that_the_client_gives_up_on_leaves_the_run_going() {
    let (project, arrived, release) = project_with_a_held_trial();
    let mut client = Client::start(&project, "");
    let call = json!({"name": "start_run", "arguments": to_the_end(json!({}))});
    let id = client.begin("tools/call", call);
    arrived.recv_timeout(Duration::from_secs(120)).unwrap();
    client.send(json!({"method": "notifications/cancelled", "params": {"requestId": id}}));
    client
        .call("follow_run", json!({"wait_seconds": 1}))
        .says("Still running");
    drop(release);
    client
        .call("follow_run", json!({"wait_seconds": 120}))
        .says("PASSED");
    assert_eq!(project.provider.trials_started(), 3);
}

#[test]
fn hanging_up_stops_the_spending() {
    let (project, arrived, _release) = project_with_a_held_trial();
    let mut client = Client::start(&project, "");
    let call = json!({"name": "start_run", "arguments": to_the_end(json!({}))});
    client.begin("tools/call", call);
    arrived.recv_timeout(Duration::from_secs(120)).unwrap();
    drop(client);
    let stored: Value =
        serde_json::from_slice(&project.command("report --json").output().unwrap().stdout).unwrap();
    assert_eq!(stored["stopped"]["cause"], "interrupted");
    assert_eq!(stored["trials"]["measured"], 1);
    assert_eq!(project.provider.trials_started(), 2);
}
