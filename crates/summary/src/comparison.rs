//! An arm against its baseline, on the cases that they share.

use std::collections::HashMap;

use serde::Serialize;
use skilltrial_core::ArmRole;
use skilltrial_stats::power::ComparisonSize;
use skilltrial_stats::{Observation, Paired, RISK, Tails, holm};

use crate::trials::{ArmTrials, CaseTrials, MarkedTrial};
use crate::{BlindTally, Interval, IntervalEstimate, JudgeAgreement, Resources, Spread, Status};

/// The bare model is "no worse" when the skill is shown to add less than this.
pub const RETIREMENT_MARGIN: f64 = 0.10;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Comparison {
    pub suite: String,
    pub arm: String,
    pub against: String,
    /// The effect on the pass rate, which is the comparison's verdict.
    #[serde(flatten)]
    pub pass_rate: EffectEstimate,
    /// The effect on the score. It can show a gain that no trial completes, and decides nothing.
    pub score: EffectEstimate,
    pub against_role: ArmRole,
    /// Set where being worse fails the run: for a candidate against an older version.
    pub gate: Option<Status>,
    pub cases: usize,
    /// The cases with a measured trial in both arms. The means and their changes are over these.
    pub measured_cases: usize,
    /// The judge's verdicts, in both arms, for which it saw something that can tell the arm.
    pub verdicts_not_blind: usize,
    /// Some trials were reused, so one lucky draw can make the same false verdict in run after run.
    pub exploratory: bool,
    /// Checks of whether the skill fired count for the gates, and are left out here.
    pub omits_firing_checks: bool,
    pub detectable: Detectable,
    pub benchmark: Benchmark,
    /// A judge's blind choices between the arms' outputs, if any were made.
    pub blind: Option<BlindTally>,
    #[serde(skip)]
    size: ComparisonSize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct EffectEstimate {
    /// The arm minus its baseline, with the interval for these cases.
    pub delta: IntervalEstimate,
    /// The two-sided p-value, with Holm's correction. `None` when no case was measured in both arms.
    pub p: Option<f64>,
    pub verdict: Direction,
    pub new_cases: Option<Interval>,
    /// The bootstrap interval is for reference only, since with few cases it is too narrow.
    pub bootstrap: Option<Interval>,
    #[serde(skip)]
    tails: Tails,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Better,
    Worse,
    NotShown,
}

/// What a comparison of some size can show.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Detectable {
    /// The smallest change in pass rate that four runs in five would show. `None` if none would.
    pub effect: Option<f64>,
    /// A smaller change, which either of the next two would detect.
    pub smaller_effect: f64,
    pub repeats_needed: Option<u32>,
    pub cases_needed: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Benchmark {
    pub pass_rate: BenchmarkChange,
    pub score: BenchmarkChange,
    pub time_seconds: BenchmarkChange,
    pub tokens: BenchmarkChange,
    pub cost_usd: BenchmarkChange,
    /// The cost by list prices, where the agent reported none.
    pub estimated_cost_usd: BenchmarkChange,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct BenchmarkChange {
    pub arm: Option<Spread>,
    pub against: Option<Spread>,
    /// The difference of the means. `None` if either is unknown or only a lower bound.
    pub change: Option<f64>,
}

/// What one comparison of this many cases and repeats can detect, before anything is spent.
pub fn detectable(cases: usize, repeats: u32) -> Detectable {
    Detectable::new(ComparisonSize {
        cases,
        repeats,
        comparisons: 1,
    })
}

impl Detectable {
    fn new(size: ComparisonSize) -> Self {
        let effect = size.smallest_effect();
        let smaller_effect = effect.map_or(0.5, |effect| (effect * 50.0).ceil() / 100.0);
        Self {
            effect,
            smaller_effect,
            repeats_needed: size.repeats_to_detect(smaller_effect),
            cases_needed: size.cases_to_detect(smaller_effect),
        }
    }
}

impl BenchmarkChange {
    fn new(arm: Option<Spread>, against: Option<Spread>) -> Self {
        let change = match (arm, against) {
            (Some(arm), Some(against)) if !arm.at_least && !against.at_least => {
                Some(arm.mean - against.mean)
            }
            _ => None,
        };
        Self {
            arm,
            against,
            change,
        }
    }

    /// The change as a share of the baseline's mean.
    pub fn relative(&self) -> Option<f64> {
        Some(self.change? / self.against.filter(|against| against.mean > 0.0)?.mean)
    }
}

impl EffectEstimate {
    fn new(paired: &Paired) -> Self {
        let mut effect = Self::without_bootstrap(paired);
        if effect.delta.value.is_some() {
            effect.bootstrap = paired.bootstrap().map(Interval::from);
        }
        effect
    }

    /// The bootstrap decides nothing, and is slow where there are hundreds of comparisons.
    pub(crate) fn without_bootstrap(paired: &Paired) -> Self {
        let difference = paired.difference();
        let tails = paired.test();
        let mut effect = Self {
            delta: IntervalEstimate::new(difference, paired.on_these_cases()),
            p: None,
            verdict: Direction::NotShown,
            new_cases: None,
            bootstrap: None,
            tails,
        };
        if difference.is_some() {
            effect.new_cases = paired.on_new_cases().map(Interval::from);
        }
        effect.decide(tails.p());
        effect
    }

    fn decide(&mut self, p: f64) {
        self.p = if self.delta.value.is_some() {
            Some(p)
        } else {
            None
        };
        self.verdict = match self.p {
            Some(p) if p <= RISK && self.tails.better < self.tails.worse => Direction::Better,
            Some(p) if p <= RISK => Direction::Worse,
            _ => Direction::NotShown,
        };
    }

    /// The largest gain that is not ruled out, on these cases or on new ones like them.
    pub fn most_gain(&self) -> Option<f64> {
        Some(self.new_cases?.high.max(self.delta.high?))
    }

    /// What can be said of new cases like these.
    pub fn on_new_cases(&self) -> Direction {
        match self.new_cases {
            Some(interval) if interval.low > 0.0 => Direction::Better,
            Some(interval) if interval.high < 0.0 => Direction::Worse,
            _ => Direction::NotShown,
        }
    }
}

impl Comparison {
    /// Compares each arm of `pairs` with its baseline, all as one. The first pair names the arms.
    pub(crate) fn new(suite: &str, pairs: &[(&ArmTrials, &ArmTrials)]) -> Option<Self> {
        let (first, first_baseline) = pairs.first()?;
        let (arm, against): (Vec<&CaseTrials>, Vec<&CaseTrials>) = pairs
            .iter()
            .flat_map(|(arm, against)| arm.cases.iter().zip(&against.cases))
            .unzip();
        let repeats = pairs
            .iter()
            .map(|(arm, against)| arm.arm.repeats.min(against.arm.repeats))
            .min()?;
        let mut comparison = Self::of_cases(&arm, &against, repeats);
        let is_gated = first.arm.role == ArmRole::Candidate
            && first_baseline.arm.role == ArmRole::OlderVersion;
        if is_gated {
            comparison.gate = Some(comparison.status(comparison.pass_rate.tails.worse_at_worst));
        }
        Some(Self {
            suite: suite.to_owned(),
            arm: first.arm.id.to_string(),
            against: first_baseline.arm.id.to_string(),
            against_role: first_baseline.arm.role,
            ..comparison
        })
    }

    /// A comparison with no names and no gate. The two lists hold the same cases in the same order.
    pub(crate) fn of_cases(arm: &[&CaseTrials], against: &[&CaseTrials], repeats: u32) -> Self {
        let passes = pair_up(arm, against, |trial| trial.compared_pass());
        let scores = pair_up(arm, against, |trial| trial.compared_score());
        let change = |paired: &Paired| {
            let (values, means) = (paired.measured(), paired.means());
            let spread = |side: usize| {
                Some(Spread {
                    mean: means?[side],
                    ..Spread::of(&values[side])?
                })
            };
            BenchmarkChange::new(spread(0), spread(1))
        };
        let has_run = |case: &CaseTrials| {
            case.trials
                .iter()
                .any(|trial| trial.usable_result().is_some())
        };
        let both_ran = arm
            .iter()
            .zip(against)
            .filter(|(own, other)| has_run(own) && has_run(other));
        let (own_ran, other_ran): (Vec<&CaseTrials>, Vec<&CaseTrials>) =
            both_ran.map(|(own, other)| (*own, *other)).unzip();
        let used = Resources::new(&own_ran);
        let baseline_used = Resources::new(&other_ran);
        let mut trials = arm.iter().chain(against).flat_map(|case| &case.trials);
        let size = ComparisonSize {
            cases: passes.cases(),
            repeats,
            comparisons: 1,
        };
        Self {
            suite: String::new(),
            arm: String::new(),
            against: String::new(),
            pass_rate: EffectEstimate::new(&passes),
            score: EffectEstimate::new(&scores),
            against_role: ArmRole::Baseline,
            gate: None,
            blind: None,
            cases: passes.cases(),
            measured_cases: passes.measured_cases(),
            verdicts_not_blind: JudgeAgreement::of_trials(trials.clone())
                .map_or(0, |judge| judge.not_blind),
            omits_firing_checks: arm
                .iter()
                .flat_map(|it| &it.case.checks)
                .any(|it| it.is_uncompared),
            exploratory: trials
                .any(|trial| trial.usable_result().is_some_and(|result| result.reused)),
            detectable: Detectable::new(size),
            benchmark: Benchmark {
                pass_rate: change(&passes),
                score: change(&scores),
                time_seconds: BenchmarkChange::new(used.time_seconds, baseline_used.time_seconds),
                tokens: BenchmarkChange::new(used.tokens, baseline_used.tokens),
                cost_usd: BenchmarkChange::new(used.cost_usd, baseline_used.cost_usd),
                estimated_cost_usd: BenchmarkChange::new(
                    used.estimated_cost_usd,
                    baseline_used.estimated_cost_usd,
                ),
            },
            size,
        }
    }

    /// `worse_at_worst` is the p-value for "worse" had every missing result gone against the arm.
    fn status(&self, worse_at_worst: f64) -> Status {
        if self.cases == 0 {
            Status::NotApplicable
        } else if self.pass_rate.verdict == Direction::Worse && !self.exploratory {
            Status::Fail
        } else if worse_at_worst <= RISK {
            Status::NotMeasured
        } else {
            Status::Pass
        }
    }
}

/// Sets the observations of each case's trials in one arm beside those in the other.
pub(crate) fn pair_up(
    arm: &[&CaseTrials],
    against: &[&CaseTrials],
    observe: fn(&MarkedTrial) -> Option<Observation>,
) -> Paired {
    let observations = |case: &CaseTrials| -> Vec<Observation> {
        case.trials.iter().filter_map(observe).collect()
    };
    let mut paired = Paired::default();
    for (own, other) in arm.iter().zip(against) {
        paired.add(&observations(own), &observations(other));
    }
    paired
}

/// Applies Holm's correction among the comparisons of each suite. Those that can fail the run are
/// instead corrected among themselves, or a run of many suites would often fail by chance.
pub(crate) fn correct<'c>(comparisons: impl Iterator<Item = &'c mut Comparison>) {
    let mut gated = Vec::new();
    let mut by_suite: HashMap<String, Vec<&mut Comparison>> = HashMap::new();
    for comparison in comparisons {
        if comparison.gate.is_some() {
            gated.push(comparison);
        } else {
            by_suite
                .entry(comparison.suite.clone())
                .or_default()
                .push(comparison);
        }
    }
    correct_together(gated);
    for family in by_suite.into_values() {
        correct_together(family);
    }
}

/// Applies Holm's correction to one family of comparisons, and decides each of them again.
pub(crate) fn correct_together(mut family: Vec<&mut Comparison>) {
    // A comparison too small ever to be significant adds no risk, so it need not weaken the others.
    family.retain(|comparison| {
        comparison.size.can_show_anything() || comparison.pass_rate.tails.p() <= RISK
    });
    if family.len() < 2 {
        return;
    }
    let corrected = |p_value: fn(&Comparison) -> f64| {
        let p_values: Vec<f64> = family
            .iter()
            .map(|comparison| p_value(comparison))
            .collect();
        holm(&p_values)
    };
    let pass_rates = corrected(|comparison| comparison.pass_rate.tails.p());
    let scores = corrected(|comparison| comparison.score.tails.p());
    let at_worst = corrected(|comparison| {
        let tails = comparison.pass_rate.tails;
        tails.p().min(tails.worse_at_worst)
    });
    let comparisons = family.len();
    for (position, comparison) in family.into_iter().enumerate() {
        comparison.pass_rate.decide(pass_rates[position]);
        comparison.score.decide(scores[position]);
        comparison.detectable = Detectable::new(ComparisonSize {
            comparisons,
            ..comparison.size
        });
        if comparison.gate.is_some() {
            let worse_at_worst = at_worst[position].max(comparison.pass_rate.tails.worse_at_worst);
            comparison.gate = Some(comparison.status(worse_at_worst));
        }
    }
}
