//! The JUnit report.

use skilltrial_core::{ArmRole, Gate, Part};
use skilltrial_report::junit;
use skilltrial_summary::RunConclusion;

use crate::fixture::{FixtureRun, gate, tasks, triggers};
use crate::runs::HOSTILE;

fn xml(run: &FixtureRun) -> String {
    junit(&run.summary(), &run.manifest, &run.results)
}

/// The names of the test cases that have this element.
fn with(element: &str, run: &FixtureRun) -> Vec<String> {
    let xml = xml(run);
    let cases = xml
        .split("<testcase ")
        .skip(1)
        .filter(|case| case.contains(&format!("<{element} ")));
    cases
        .filter_map(|case| Some(case.split('"').nth(3)?.to_owned()))
        .collect()
}

#[test]
fn every_kind_of_ending() {
    let run = triggers(&["+ 0 0", "+ 1 E", "! 0 1", "! 1 ."])
        .gates(&[
            gate("recall.yes", 0.8),
            gate("recall.no", 0.6),
            gate("accuracy", 0.2),
            gate("recall.maybe", 0.5),
        ])
        .suite("evals", &["10"])
        .without(&["00"])
        .gates(&[gate("score", 0.5)])
        .edit(|suite| {
            suite.cases[0].prompt = format!("{HOSTILE} ]]> &amp; \0\u{ffff}");
            suite.cases[0].checks[1].description = HOSTILE.into();
        });
    insta::assert_snapshot!(xml(&run));
}

#[test]
fn a_run_that_passes_has_no_failure_despite_its_misses() {
    let run = triggers(&["+ 1 1 1 1 0", "! 1 1 1 1 1"]);
    assert_eq!(run.summary().conclusion(), RunConclusion::Passed);
    assert_eq!(
        (with("failure", &run).len(), with("skipped", &run)),
        (0, vec!["case-0 [04]".to_owned()])
    );
}

#[test]
fn only_the_misses_that_count_against_a_failed_gate_are_failures() {
    let run = tasks(&["01", "10"]).gates(&[Gate::always_holds(1)]);
    assert_eq!(with("failure", &run)[1..], ["case-1 [00]"]);
    let run = triggers(&["+ 0", "+ 1", "! 0"]).gates(&[gate("precision.yes", 0.9)]);
    assert_eq!(
        with("failure", &run),
        ["triggers (with_skill): precision.yes", "case-2 [00]"]
    );
}

#[test]
fn being_worse_than_the_older_version_is_a_failed_gate() {
    let run = tasks(&["0 0 0"; 3])
        .against(ArmRole::OlderVersion, &["1 1 1"; 3])
        .gates(&[gate("score", 0.0)]);
    let failures = with("failure", &run);
    assert_eq!(
        (failures[0].as_str(), failures.len()),
        ("evals (with_skill): no worse than older", 10)
    );
}

#[test]
fn a_run_with_no_gate_is_not_green_unless_it_is_a_shard() {
    let mut run = tasks(&["0"]).gates(&[]);
    assert_eq!(with("error", &run), ["verdict"]);
    run = run.gates(&[gate("score", 1.0)]);
    let shard = "1/2".parse().unwrap();
    run.manifest.plan.part = Some(Part {
        shard,
        identity: "plan".into(),
        whole_hash: "plan".into(),
        whole_suites: Vec::new(),
    });
    assert_eq!(
        (with("error", &run), with("failure", &run)),
        (vec![], vec![])
    );
}
