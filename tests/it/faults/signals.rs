//! Ctrl-C, SIGTERM, `kill -9` and closed pipes.

use std::fs::{self, File};
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use rustix::process::{Signal, kill_process};
use serde_json::json;

use super::injection::{Breakage, CLAUDE_SETUPS, FOR_EVER, refusal, stall, work};
use super::processes::{RunningCommand, wait_for};
use super::program::fake_claude;
use super::subtests::{run_subtests, subtest};
use crate::support::{AgentSetup, Provider, TestProject, bash, load, say, step};

/// Starts four tasks, two at a time, and returns when the first has ended and the next two hang in
/// a command with a child.
fn start_hanging_run(setup: AgentSetup) -> (TestProject, RunningCommand, Breakage) {
    let project = TestProject::new(setup);
    let breakage = Breakage::default();
    let hangs = vec![breakage.step(bash(&format!("setsid {FOR_EVER} & {FOR_EVER}")), work())];
    project.file_task(vec![vec![work()], hangs.clone(), hangs, vec![work()]]);
    let running = project.start("run -j 2 --json");
    wait_for("the commands", || project.hanging_commands() == 4);
    (project, running, breakage)
}

fn survives(signal: Signal, setup: AgentSetup) {
    let (project, running, breakage) = start_hanging_run(setup);
    let expected = if signal == Signal::KILL {
        running.kill();
        [1, 0, 3]
    } else {
        running.signal(signal);
        let run = running.finish(130);
        assert_eq!(run.counts(), [1, 2, 1]);
        assert_eq!(run.causes(), ["interrupted"]);
        run.counts()
    };
    project.assert_nothing_left();
    let stored = project.json("report", 130);
    assert_eq!(stored.counts(), expected);
    assert_eq!(stored.metric("pass_rate"), Some(1.0));
    assert_eq!(stored.json["verdict"], "not_measured");
    assert_ne!(stored.json["spend"]["cost"]["is"], "exact");

    breakage.mend();
    let resumed = project.json("run --resume --fresh", 0);
    assert_eq!(resumed.run_id(), stored.run_id());
    assert_eq!(resumed.counts(), [4, 0, 0]);
    assert_eq!(project.provider.trials_started(), 6);
    // What the lost attempts cost is either counted, or said to be missing.
    let spend = &resumed.json["spend"];
    let asked = project.provider.agent_requests().len();
    assert!(
        spend["requests"] == asked || spend["tokens_complete"] == false,
        "{spend} after {asked} requests"
    );
}

#[test]
fn a_signal_loses_no_trial_and_leaves_nothing() {
    let signals = [Signal::INT, Signal::TERM, Signal::HUP, Signal::KILL];
    run_subtests(
        2,
        signals.map(|signal| {
            subtest(format!("{signal:?}"), move || {
                survives(signal, AgentSetup::Builtin)
            })
        }),
    );
}

#[test]
#[ignore = "needs Claude Code"]
fn a_signal_leaves_nothing_of_claude_code() {
    let of_setup = |setup| {
        [Signal::INT, Signal::KILL].map(|signal| {
            subtest(format!("{signal:?}, {setup:?}"), move || {
                survives(signal, setup)
            })
        })
    };
    run_subtests(2, CLAUDE_SETUPS.into_iter().flat_map(of_setup));
}

#[test]
fn the_next_run_sweeps_up_after_killed_supervisors() {
    let (project, running, breakage) = start_hanging_run(AgentSetup::Builtin);
    for (pid, _) in project
        .processes()
        .into_iter()
        .filter(|(_, line)| line.contains(" supervise "))
    {
        kill_process(pid, Signal::KILL).unwrap();
    }
    running.kill();
    assert_eq!(project.hanging_commands(), 4);
    // A supervisor that is killed while it deletes leaves such a folder.
    let half_removed = project.path("../tmp/skt-0123456789ab");
    fs::create_dir_all(half_removed.join("workspace")).unwrap();
    File::open(half_removed)
        .unwrap()
        .set_modified(SystemTime::now() - Duration::from_secs(7200))
        .unwrap();

    breakage.mend();
    project.json("run", 0);
    project.assert_nothing_left();
}

#[test]
fn ctrl_c_ends_a_back_off() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(vec![vec![refusal(429, "slow down", Some(290))]], vec![]);
    let running = RunningCommand::new(
        project
            .command("run --json")
            .stderr(File::create(project.path("../stderr")).unwrap()),
    );
    wait_for("the pause", || {
        project.read("../stderr").contains("waiting 290 s")
    });
    running.signal(Signal::INT);
    let run = running.finish(130);
    run.assert_no_rate();
    assert!(run.json["setting"]["duration_ms"].as_u64().unwrap() < 290_000);
    assert_eq!(project.provider.agent_requests().len(), 1);
}

#[test]
fn the_agents_work_outlives_a_signal_during_judging() {
    for signal in [Signal::INT, Signal::KILL] {
        let project = TestProject::new(AgentSetup::Builtin);
        project.configure(json!({"against": "none", "fresh": true, "user": "none"}));
        project.evals(
            vec![vec![say("CaseKind regards")]],
            &["It says \"CaseKind regards\""],
        );
        project.provider.set_judge(stall());
        let running = project.start("run");
        wait_for("the judge", || {
            !project.provider.judge_requests().is_empty()
        });
        running.signal(signal);
        project.assert_nothing_left();
        project.json("report", 130).assert_no_rate();
        project.provider.set_judge(step(Provider::fair_judge));
        assert_eq!(project.json("run --resume", 0).counts(), [1, 0, 0]);
        assert_eq!(project.provider.trials_started(), 1);
    }
}

#[test]
fn a_check_that_ctrl_c_cut_off_has_not_failed() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.task(
        vec![vec![work()]],
        json!([{"type": "run_command", "command": FOR_EVER, "timeout": 600}]),
        json!({}),
    );
    let running = project.start("run --json");
    wait_for("the check", || project.hanging_commands() == 1);
    running.signal(Signal::INT);
    let run = running.finish(130);
    assert_eq!(run.causes(), ["interrupted"]);
    run.assert_no_rate();
    project.assert_nothing_left();
}

#[test]
fn closed_pipes_change_neither_the_run_nor_its_exit_code() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(vec![vec![load()], vec![say("No.")]], vec![]);
    let closed = || Stdio::from(std::io::pipe().unwrap().1);
    let piped = project
        .command("run --fresh")
        .stdout(closed())
        .stderr(closed())
        .status()
        .unwrap();
    assert_eq!(project.json("report", 1).counts(), [2, 0, 0]);
    let absent = project
        .command_in_shell(&[], r#"exec "$@" <&- >&- 2>&-"#, "run --fresh")
        .status()
        .unwrap();
    assert_eq!(project.json("report", 1).counts(), [2, 0, 0]);
    assert_eq!([piped.code(), absent.code()], [Some(1); 2]);
    project.assert_nothing_left();
}

/// The fake `claude` hangs in the rehearsal.
#[test]
fn ctrl_c_in_the_rehearsal_stores_the_run_but_never_over_another() {
    let mut project = TestProject::new(AgentSetup::Builtin);
    project.triggers(vec![vec![load()]], vec![]);
    let earlier = project.json("run --run-dir out", 0);
    project.configure(json!({"agent": "claude-code"}));
    fake_claude(
        &mut project,
        &format!("[ \"$1\" = --version ] && echo 2.1.358 || {FOR_EVER}"),
    );
    let interrupted = |flags: &str, exit_code| {
        let running = project.start(&format!("run --json {flags}"));
        wait_for("the rehearsal", || project.hanging_commands() == 1);
        running.signal(Signal::INT);
        running.finish(exit_code)
    };
    interrupted("--run-dir out --resume", 2).problem("resume-changed");
    interrupted("--run-dir out", 2).problem("run-dir-occupied");
    assert_eq!(project.json("report out", 0).figures(), earlier.figures());
    assert_eq!(interrupted("", 130).counts(), [0, 0, 1]);
    project.assert_nothing_left();
}
