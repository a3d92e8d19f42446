//! `kill -9` at seeded random moments. Each run must resume to the result of an undisturbed one.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use skilltrial_grade::script;
use skilltrial_models::standin::ModelRequest;

use super::injection::{Breakage, at_first, stall, work};
use super::processes::wait_for;
use super::subtests::{run_subtests, subtest};
use crate::support::{
    AgentSetup, CommandOutput, Provider, TestProject, load, say, step, write_reminder,
};

const RUN: &str = "run --resume --run-dir out";
const JOBS: usize = 2;
const TRIALS: usize = 5;

/// Triggers that pass and fail, and a judged task with an artifact in two arms.
fn project() -> TestProject {
    let project = TestProject::new(AgentSetup::Builtin);
    // Without reuse, only resuming can save a trial.
    project.configure(json!({"fresh": true, "jobs": JOBS}));
    project.triggers(vec![vec![load()], vec![say("No.")]], vec![vec![say("No.")]]);
    project.evals(
        vec![vec![load(), work()]],
        &["It wrote \"out.txt\"", "It says \"Yours truly\""],
    );
    project
}

fn requests(project: &TestProject) -> usize {
    project.provider.agent_requests().len() + project.provider.judge_requests().len()
}

/// The outcome of each check of each stored trial, by the trial's key.
fn outcomes(project: &TestProject) -> Vec<Value> {
    let outcome = |trial: Value| {
        json!([
            trial["result"]["key"],
            trial["result"]["grades"],
            trial["result"]["artifacts"]
        ])
    };
    project.trials().into_iter().map(outcome).collect()
}

/// How the run goes when nothing kills it.
#[derive(Clone)]
struct Undisturbed {
    figures: Value,
    outcomes: Vec<Value>,
    requests: usize,
    took: Duration,
}

/// Kills a run after a number of requests and a delay, so that the kill falls inside the run on any
/// machine.
fn kill_and_resume(seed: u64, whole: &Undisturbed) {
    let mut hasher = DefaultHasher::new();
    seed.hash(&mut hasher);
    let [count, delay, ..] = hasher.finish().to_le_bytes();
    // Several of the counts stand for the start, which has the most steps between two requests.
    let count = (usize::from(count) % (whole.requests + 4)).saturating_sub(3);
    let longest_delay = whole.took / if count == 0 { 3 } else { 10 };
    let delay = longest_delay.mul_f64(f64::from(delay) / 255.0);

    let project = project();
    let running = project.start(RUN);
    let started = Instant::now();
    while requests(&project) < count {
        assert!(started.elapsed() < Duration::from_secs(120));
        thread::sleep(Duration::from_millis(2));
    }
    thread::sleep(delay);
    running.kill();
    project.assert_nothing_left();

    let stored = outcomes(&project);
    let graded = Vec::from_iter(stored.iter().filter(|outcome| outcome[1] != json!([])));
    assert!(
        graded
            .iter()
            .all(|outcome| whole.outcomes.contains(outcome)),
        "{graded:?}"
    );
    if project.path("out/run.json").exists() {
        let output = project.command("report --json").output().unwrap();
        let has_ended = graded.len() == TRIALS && output.status.code() == Some(1);
        let report = CommandOutput::checked(output, if has_ended { 1 } else { 130 }, "report");
        assert_eq!(report.counts()[0], graded.len() as u64);
        assert_ne!(report.json["verdict"], "pass");
    }

    let before = project.provider.trials_started();
    assert!(
        before <= stored.len() + JOBS,
        "only trials in flight may be lost"
    );
    assert_eq!(project.json(RUN, 1).figures(), whole.figures);
    assert_eq!(outcomes(&project), whole.outcomes);
    // A request that was on its way at the kill may be counted late.
    assert!(project.provider.trials_started() <= TRIALS + JOBS);
    project.assert_nothing_left();
}

fn kill_at(seeds: Range<u64>) {
    let project = project();
    let started = Instant::now();
    let figures = project.json(RUN, 1).figures();
    let whole = Undisturbed {
        figures,
        outcomes: outcomes(&project),
        requests: requests(&project),
        took: started.elapsed(),
    };
    assert_eq!(whole.outcomes.len(), TRIALS);
    let subtest_for = |seed| {
        let whole = whole.clone();
        subtest(format!("seed {seed}"), move || {
            kill_and_resume(seed, &whole)
        })
    };
    run_subtests(2, seeds.map(subtest_for));
}

#[test]
fn five_killed_runs_resume_to_the_same_result() {
    kill_at(0..5);
}

#[test]
#[ignore = "takes a minute of CPU"]
fn fifty_killed_runs_resume_to_the_same_result() {
    kill_at(5..55);
}

#[test]
fn blind_comparisons_that_were_paid_for_outlast_a_kill() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.evals(
        vec![vec![load(), write_reminder()]; 3],
        &["It says \"Please pay\""],
    );
    let is_comparison = |seen: &ModelRequest| script::comparison(&seen.text()).is_some();
    let comparison_requests = || {
        let requests = project.provider.judge_requests();
        requests.iter().filter(|seen| is_comparison(seen)).count()
    };
    // A comparison takes two requests, so the third of them hangs in its first.
    let breakage = Breakage::default();
    let fair_judge = step(Provider::fair_judge);
    let compare = at_first(4, fair_judge.clone(), breakage.step(stall(), fair_judge));
    project.provider.set_judge(step(move |seen| {
        if is_comparison(seen) {
            compare(seen)
        } else {
            Provider::fair_judge(seen)
        }
    }));
    let running = project.start("run --blind -j 1 --json");
    wait_for("the third comparison", || comparison_requests() >= 5);
    running.kill();
    let asked_before = comparison_requests();

    breakage.mend();
    project.json("run --blind -j 1 --resume", 0);
    assert_eq!(comparison_requests() - asked_before, 2);
    let stored: Value =
        serde_json::from_str(&project.read(".skilltrial/runs/latest/run.json")).unwrap();
    assert_eq!(
        stored["manifest"]["preferences"].as_array().unwrap().len(),
        3
    );
}
