//! The caps hold over a whole job: its questions, all its runs, and every start of it.

use super::design::project_to_design;
use super::improve::project_to_improve;
use super::scripts::*;
use crate::support::*;

#[test]
fn the_cap_on_trials_holds_over_every_run_and_every_start() {
    // The job takes two trials to learn from, and four to measure its revision.
    let (project, author) = project_to_improve(AgentSetup::Builtin, 2);
    for _ in 0..2 {
        let capped = project.json("improve --max-trials 3", 3);
        assert!(message(&capped, "stopped").contains("--max-trials 3"));
        assert_eq!(capped.json["trials"], 3);
        assert_eq!(project.provider.trials_started(), 3);
    }
    for _ in 0..2 {
        assert_eq!(project.json("improve --max-trials 6", 1).json["trials"], 6);
        assert_eq!(project.provider.trials_started(), 6);
    }
    assert_eq!(author.asked("summary").len(), 1);
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn the_cap_on_cost_holds_over_questions_and_trials_together() {
    let (project, _) = project_to_improve(AgentSetup::Bubblewrap, 2);
    // A long file and a dear model make the one question cost more than any of the six trials.
    project.skill(DESCRIPTION, "", "Write a reminder, as in tone.md.");
    project.write(&format!("{SKILL}/tone.md"), "Be kind. ".repeat(6000));
    let improve = "improve --model claude-haiku-4-5 --author-model claude-opus-4-1";
    let trial = cost(&project.json("run --model claude-haiku-4-5 --against none", 1)) / 2.0;
    let whole = cost(&project.json(&format!("{improve} --fresh"), 1));
    assert!(whole > 7.0 * trial, "{whole} against {trial}");

    // This cap has room for the question, or for the trials, but not for both.
    let cap = whole - trial / 2.0;
    let first = project.json(&format!("{improve} --fresh --max-cost {cap}"), 3);
    assert!(message(&first, "stopped").contains(&format!("could pass --max-cost {cap}")));
    assert_eq!(first.json["questions"], 1);
    assert!(cost(&first) <= cap, "{} passes {cap}", cost(&first));

    let started = project.provider.trials_started();
    let again = project.json(&format!("{improve} --resume --max-cost {cap}"), 3);
    assert_eq!(cost(&again), cost(&first));
    assert_eq!(project.provider.trials_started(), started);
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn questions_stop_at_the_cap_on_cost() {
    let (project, _) = project_to_design(AgentSetup::Bubblewrap);
    let capped = project.json("design --yes --max-cost 0.000001", 3);
    assert!(message(&capped, "stopped").contains("could pass --max-cost"));
    assert_eq!(project.provider.judge_requests().len(), 1);
    assert!(!project.path(&format!("{SKILL}/evals")).exists());
}

fn cost(output: &CommandOutput) -> f64 {
    output.json["spend"]["cost"]["usd"].as_f64().unwrap()
}
