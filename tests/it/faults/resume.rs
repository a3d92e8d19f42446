//! What `--resume` reruns and refuses, and runs that share a project.

use std::fs;
use std::sync::{Arc, Barrier};

use serde_json::json;

use super::injection::{at_first, stall, work};
use super::processes::wait_for;
use crate::support::{
    AgentSetup, BODY, DESCRIPTION, TestProject, bash, fail, files_under, load, say, step,
};

#[test]
fn only_what_has_no_result_is_run_again() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.configure(json!({"fresh": true}));
    let rejected_late = vec![bash("pwd"), at_first(1, fail(400), load())];
    project.triggers(
        vec![vec![load()], vec![say("No.")], rejected_late, vec![load()]],
        vec![],
    );
    assert_eq!(
        project.json("run -j 1 --max-trials 3", 1).counts(),
        [2, 1, 1]
    );
    let resumed = project.json("run --resume", 1);
    assert_eq!(resumed.counts(), [4, 0, 0]);
    assert_eq!(resumed.metric("recall.yes"), Some(0.75));
    assert_eq!(
        project.provider.trials_started(),
        5,
        "a failed trial gets no second chance"
    );
    assert_eq!(
        resumed.json["spend"]["requests"], 6,
        "the lost attempt's answered request still counts"
    );

    assert_eq!(project.json("run --resume", 1).figures(), resumed.figures());
    assert_eq!(project.provider.trials_started(), 5);
}

#[test]
fn an_edited_input_is_noticed() {
    type Edit = fn(&TestProject);
    fn replace(project: &TestProject, old: &str, new: &str) {
        project.write("task.yaml", project.read("task.yaml").replace(old, new));
    }
    let edits: [Edit; 7] = [
        |project| project.skill("Chases overdue invoices.", "", BODY),
        |project| project.skill(DESCRIPTION, "", "Sign nothing."),
        |project| project.write("invoice-chaser/terms.md", "Net 30."),
        |project| project.write("start/ledger.csv", "2"),
        |project| replace(project, "of the ledger", "of the book"),
        |project| replace(project, "out.txt", "other.txt"),
        |project| project.configure(json!({"model": "anthropic/another"})),
    ];
    for (number, edit) in edits.into_iter().enumerate() {
        let project = TestProject::new(AgentSetup::Builtin);
        project.write("start/ledger.csv", "1");
        let start =
            json!({"sandbox": {"template_sources": [{"type": "template_dir", "path": "start"}]}});
        project.task(
            vec![vec![work()]; 2],
            json!([{"type": "file_exists", "path": "out.txt"}]),
            start,
        );
        project.json("run --max-trials 1", 3);
        edit(&project);
        project.json("run --resume", 2).problem("resume-changed");
        assert_eq!(project.provider.trials_started(), 1, "edit {number}");
    }
}

#[test]
fn a_resumed_sample_is_the_same_sample() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.file_task(vec![vec![work()]; 30]);
    project.json("run --sample 2 --max-trials 1", 3);
    assert_eq!(
        project.json("run --sample 2 --resume --fresh", 0).counts(),
        [2, 0, 0]
    );
    assert_eq!(project.provider.trials_started(), 2);
}

#[test]
fn a_damaged_trial_is_reported_and_run_again() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(vec![vec![load()]; 2], vec![]);
    project.json("run --run-dir out", 0);
    let record = files_under(&project.path("out"))
        .into_iter()
        .find(|file| file.ends_with("task.json"))
        .unwrap();
    fs::write(&record, &fs::read(&record).unwrap()[..200]).unwrap();
    let report = project.json("report", 3);
    assert!(
        report.problem("store-damaged")["file"]
            .as_str()
            .unwrap()
            .ends_with("task.json")
    );
    assert_eq!(report.counts(), [1, 0, 1]);
    assert_eq!(
        project.json("run --run-dir out --resume", 0).counts(),
        [2, 0, 0]
    );
    assert_eq!(project.provider.trials_started(), 3);
}

#[test]
fn two_runs_at_once_do_not_disturb_each_other() {
    let project = TestProject::new(AgentSetup::Builtin);
    let both = Arc::new(Barrier::new(2));
    let meets = step(move |seen| {
        both.wait();
        work()(seen)
    });
    project.file_task(vec![vec![meets], vec![work()], vec![say("No.")]]);
    let first = project.start("run --fresh --json");
    // The second run starts, and so sweeps, while the first has a workspace.
    wait_for("the first run", || project.provider.trials_started() == 1);
    let [first, second] =
        [first, project.start("run --fresh --json")].map(|running| running.finish(1));
    assert_ne!(first.run_id(), second.run_id());
    for run in [first, second] {
        assert_eq!(run.counts(), [3, 0, 0]);
        assert_eq!(run.metric("pass_rate"), Some(2.0 / 3.0));
        assert_eq!(
            project
                .json(&format!("report {}", run.run_id()), 1)
                .figures(),
            run.figures()
        );
    }
    project.assert_nothing_left();
}

#[test]
fn a_run_under_way_is_neither_resumed_nor_replaced_nor_cleaned() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(vec![vec![stall()]], vec![]);
    let _running = project.start("run");
    wait_for("the run", || project.provider.trials_started() == 1);
    project.json("run --resume", 2).problem("run-busy");
    project
        .json("run --run-dir .skilltrial/runs/latest", 2)
        .problem("run-dir-occupied");
    project.json("clean --keep 0", 0).problem("run-busy");
    project.json("report", 130).assert_no_rate();
    assert_eq!(project.provider.trials_started(), 1);
}

#[test]
fn a_lost_attempt_still_counts_after_another_run_has_finished_that_trial() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(
        vec![vec![bash("pwd"), at_first(1, fail(400), load())]],
        vec![],
    );
    assert_eq!(
        project.json("run --run-dir first", 3).json["spend"]["requests"],
        1
    );
    project.json("run --run-dir second", 0);
    let resumed = project.json("run --run-dir first --resume", 0);
    assert_eq!(resumed.json["spend"]["requests"], 3);
}
