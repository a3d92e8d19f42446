//! The promises of `docs/statistics.md`, on a coarse grid. The `power` example runs the full one.

use skilltrial_stats::power::{ComparisonSize, POWER};
use skilltrial_stats::{Paired, RISK};

use crate::simulation::{DIFFERENT_ARMS, IDENTICAL_ARMS, Simulation, World};

const SIZES: [(usize, u32); 8] = [
    (1, 1),
    (1, 5),
    (3, 3),
    (5, 3),
    (8, 1),
    (10, 2),
    (20, 5),
    (50, 1),
];

/// Each world's figure averaged over the sizes, which evens out the noise of so few runs, and the
/// figures.
fn over_sizes(world: World, measure: fn(Simulation, World) -> f64) -> (f64, [f64; 8]) {
    let figures = SIZES.map(|(cases, repeats)| {
        measure(
            Simulation {
                cases,
                repeats,
                runs: 400,
            },
            world,
        )
    });
    (figures.iter().sum::<f64>() / 8.0, figures)
}

#[test]
fn identical_arms_are_seldom_told_apart() {
    for world in IDENTICAL_ARMS {
        let (_, rates) = over_sizes(world, Simulation::false_verdicts);
        assert!(rates.iter().all(|&rate| rate <= RISK), "{rates:?}");
    }
}

#[test]
fn intervals_cover_the_truth() {
    for world in DIFFERENT_ARMS {
        for (measure, promise) in [
            (Simulation::rate_coverage as fn(_, World) -> _, 0.95),
            (Simulation::new_cases_coverage, 0.93),
        ] {
            let (mean, coverages) = over_sizes(world, measure);
            // Two points is the sampling error of 400 runs.
            assert!(
                mean >= promise && coverages.iter().all(|&it| it >= promise - 0.02),
                "{coverages:?}"
            );
        }
    }
}

#[test]
fn the_interval_for_new_cases_is_no_wider_than_promised() {
    for (cases, promise) in [(5, 0.63), (10, 0.38), (20, 0.23), (50, 0.13)] {
        let half_width = Simulation {
            cases,
            repeats: 3,
            runs: 200,
        }
        .new_cases_half_width(DIFFERENT_ARMS[0]);
        assert!(half_width <= 1.1 * promise, "{half_width} at {cases} cases");
    }
}

#[test]
fn the_smallest_detectable_effect_is_detected_and_a_much_smaller_one_is_not() {
    for (cases, repeats) in SIZES {
        let simulation = Simulation {
            cases,
            repeats,
            runs: 400,
        };
        match (ComparisonSize {
            cases,
            repeats,
            comparisons: 1,
        })
        .smallest_effect()
        {
            Some(effect) => {
                assert!(
                    simulation.power(effect) >= POWER - 0.05,
                    "{cases} × {repeats}"
                );
                assert!(
                    simulation.power(effect * 0.8) < POWER,
                    "{cases} × {repeats}"
                );
            }
            None => assert_eq!(simulation.power(1.0), 0.0),
        }
    }
}

#[test]
fn a_design_can_show_something_exactly_when_a_clean_sweep_is_significant() {
    for (cases, repeats) in (1..8).flat_map(|cases| (1..6).map(move |repeats| (cases, repeats))) {
        let mut sweep = Paired::default();
        for _ in 0..cases {
            sweep.add(&vec![true.into(); repeats], &vec![false.into(); repeats]);
        }
        let design = ComparisonSize {
            cases,
            repeats: repeats as u32,
            comparisons: 1,
        };
        assert_eq!(design.can_show_anything(), sweep.test().p() <= RISK);
        for interval in [sweep.on_these_cases(), sweep.on_new_cases()].map(Option::unwrap) {
            assert!(interval.low < interval.high, "{interval:?}");
        }
        assert_eq!(sweep.bootstrap(), None);
    }
}
