//! Applies the verdict rule to each gate.

use std::collections::HashMap;

use serde::Serialize;
use skilltrial_core::{Gate, Metric, Scope};
use skilltrial_stats::Decision;

use crate::Interval;
use crate::accumulator::MetricAccumulator;
use crate::trials::{ArmTrials, is_counted};

/// How a gate came out. The variants rise in precedence: the status of several is the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// The selection has no case for it, so it decides nothing.
    NotApplicable,
    Pass,
    NotMeasured,
    Fail,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct GateResult {
    #[serde(flatten)]
    pub gate: Gate,
    pub status: Status,
    /// The description of the check that it is about.
    pub check: Option<String>,
    /// The metric over the measured results. For a gate on every case, it is the worst case's.
    pub value: Option<f64>,
    /// What the value could be, however the missing results had gone.
    pub bounds: Option<Interval>,
    /// `--until-decided` settled it before all its results were in, so `bounds` are confidence
    /// bounds.
    pub at_risk: bool,
    /// For a gate on every case, those that fail it.
    pub failing_cases: Vec<String>,
    /// The requests of the other skills in the run count as negatives here.
    pub with_competing: bool,
}

impl GateResult {
    pub(crate) fn new(gate: &Gate, accumulator: &MetricAccumulator) -> Self {
        let figure = accumulator.figure(&gate.metric);
        let status = match figure.against(gate.floor) {
            _ if !accumulator.has_cases_for(&gate.metric) => Status::NotApplicable,
            Decision::Pass => Status::Pass,
            Decision::Fail => Status::Fail,
            Decision::Open => Status::NotMeasured,
        };
        let bounds = figure.bounds.map(Interval::from);
        Self {
            gate: gate.clone(),
            status,
            check: None,
            value: figure.value,
            bounds,
            at_risk: false,
            failing_cases: Vec::new(),
            with_competing: false,
        }
    }

    /// Whether it asks only that one check hold in every trial.
    pub fn is_always_holds(&self) -> bool {
        matches!(self.gate.scope, Scope::Check(position) if self.gate == Gate::always_holds(position))
    }

    /// Whether it is a precision that is undefined because its label was never observed.
    pub fn lacks_denominator(&self) -> bool {
        self.status == Status::NotMeasured
            && self.value.is_none()
            && matches!(self.gate.metric, Metric::Precision(_))
    }
}

/// The suite's gates on one arm. `whole` has gathered all the arm's trials.
pub(crate) fn apply(arm: &ArmTrials, whole: &MetricAccumulator) -> Vec<GateResult> {
    let cases: HashMap<&str, _> = arm
        .cases
        .iter()
        .map(|case| (case.case.id.as_str(), case))
        .collect();
    let apply = |gate: &Gate| match &gate.scope {
        Scope::Suite => GateResult::new(gate, whole),
        Scope::Check(position) => on_check(gate, arm, *position),
        Scope::Case(id) => GateResult::new(
            gate,
            &MetricAccumulator::of_trials(cases.get(id.as_str()).copied().as_slice()),
        ),
        Scope::EveryCase => on_every_case(gate, arm),
    };
    arm.suite.gates.iter().map(apply).collect()
}

fn on_check(gate: &Gate, arm: &ArmTrials, position: usize) -> GateResult {
    let first = arm
        .suite
        .cases
        .iter()
        .find_map(|case| case.checks.get(position));
    let mut accumulator = first.map(MetricAccumulator::of_check).unwrap_or_default();
    for (number, case) in arm.cases.iter().enumerate() {
        for trial in &case.trials {
            if let Some(&(check, mark)) = trial.marks.get(position)
                && is_counted(check)
            {
                accumulator.add_mark(number, check, mark);
            }
        }
    }
    GateResult {
        check: first.map(|check| check.description.clone()),
        ..GateResult::new(gate, &accumulator)
    }
}

fn on_every_case(gate: &Gate, arm: &ArmTrials) -> GateResult {
    let mut worst = GateResult::new(gate, &MetricAccumulator::default());
    let mut failing_cases = Vec::new();
    for case in &arm.cases {
        let result = GateResult::new(gate, &MetricAccumulator::of_trials(&[case]));
        if result.status == Status::Fail {
            failing_cases.push(case.case.id.clone());
        }
        if result.status > worst.status
            || (result.status == worst.status && result.value < worst.value)
        {
            worst = result;
        }
    }
    GateResult {
        failing_cases,
        ..worst
    }
}
