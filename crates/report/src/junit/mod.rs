//! A run as JUnit XML: a test case for each gate and each trial. Only what failed the run is a
//! failure.

mod xml;

use skilltrial_core::text::{one_line, shorten};
use skilltrial_core::{ArmRole, Manifest, Metric, PlannedCheck, Problem, Scope, TrialResult};
use skilltrial_summary::trials::{ArmTrials, CaseTrials, Mark, MarkedTrial, line_up};
use skilltrial_summary::{Comparison, GateResult, Status, SuiteSummary, Summary, Verdict};

use crate::words;
use xml::{TestCase, TestOutcome, TestSuite, document};

/// `summary` is that of the manifest and the results.
pub fn junit(summary: &Summary, manifest: &Manifest, results: &[TrialResult]) -> String {
    let arms = line_up(manifest, results);
    let trials = arms
        .iter()
        .zip(&summary.suites)
        .map(|(arm, suite)| trials(arm, suite, summary));
    document(
        summary,
        [gates(summary)].into_iter().chain(trials).collect(),
    )
}

/// For a run that never started: an error for each of the problems that stopped it.
pub fn junit_of_problems(summary: &Summary) -> String {
    let case = |problem: &Problem| {
        let line = problem
            .line
            .map(|line| format!(":{line}"))
            .unwrap_or_default();
        let place = problem
            .file
            .as_ref()
            .map(|file| format!(" in {}{line}", file.display()));
        let result = if problem.is_error() {
            TestOutcome::Error("invalid")
        } else {
            TestOutcome::Skipped("note")
        };
        let name = format!("{}{}", problem.code, place.unwrap_or_default());
        let details = problem.remedy.clone().unwrap_or_default();
        TestCase {
            details,
            ..TestCase::new("problems", name, result, problem.message.clone())
        }
    };
    let cases = summary.problems.iter().map(case).collect();
    document(
        summary,
        vec![TestSuite {
            name: "problems".to_owned(),
            properties: Vec::new(),
            cases,
        }],
    )
}

fn gates(summary: &Summary) -> TestSuite {
    let ending = |status| match status {
        Status::Pass => TestOutcome::Passed,
        Status::Fail => TestOutcome::Failure("gate"),
        Status::NotMeasured => TestOutcome::Error("not_measured"),
        Status::NotApplicable => TestOutcome::Skipped("not_applicable"),
    };
    // The name holds no figure, so that CI can follow a gate from run to run.
    let floor = |owner: &str, result: &GateResult| {
        let name = format!(
            "{owner}: {}",
            words::gate::subject(&result.gate, result.check.as_deref())
        );
        TestCase::new(
            "gates",
            name,
            ending(result.status),
            words::gate::sentence(result),
        )
    };
    let no_worse = |comparison: &Comparison| {
        let Comparison {
            suite,
            arm,
            against,
            ..
        } = comparison;
        let name = format!("{suite} ({arm}): no worse than {against}");
        Some(TestCase::new(
            "gates",
            name,
            ending(comparison.gate?),
            words::comparison::verdict(comparison),
        ))
    };
    let mut cases = Vec::new();
    for suite in &summary.suites {
        for gate in &suite.gates {
            cases.push(floor(&title(suite), gate));
        }
    }
    if let Some(gate) = &summary.overall_gate {
        cases.push(floor("overall", gate));
    }
    cases.extend(summary.all_comparisons().filter_map(no_worse));
    // CI shows a file with no failure and no error as green, which only a run that exits 0 may be.
    if !summary.conclusion().is_success()
        && cases
            .iter()
            .all(|case| matches!(case.result, TestOutcome::Passed | TestOutcome::Skipped(_)))
    {
        let message = format!(
            "{}: {}",
            words::run::verdict(summary),
            words::run::totals(summary).join(", ")
        );
        cases.push(TestCase::new(
            "gates",
            "verdict".to_owned(),
            TestOutcome::Error("not_measured"),
            message,
        ));
    }
    let properties = [
        ("run", summary.run.clone()),
        ("shard", summary.shard.map(String::from)),
        (
            "note",
            words::run::model_source(summary).map(|(_, statement)| statement.to_owned()),
        ),
        ("partial", words::run::partial(summary)),
    ];
    let properties = properties
        .into_iter()
        .filter_map(|(name, value)| Some((name, value?)))
        .collect();
    TestSuite {
        name: "gates".to_owned(),
        properties,
        cases,
    }
}

fn title(suite: &SuiteSummary) -> String {
    format!("{} ({})", suite.id, suite.arm)
}

fn trials(arm: &ArmTrials, suite: &SuiteSummary, summary: &Summary) -> TestSuite {
    let name = title(suite);
    let mut cases = Vec::new();
    for case in &arm.cases {
        for trial in &case.trials {
            let (result, message) = outcome(case, trial, suite, summary);
            let evidence = misses(trial)
                .map(|(_, check, evidence)| format!("\n✗ {}\n  {evidence}", check.description));
            let place = format!(
                "{}:{}",
                case.case.source.file.display(),
                case.case.source.line.unwrap_or(1)
            );
            cases.push(TestCase {
                milliseconds: trial.result.map_or(0, |result| result.duration_ms),
                details: match result {
                    TestOutcome::Passed => String::new(),
                    _ => {
                        format!(
                            "{place}\n{}{}",
                            shorten(&case.case.prompt, 400),
                            String::from_iter(evidence)
                        )
                    }
                },
                ..TestCase::new(
                    &name,
                    format!("{} [{:02}]", case.case.id, trial.repeat),
                    result,
                    message,
                )
            });
        }
    }
    let agent = format!("{} {}", suite.agent, suite.agent_version)
        .trim_end()
        .to_owned();
    TestSuite {
        name,
        properties: vec![("agent", agent), ("model", suite.models.join(", "))],
        cases,
    }
}

fn outcome(
    case: &CaseTrials,
    trial: &MarkedTrial,
    suite: &SuiteSummary,
    summary: &Summary,
) -> (TestOutcome, String) {
    if trial.result.is_none() {
        return (
            TestOutcome::Skipped("never_started"),
            "never started".to_owned(),
        );
    }
    if let Some(fault) = trial.fault() {
        return (TestOutcome::Error("unmeasured"), fault.to_string());
    }
    if trial.pass().is_none() {
        return (
            TestOutcome::Skipped("not_applicable"),
            "no check counts in this trial".to_owned(),
        );
    }
    let missed = words::list(
        misses(trial).map(|(_, check, _)| one_line(&check.description)),
        3,
    );
    if misses(trial).next().is_none() {
        return (TestOutcome::Passed, String::new());
    }
    if suite.role != ArmRole::Candidate || summary.shard.is_some() {
        return (
            TestOutcome::Skipped("tolerated"),
            format!("missed, where no gate applies: {missed}"),
        );
    }
    let mut failed = suite
        .gates
        .iter()
        .chain(&summary.overall_gate)
        .filter(|gate| gate.status == Status::Fail);
    let has_regressed = || {
        let pooled = summary
            .pools
            .iter()
            .filter(|pool| pool.suites.contains(&suite.id));
        let own = summary
            .comparisons
            .iter()
            .filter(|comparison| comparison.suite == suite.id);
        own.chain(pooled.filter_map(|pool| pool.comparison.as_ref()))
            .any(|comparison| comparison.arm == suite.arm && comparison.gate == Some(Status::Fail))
    };
    if summary.verdict == Verdict::Fail
        && (failed.any(|gate| counts_against(gate, case, trial)) || has_regressed())
    {
        (TestOutcome::Failure("check"), missed)
    } else {
        (
            TestOutcome::Skipped("tolerated"),
            format!("missed, but failed no gate: {missed}"),
        )
    }
}

/// The counted checks that did not hold, each with its position and evidence.
fn misses<'a>(trial: &MarkedTrial<'a>) -> impl Iterator<Item = (usize, &'a PlannedCheck, &'a str)> {
    trial
        .marks
        .iter()
        .enumerate()
        .filter_map(|(position, &(check, mark))| match mark {
            Mark::Scored {
                held: false,
                evidence,
                ..
            } if check.weight > 0.0 => Some((position, check, evidence)),
            _ => None,
        })
}

fn counts_against(result: &GateResult, case: &CaseTrials, trial: &MarkedTrial) -> bool {
    misses(trial).any(|(position, check, _)| {
        let is_in_scope = match &result.gate.scope {
            Scope::Suite => true,
            Scope::Check(gated) => *gated == position,
            Scope::Case(id) => *id == case.case.id,
            Scope::EveryCase => result.failing_cases.contains(&case.case.id),
        };
        let expected = check.expected_label.as_ref();
        is_in_scope
            && match &result.gate.metric {
                Metric::Recall(label) => expected == Some(label),
                Metric::Precision(label) => expected.is_some_and(|expected| expected != label),
                metric => expected.is_some() || !metric.is_classification(),
            }
    })
}
