//! Comparisons of an arm with its baseline.

use skilltrial_core::ArmRole::{Candidate, OlderVersion};
use skilltrial_summary::Direction::{Better, NotShown, Worse};
use skilltrial_summary::{Comparison, Status, Verdict, detectable};

use crate::fixture::{FixtureRun, gate, tasks};

fn only(run: &FixtureRun) -> Comparison {
    run.summary().comparisons.remove(0)
}

#[track_caller]
fn assert_p(comparison: &Comparison, p: f64) {
    assert!(
        comparison
            .pass_rate
            .p
            .is_some_and(|ours| (ours - p).abs() < 1e-12),
        "{:?}",
        comparison.pass_rate.p
    );
}

#[test]
fn a_clean_sweep_is_better_but_few_cases_do_not_speak_for_new_ones() {
    let comparison = only(&tasks(&["1 1 1"; 4]).without(&["0 0 0"; 4]));
    assert_p(&comparison, 2.0 / 20_f64.powi(4));
    let effect = comparison.pass_rate;
    assert_eq!(
        (effect.verdict, effect.on_new_cases(), effect.delta.value),
        (Better, NotShown, Some(1.0))
    );
    assert!(effect.delta.low < Some(1.0));
}

#[test]
fn one_lucky_trial_shows_nothing() {
    let comparison = only(&tasks(&["1"]).without(&["0"]));
    assert_eq!(
        (comparison.pass_rate.verdict, comparison.detectable.effect),
        (NotShown, None)
    );
    assert_eq!(comparison.detectable, detectable(1, 1));
}

#[test]
fn an_outage_in_the_baseline_is_no_gain() {
    let comparison = only(&tasks(&["1 1 1"; 4]).without(&["0 E E", "E E E", "E E E", ". . ."]));
    assert_eq!(comparison.pass_rate.verdict, NotShown);
    assert!(comparison.pass_rate.delta.low < Some(0.0));
    let unmeasured = only(&tasks(&["1"]).without(&["E"])).pass_rate;
    assert_eq!(
        (unmeasured.delta.value, unmeasured.p, unmeasured.new_cases),
        (None, None, None)
    );
}

#[test]
fn the_score_can_show_a_gain_that_no_trial_completes() {
    let comparison = only(&tasks(&["110 110"; 4]).without(&["100 100"; 4]));
    assert_eq!(
        (comparison.pass_rate.verdict, comparison.score.verdict),
        (NotShown, Better)
    );
}

#[test]
fn several_arms_share_the_risk() {
    let one = tasks(&["1"; 6]).without(&["0"; 6]);
    assert_eq!(only(&one).pass_rate.verdict, Better);
    let two = only(&one.arm("other", Candidate, &["0"; 6]));
    assert_p(&two, 2.0 * 2.0 / 64.0);
    assert_eq!(two.pass_rate.verdict, NotShown);
}

fn against_older(own: &[&str]) -> FixtureRun {
    tasks(own)
        .gates(&[gate("score", 0.0)])
        .against(OlderVersion, &vec!["1 1"; own.len()])
}

#[test]
fn only_being_worse_than_an_older_version_fails_the_run() {
    let summary = against_older(&["0 0"; 4]).summary();
    let effect = summary.comparisons[0].pass_rate;
    assert_eq!(
        (summary.verdict, effect.verdict, effect.delta.value),
        (Verdict::Fail, Worse, Some(-1.0))
    );
    assert_eq!(
        against_older(&["1 0", "1 1"]).summary().verdict,
        Verdict::Pass
    );
    assert_eq!(
        against_older(&["1 1"; 4]).gates(&[]).summary().verdict,
        Verdict::NotMeasured
    );
    let bare = tasks(&["0 0"; 4])
        .gates(&[gate("score", 0.0)])
        .without(&["1 1"; 4]);
    assert_eq!(bare.summary().verdict, Verdict::Pass);
}

#[test]
fn a_regression_that_is_uncertain_neither_passes_nor_fails() {
    assert_eq!(
        against_older(&["E E"; 4]).summary().verdict,
        Verdict::NotMeasured
    );
    let summary = against_older(&["0 0"; 4])
        .each_result(|result| result.reused = result.key.arm == "older")
        .summary();
    assert!(summary.comparisons[0].exploratory);
    assert_eq!(summary.verdict, Verdict::NotMeasured);
}

#[test]
fn suites_of_one_case_are_also_compared_together() {
    let add = |run: FixtureRun, number| {
        run.suite(&format!("task-{number}"), &["0"])
            .gates(&[])
            .against(OlderVersion, &["1"])
    };
    let summary = (0..6).fold(FixtureRun::empty(), add).summary();
    assert!(
        summary
            .comparisons
            .iter()
            .all(|comparison| comparison.pass_rate.verdict == NotShown)
    );
    let pooled = summary.pools[0].comparison.as_ref().unwrap();
    assert_p(pooled, 2.0 / 64.0);
    assert_eq!(
        (pooled.gate, summary.verdict),
        (Some(Status::Fail), Verdict::Fail)
    );
}

#[test]
fn blind_choices_are_tested_by_case_and_not_by_repeat() {
    let blind = |choices: &[&str]| {
        only(&tasks(&["1 1 1"; 6]).without(&["1 1 1"; 6]).judged(choices))
            .blind
            .unwrap()
    };
    let few = blind(&["www", "www", "wwl", "wt?"]);
    assert_eq!(
        (
            few.wins,
            few.losses,
            few.ties,
            few.order_flips,
            few.unmeasured
        ),
        (9, 1, 1, 1, 1)
    );
    assert_eq!(few.verdict, NotShown);
    assert_eq!(blind(&["ww?"; 6]).verdict, Better);
    assert_eq!(blind(&["w??"; 6]).verdict, NotShown);
    assert_eq!(blind(&["llw"; 6]).verdict, Worse);
}
