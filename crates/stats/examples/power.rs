//! Prints the tables of `docs/measurements.md`:
//! `cargo run --release -p skilltrial-stats --example power`.

#[path = "../tests/it/simulation.rs"]
mod simulation;

use simulation::{DIFFERENT_ARMS, IDENTICAL_ARMS, Simulation, World};
use skilltrial_stats::power::ComparisonSize;

const CASES: [usize; 9] = [1, 2, 3, 5, 8, 10, 20, 30, 50];
const RUNS: usize = 10_000;

fn main() {
    power();
    errors();
}

fn power() {
    println!("| Cases | 1 repeat | 2 | 3 | 4 | 5 |\n|---|---|---|---|---|---|");
    for cases in CASES {
        let cells = [1, 2, 3, 4, 5].map(|repeats| {
            let power = |effect| {
                100.0
                    * Simulation {
                        cases,
                        repeats,
                        runs: RUNS,
                    }
                    .power(effect)
            };
            let effect = ComparisonSize {
                cases,
                repeats,
                comparisons: 1,
            }
            .smallest_effect();
            effect.map_or("none".to_owned(), |effect| {
                format!("{:.0} ({:.0}%)", effect * 100.0, power(effect))
            })
        });
        println!("| {cases} | {} |", cells.join(" | "));
    }
}

fn errors() {
    println!(
        "\n| Cases | False verdicts | By bootstrap | Coverage of rates | Coverage on new cases | Its half-width |"
    );
    println!("|---|---|---|---|---|---|");
    let all_worlds = [IDENTICAL_ARMS.as_slice(), &DIFFERENT_ARMS].concat();
    for cases in CASES {
        let worst = |worlds: &[World],
                     measure: fn(Simulation, World) -> f64,
                     worse: fn(f64, f64) -> f64| {
            let sizes = (1..=5).map(|repeats| Simulation {
                cases,
                repeats,
                runs: RUNS,
            });
            let figures =
                sizes.flat_map(|size| worlds.iter().map(move |&world| measure(size, world)));
            100.0 * figures.reduce(worse).unwrap_or(f64::NAN)
        };
        let usual = Simulation {
            cases,
            repeats: 3,
            runs: RUNS,
        };
        let by_bootstrap = usual.average(IDENTICAL_ARMS[0], |run| {
            run.paired
                .bootstrap()
                .is_some_and(|interval| interval.low > 1e-9 || interval.high < -1e-9)
                .into()
        });
        println!(
            "| {cases} | {:.1}% | {:.1}% | {:.1}% | {:.1}% | {:.0} |",
            worst(&IDENTICAL_ARMS, Simulation::false_verdicts, f64::max),
            100.0 * by_bootstrap,
            worst(&all_worlds, Simulation::rate_coverage, f64::min),
            worst(&all_worlds, Simulation::new_cases_coverage, f64::min),
            100.0 * usual.new_cases_half_width(DIFFERENT_ARMS[0]),
        );
    }
}
