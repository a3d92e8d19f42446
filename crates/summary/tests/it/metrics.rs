//! The metrics of suites and checks.

use skilltrial_core::{Category, Cost, Format, Grade, Grader, Metric, Outcome};
use skilltrial_stats::sample::Generator;
use skilltrial_summary::{IntervalEstimate, Metrics};

use crate::fixture::{tasks, triggers};

/// Looks a metric up by its name in JSON, so that these tests pin the names too.
#[track_caller]
fn named(metrics: &Metrics, name: &str) -> IntervalEstimate {
    let found = metrics
        .iter()
        .find(|(metric, _)| metric.to_string() == name);
    *found.expect(name).1
}

#[track_caller]
fn assert_values(metrics: &Metrics, expected: &[(&str, f64)]) {
    for (name, expected) in expected {
        let value = named(metrics, name).value.unwrap_or(f64::NAN);
        assert!(
            (value - expected).abs() < 1e-4,
            "{name} is {value}, not {expected}"
        );
    }
}

#[test]
fn trigger_metrics_come_from_measured_trials_that_left_the_choice_to_the_model() {
    let summary = triggers(&["+ 1 1 0", "+ 1 0 E", "+ - - -", "! 1 1 0", "! 1 . ."]).summary();
    let suite = &summary.suites[0];
    let expected = [
        ("recall.yes", 0.6),
        ("recall.no", 0.75),
        ("precision.yes", 0.75),
        ("accuracy", 6.0 / 9.0),
    ];
    assert_values(&suite.metrics, &expected);
    assert_values(
        &suite.metrics,
        &[("false_positive_rate", 0.25), ("false_negative_rate", 0.4)],
    );
    assert_eq!((suite.firing.explicit, suite.confusion.len()), (3, 4));
}

#[test]
fn metrics_are_written_in_the_order_of_their_names() {
    let suite = serde_json::to_value(&triggers(&["+ 1", "! 1"]).summary().suites[0]).unwrap();
    let metrics = suite["metrics"].as_object().unwrap();
    assert_eq!(
        metrics.keys().cloned().collect::<Vec<_>>().join(" "),
        "accuracy f1.no f1.yes false_negative_rate false_positive_rate macro_f1 micro_f1 \
         pass_rate precision.no precision.yes recall.no recall.yes score weighted_f1"
    );
}

#[test]
fn no_gate_accepts_an_error_rate() {
    for name in ["false_positive_rate", "false_negative_rate.bug"] {
        assert!(name.parse::<Metric>().is_err(), "{name}");
    }
}

#[test]
fn what_is_undefined_is_reported_as_such() {
    let summary = triggers(&["+ E", "! E"]).summary();
    for name in [
        "accuracy",
        "recall.yes",
        "recall.no",
        "precision.yes",
        "pass_rate",
        "score",
        "macro_f1",
    ] {
        assert_eq!(
            named(&summary.suites[0].metrics, name),
            IntervalEstimate::default(),
            "{name}"
        );
    }
}

#[test]
fn repeats_do_not_narrow_an_interval_and_cases_do() {
    let low = |cases: &[&str]| named(&tasks(cases).summary().suites[0].metrics, "pass_rate").low;
    assert_eq!(low(&["1", "1"]), low(&["1 1 1 1", "1 1 1 1"]));
    assert!(low(&["1", "1"]) < low(&["1", "1", "1"]));
}

#[test]
fn the_score_weighs_checks_and_ignores_those_with_no_weight() {
    let run = tasks(&["10? 11?"]).edit(|suite| {
        for (check, weight) in suite.cases[0].checks.iter_mut().zip([3.0, 1.0, 0.0]) {
            (check.weight, check.category) = (
                weight,
                Some(if weight > 1.0 {
                    Category::Outcome
                } else {
                    Category::Process
                }),
            );
        }
    });
    let summary = run.summary();
    assert_values(
        &summary.suites[0].metrics,
        &[("score", 0.875), ("pass_rate", 0.5)],
    );
    let categories = summary.suites[0]
        .categories
        .iter()
        .map(|(category, score)| (*category, score.value));
    assert_eq!(
        categories.collect::<Vec<_>>(),
        [
            (Category::Process, Some(0.5)),
            (Category::Outcome, Some(1.0))
        ]
    );
    assert_eq!(summary.trials.measured, 2);
}

#[test]
fn a_criterion_is_described_by_its_own_scores_over_the_rows() {
    let mut scores = [0.2, 0.9, 1.0].into_iter();
    let run = tasks(&["1", "1", "1"]).each_result(|result| {
        result.grades[0].outcome = Outcome::scored(scores.next().unwrap(), "")
    });
    let run = run.edit(|suite| suite.cases[1].checks[0].description = "Worded for this row".into());
    assert_eq!(run.summary().suites[0].checks.len(), 2);
    let summary = run.edit(|suite| suite.format = Format::TaskYaml).summary();
    let expected = [
        ("count", 3.0),
        ("mean", 0.7),
        ("median", 0.9),
        ("std", 0.3559),
        ("min", 0.2),
        ("max", 1.0),
    ];
    assert_values(&summary.suites[0].checks[0].metrics, &expected);
    assert_values(&summary.suites[0].metrics, &[("pass_rate", 2.0 / 3.0)]);
}

#[test]
fn a_suite_takes_its_labels_from_its_classification_check() {
    let mut observed = ["bug", "(other)", "idea"].into_iter();
    let run = tasks(&["1", "0", "1"])
        .edit(|suite| {
            let cases = suite.cases.iter_mut().zip(["bug", "bug", "idea"]);
            for (case, label) in cases {
                case.checks[0].expected_label = Some(label.into());
            }
        })
        .each_result(|result| {
            if let Outcome::Scored { observed_label, .. } = &mut result.grades[0].outcome {
                *observed_label = observed.next().map(String::from);
            }
        });
    assert_values(
        &run.summary().suites[0].metrics,
        &[
            ("recall.bug", 0.5),
            ("precision.bug", 1.0),
            ("macro_f1", 5.0 / 9.0),
        ],
    );
}

#[test]
fn reliability_is_averaged_over_cases() {
    let summary = tasks(&["1 1 1", "1 0 0"]).summary();
    let at_three = summary.suites[0].reliability[2];
    assert_eq!(
        (at_three.k, at_three.pass_at_k, at_three.pass_hat_k),
        (3, 1.0, 0.5)
    );
}

#[test]
fn an_unknown_cost_is_never_taken_for_zero() {
    let with_unknown = |repeats: u32| {
        let run = tasks(&["1 1"]).without(&["0 0"]);
        run.each_result(|result| {
            result.spend.cost = if result.key.repeat < repeats {
                Cost::Unknown
            } else {
                Cost::Exact(1.0)
            }
        })
        .summary()
    };
    let some = with_unknown(1);
    let all = with_unknown(2);
    assert!(
        some.suites[0]
            .resources
            .cost_usd
            .is_some_and(|cost| cost.at_least && cost.mean == 0.5)
    );
    assert_eq!(
        (
            some.spend.cost,
            some.comparisons[0].benchmark.cost_usd.change
        ),
        (Cost::AtLeast(2.0), None)
    );
    assert_eq!(
        (all.spend.cost, all.suites[0].resources.cost_usd),
        (Cost::Unknown, None)
    );
}

#[test]
fn a_reused_trial_costs_this_run_only_its_judging() {
    let run = tasks(&["1 1"]).each_result(|result| {
        (result.spend.cost, result.judge_spend.cost) = (Cost::Exact(1.0), Cost::Exact(0.25));
        result.reused = result.key.repeat == 0;
    });
    assert_eq!(run.summary().spend.cost, Cost::Exact(1.5));
}

#[test]
fn judges_report_their_agreement_and_are_warned_of_judging_themselves() {
    let judged_by = |model: &str| {
        let run = tasks(&["1 1"]).each_result(|result| {
            let by = Grader::Judge {
                blind: None,
                model: model.into(),
                votes: 3,
                agreeing: 2 + result.key.repeat,
            };
            result.grades.push(Grade {
                by,
                ..result.grades[0].clone()
            });
        });
        run.summary()
    };
    let judge = judged_by("other").suites[0].judge.clone().unwrap();
    assert_eq!(
        (judge.voted, judge.unanimous, judge.agreement),
        (2, 1, Some(5.0 / 6.0))
    );
    assert_eq!(judged_by("other").problems, []);
    assert_eq!(
        judged_by("claude-sonnet-5").problems[0].code.name(),
        "judge-is-agent"
    );
}

#[test]
fn no_mix_of_outcomes_gives_a_number_that_is_not_one() {
    let mut random = Generator::new(4);
    for round in 0..150 {
        let cases = 1 + random.below(3);
        let repeats = 1 + random.below(3);
        let mut arm = || -> Vec<String> {
            let sign = |case: usize| ["", "", "+", "!"][round % 2 * 2 + case % 2];
            let mut word = |_| [" 1", " 0", " ?", " -", " E", " T", " ."][random.below(7)];
            (0..cases)
                .map(|case| {
                    format!(
                        "{}{}",
                        sign(case),
                        (0..repeats).map(&mut word).collect::<String>()
                    )
                })
                .collect()
        };
        let arms = [arm(), arm()];
        let [own, other] = arms
            .each_ref()
            .map(|arm| arm.iter().map(String::as_str).collect::<Vec<_>>());
        let summary = tasks(&own).without(&other).summary();
        let dump = format!("{summary:?}");
        assert!(
            !dump.contains("NaN") && !dump.contains("inf)") && !dump.contains("(-0.0)"),
            "{arms:?}"
        );
        assert_eq!(
            summary.trials.planned,
            summary.trials.measured + summary.trials.unmeasured + summary.trials.skipped
        );
    }
}
