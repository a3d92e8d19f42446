//! What a run would do and cost, before anything is spent. Every front end presents this.

use std::ops::Add;

use serde::Serialize;
use skilltrial_core::{
    Caps, Isolation, ModelSource, PlannedArm, PlannedSuite, Problem, Rehearsal, RunPlan, SuiteKind,
};

use crate::{Detectable, detectable};

#[derive(Clone, Debug)]
pub struct PlanSummary {
    pub isolation: Isolation,
    pub model_source: ModelSource,
    pub rehearsals: Vec<Rehearsal>,
    pub suites: Vec<SuiteSize>,
    pub estimate: CostEstimate,
    pub paid: PaidWork,
    /// The caps on the whole run.
    pub caps: Caps,
    pub problems: Vec<Problem>,
}

#[derive(Clone, Debug)]
pub struct SuiteSize {
    pub id: String,
    pub kind: SuiteKind,
    pub cases: usize,
    pub arms: Vec<PlannedArm>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CostEstimate {
    pub trials: usize,
    /// The trials that are stored already. The figures below are for running the others, and for
    /// judging these again.
    pub reused: usize,
    pub basis: EstimateBasis,
    /// This, the tokens and the time are the likely amounts.
    pub requests: u64,
    pub tokens: Option<u64>,
    /// It is `None` if any model has no price.
    pub usd: Option<UsdRange>,
    pub seconds: Option<u64>,
    pub by_skill: Vec<SkillEstimate>,
    /// The date of the list prices.
    pub prices_as_of: &'static str,
    pub unpriced_models: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SkillEstimate {
    /// It is `None` for the suites that single out no skill.
    pub skill: Option<String>,
    /// The trials to run.
    pub trials: usize,
    pub usd: Option<UsdRange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct UsdRange {
    pub low: f64,
    pub likely: f64,
    pub high: f64,
}

impl UsdRange {
    pub const ZERO: Self = Self {
        low: 0.0,
        likely: 0.0,
        high: 0.0,
    };

    pub fn times(self, factor: f64) -> Self {
        Self {
            low: self.low * factor,
            likely: self.likely * factor,
            high: self.high * factor,
        }
    }
}

impl Add for UsdRange {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            low: self.low + other.low,
            likely: self.likely + other.likely,
            high: self.high + other.high,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum EstimateBasis {
    /// The means of the same suites and arms in earlier runs, judges included.
    EarlierRuns,
    /// Some arm has no earlier run, so its first request is known and the rest of each trial is assumed.
    FirstRequests,
}

/// What a provider would be paid for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PaidWork {
    /// The trials to run, as far as the caps on trials allow.
    pub trials: usize,
    /// Those of them that no cap holds for.
    pub uncapped_trials: usize,
    /// The stored trials that the judge has to grade again.
    pub judgings: usize,
}

impl PlanSummary {
    pub fn new(
        plan: &RunPlan,
        estimate: CostEstimate,
        paid: PaidWork,
        caps: Caps,
        problems: Vec<Problem>,
    ) -> Self {
        Self {
            isolation: plan.isolation,
            model_source: plan.model_source,
            rehearsals: plan.rehearsals.clone(),
            suites: plan.suites.iter().map(SuiteSize::of).collect(),
            estimate,
            paid,
            caps,
            problems,
        }
    }

    /// Whether the run's requests go to a provider.
    pub fn is_paid(&self) -> bool {
        self.model_source.is_paid()
    }

    pub fn has_errors(&self) -> bool {
        self.problems.iter().any(Problem::is_error)
    }
}

impl SuiteSize {
    fn of(suite: &PlannedSuite) -> Self {
        Self {
            id: suite.id.clone(),
            kind: suite.kind,
            cases: suite.cases.len(),
            arms: suite.arms.clone(),
        }
    }

    pub fn trials(&self) -> usize {
        self.arms
            .iter()
            .map(|arm| arm.repeats as usize * self.cases)
            .sum()
    }

    /// The smallest effect that the suite could show, if it compares arms. It is slow to compute.
    pub fn detectable(&self) -> Option<Detectable> {
        let compared = self.arms.iter().find(|arm| arm.against.is_some())?;
        Some(detectable(self.cases, compared.repeats))
    }
}

impl CostEstimate {
    /// The trials that are not stored already.
    pub fn trials_to_run(&self) -> usize {
        self.trials - self.reused
    }
}

impl PaidWork {
    /// The work of this many runs.
    pub fn times(self, runs: usize) -> Self {
        Self {
            trials: self.trials * runs,
            uncapped_trials: self.uncapped_trials * runs,
            judgings: self.judgings * runs,
        }
    }
}
