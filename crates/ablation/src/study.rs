//! The search for the parts that matter: screening chooses candidates, and fresh trials decide.

use skilltrial_stats::sample::Generator;
use skilltrial_stats::{RISK, interval};

use crate::confirmation::{Candidate, MOST_PAIRS, confirm};
use crate::screening::Doubts;
use crate::suspicion::{Suspicion, share_between_checks, with_and_without};
use crate::{CheckId, Effect, HeldCount, PartSet, Stage, Trial, TrialLink, TrialRunner, Variant};

/// A round of screening gives a case this many trials.
const TRIALS_PER_ROUND: usize = 2;
/// A case without any result in this many trials gets no more.
const TRIALS_TO_GIVE_UP: usize = 4;
/// A case is screened on while its checks are this likely to depend on a part that is not yet known.
const DOUBT_WORTH_A_ROUND: f64 = 0.55;
/// A part with this chance needs no more screening.
const LIKELY: f64 = 0.7;
/// With this chance, a further check is named beside a part's confirmed one.
const WORTH_NAMING: f64 = 0.9;
/// A part with this chance is worth confirming.
const WORTH_CONFIRMING: f64 = 0.5;
/// Confirming changes the chances, so screening and confirming take turns this often.
const WAVES: usize = 3;
/// A wave stakes this share of the risk that is left. It gets that back if all its candidates hold.
const STAKE: f64 = 0.85;
/// A file is not left out of a case any more once this many of its trials have left it alone.
const TRIALS_TO_SHOW_UNUSED: usize = 2;
const USUAL_TRIALS_TO_CONFIRM: usize = 12;

pub struct Study {
    parts: usize,
    /// How many checks each case has.
    checks: Vec<usize>,
    generator: Generator,
    pub(crate) trials: Vec<Trial>,
    /// How many screening trials each case has had.
    screened: Vec<usize>,
    candidates: Vec<Candidate>,
}

/// The effect of a part on one check.
#[derive(Clone, Debug)]
pub struct Finding {
    pub check: CheckId,
    pub effect: Effect,
    /// Otherwise it only seems so, in the screening and in other parts' trials.
    pub is_confirmed: bool,
    pub with: HeldCount,
    pub without: HeldCount,
    /// A trial without the part that shows the effect.
    pub example: Option<TrialLink>,
}

/// Why a check seldom holds in screening.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Scarcity {
    /// It holds often enough, or fails with the whole skill too.
    None,
    /// It holds with the whole skill, so fewer parts are left out at a time.
    NeedsManyParts,
    /// The whole skill has to be tried.
    Unexplained,
}

impl Study {
    /// `checks` says how many checks each case has.
    pub fn new(parts: usize, checks: Vec<usize>, seed: u64) -> Self {
        assert!(parts < PartSet::CAPACITY, "too many parts");
        Self {
            parts,
            screened: vec![0; checks.len()],
            checks,
            generator: Generator::new(seed),
            trials: Vec::new(),
            candidates: Vec::new(),
        }
    }

    pub fn most_trials(&self) -> usize {
        self.most_screening() + self.most_candidates() * 2 * MOST_PAIRS
    }

    /// What it takes if a third of the parts matter.
    pub fn usual_trials(&self) -> usize {
        let screening = self.checks.len() * (self.least_screening_of_a_case() + TRIALS_PER_ROUND);
        let candidates = self.parts.div_ceil(3).min(self.most_candidates());
        screening + candidates * USUAL_TRIALS_TO_CONFIRM
    }

    /// After an error, the study still has what was confirmed before it.
    pub fn run<R: TrialRunner>(&mut self, runner: &mut R) -> Result<(), R::Error> {
        let mut risk = RISK;
        for _ in 0..WAVES {
            self.screen(runner)?;
            let first = self.candidates.len();
            self.candidates.extend(self.choose_candidates());
            let wave = &mut self.candidates[first..];
            confirm(wave, STAKE * risk, runner, &mut self.trials)?;
            if wave.iter().any(|candidate| !candidate.is_confirmed) {
                risk -= STAKE * risk;
            }
        }
        // The last confirmations may have left a part without any fair trial.
        self.screen(runner)
    }

    /// The part's confirmed effect, followed by the other checks on which it seems to have the same.
    /// It is empty unless an effect was confirmed.
    pub fn findings(&self, part: usize) -> Vec<Finding> {
        let Some(candidate) = self.confirmed().find(|it| it.part == part) else {
            return Vec::new();
        };
        let effect = candidate.effect;
        let finding = |check: CheckId, trials: &[&Trial]| {
            let [with, without] = with_and_without(check, trials, part);
            let shows_it = |trial: &&&Trial| {
                trial.lacks(part) && trial.held(check) == Some(effect == Effect::Harmful)
            };
            let examples = trials.iter().filter(shows_it);
            let example = examples.min_by_key(|trial| trial.variant.left_out.iter().count());
            Finding {
                check,
                effect,
                is_confirmed: check == candidate.check,
                with,
                without,
                example: example.and_then(|trial| trial.link.clone()),
            }
        };
        let fresh = Vec::from_iter(candidate.pairs.iter().flatten());
        let mut findings = vec![finding(candidate.check, &fresh)];
        for suspicion in self.suspicions() {
            let check = suspicion.check;
            if check != candidate.check && suspicion.of_effect(part, effect) >= WORTH_NAMING {
                findings.push(finding(check, &self.fair_trials(check)));
            }
        }
        findings
    }

    /// The largest drop in how often one of these checks holds without the part, among those that
    /// the trials do not rule out. It is `None` if there is no check.
    pub fn largest_loss(&self, part: usize, checks: &[CheckId]) -> Option<f64> {
        let loss = |check: &CheckId| {
            let [with, without] = with_and_without(*check, &self.fair_trials(*check), part);
            interval::agresti_caffo(&with.values(), &without.values()).map_or(1.0, |it| it.high)
        };
        checks.iter().map(loss).reduce(f64::max)
    }

    /// Whether the trials say anything about the part, and no confirmation of it lacks results.
    pub fn has_measured(&self, part: usize) -> bool {
        let mut own = self.candidates.iter().filter(|it| it.part == part);
        let mut without = self.trials.iter().filter(|trial| trial.lacks(part));
        let has_results = without.any(Trial::has_result) || self.was_never_used(part);
        has_results && !own.any(Candidate::lacks_results)
    }

    /// Whether the part seems to be needed, and fresh trials have not settled that.
    pub fn is_in_doubt(&self, part: usize) -> bool {
        let mut own = self
            .candidates
            .iter()
            .filter(|it| it.part == part)
            .peekable();
        if own.peek().is_some() {
            return own
                .any(|it| it.effect == Effect::Needed && !it.is_confirmed && it.evidence() > 1.0);
        }
        let suspicions = self.suspicions();
        suspicions
            .iter()
            .any(|it| it.of_effect(part, Effect::Needed) >= WORTH_CONFIRMING)
    }

    /// Whether the part is a file that was on offer, and that no trial used.
    pub fn was_never_used(&self, part: usize) -> bool {
        let any = |files: fn(&Trial) -> PartSet| {
            self.trials.iter().any(|trial| files(trial).contains(part))
        };
        any(|trial| trial.unused_files) && !any(|trial| trial.used_files)
    }

    /// How the check did in all its trials.
    pub fn held(&self, check: CheckId) -> HeldCount {
        HeldCount::of(check, &self.trials)
    }

    pub(crate) fn checks_of(&self, case: usize) -> impl Iterator<Item = CheckId> + use<> {
        (0..self.checks[case]).map(move |check| CheckId { case, check })
    }

    pub(crate) fn cases(&self) -> std::ops::Range<usize> {
        0..self.checks.len()
    }

    pub(crate) fn suspicion(&self, check: CheckId, suspects: PartSet) -> Suspicion {
        Suspicion::new(check, &self.fair_trials(check), self.parts, suspects)
    }

    /// Telling one part from the others takes about two trials for each halving.
    fn least_screening_of_a_case(&self) -> usize {
        let halvings = self.parts.next_power_of_two().ilog2() as usize;
        (halvings + 2).next_multiple_of(TRIALS_PER_ROUND)
    }

    fn most_screening(&self) -> usize {
        // Few cases have to show as many parts as many cases do.
        2 * self.least_screening_of_a_case() * self.checks.len().max(2)
    }

    fn most_candidates(&self) -> usize {
        self.parts.min(2 + self.checks.iter().sum::<usize>())
    }

    fn confirmed(&self) -> impl Iterator<Item = &Candidate> {
        self.candidates.iter().filter(|it| it.is_confirmed)
    }

    /// The check's trials, but for those that lacked a part that it is known to need.
    fn fair_trials(&self, check: CheckId) -> Vec<&Trial> {
        let needed = self.needed_by(check);
        let is_fair = |trial: &&Trial| {
            trial.variant.case == check.case && !trial.variant.left_out.overlaps(needed)
        };
        self.trials.iter().filter(is_fair).collect()
    }

    fn needed_by(&self, check: CheckId) -> PartSet {
        self.confirmed()
            .filter(|it| it.check == check && it.effect == Effect::Needed)
            .map(|candidate| candidate.part)
            .collect()
    }

    /// The parts that may matter to a case.
    fn suspects(&self, case: usize) -> PartSet {
        let trials = Vec::from_iter(self.trials.iter().filter(|it| it.variant.case == case));
        let is_unused = |part: usize| {
            let unused = trials.iter().filter(|it| it.unused_files.contains(part));
            unused.count() >= TRIALS_TO_SHOW_UNUSED
                && !trials.iter().any(|it| it.used_files.contains(part))
        };
        (0..self.parts).filter(|part| !is_unused(*part)).collect()
    }

    /// The parts that the case has had in all its trials, apart from those trials that lacked a
    /// part that it needs.
    fn never_left_out(&self, case: usize) -> PartSet {
        let needed = PartSet::from_iter(
            self.checks_of(case)
                .flat_map(|it| self.needed_by(it).iter()),
        );
        let fair = self.trials.iter().filter(|trial| {
            trial.variant.case == case
                && trial.has_result()
                && !trial.variant.left_out.overlaps(needed)
        });
        (0..self.parts)
            .filter(|part| !fair.clone().any(|it| it.lacks(*part)))
            .collect()
    }

    /// One for each check that has a result.
    fn suspicions(&self) -> Vec<Suspicion> {
        let mut suspicions = Vec::new();
        for case in self.cases() {
            let of_case = self.suspects(case);
            let is_new = self.screened[case] == 0;
            for check in self.checks_of(case) {
                if is_new || self.held(check).trials > 0 {
                    let suspects = self.needed_by(check).iter().fold(of_case, PartSet::without);
                    suspicions.push(self.suspicion(check, suspects));
                }
            }
        }
        share_between_checks(&mut suspicions);
        suspicions
    }

    fn screen<R: TrialRunner>(&mut self, runner: &mut R) -> Result<(), R::Error> {
        loop {
            let variants = self.draw_round();
            if variants.is_empty() {
                return Ok(());
            }
            self.trials.extend(runner.run(Stage::Screening, &variants)?);
        }
    }

    fn draw_round(&mut self) -> Vec<Variant> {
        let suspicions = self.suspicions();
        let confirmed = PartSet::from_iter(self.confirmed().map(|candidate| candidate.part));
        let mut variants = Vec::new();
        for case in self.cases_to_screen(&suspicions) {
            let own = suspicions.iter().filter(|it| it.check.case == case);
            let mut doubts = Doubts::new(own, self.parts, self.never_left_out(case));
            let suspects = confirmed.iter().fold(self.suspects(case), PartSet::without);
            let count = suspects.iter().count();
            let size = match self.scarcity(case, &suspicions) {
                Scarcity::None => count.div_ceil(2),
                Scarcity::Unexplained => 0,
                Scarcity::NeedsManyParts => count.div_ceil(4),
            };
            for _ in 0..TRIALS_PER_ROUND {
                let left_out = doubts.draw(suspects, size, &mut self.generator);
                variants.push(Variant { case, left_out });
            }
            self.screened[case] += TRIALS_PER_ROUND;
        }
        variants
    }

    /// The cases that have not had their least number of trials, or else those with most doubt.
    fn cases_to_screen(&self, suspicions: &[Suspicion]) -> Vec<usize> {
        let is_settled = |part: usize| {
            self.confirmed().any(|candidate| candidate.part == part)
                || suspicions.iter().any(|it| it.of_part(part) >= LIKELY)
        };
        let unsettled = Vec::from_iter((0..self.parts).filter(|part| !is_settled(*part)));
        let mut untried = unsettled.clone();
        for case in self.cases() {
            let here = self.never_left_out(case);
            untried.retain(|part| here.contains(*part));
        }
        let mut doubtful = Vec::new();
        for case in self.cases() {
            let own = self.trials.iter().filter(|it| it.variant.case == case);
            let results = own.filter(|trial| trial.has_result()).count();
            if results == 0 && self.screened[case] >= TRIALS_TO_GIVE_UP {
                continue;
            }
            let mut doubt = 0.0;
            for suspicion in suspicions.iter().filter(|it| it.check.case == case) {
                doubt += unsettled
                    .iter()
                    .map(|part| suspicion.of_part(*part))
                    .sum::<f64>();
            }
            let has_untried = untried
                .iter()
                .any(|part| self.suspects(case).contains(*part));
            if results < self.least_screening_of_a_case() || has_untried {
                doubtful.push((f64::INFINITY, case));
            } else if self.scarcity(case, suspicions) != Scarcity::None {
                doubtful.push((doubt + 1.0, case));
            } else if doubt >= DOUBT_WORTH_A_ROUND {
                doubtful.push((doubt, case));
            }
        }
        doubtful.sort_by(|one, other| other.0.total_cmp(&one.0));
        let room = self.most_screening() - self.screened.iter().sum::<usize>();
        doubtful.truncate(room / TRIALS_PER_ROUND);
        doubtful.into_iter().map(|(_, case)| case).collect()
    }

    /// A check that needs three parts fails in nearly every trial that lacks half of them, and then
    /// tells nothing of which they are.
    fn scarcity(&self, case: usize, suspicions: &[Suspicion]) -> Scarcity {
        let of_check = |suspicion: &Suspicion| {
            let check = suspicion.check;
            let (whole, partial): (Vec<&Trial>, Vec<&Trial>) = self
                .fair_trials(check)
                .into_iter()
                .partition(|trial| trial.variant.left_out.is_empty());
            let [whole, partial] = [whole, partial].map(|trials| HeldCount::of(check, trials));
            let is_scarce =
                partial.trials >= TRIALS_TO_GIVE_UP && 4 * partial.held <= partial.trials;
            if !is_scarce || (0..self.parts).any(|part| suspicion.of_part(part) >= LIKELY) {
                Scarcity::None
            } else if whole.trials == 0 {
                Scarcity::Unexplained
            } else if whole.held > whole.failed() {
                Scarcity::NeedsManyParts
            } else {
                Scarcity::None
            }
        };
        let own = suspicions.iter().filter(|it| it.check.case == case);
        own.map(of_check).max().unwrap_or(Scarcity::None)
    }

    /// The likeliest effect of each part that is worth confirming, likeliest first.
    fn choose_candidates(&self) -> Vec<Candidate> {
        let suspicions = self.suspicions();
        let mut chances = Vec::new();
        for part in 0..self.parts {
            let earlier = Vec::from_iter(self.candidates.iter().filter(|it| it.part == part));
            if earlier.iter().any(|candidate| candidate.is_confirmed) {
                continue;
            }
            for suspicion in &suspicions {
                let was_tried = earlier.iter().any(|it| it.check == suspicion.check);
                for effect in [Effect::Needed, Effect::Harmful] {
                    let chance = suspicion.of_effect(part, effect);
                    if chance >= WORTH_CONFIRMING && !was_tried {
                        chances.push((chance, Candidate::new(part, suspicion.check, effect)));
                    }
                }
            }
        }
        chances.sort_by(|one, other| other.0.total_cmp(&one.0));
        let mut chosen: Vec<Candidate> = Vec::new();
        for (_, candidate) in chances {
            if !chosen.iter().any(|other| other.part == candidate.part) {
                chosen.push(candidate);
            }
        }
        chosen.truncate(self.most_candidates() - self.candidates.len());
        chosen
    }
}
