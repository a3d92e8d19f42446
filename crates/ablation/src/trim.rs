//! Runs the trimmed skill against the whole one, and puts parts back until no loss is seen.
//!
//! Two parts can cover for each other, so it is not enough that each of them can go alone.

use skilltrial_stats::{Observation, Paired, RISK, mean};

use crate::{CheckId, HeldCount, PartSet, Stage, Study, Trial, TrialRunner, Variant};

const ATTEMPTS: usize = 4;
/// Each case runs this often on each version. One in which a check looks worse runs as often again.
const REPEATS: usize = 3;
/// A check looks worse if it holds in this many fewer of its first trials.
const WORRYING_DROP: usize = 2;
/// A check is lost if the share of trials in which it holds falls by this much.
const LOSS: f64 = 0.5;
/// A part that is put back accounts for a lost check if it has this share of the likeliest one's chance.
const NEARLY_LIKELIEST: f64 = 0.25;

/// A smaller skill, in whose trials no loss was seen.
#[derive(Clone, Debug)]
pub struct TrimmedSkill {
    pub cut: PartSet,
    /// The mean share of checks that held, for the whole skill and for this one.
    pub scores: [f64; 2],
    /// The largest drop in that share that the trials do not rule out.
    pub largest_loss: f64,
    pub trials: usize,
    pub unmeasured: usize,
}

pub fn most_trim_trials(cases: usize) -> usize {
    ATTEMPTS * cases * 2 * 2 * REPEATS
}

/// Tries to cut the parts of `wanted`. `allowed` takes out of a set those parts that cannot go
/// while the others stay. It gives `None` if no cut was found that loses nothing.
pub fn trim<R: TrialRunner>(
    study: &Study,
    wanted: PartSet,
    allowed: impl Fn(PartSet) -> PartSet,
    runner: &mut R,
) -> Result<Option<TrimmedSkill>, R::Error> {
    let mut cut = allowed(wanted);
    let mut lost: Vec<CheckId> = Vec::new();
    for attempt in 0..ATTEMPTS {
        if cut.is_empty() {
            break;
        }
        // The cases that lost last time go first, since the others need no trial if they lose again.
        let (first, others): (Vec<usize>, Vec<usize>) = study
            .cases()
            .partition(|case| lost.iter().any(|check| check.case == *case));
        let mut comparison = Comparison {
            study,
            cut,
            trials: Vec::new(),
        };
        lost = comparison.run(&first, runner)?;
        if lost.is_empty() {
            lost = comparison.run(&others, runner)?;
        }
        if lost.is_empty() {
            lost = comparison.small_losses();
        }
        if lost.is_empty() {
            return Ok(comparison.into_result());
        }
        // Each attempt puts back twice as many parts as the one before.
        for _ in 0..1 << attempt {
            cut = put_back(study, cut, &lost);
        }
        cut = allowed(cut);
    }
    Ok(None)
}

/// The fresh trials of one trimmed skill and of the whole one.
struct Comparison<'a> {
    study: &'a Study,
    cut: PartSet,
    trials: Vec<Trial>,
}

impl Comparison<'_> {
    /// Runs these cases, and gives the checks that they lost.
    fn run<R: TrialRunner>(
        &mut self,
        cases: &[usize],
        runner: &mut R,
    ) -> Result<Vec<CheckId>, R::Error> {
        self.run_once(cases, runner)?;
        let mut checks = Vec::from_iter(cases.iter().flat_map(|case| self.study.checks_of(*case)));
        checks.retain(|check| {
            let [whole, trimmed] = self.counts(*check);
            whole.held >= trimmed.held + WORRYING_DROP
        });
        let mut worrying = Vec::from_iter(checks.iter().map(|check| check.case));
        worrying.dedup();
        self.run_once(&worrying, runner)?;
        checks.retain(|check| self.drop_of(*check).is_some_and(|drop| drop >= LOSS - 1e-9));
        Ok(checks)
    }

    fn run_once<R: TrialRunner>(
        &mut self,
        cases: &[usize],
        runner: &mut R,
    ) -> Result<(), R::Error> {
        let mut variants = Vec::new();
        for &case in cases {
            for left_out in [PartSet::EMPTY, self.cut].repeat(REPEATS) {
                variants.push(Variant { case, left_out });
            }
        }
        if !variants.is_empty() {
            self.trials.extend(runner.run(Stage::Trimming, &variants)?);
        }
        Ok(())
    }

    /// The checks that did worse at all, if together they show a loss in score.
    fn small_losses(&self) -> Vec<CheckId> {
        if self.scores().test().worse > 2.0 * RISK {
            return Vec::new();
        }
        let checks = self
            .study
            .cases()
            .flat_map(|case| self.study.checks_of(case));
        checks
            .filter(|check| self.drop_of(*check).is_some_and(|drop| drop > 0.0))
            .collect()
    }

    /// The trials of the whole skill, and those of the trimmed one.
    fn arms(&self) -> [impl Iterator<Item = &Trial>; 2] {
        [PartSet::EMPTY, self.cut].map(|left_out| {
            let trials = self.trials.iter();
            trials.filter(move |trial| trial.variant.left_out == left_out)
        })
    }

    fn counts(&self, check: CheckId) -> [HeldCount; 2] {
        self.arms().map(|trials| HeldCount::of(check, trials))
    }

    fn drop_of(&self, check: CheckId) -> Option<f64> {
        let [whole, trimmed] = self.counts(check).map(|count| mean(&count.values()));
        Some(whole? - trimmed?)
    }

    fn scores(&self) -> Paired {
        let mut paired = Paired::default();
        for case in self.study.cases() {
            let [whole, trimmed] = self.arms().map(|trials| {
                Vec::from_iter(trials.filter(|it| it.variant.case == case).map(score))
            });
            paired.add(&trimmed, &whole);
        }
        paired
    }

    /// It is `None` if no case has a result on both versions.
    fn into_result(self) -> Option<TrimmedSkill> {
        let scores = self.scores();
        let [trimmed, whole] = scores.means()?;
        Some(TrimmedSkill {
            cut: self.cut,
            scores: [whole, trimmed],
            largest_loss: (-scores.on_these_cases()?.low).max(0.0),
            trials: self.trials.len(),
            unmeasured: self.trials.iter().filter(|it| !it.has_result()).count(),
        })
    }
}

fn score(trial: &Trial) -> Observation {
    let held = Vec::from_iter(trial.held.iter().flatten().map(|held| f64::from(*held)));
    mean(&held).map_or(Observation::UNKNOWN, Observation::Measured)
}

/// Takes out of `cut` the likeliest parts that together account for all the lost checks.
fn put_back(study: &Study, mut cut: PartSet, lost: &[CheckId]) -> PartSet {
    let suspects = cut;
    // For each lost check, the chance of each part as a share of the likeliest one's.
    let mut open = Vec::from_iter(lost.iter().map(|check| {
        let suspicion = study.suspicion(*check, suspects);
        let chance = move |part| suspicion.of_effect(part, crate::Effect::Needed);
        let best = suspects
            .iter()
            .map(&chance)
            .fold(f64::MIN_POSITIVE, f64::max);
        move |part| chance(part) / best
    }));
    while !open.is_empty() {
        let total = |part: &usize| open.iter().map(|share| share(*part)).sum::<f64>();
        let Some(part) = cut.iter().max_by(|a, b| total(a).total_cmp(&total(b))) else {
            break;
        };
        cut = cut.without(part);
        open.retain(|share| share(part) < NEARLY_LIKELIEST);
    }
    cut
}
