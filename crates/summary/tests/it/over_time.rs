//! Comparisons of two runs, and floors measured from several.

use skilltrial_core::Metric;
use skilltrial_stats::sample::Generator;
use skilltrial_summary::{ComparisonConclusion, Direction, Verdict, compare_runs, propose_floors};

use crate::fixture::{gate, tasks, triggers};

#[test]
fn two_runs_are_compared_newer_minus_older_and_what_differed_is_named() {
    let older = tasks(&["11 11", "11 11", "11 11", "11 11", "00 00"]);
    let newer = tasks(&["10 10", "10 10", "10 10", "10 10", "10 00"])
        .edit(|suite| suite.arms[0].skills_hash = "edited".into())
        .each_result(|result| result.model = Some("claude-sonnet-6".into()));
    let runs = compare_runs(older.stored(), newer.stored());
    let suite = &runs.suites[0];
    assert_eq!(
        (runs.verdict, runs.conclusion()),
        (Direction::Worse, ComparisonConclusion::Worse)
    );
    assert_eq!(
        suite
            .differences
            .iter()
            .map(|difference| difference.what)
            .collect::<Vec<_>>(),
        ["skill", "model"]
    );
    assert_eq!(
        (suite.regressed.len(), &suite.improved[0].case[..]),
        (4, "case-4")
    );
    assert_eq!(suite.regressed[0].checks, ["Every field is filled"]);
    assert_eq!(
        compare_runs(newer.stored(), older.stored()).verdict,
        Direction::Better
    );
}

#[test]
fn edited_cases_are_not_compared() {
    let older = tasks(&["1", "1"]).suite("gone", &["1"]);
    let newer = tasks(&["1", "0", "0"]).edit(|suite| suite.cases[1].prompt = "harder".into());
    let runs = compare_runs(older.stored(), newer.stored());
    assert_eq!(runs.suites[0].unmatched_cases, ["case-1", "case-2"]);
    assert_eq!(
        runs.suites[0]
            .metrics
            .get(Metric::PassRate)
            .unwrap()
            .newer
            .value,
        Some(1.0)
    );
    assert_eq!(runs.only_in_older, ["gone (with_skill)"]);
    assert_eq!(
        compare_runs(older.stored(), triggers(&["+ 1"]).stored()).conclusion(),
        ComparisonConclusion::NothingToCompare
    );
    assert_eq!(
        compare_runs(older.stored(), tasks(&["E", "."]).stored()).conclusion(),
        ComparisonConclusion::NotMeasured
    );
}

#[test]
fn floors_lie_below_what_was_seen_and_leave_out_broken_runs() {
    let run = |misses: usize, last| {
        tasks(
            &[
                vec!["0 1 1"; misses],
                vec!["1 1 1"; 19 - misses],
                vec![last],
            ]
            .concat(),
        )
        .summary()
    };
    let proposal = propose_floors(&[
        run(0, "1 1 1"),
        run(3, "1 1 1"),
        run(6, "1 1 1"),
        run(19, "E E E"),
    ]);
    let floor = &proposal.suites[0].floors[0];
    assert_eq!((floor.runs, floor.lowest, floor.highest), (3, 0.9, 1.0));
    assert_eq!(
        proposal.gates()["evals"],
        [gate("pass_rate", 0.81), gate("score", 0.81)]
    );
    assert_eq!(proposal.problems[0].code.name(), "incomplete-baseline");
}

#[test]
fn a_floor_that_anything_would_pass_is_not_proposed() {
    assert!(
        propose_floors(&[tasks(&["1", "0"]).summary()])
            .gates()
            .is_empty()
    );
}

#[test]
fn measured_floors_pass_the_same_skill_and_fail_a_broken_one() {
    let mut random = Generator::new(5);
    let mut run = |percent: usize| {
        let mut case = |_| {
            (0..3)
                .map(|_| {
                    if random.below(100) < percent {
                        "1 "
                    } else {
                        "0 "
                    }
                })
                .collect()
        };
        let cases: Vec<String> = (0..10).map(&mut case).collect();
        tasks(&cases.iter().map(String::as_str).collect::<Vec<_>>())
    };
    let mut false_alarms = 0;
    let mut caught = 0;
    for _ in 0..100 {
        let gates =
            &propose_floors(&[90; 3].map(|percent| run(percent).summary())).gates()["evals"];
        false_alarms += usize::from(run(90).gates(gates).summary().verdict == Verdict::Fail);
        caught += usize::from(run(50).gates(gates).summary().verdict == Verdict::Fail);
    }
    assert!(
        false_alarms <= 5 && caught >= 90,
        "{false_alarms} false alarms, {caught} caught"
    );
}
