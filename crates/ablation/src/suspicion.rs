//! Which part a check seems to depend on. This only steers the trials, and gives no verdict.
//!
//! It is the posterior of a small model, in which a check depends on one part or on none.

use crate::{CheckId, Effect, HeldCount, PartSet, Trial};

// The prior chances that a check needs some part, and that some part harms it.
const NEEDS_A_PART: f64 = 0.3;
const HARMED_BY_A_PART: f64 = 0.04;
/// How often a check holds that depends on no part, and the prior weight of each rate.
const STEADY_RATES: [(f64, f64); 5] = [
    (0.98, 0.3),
    (0.9, 0.4),
    (0.5, 0.15),
    (0.1, 0.08),
    (0.02, 0.07),
];
/// How often a check holds with a part that it needs and without it, and the weight of each pair.
const NEEDED_RATES: [(f64, f64, f64); 3] = [
    (0.95, 0.1, 0.7),
    // It needs a second part too, which half the trials lack.
    (0.5, 0.05, 0.2),
    // Another part covers for it, in the half of the trials that have that one.
    (0.95, 0.5, 0.1),
];
/// A part that surely matters to one check is this much likelier to matter to another.
const SHARED_PART_ODDS: f64 = 3.0;

/// The chances for one check.
#[derive(Clone)]
pub(crate) struct Suspicion {
    pub check: CheckId,
    /// The chance that it depends on no part.
    pub none: f64,
    /// The chance that it needs each part.
    needed: Vec<f64>,
    harmful: Vec<f64>,
}

impl Suspicion {
    /// Only the parts among `suspects` get any chance.
    pub fn new(check: CheckId, trials: &[&Trial], parts: usize, suspects: PartSet) -> Self {
        let all = HeldCount::of(check, trials.iter().copied());
        let steady = STEADY_RATES.map(|(rate, weight)| weight * likelihood(all, rate));
        let mut suspicion = Self {
            check,
            none: (1.0 - NEEDS_A_PART - HARMED_BY_A_PART) * steady.iter().sum::<f64>(),
            needed: vec![0.0; parts],
            harmful: vec![0.0; parts],
        };
        for part in suspects.iter() {
            let [with, without] = with_and_without(check, trials, part);
            let share = 1.0 / parts as f64;
            suspicion.needed[part] = NEEDS_A_PART * share * likelihood_of_drop(with, without);
            suspicion.harmful[part] = HARMED_BY_A_PART * share * likelihood_of_drop(without, with);
        }
        suspicion.normalise();
        suspicion
    }

    pub fn of_effect(&self, part: usize, effect: Effect) -> f64 {
        match effect {
            Effect::Needed => self.needed[part],
            Effect::Harmful => self.harmful[part],
        }
    }

    /// The chance that the part matters to the check in either way.
    pub fn of_part(&self, part: usize) -> f64 {
        self.needed[part] + self.harmful[part]
    }

    fn normalise(&mut self) {
        let total = self.none + self.needed.iter().chain(&self.harmful).sum::<f64>();
        self.none /= total;
        for chance in self.needed.iter_mut().chain(&mut self.harmful) {
            *chance /= total;
        }
    }
}

/// Makes each part likelier for a check, as far as it seems to matter to another one.
pub(crate) fn share_between_checks(suspicions: &mut [Suspicion]) {
    let alone = suspicions.to_vec();
    for suspicion in suspicions {
        let check = suspicion.check;
        for part in 0..suspicion.needed.len() {
            let others = alone.iter().filter(|other| other.check != check);
            let elsewhere = others.map(|other| other.needed[part]).fold(0.0, f64::max);
            suspicion.needed[part] *= 1.0 + SHARED_PART_ODDS * elsewhere;
        }
        suspicion.normalise();
    }
}

/// How often the check held in the trials that had the part, and in those that lacked it.
pub(crate) fn with_and_without(check: CheckId, trials: &[&Trial], part: usize) -> [HeldCount; 2] {
    [false, true].map(|lacks| {
        let chosen = trials.iter().filter(|trial| trial.lacks(part) == lacks);
        HeldCount::of(check, chosen.copied())
    })
}

fn likelihood_of_drop(before: HeldCount, after: HeldCount) -> f64 {
    let each = NEEDED_RATES
        .map(|(high, low, weight)| weight * likelihood(before, high) * likelihood(after, low));
    each.iter().sum()
}

fn likelihood(count: HeldCount, rate: f64) -> f64 {
    rate.powi(count.held as i32) * (1.0 - rate).powi(count.failed() as i32)
}
