//! What a run pays for: early stop, reuse, `--until-decided`, resuming, caps and estimates.

use std::fs;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::support::{
    AgentSetup, BODY, CommandOutput, DESCRIPTION, SKILL, ScriptStep, TestProject, bash,
    files_under, load, say,
};

/// A script that loads the skill. It takes four requests if it is left to finish.
fn fires() -> Vec<ScriptStep> {
    vec![load(), bash("ls"), bash("ls")]
}

/// A script that loads no skill, and takes two requests.
fn quiet() -> Vec<ScriptStep> {
    vec![bash("ls")]
}

fn with_triggers(setup: AgentSetup, hits: usize, misses: usize, negatives: usize) -> TestProject {
    let project = TestProject::new(setup);
    project.triggers(
        [vec![fires(); hits], vec![quiet(); misses]].concat(),
        vec![quiet(); negatives],
    );
    project
}

fn with_evals(setup: AgentSetup, cases: usize) -> TestProject {
    let project = TestProject::new(setup);
    project.evals(
        vec![vec![load(), bash("touch sent"), say("Please pay.")]; cases],
        &["It says \"Please pay\""],
    );
    project
}

/// What the provider was asked for during one run.
struct Paid {
    trials: usize,
    judge_requests: usize,
    run: CommandOutput,
}

/// Runs the skill's tests with these flags, and checks the exit code.
#[track_caller]
fn pay(project: &TestProject, flags: &str, exit_code: i32) -> Paid {
    let provider = &project.provider;
    let trials_before = provider.trials_started();
    let judge_requests_before = provider.judge_requests().len();
    let run = project.json(&format!("run {SKILL} {flags}"), exit_code);
    Paid {
        trials: provider.trials_started() - trials_before,
        judge_requests: provider.judge_requests().len() - judge_requests_before,
        run,
    }
}

fn usd(run: &CommandOutput) -> f64 {
    run.json["spend"]["cost"]["usd"].as_f64().unwrap()
}

fn a_fired_trial_takes_one_request_on(setup: AgentSetup) {
    let project = with_triggers(setup, 3, 0, 2);
    let run = pay(&project, "", 0).run;
    assert_eq!(project.provider.agent_requests().len(), 3 + 2 * 2);
    assert_eq!(run.json["spend"]["requests"], 7);
    assert_eq!(run.json["suites"][0]["fired_in_turn"], json!({"1": 3}));
}

/// The provider's cache can hold only what is the same in every trial.
fn requests_begin_alike_on(setup: AgentSetup) {
    let project = TestProject::new(setup);
    // Claude Code hashes a few letters of the prompt into its system prompt, unless told not to.
    let cases = [
        ("Chase the overdue invoice from March.", fires()),
        ("What will the weather be tomorrow?", quiet()),
    ];
    let cases = cases.map(|(prompt, steps)| {
        let case = json!({"query": prompt, "should_trigger": steps.len() > 1});
        project.provider.script(prompt, steps);
        case
    });
    project.write(&format!("{SKILL}/evals/triggers.json"), json!(cases));
    pay(&project, "", 0);
    let requests = project.provider.agent_requests();
    let prefix = |body: &Value| (body["tools"].clone(), body["system"].clone());
    for request in &requests {
        assert_eq!(
            prefix(&request.body),
            prefix(&requests[0].body),
            "on {setup:?}"
        );
    }
}

fn only_what_changed_is_paid_for_on(setup: AgentSetup) {
    let project = with_triggers(setup, 2, 0, 1);
    assert_eq!(pay(&project, "", 0).trials, 3);
    project.skill(DESCRIPTION, "", "Another body.");
    assert_eq!(pay(&project, "", 0).trials, 0);
    project.skill("Chases invoices.", "", "Another body.");
    assert_eq!(pay(&project, "", 0).trials, 3);
}

#[test]
fn a_fired_trial_takes_one_request() {
    a_fired_trial_takes_one_request_on(AgentSetup::Builtin);
}

#[test]
fn requests_begin_alike() {
    requests_begin_alike_on(AgentSetup::Builtin);
}

#[test]
fn a_new_body_reruns_no_trigger_trial_and_a_new_description_all() {
    only_what_changed_is_paid_for_on(AgentSetup::Builtin);
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn claude_code_stops_early_and_is_reused() {
    a_fired_trial_takes_one_request_on(AgentSetup::Bubblewrap);
    only_what_changed_is_paid_for_on(AgentSetup::Bubblewrap);
}

#[test]
#[ignore = "needs Claude Code, bubblewrap and socat"]
fn requests_of_claude_code_begin_alike() {
    AgentSetup::CLAUDE
        .into_iter()
        .for_each(requests_begin_alike_on);
}

#[test]
fn a_miss_that_the_window_cut_off_is_pointed_out() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(vec![vec![bash("ls"), bash("ls"), load()]], vec![quiet()]);
    assert_eq!(
        pay(&project, "--window 2", 1)
            .run
            .problem("window-too-short")["remedy"],
        "try --window 4"
    );
    assert_eq!(
        pay(&project, "--window 4", 0).run.json["suites"][0]["fired_in_turn"],
        json!({"3": 1})
    );
}

#[test]
fn editing_the_skill_reruns_its_task_trials_and_no_baseline() {
    let project = with_evals(AgentSetup::Builtin, 2);
    assert_eq!(pay(&project, "", 0).trials, 4);
    for (description, body) in [(DESCRIPTION, "Another body."), ("Chases invoices.", BODY)] {
        project.skill(description, "", body);
        let Paid { trials, run, .. } = pay(&project, "", 0);
        let reused = |arm: usize| &run.json["suites"][arm]["trials"]["reused"];
        assert_eq!(trials, 2);
        assert_eq!(reused(0), 0);
        assert_eq!(reused(1), 2);
        assert_eq!(run.json["comparisons"][0]["exploratory"], true);
    }
}

#[test]
fn more_repeats_run_only_the_new_ones_and_each_trial_counts_once() {
    let project = with_triggers(AgentSetup::Builtin, 1, 1, 1);
    pay(&project, "", 1);
    let Paid { trials, run, .. } = pay(&project, "--repeats 3", 1);
    assert_eq!(trials, 6);
    assert_eq!(run.json["trials"]["reused"], 3);
    assert_eq!(run.counts(), [9, 0, 0]);
    assert_eq!(run.json["spend"]["requests"], 2 * (1 + 2 + 2));
    let fresh = pay(&project, "--repeats 3 --fresh", 1);
    assert_eq!(fresh.trials, 9);
    assert_eq!(
        fresh.run.json["suites"][0]["metrics"],
        run.json["suites"][0]["metrics"]
    );
}

#[test]
fn one_stored_trial_never_stands_for_two_cases_with_the_same_prompt() {
    let project = TestProject::new(AgentSetup::Builtin);
    let prompt = project.provider.prompt(vec![say("Please pay.")]);
    for (ids, paid) in [(1..=1, 1), (1..=3, 2)] {
        let case =
            |id| json!({"id": id, "prompt": prompt, "expectations": ["It says \"Please pay\""]});
        let evals = json!({"skill_name": SKILL, "evals": Value::from_iter(ids.map(case))});
        project.write(&format!("{SKILL}/evals/evals.json"), evals);
        assert_eq!(pay(&project, "--against none", 0).trials, paid);
    }
}

#[test]
fn verdicts_are_reused_until_their_statement_changes() {
    let project = with_evals(AgentSetup::Builtin, 2);
    assert!(pay(&project, "", 0).judge_requests >= 4);
    let again = pay(&project, "", 0);
    assert_eq!(again.trials, 0);
    assert_eq!(again.judge_requests, 0);
    assert_eq!(again.run.json["spend"]["requests"], 0);

    let file = format!("{SKILL}/evals/evals.json");
    project.write(
        &file,
        project.read(&file).replacen("Please pay", "Thank you", 1),
    );
    assert_eq!(
        project.json(&format!("plan {SKILL}"), 0).json["estimate"]["requests"],
        // One of them is the judge's control.
        3
    );
    // The judge is asked about one case in both arms, and about its control.
    let edited = pay(&project, "", 1);
    assert_eq!(edited.trials, 0);
    assert_eq!(edited.judge_requests, 3);
    assert_eq!(edited.run.metric("score"), Some(0.5));
}

#[test]
fn a_trial_is_reused_for_twelve_hours_from_when_it_ran() {
    let project = with_triggers(AgentSetup::Builtin, 1, 0, 1);
    let age_by = |hours: u64| {
        let stored = files_under(&project.path(".skilltrial/runs/latest/"));
        for file in stored
            .into_iter()
            .filter(|file| file.ends_with("task.json"))
        {
            let mut trial: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
            let started_at = &mut trial["result"]["started_at"];
            let then: SystemTime = humantime::parse_rfc3339(started_at.as_str().unwrap()).unwrap();
            *started_at =
                json!(humantime::format_rfc3339(then - Duration::from_hours(hours)).to_string());
            fs::write(file, trial.to_string()).unwrap();
        }
    };
    pay(&project, "", 0);
    age_by(11);
    assert_eq!(pay(&project, "", 0).trials, 0);
    age_by(2);
    assert_eq!(pay(&project, "", 0).trials, 2);
}

#[test]
fn nothing_is_reused_in_ci_unless_the_settings_say_so() {
    let mut project = with_triggers(AgentSetup::Builtin, 1, 0, 1);
    project.env.insert("CI".into(), "true".into());
    assert_eq!(
        [pay(&project, "", 0).trials, pay(&project, "", 0).trials],
        [2, 2]
    );
    project.configure(json!({"fresh": false}));
    assert_eq!(pay(&project, "", 0).trials, 0);
}

#[test]
fn a_decision_stands_in_the_report_and_on_resuming() {
    let project = with_triggers(AgentSetup::Builtin, 12, 28, 20);
    let Paid { trials, run, .. } = pay(&project, "--until-decided --seed 1 -j 2", 1);
    assert!(trials <= 20, "{trials}");
    assert_eq!(
        run.json["partial"],
        json!({"risk": 0.05, "seed": 1, "needs_no_more": true})
    );
    assert_eq!(project.json("report", 1).json["suites"], run.json["suites"]);
    project
        .text("report", 1)
        .says("the risk that a full run gives another verdict is at most 5%");

    let resumed = pay(&project, "--resume", 1);
    assert_eq!(resumed.trials, 0);
    assert_eq!(resumed.run.json["suites"], run.json["suites"]);
    let whole = pay(&project, "", 1);
    assert_eq!(whole.trials, 60 - trials);
    assert_eq!(whole.run.json["partial"], Value::Null);
}

#[test]
fn a_draw_that_a_cap_cut_short_goes_on_in_the_same_order() {
    let project = with_triggers(AgentSetup::Builtin, 40, 0, 20);
    let undisturbed = pay(&project, "--until-decided --seed 2 -j 1", 0);
    assert!(undisturbed.trials < 60);
    let capped = pay(
        &project,
        "--until-decided --seed 2 -j 1 --fresh --max-trials 5",
        3,
    );
    assert_eq!(capped.run.json["partial"]["needs_no_more"], false);
    let resumed = pay(&project, "--resume -j 1 --fresh", 0);
    assert_eq!(capped.trials + resumed.trials, undisturbed.trials);
    assert_eq!(
        resumed.run.json["suites"][0]["gates"],
        undisturbed.run.json["suites"][0]["gates"]
    );
}

#[test]
fn the_cap_on_trials_counts_those_in_flight_and_those_before_resuming() {
    let project = with_triggers(AgentSetup::Builtin, 5, 0, 5);
    let Paid { trials, run, .. } = pay(&project, "--max-trials 3 -j 8", 3);
    assert_eq!(trials, 3);
    assert_eq!(run.counts(), [3, 0, 7]);
    assert_eq!(run.json["stopped"]["cause"], "budget_spent");
    assert_eq!(pay(&project, "--max-trials 4 --resume", 3).trials, 1);
    // In a new run the four are reused, and free.
    assert_eq!(pay(&project, "--max-trials 6", 0).run.counts(), [10, 0, 0]);
}

#[test]
fn a_run_whose_inputs_changed_is_not_resumed() {
    let project = with_triggers(AgentSetup::Builtin, 2, 0, 2);
    pay(&project, "--max-trials 1", 3);
    project.skill("Chases invoices.", "", BODY);
    let Paid { trials, run, .. } = pay(&project, "--resume", 2);
    assert_eq!(trials, 0);
    assert_eq!(run.problem("resume-changed")["severity"], "error");
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn the_cap_on_cost_holds_with_judges_and_trials_in_flight() {
    let project = with_evals(AgentSetup::Bubblewrap, 8);
    let cap = usd(&pay(&project, "--against none --max-trials 1", 3).run) * 3.5;
    let flags = format!("--against none --fresh -j 4 --max-cost {cap}");
    let Paid {
        trials,
        judge_requests,
        run,
    } = pay(&project, &flags, 3);
    assert!(
        (3..8).contains(&trials) && judge_requests > trials,
        "{trials} trials, {judge_requests} verdicts"
    );
    assert!(usd(&run) <= cap, "{} of {cap}", usd(&run));
    assert_eq!(pay(&project, &format!("{flags} --resume"), 3).trials, 0);

    let file = format!("{SKILL}/evals/evals.json");
    project.write(
        &file,
        project.read(&file).replace("It says", "The reply says"),
    );
    let rejudged = pay(
        &project,
        &format!("--against none -j 4 --max-cost {}", cap / 1000.0),
        3,
    );
    assert_eq!(rejudged.trials, 0);
    assert_eq!(rejudged.judge_requests, 2);
}

#[test]
fn the_estimate_comes_from_the_rehearsal_and_then_from_earlier_runs() {
    let project = with_evals(AgentSetup::Builtin, 2);
    let estimate =
        |flags: &str| project.json(&format!("plan {SKILL} {flags}"), 0).json["estimate"].clone();
    let first = estimate("");
    assert_eq!(first["basis"], "first_requests");
    // Each of four trials is taken to have eight turns, a judge and half a user. The judge has a control.
    assert_eq!(first["requests"], 39);
    assert!(first["tokens"].as_u64().unwrap() > 0);
    assert_eq!(project.provider.trials_started(), 0);

    pay(&project, "", 0);
    // A run that reused everything says nothing of what trials take.
    pay(&project, "", 0);
    let later = estimate("--repeats 2");
    assert_eq!(later["basis"], "earlier_runs");
    assert_eq!(later["trials"], 8);
    assert_eq!(later["reused"], 4);
    let spent = pay(&project, "--repeats 2", 0).run.json["spend"]["requests"]
        .as_u64()
        .unwrap();
    assert_eq!(later["requests"], spent);
}

#[test]
fn without_a_terminal_over_a_thousand_trials_need_a_cap() {
    let project = with_triggers(AgentSetup::Builtin, 4, 0, 3);
    for flags in ["", "--yes", "--until-decided"] {
        let Paid { trials, run, .. } = pay(&project, &format!("--repeats 143 {flags}"), 2);
        assert_eq!(trials, 0);
        assert_eq!(run.problem("uncapped-run")["severity"], "error");
    }
    assert_eq!(pay(&project, "--repeats 143 --max-trials 2", 3).trials, 2);
}

#[test]
#[ignore = "needs `script` from util-linux"]
fn at_a_terminal_it_asks_before_more_than_twenty_paid_trials() {
    let project = with_triggers(AgentSetup::Builtin, 2, 0, 1);
    let answer = |reply: &str, flags: &str| {
        let before = project.provider.trials_started();
        let shown = project.at_a_terminal(
            &format!("run {SKILL} --fresh --isolation none {flags}"),
            reply,
        );
        let was_asked = shown.contains("Run 21 paid trials?");
        (was_asked, project.provider.trials_started() - before)
    };
    assert_eq!(answer("n", "--repeats 7"), (true, 0));
    assert_eq!(answer("y", "--repeats 7"), (true, 21));
    assert_eq!(answer("n", "--repeats 7 --yes"), (false, 21));
    assert_eq!(answer("n", "--repeats 6"), (false, 18));
}

/// A project with a run of judged tasks, whose statement has been reworded since.
fn with_stale_grades(setup: AgentSetup, cases: usize) -> TestProject {
    let project = with_evals(setup, cases);
    pay(&project, "--against none", 0);
    let file = format!("{SKILL}/evals/evals.json");
    project.write(
        &file,
        project.read(&file).replace("It says", "The reply says"),
    );
    project
}

#[test]
fn regrading_is_refused_under_a_cap_on_a_judge_without_a_price() {
    let project = with_stale_grades(AgentSetup::Builtin, 4);
    project.configure(json!({"max_cost": 100}));
    project
        .json("regrade --judge-model anthropic/own", 2)
        .problem("cost-unknown");
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn regrading_keeps_the_cap_on_cost() {
    let project = with_stale_grades(AgentSetup::Bubblewrap, 6);
    let first_run = project.json("report", 0).run_id().to_owned();
    let cap = usd(&project.json("regrade", 0)) * 0.7;
    let capped = project.json(&format!("regrade {first_run} --max-cost {cap}"), 3);
    assert!(usd(&capped) <= cap, "{} of {cap}", usd(&capped));
    assert!(capped.counts()[0] > 0);
    // The trials that it did not get to are kept, so another regrade can finish the work.
    assert_eq!(project.json("regrade", 0).counts(), [6, 0, 0]);
}

#[test]
#[ignore = "needs `script` from util-linux"]
fn at_a_terminal_regrade_asks_before_judging_more_than_twenty_trials() {
    let project = with_stale_grades(AgentSetup::Builtin, 21);
    let before = project.provider.judge_requests().len();
    let shown = project.at_a_terminal("regrade --isolation none", "n");
    assert!(shown.contains("21 stored trials"), "{shown}");
    assert_eq!(project.provider.judge_requests().len(), before);
    project.at_a_terminal("regrade --isolation none", "y");
    assert!(project.provider.judge_requests().len() >= before + 21);
}
