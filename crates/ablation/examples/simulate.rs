//! Runs the study and the trimming in simulated worlds, and prints the table of `docs/measurements.md`.
//!
//! `cargo run --release -p skilltrial-ablation --example simulate [RUNS]`

#[path = "../tests/it/worlds.rs"]
mod worlds;

use skilltrial_ablation::{Effect, PartSet, Study, trim};
use worlds::{Kind, PARTS, World};

/// The study's thresholds were chosen on lower seeds.
const FIRST_SEED: u64 = 1_000_000;

fn main() {
    let runs = std::env::args().nth(1).and_then(|it| it.parse().ok());
    let runs: u64 = runs.unwrap_or(2000);
    println!(
        "| World | Parts found | Trials | Runs with a wrong verdict | Trim offered | Offers that lose | Trials to trim |"
    );
    println!("|---|---|---|---|---|---|---|");
    for kind in Kind::ALL {
        let mut totals = Totals::default();
        for seed in FIRST_SEED..FIRST_SEED + runs {
            totals.add_run(World::new(kind, seed));
        }
        let percent = |part: usize, whole: usize| match whole {
            0 => "n/a".to_owned(),
            _ => format!("{:.1}%", 100.0 * part as f64 / whole as f64),
        };
        println!(
            "| {kind:?} | {} | {:.0} | {} | {} | {} | {:.0} |",
            percent(totals.found, totals.mattering),
            totals.trials as f64 / runs as f64,
            percent(totals.wrong_runs, runs as usize),
            percent(totals.offers, runs as usize),
            percent(totals.losing_offers, totals.offers),
            totals.trim_trials as f64 / runs as f64,
        );
    }
}

#[derive(Default)]
struct Totals {
    mattering: usize,
    found: usize,
    wrong_runs: usize,
    trials: usize,
    offers: usize,
    losing_offers: usize,
    trim_trials: usize,
}

impl Totals {
    fn add_run(&mut self, mut world: World) {
        let study = world.study();
        let tally = world.tally(&study);
        self.mattering += tally.mattering;
        self.found += tally.found;
        self.wrong_runs += usize::from(tally.wrong > 0);
        self.trials += std::mem::take(&mut world.trials);
        let Ok(trimmed) = trim(&study, all_but_needed(&study), |cut| cut, &mut world);
        self.trim_trials += world.trials;
        if let Some(trimmed) = trimmed {
            self.offers += 1;
            self.losing_offers += usize::from(world.loses_without(trimmed.cut));
        }
    }
}

/// What `--trim --untested-too` would try to cut.
fn all_but_needed(study: &Study) -> PartSet {
    let is_needed = |part: usize| {
        let findings = study.findings(part);
        findings.iter().any(|it| it.effect == Effect::Needed) || study.is_in_doubt(part)
    };
    (0..PARTS).filter(|part| !is_needed(*part)).collect()
}
