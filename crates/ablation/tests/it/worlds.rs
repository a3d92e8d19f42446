//! Simulated skills whose truth is known. The benchmark and the tests both run studies on them.

use std::convert::Infallible;

use skilltrial_ablation::{Effect, PartSet, Stage, Study, Trial, TrialRunner, Variant};
use skilltrial_stats::sample::Generator;

pub const PARTS: usize = 12;
pub const CASES: usize = 6;
const CHECKS_PER_CASE: usize = 4;
const CHECKS: usize = CASES * CHECKS_PER_CASE;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Four parts matter, each to one, two or three checks.
    Plain,
    /// Two of the four cover for each other, so neither is needed.
    Covering,
    /// Two of the four are needed by the same checks.
    NeededTogether,
    /// Three of them are.
    ThreeTogether,
    /// One of the four is harmful.
    Harmful,
    /// The other checks hold half of the time.
    Noisy,
    /// A fifth of the trials have no result.
    Unmeasured,
    /// No part matters, and every check holds half of the time.
    OnlyNoise,
}

impl Kind {
    pub const ALL: [Self; 8] = [
        Self::Plain,
        Self::Covering,
        Self::NeededTogether,
        Self::ThreeTogether,
        Self::Harmful,
        Self::Noisy,
        Self::Unmeasured,
        Self::OnlyNoise,
    ];
}

#[derive(Clone, Copy)]
enum Rule {
    Steady(f64),
    NeedsAll(PartSet),
    NeedsAny(PartSet),
    HarmedBy(usize),
}

pub struct World {
    rules: Vec<Rule>,
    unmeasured: f64,
    generator: Generator,
    pub trials: usize,
}

/// How a study's verdicts compare with the truth.
pub struct Tally {
    pub mattering: usize,
    pub found: usize,
    /// The parts that were given an effect that they do not have.
    pub wrong: usize,
}

impl World {
    pub fn new(kind: Kind, seed: u64) -> Self {
        let mut generator = Generator::new(seed);
        let mut shuffled = |count: usize| {
            let mut numbers = Vec::from_iter(0..count);
            generator.shuffle(&mut numbers);
            numbers
        };
        let (parts, mut checks) = (shuffled(PARTS), shuffled(CHECKS));
        let two = PartSet::from_iter([parts[0], parts[1]]);
        let mut special =
            Vec::from_iter((0..4).map(|it| Rule::NeedsAll(PartSet::EMPTY.with(parts[it]))));
        match kind {
            Kind::Covering => _ = special.splice(..2, [Rule::NeedsAny(two)]),
            Kind::NeededTogether => _ = special.splice(..2, [Rule::NeedsAll(two)]),
            Kind::ThreeTogether => _ = special.splice(..3, [Rule::NeedsAll(two.with(parts[2]))]),
            Kind::Harmful => special[0] = Rule::HarmedBy(parts[0]),
            Kind::OnlyNoise => special.clear(),
            Kind::Plain | Kind::Noisy | Kind::Unmeasured => {}
        }
        let is_noisy = matches!(kind, Kind::Noisy | Kind::OnlyNoise);
        let mut rules = vec![Rule::Steady(if is_noisy { 0.5 } else { 0.9 }); CHECKS];
        for rule in special {
            for check in checks.drain(..1 + generator.below(3)) {
                rules[check] = rule;
            }
        }
        Self {
            rules,
            unmeasured: if kind == Kind::Unmeasured { 0.2 } else { 0.0 },
            generator,
            trials: 0,
        }
    }

    pub fn study(&mut self) -> Study {
        let seed = self.generator.next_u64();
        let mut study = Study::new(PARTS, vec![CHECKS_PER_CASE; CASES], seed);
        let Ok(()) = study.run(self);
        study
    }

    pub fn tally(&self, study: &Study) -> Tally {
        let verdicts = (0..PARTS).map(|part| {
            let claimed = study.findings(part).first().map(|finding| finding.effect);
            (self.true_effect(part), claimed)
        });
        let verdicts = Vec::from_iter(verdicts);
        let claims = || verdicts.iter().filter(|(_, claimed)| claimed.is_some());
        Tally {
            mattering: verdicts.iter().filter(|(truth, _)| truth.is_some()).count(),
            found: claims().filter(|(truth, claimed)| truth == claimed).count(),
            wrong: claims().filter(|(truth, claimed)| truth != claimed).count(),
        }
    }

    /// Whether some check truly does worse without these parts.
    pub fn loses_without(&self, cut: PartSet) -> bool {
        let mut rules = self.rules.iter();
        rules.any(|rule| rule.rate(cut) < rule.rate(PartSet::EMPTY))
    }

    fn true_effect(&self, part: usize) -> Option<Effect> {
        if self.loses_without(PartSet::EMPTY.with(part)) {
            return Some(Effect::Needed);
        }
        let mut rules = self.rules.iter();
        rules
            .any(|rule| matches!(rule, Rule::HarmedBy(harmful) if *harmful == part))
            .then_some(Effect::Harmful)
    }

    fn happens(&mut self, chance: f64) -> bool {
        (self.generator.below(1000) as f64) < 1000.0 * chance
    }
}

impl Rule {
    fn rate(self, left_out: PartSet) -> f64 {
        let works = match self {
            Self::Steady(rate) => return rate,
            Self::NeedsAll(parts) => !parts.overlaps(left_out),
            Self::NeedsAny(parts) => parts.iter().any(|part| !left_out.contains(part)),
            Self::HarmedBy(part) => left_out.contains(part),
        };
        if works { 0.95 } else { 0.15 }
    }
}

impl TrialRunner for World {
    type Error = Infallible;

    fn run(&mut self, _: Stage, variants: &[Variant]) -> Result<Vec<Trial>, Infallible> {
        self.trials += variants.len();
        let trial = |&variant: &Variant| {
            let is_measured = !self.happens(self.unmeasured);
            let held = (0..CHECKS_PER_CASE).map(|check| {
                let rule = self.rules[variant.case * CHECKS_PER_CASE + check];
                is_measured.then(|| self.happens(rule.rate(variant.left_out)))
            });
            Trial {
                held: held.collect(),
                ..Trial::without_result(variant)
            }
        };
        Ok(variants.iter().map(trial).collect())
    }
}
