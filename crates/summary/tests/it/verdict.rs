//! The gates and the verdict of a run.

use skilltrial_core::{Cause, Gate, Metric, Scope, Unmeasured};
use skilltrial_summary::Status::{Fail, NotApplicable, NotMeasured, Pass};
use skilltrial_summary::{RunConclusion, Status, Verdict};

use crate::fixture::{FixtureRun, gate, tasks, triggers};

#[track_caller]
fn assert_gates(run: &FixtureRun, statuses: &[Status], conclusion: RunConclusion) {
    let summary = run.summary();
    assert_eq!(
        summary.gates().map(|gate| gate.status).collect::<Vec<_>>(),
        statuses
    );
    assert_eq!(summary.conclusion(), conclusion);
}

#[test]
fn missing_trials_decide_a_gate_only_when_they_could_not_change_it() {
    let recall = |trials| triggers(&[trials]).gates(&[gate("recall.yes", 0.8)]);
    assert_gates(&recall("+ 1 1 1 1 0"), &[Pass], RunConclusion::Passed);
    assert_gates(&recall("+ 1 1 1 1 E"), &[Pass], RunConclusion::Passed);
    assert_gates(
        &recall("+ 1 1 1 E ."),
        &[NotMeasured],
        RunConclusion::NotMeasured,
    );
    assert_gates(
        &recall("+ 0 E E E ?"),
        &[NotMeasured],
        RunConclusion::NotMeasured,
    );
    assert_gates(&recall("+ 0 0 E . ."), &[Fail], RunConclusion::Failed);
}

#[test]
fn a_failed_gate_outranks_an_unmeasured_one() {
    let run = triggers(&["+ 0", "! E"]).gates(&[gate("recall.no", 0.9), gate("recall.yes", 0.9)]);
    assert_gates(&run, &[NotMeasured, Fail], RunConclusion::Failed);
}

#[test]
fn a_label_with_no_case_decides_nothing() {
    let gates = [
        gate("recall.yes", 0.8),
        gate("precision.yes", 0.9),
        gate("recall.no", 0.5),
    ];
    assert_gates(
        &triggers(&["! 1 1 0"]).gates(&gates),
        &[NotApplicable, NotApplicable, Pass],
        RunConclusion::Passed,
    );
    assert_gates(
        &triggers(&["! 1"]).gates(&gates[..2]),
        &[NotApplicable, NotApplicable],
        RunConclusion::NotMeasured,
    );
}

#[test]
fn a_skill_that_never_fires_cannot_pass_on_precision() {
    let run =
        triggers(&["+ 0", "! 1"]).gates(&[gate("precision.yes", 0.9), gate("recall.no", 0.9)]);
    assert_gates(&run, &[NotMeasured, Pass], RunConclusion::NotMeasured);
    assert_eq!(run.summary().suites[0].value(Metric::precision_yes()), None);
}

#[test]
fn nothing_tested_is_never_a_pass() {
    assert_gates(&FixtureRun::empty(), &[], RunConclusion::NotMeasured);
    assert_gates(&tasks(&[]), &[NotApplicable], RunConclusion::NotMeasured);
    assert_gates(&tasks(&["1"]).gates(&[]), &[], RunConclusion::NotMeasured);
    assert_gates(
        &triggers(&["+ - -"]),
        &[NotApplicable, NotApplicable],
        RunConclusion::NotMeasured,
    );
    let weightless = tasks(&["1"]).edit(|suite| suite.cases[0].checks[0].weight = 0.0);
    assert_gates(
        &weightless
            .clone()
            .gates(&[gate("score", 0.0), Gate::always_holds(0)]),
        &[NotApplicable; 2],
        RunConclusion::NotMeasured,
    );
    assert_eq!(
        weightless.summary().problems[0].code.name(),
        "case-not-graded"
    );
}

#[test]
fn a_forfeited_trial_holds_no_check() {
    let run =
        triggers(&["+ 1", "! T"]).gates(&[gate("recall.no", 0.5), gate("precision.yes", 1.0)]);
    assert_gates(&run, &[Fail, Pass], RunConclusion::Failed);
    let lenient = tasks(&["T"]).edit(|suite| suite.cases[0].checks[0].pass_threshold = 0.0);
    assert_gates(&lenient, &[Fail], RunConclusion::Failed);
}

#[test]
fn the_graded_checks_of_an_unmeasured_trial_still_bound_it() {
    let gates = [
        gate("pass_rate", 1.0),
        gate("score", 0.5),
        gate("score", 0.9),
        Gate::always_holds(0),
    ];
    let run = tasks(&["111 10?"]).gates(&gates);
    assert_gates(&run, &[Fail, Pass, Fail, Pass], RunConclusion::Failed);
    let summary = run.summary();
    assert_eq!((summary.trials.measured, summary.trials.unmeasured), (1, 1));
    assert_eq!(
        summary.suites[0].value(Metric::Score),
        Some((1.0 + 2.0 / 3.0) / 2.0),
        "the most that it can be"
    );
}

#[test]
fn a_check_that_was_never_graded_is_unmeasured() {
    let summary = tasks(&["11"])
        .each_result(|result| result.grades.truncate(1))
        .summary();
    assert_eq!(
        (summary.verdict, summary.unmeasured[0].cause),
        (Verdict::NotMeasured, Cause::CheckBroken)
    );
}

#[test]
fn a_floor_on_every_case_catches_what_the_average_hides() {
    let on = |scope| Gate {
        scope,
        ..gate("pass_rate", 0.5)
    };
    let gates = [
        on(Scope::Suite),
        on(Scope::EveryCase),
        on(Scope::Case("case-0".into())),
        on(Scope::Case("gone".into())),
    ];
    let run = tasks(&["1 1", "1 1", "0 0", "E E"]).gates(&gates);
    assert_gates(
        &run,
        &[Pass, Fail, Pass, NotApplicable],
        RunConclusion::Failed,
    );
    assert_eq!(run.summary().suites[0].gates[1].failing_cases, ["case-2"]);
}

#[test]
fn the_overall_pass_rate_is_one_gate_over_the_candidates() {
    let mut run = tasks(&["1", "1", "1"])
        .without(&["0", "0", "E"])
        .gates(&[])
        .suite("more", &["0"])
        .gates(&[]);
    for (floor, status, conclusion) in [
        (0.75, Pass, RunConclusion::Passed),
        (0.76, Fail, RunConclusion::Failed),
    ] {
        run.manifest.plan.min_pass_rate = Some(floor);
        assert_gates(&run, &[status], conclusion);
    }
}

#[test]
fn an_interrupted_run_says_so_whatever_its_verdict() {
    let mut run = tasks(&["0 0 ."]);
    run.manifest.outcome.stopped = Some(Unmeasured::interrupted());
    assert_gates(&run, &[Fail], RunConclusion::Interrupted);
}
