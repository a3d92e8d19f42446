//! The verdict rule: a metric's bounds hold every way that its missing results could have gone.

use skilltrial_stats::sample::Generator;
use skilltrial_stats::{
    Confusion, Decision, Figure, Observation, ObservedLabel, Paired, Range, Series,
};

use crate::simulation::fraction;

/// Every way to choose `length` items from `options`.
fn completions<T: Copy>(options: &[T], length: usize) -> Vec<Vec<T>> {
    (0..length).fold(vec![Vec::new()], |starts, _| {
        starts
            .iter()
            .flat_map(|start| {
                options
                    .iter()
                    .map(move |&next| [start.as_slice(), &[next]].concat())
            })
            .collect()
    })
}

/// `tight` asks also that some completion reach each bound.
#[track_caller]
fn assert_bounded(partial: Figure, completed: &[Figure], tight: bool) {
    let Some(bounds) = partial.bounds else { return };
    let values = || completed.iter().filter_map(|figure| figure.value);
    let least = values().fold(f64::MAX, f64::min);
    let most = values().fold(f64::MIN, f64::max);
    assert!(
        bounds.low <= least + 1e-12 && most <= bounds.high + 1e-12,
        "{bounds:?} misses {least}..{most}"
    );
    assert!(
        bounds.low == 0.0 || values().count() == completed.len(),
        "it could pass and yet be undefined"
    );
    assert!(
        !tight || least - bounds.low + bounds.high - most < 1e-12,
        "{bounds:?} is wider than {least}..{most}"
    );
}

fn classification_figures(confusion: &Confusion) -> Vec<Figure> {
    let mut figures = vec![
        confusion.accuracy(),
        confusion.macro_f1(),
        confusion.weighted_f1(),
        confusion.micro_f1(),
    ];
    for label in ["a", "b"]
        .into_iter()
        .filter(|label| confusion.expects(label))
    {
        figures.extend([
            confusion.precision(label),
            confusion.recall(label),
            confusion.f1(label),
        ]);
        figures.extend([
            confusion.false_positive_rate(label),
            confusion.false_negative_rate(label),
        ]);
    }
    figures
}

#[test]
fn classification_bounds_hold_every_completion_and_are_tight_for_two_labels() {
    let mut random = Generator::new(1);
    for round in 0..300 {
        let is_binary = round % 2 == 0;
        let labels: &[&str] = if is_binary {
            &["a", "b"]
        } else {
            &["a", "b", "c", "d"]
        };
        let mut measured = if is_binary {
            Confusion::binary()
        } else {
            Confusion::default()
        };
        for case in 0..random.below(7) {
            measured.add(
                case,
                labels[random.below(2)],
                ObservedLabel::Label(labels[random.below(labels.len())]),
            );
        }
        let missing: Vec<&str> = (0..random.below(4))
            .map(|_| labels[random.below(2)])
            .collect();
        let with = |observed: &[ObservedLabel<'static>]| {
            let mut confusion = measured.clone();
            for (expected, &observed) in missing.iter().zip(observed) {
                confusion.add(99, expected, observed);
            }
            classification_figures(&confusion)
        };
        let mut outcomes: Vec<ObservedLabel> =
            labels.iter().copied().map(ObservedLabel::Label).collect();
        if !is_binary {
            outcomes.push(ObservedLabel::Nothing);
        }
        let completed: Vec<Vec<Figure>> = completions(&outcomes, missing.len())
            .iter()
            .map(|observed| with(observed))
            .collect();
        for (at, partial) in with(&[ObservedLabel::Missing; 4]).into_iter().enumerate() {
            assert_bounded(
                partial,
                &completed
                    .iter()
                    .map(|figures| figures[at])
                    .collect::<Vec<_>>(),
                is_binary,
            );
        }
    }
}

fn series(readings: impl IntoIterator<Item = Observation>) -> Series {
    let mut series = Series::default();
    for (case, reading) in readings.into_iter().enumerate() {
        series.add(case, reading);
    }
    series
}

#[test]
fn bounds_of_numbers_hold_every_completion_and_are_tight() {
    let mut random = Generator::new(2);
    for _ in 0..200 {
        let measured: Vec<Observation> = (0..random.below(5))
            .map(|_| Observation::Measured(fraction(&mut random)))
            .collect();
        let missing = random.below(4);
        let with = |rest: &[Observation]| series([&measured, rest].concat());
        let completed = completions(&[0.0, 0.4, 1.0].map(Observation::Measured), missing);
        for metric in [
            Series::mean,
            Series::median,
            Series::min,
            Series::max,
            Series::std,
        ] {
            let figures: Vec<Figure> = completed.iter().map(|rest| metric(&with(rest))).collect();
            assert_bounded(
                metric(&with(&vec![Observation::UNKNOWN; missing])),
                &figures,
                true,
            );
        }
    }
}

#[test]
fn a_missing_result_never_makes_a_comparison_more_significant() {
    let mut random = Generator::new(3);
    for _ in 0..100 {
        let trials: Vec<Observation> = (0..18)
            .map(|at| Observation::from(random.below(10) < if at % 6 < 3 { 8 } else { 3 }))
            .collect();
        let holes = [0, 6, 12].map(|start| start + random.below(6));
        let with = |fills: &[Observation]| {
            let mut trials = trials.clone();
            for (&hole, &fill) in holes.iter().zip(fills) {
                trials[hole] = fill;
            }
            let mut paired = Paired::default();
            for case in trials.chunks(6) {
                paired.add(&case[..3], &case[3..]);
            }
            paired.test()
        };
        let partial = with(&[Observation::UNKNOWN; 3]);
        for whole in completions(&[true.into(), false.into()], 3)
            .iter()
            .map(|fills| with(fills))
        {
            assert!(whole.better <= partial.better + 1e-12 && whole.worse <= partial.worse + 1e-12);
            assert!(whole.worse >= partial.worse_at_worst - 1e-12);
        }
    }
}

#[test]
fn a_value_at_its_floor_passes_despite_rounding() {
    let tenths = series([Observation::Measured(0.1); 10]).mean();
    assert!(tenths.value < Some(0.1));
    assert_eq!(tenths.against(0.1), Decision::Pass);
    assert_eq!(tenths.against(0.100_001), Decision::Fail);
}

#[test]
fn what_is_missing_fails_no_floor_on_count_or_completion() {
    let half = series([true.into(), Observation::UNKNOWN]);
    assert_eq!(half.completion_rate().against(0.5), Decision::Pass);
    assert_eq!(half.completion_rate().against(1.0), Decision::Open);
    assert_eq!(half.count().against(2.0), Decision::Open);
    assert_eq!(half.count().against(3.0), Decision::Fail);
    assert_eq!(half.std().against(0.0), Decision::Open);
}

#[test]
fn a_value_is_never_one_that_the_partly_measured_results_rule_out() {
    let failed_whatever_is_missing = Observation::Missing(Range {
        low: 0.0,
        high: 0.0,
    });
    assert_eq!(
        series([true.into(), failed_whatever_is_missing])
            .rate()
            .value,
        Some(0.5)
    );
    let mut paired = Paired::default();
    paired.add(
        &[true.into(), failed_whatever_is_missing],
        &[false.into(), Observation::UNKNOWN],
    );
    assert_eq!(
        (paired.means(), paired.difference()),
        (Some([0.5, 0.0]), Some(0.5))
    );
}

#[test]
fn arms_are_compared_only_on_the_cases_that_both_measured() {
    let mut paired = Paired::default();
    paired.add(&[true.into()], &[Observation::UNKNOWN]);
    paired.add(&[Observation::UNKNOWN], &[false.into()]);
    assert_eq!(paired.difference(), None);
    paired.add(
        &[true.into(), false.into()],
        &[false.into(), Observation::UNKNOWN],
    );
    assert_eq!(
        (paired.means(), paired.measured_cases()),
        (Some([0.5, 0.0]), 1)
    );
}
