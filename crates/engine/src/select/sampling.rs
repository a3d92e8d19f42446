//! Draws a sample of a suite's cases.

use std::collections::HashMap;

use skilltrial_core::{Case, Sample, Suite};
use skilltrial_stats::sample::{Generator, python_sample};

/// The suite and each of its variants keep the same cases, in their own order.
pub(super) fn keep_sample(suite: &mut Suite, sample: Sample, run_seed: u64) {
    let total = suite.cases.len();
    let drawn = match sample {
        Sample::All => return,
        Sample::Fixed { size } => python_sample(total, size),
        Sample::Seeded { size, seed } => {
            draw((0..total).collect(), size, &mut Generator::new(seed))
        }
        Sample::PerStratum { size, seed } => {
            let mut generator = Generator::new(seed.unwrap_or(run_seed));
            strata(&suite.cases)
                .into_iter()
                .flat_map(|positions| draw(positions, size, &mut generator))
                .collect()
        }
    };
    let mut is_drawn = vec![false; total];
    for position in drawn {
        is_drawn[position] = true;
    }
    keep(&mut suite.cases, &is_drawn);
    for variant in &mut suite.variants {
        keep(&mut variant.suite.cases, &is_drawn);
    }
}

fn keep(cases: &mut Vec<Case>, is_drawn: &[bool]) {
    let mut is_drawn = is_drawn.iter();
    cases.retain(|_| is_drawn.next() == Some(&true));
}

/// The positions of each stratum's cases, in the order in which the strata first appear. Cases
/// that name no stratum are grouped by whether a skill should fire.
fn strata(cases: &[Case]) -> Vec<Vec<usize>> {
    let mut strata: Vec<Vec<usize>> = Vec::new();
    let mut numbers = HashMap::new();
    for (position, case) in cases.iter().enumerate() {
        let label = if case.stratum.is_empty() {
            case.should_trigger()
        } else {
            None
        };
        let number = *numbers.entry((&case.stratum, label)).or_insert_with(|| {
            strata.push(Vec::new());
            strata.len() - 1
        });
        strata[number].push(position);
    }
    strata
}

fn draw(mut positions: Vec<usize>, size: usize, generator: &mut Generator) -> Vec<usize> {
    generator.shuffle(&mut positions);
    positions.truncate(size);
    positions
}
