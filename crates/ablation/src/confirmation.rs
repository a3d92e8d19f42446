//! Decides on fresh trials alone whether a part has the effect that screening suggested.
//!
//! Each pair of trials, one of the whole skill and one without the part, multiplies a candidate's
//! evidence. If the part does nothing, that product is an e-value however often the check holds
//! (Turner, Ly and Grünwald, 2024), so it may be looked at after every pair.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{CheckId, HeldCount, PartSet, Stage, Trial, TrialRunner, Variant};

/// The test is tuned to a check that goes the expected way in this share of trials.
const EXPECTED_AGREEMENT: f64 = 0.88;
const FIRST_PAIRS: usize = 2;
pub(crate) const MOST_PAIRS: usize = 10;
/// A candidate with less evidence than this gets no more trials.
const HOPELESS: f64 = 0.15;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    /// The check fails without the part.
    Needed,
    /// The check holds only without it.
    Harmful,
}

/// A part that seems to have an effect on a check.
pub(crate) struct Candidate {
    pub part: usize,
    pub check: CheckId,
    pub effect: Effect,
    pub is_confirmed: bool,
    /// Each pair has a trial of the whole skill, and then one without the part.
    pub pairs: Vec<[Trial; 2]>,
}

impl Candidate {
    pub fn new(part: usize, check: CheckId, effect: Effect) -> Self {
        Self {
            part,
            check,
            effect,
            is_confirmed: false,
            pairs: Vec::new(),
        }
    }

    /// How often a check of its case held with the part, and without it.
    pub fn counts(&self, check: CheckId) -> [HeldCount; 2] {
        [0, 1].map(|arm| HeldCount::of(check, self.pairs.iter().map(|pair| &pair[arm])))
    }

    /// A pair with a missing result changes nothing.
    pub fn evidence(&self) -> f64 {
        let factor = |trial: &Trial, should_hold: bool| {
            Some(if trial.held(self.check)? == should_hold {
                2.0 * EXPECTED_AGREEMENT
            } else {
                2.0 * (1.0 - EXPECTED_AGREEMENT)
            })
        };
        let is_needed = self.effect == Effect::Needed;
        let pairs = self.pairs.iter();
        pairs
            .filter_map(|[with, without]| {
                Some(factor(with, is_needed)? * factor(without, !is_needed)?)
            })
            .product()
    }

    /// Whether over a third of its trials have no result. Those that are left may not be typical.
    pub fn lacks_results(&self) -> bool {
        let [with, without] = self.counts(self.check);
        3 * (with.trials + without.trials) < 2 * 2 * self.pairs.len()
    }

    fn wants_trials(&self) -> bool {
        !self.is_confirmed && self.pairs.len() < MOST_PAIRS && self.evidence() >= HOPELESS
    }

    fn variant(&self) -> Variant {
        Variant {
            case: self.check.case,
            left_out: PartSet::EMPTY.with(self.part),
        }
    }
}

/// Runs pairs of trials until each candidate is confirmed or given up. The chance that any is
/// confirmed wrongly is at most `risk`. The trials are added to `trials`.
pub(crate) fn confirm<R: TrialRunner>(
    candidates: &mut [Candidate],
    risk: f64,
    runner: &mut R,
    trials: &mut Vec<Trial>,
) -> Result<(), R::Error> {
    let mut pairs = FIRST_PAIRS;
    while candidates.iter().any(Candidate::wants_trials) {
        trials.extend(run_pairs(candidates, pairs, runner)?);
        apply_holm(candidates, risk);
        pairs = 1;
    }
    Ok(())
}

/// Candidates on the same case share the trials of the whole skill.
fn run_pairs<R: TrialRunner>(
    candidates: &mut [Candidate],
    pairs: usize,
    runner: &mut R,
) -> Result<Vec<Trial>, R::Error> {
    let mut variants = Vec::new();
    let mut add = |variant: Variant| {
        variants.extend(std::iter::repeat_n(variant, pairs));
        variants.len() - pairs
    };
    let mut whole_of_case = BTreeMap::new();
    let mut open = Vec::new();
    for candidate in candidates.iter_mut().filter(|it| it.wants_trials()) {
        let case = candidate.check.case;
        let whole = *whole_of_case
            .entry(case)
            .or_insert_with(|| add(Variant::whole(case)));
        open.push((whole, add(candidate.variant()), candidate));
    }
    let trials = runner.run(Stage::Confirming, &variants)?;
    for (whole, without, candidate) in open {
        for pair in 0..pairs {
            let both = [whole, without].map(|first| trials[first + pair].clone());
            candidate.pairs.push(both);
        }
    }
    Ok(trials)
}

/// Holm's rule: the candidates that are not confirmed yet share the risk.
fn apply_holm(candidates: &mut [Candidate], risk: f64) {
    loop {
        let open = candidates.iter().filter(|it| !it.is_confirmed).count();
        let has_enough = |candidate: &&mut Candidate| {
            !candidate.is_confirmed
                && !candidate.lacks_results()
                && candidate.evidence() >= open as f64 / risk
        };
        match candidates.iter_mut().find(has_enough) {
            Some(candidate) => candidate.is_confirmed = true,
            None => return,
        }
    }
}
