//! One suite on one arm.

use std::collections::BTreeMap;

use serde::Serialize;
use skilltrial_core::{AgentKind, ArmId, ArmRole, Category, SuiteKind};
use skilltrial_stats::{mean, pass_at_k, pass_hat_k};

use crate::accumulator::MetricAccumulator;
use crate::trials::{ArmTrials, CaseTrials, PassCount};
use crate::{
    CaseSummary, CheckSummary, ConfusionCell, GateResult, IntervalEstimate, JudgeAgreement,
    Metrics, ReportedMetric, Resources, Status, TrialCounts, checks, gates, turns,
};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SuiteSummary {
    pub id: String,
    pub kind: SuiteKind,
    pub arm: String,
    /// The parts that the name in `arm` is made of.
    #[serde(skip)]
    pub arm_id: ArmId,
    pub metrics: Metrics,
    /// Empty unless the arm is a candidate.
    pub gates: Vec<GateResult>,
    pub role: ArmRole,
    pub skill: Option<String>,
    pub agent: AgentKind,
    pub agent_version: String,
    /// The models that answered, else the one that was asked for.
    pub models: Vec<String>,
    pub repeats: u32,
    /// Firing means firing within this many turns.
    pub window: Option<u32>,
    pub trials: TrialCounts,
    /// `--until-decided` left some of its trials out, so its figures are those of a sample.
    pub partial: bool,
    pub firing: Firing,
    /// By turn, the number of trials in which the model first chose the skill then.
    pub fired_in_turn: BTreeMap<u32, usize>,
    pub resources: Resources,
    pub confusion: Vec<ConfusionCell>,
    /// The score over each category's checks.
    pub categories: BTreeMap<Category, IntervalEstimate>,
    pub reliability: Vec<Reliability>,
    pub judge: Option<JudgeAgreement>,
    pub checks: Vec<CheckSummary>,
    pub cases: Vec<CaseSummary>,
}

/// How often the skill under test was loaded, in trials that ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Firing {
    /// Trials that left the choice to the model, other than those in which no skill should fire.
    pub chances: usize,
    pub fired: usize,
    /// Trials whose prompt called a skill by `/name`. They are in no trigger rate.
    pub explicit: usize,
}

/// What to expect of `k` tries at a case, averaged over the cases with that many measured trials.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Reliability {
    pub k: usize,
    /// At least one passes.
    pub pass_at_k: f64,
    /// All pass.
    pub pass_hat_k: f64,
}

impl SuiteSummary {
    pub(crate) fn new(trials: &ArmTrials) -> Self {
        let ArmTrials { suite, arm, .. } = trials;
        let cases: Vec<&CaseTrials> = trials.cases.iter().collect();
        let accumulator = MetricAccumulator::of_trials(&cases);
        Self {
            id: suite.id.clone(),
            kind: suite.kind,
            arm: arm.id.to_string(),
            arm_id: arm.id.clone(),
            metrics: accumulator.suite_metrics(suite.kind),
            gates: if arm.role == ArmRole::Candidate {
                gates::apply(trials, &accumulator)
            } else {
                Vec::new()
            },
            role: arm.role,
            skill: suite.skill.clone(),
            agent: arm.agent,
            agent_version: arm.agent_version.clone(),
            models: trials.models(),
            repeats: arm.repeats,
            window: suite.window,
            trials: TrialCounts::of(trials.trials()),
            partial: false,
            firing: Firing::new(trials),
            fired_in_turn: turns::fired_in_turn(trials),
            resources: Resources::new(&cases),
            confusion: accumulator.confusion(),
            categories: checks::categories(trials),
            reliability: reliability(trials),
            judge: JudgeAgreement::of_trials(trials.trials()),
            checks: checks::summarize(trials),
            cases: trials.cases.iter().map(CaseSummary::new).collect(),
        }
    }

    /// What its gates say together.
    pub fn status(&self) -> Status {
        self.gates
            .iter()
            .map(|gate| gate.status)
            .max()
            .unwrap_or(Status::NotApplicable)
    }

    /// The value of this metric, if it has one.
    pub fn value(&self, metric: impl Into<ReportedMetric>) -> Option<f64> {
        self.metrics.get(metric)?.value
    }
}

impl Firing {
    fn new(arm: &ArmTrials) -> Self {
        let mut firing = Self::default();
        for case in &arm.cases {
            let wanted = case.should_trigger() != Some(false);
            for trial in &case.trials {
                if trial.is_explicit() {
                    firing.explicit += 1;
                } else if wanted && let Some(fired) = trial.loaded(arm.suite.skill.as_deref()) {
                    firing.chances += 1;
                    firing.fired += usize::from(fired);
                }
            }
        }
        firing
    }
}

fn reliability(arm: &ArmTrials) -> Vec<Reliability> {
    let passes: Vec<PassCount> = arm.cases.iter().map(CaseTrials::pass_count).collect();
    let repeats = arm.arm.repeats as usize;
    let over_cases = |k, chance: fn(usize, usize, usize) -> Option<f64>| {
        mean(
            &passes
                .iter()
                .filter_map(|count| chance(count.passed, count.measured, k))
                .collect::<Vec<_>>(),
        )
    };
    let at = |k| {
        Some(Reliability {
            k,
            pass_at_k: over_cases(k, pass_at_k)?,
            pass_hat_k: over_cases(k, pass_hat_k)?,
        })
    };
    (1..=repeats)
        .filter(|&k| k <= 5 || k == repeats)
        .filter_map(at)
        .collect()
}
