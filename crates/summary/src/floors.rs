//! Floors measured from repeated runs of a configuration that is trusted.

use std::collections::BTreeMap;

use serde::Serialize;
use skilltrial_core::text::count;
use skilltrial_core::{ArmRole, Code, Gate, Metric, ModelSource, Problem, SuiteKind};

use crate::run::SCHEMA;
use crate::{Spread, SuiteSummary, Summary};

/// Every floor is at least this far below the lowest value seen.
const LEAST_MARGIN: f64 = 0.05;
/// A floor is also this many standard errors below the mean, which chance exceeds once in a hundred
/// runs.
const STANDARD_ERRORS: f64 = 2.33;
const ENOUGH_RUNS: usize = 3;

/// Serialized, this is the `--json` document of `baseline`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FloorProposal {
    pub schema: u32,
    pub runs: Vec<String>,
    pub suites: Vec<SuiteFloors>,
    pub problems: Vec<Problem>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SuiteFloors {
    pub id: String,
    pub kind: SuiteKind,
    pub floors: Vec<Floor>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Floor {
    pub metric: Metric,
    /// How many runs gave it a value.
    pub runs: usize,
    pub lowest: f64,
    pub highest: f64,
    /// `None` where the margin reaches zero, since such a floor would pass anything.
    pub floor: Option<f64>,
}

/// Takes the candidate arms in which every trial was measured. Several such arms get floors that
/// suit all.
pub fn propose_floors(summaries: &[Summary]) -> FloorProposal {
    let mut problems = Vec::new();
    let mut suites: BTreeMap<&String, BTreeMap<&String, Vec<&SuiteSummary>>> = BTreeMap::new();
    for summary in summaries {
        for suite in summary
            .suites
            .iter()
            .filter(|suite| suite.role == ArmRole::Candidate)
        {
            let missing = suite.trials.planned - suite.trials.measured;
            if missing == 0 {
                suites
                    .entry(&suite.id)
                    .or_default()
                    .entry(&suite.arm)
                    .or_default()
                    .push(suite);
                continue;
            }
            let run = summary.run.as_deref().unwrap_or_default();
            let message = format!(
                "{} in run {run} is left out, as {} had no result",
                suite.id,
                count(missing, "trial")
            );
            problems.push(
                Problem::warning(Code::IncompleteBaseline, message)
                    .remedy("mend the cause and measure again"),
            );
        }
    }
    let fewest = suites
        .values()
        .flat_map(BTreeMap::values)
        .map(Vec::len)
        .min();
    if let Some(runs) = fewest.filter(|&runs| runs < ENOUGH_RUNS) {
        let message = format!(
            "some floors rest on {}, which shows little of the spread",
            count(runs, "run")
        );
        problems.push(
            Problem::warning(Code::FewBaselineRuns, message)
                .remedy(format!("measure {ENOUGH_RUNS} or more")),
        );
    }
    if summaries.iter().any(|summary| summary.trials.reused > 0) {
        problems.push(Problem::warning(
            Code::ReusedBaseline,
            "some trials were reused, so the runs agree more than fresh ones would",
        ));
    }
    if summaries
        .iter()
        .flat_map(|summary| &summary.setting)
        .any(|setting| setting.model_source != ModelSource::Model)
    {
        let message =
            "these floors come from scripted replies or a keyword estimate, not from a model";
        problems.push(Problem::warning(Code::BaselineWithoutModel, message));
    }
    FloorProposal {
        schema: SCHEMA,
        runs: summaries
            .iter()
            .filter_map(|summary| summary.run.clone())
            .collect(),
        suites: suites.values().filter_map(SuiteFloors::new).collect(),
        problems,
    }
}

impl FloorProposal {
    /// The floors as gates, by suite id. A suite with no useful floor is absent, and should keep
    /// the gates that it has.
    pub fn gates(&self) -> BTreeMap<String, Vec<Gate>> {
        let mut by_suite: BTreeMap<String, Vec<Gate>> = BTreeMap::new();
        for suite in &self.suites {
            for proposed in &suite.floors {
                if let Some(floor) = proposed.floor {
                    let gate = Gate::on_suite(proposed.metric.clone(), floor);
                    by_suite.entry(suite.id.clone()).or_default().push(gate);
                }
            }
        }
        by_suite
    }
}

impl SuiteFloors {
    fn new(arms: &BTreeMap<&String, Vec<&SuiteSummary>>) -> Option<Self> {
        let first = arms.values().flatten().next()?;
        let metrics = match first.kind {
            SuiteKind::Trigger => {
                vec![
                    Metric::recall_yes(),
                    Metric::recall_no(),
                    Metric::precision_yes(),
                    Metric::Accuracy,
                ]
            }
            SuiteKind::Task => vec![Metric::PassRate, Metric::Score, Metric::Accuracy],
        };
        let floor = |metric| {
            arms.values()
                .filter_map(|runs| Floor::new(metric, runs))
                .reduce(Floor::suiting_both)
        };
        Some(Self {
            id: first.id.clone(),
            kind: first.kind,
            floors: metrics.iter().filter_map(floor).collect(),
        })
    }
}

impl Floor {
    fn new(metric: &Metric, suites: &[&SuiteSummary]) -> Option<Self> {
        let (values, sizes): (Vec<f64>, Vec<usize>) = suites
            .iter()
            .filter_map(|suite| Some((suite.value(metric)?, denominator(metric, suite))))
            .unzip();
        let spread = Spread::of(&values)?;
        let runs = values.len() as f64;
        let size = *sizes.iter().min()?.max(&1) as f64;
        // A few runs that agree do not show that the next will, so the trials' own noise sets a
        // least spread.
        let rate = (spread.mean * runs * size + 1.0) / (runs * size + 2.0);
        let noise = (rate * (1.0 - rate) / size)
            .sqrt()
            .max(spread.sd.unwrap_or(0.0));
        let floor = (spread.mean - STANDARD_ERRORS * noise * (1.0 + 1.0 / runs).sqrt())
            .min(spread.min - LEAST_MARGIN);
        Some(Self {
            metric: metric.clone(),
            runs: values.len(),
            lowest: spread.min,
            highest: spread.max,
            floor: Some((floor * 100.0 + 1e-6).floor() / 100.0).filter(|&floor| floor > 0.0),
        })
    }

    fn suiting_both(self, other: Self) -> Self {
        Self {
            runs: self.runs.min(other.runs),
            lowest: self.lowest.min(other.lowest),
            highest: self.highest.max(other.highest),
            floor: self
                .floor
                .zip(other.floor)
                .map(|(own, other)| own.min(other)),
            ..self
        }
    }
}

/// How many results one run's value of this metric rests on.
fn denominator(metric: &Metric, suite: &SuiteSummary) -> usize {
    let cells = suite.confusion.iter();
    match metric {
        Metric::Recall(label) => cells
            .filter(|cell| cell.expected == *label)
            .map(|cell| cell.count)
            .sum(),
        Metric::Precision(label) => cells
            .filter(|cell| cell.observed.as_ref() == Some(label))
            .map(|cell| cell.count)
            .sum(),
        _ => suite.cases.iter().map(|case| case.measured).sum(),
    }
}
