//! Suites of one case, taken together. A folder of task files is one test set, and each alone shows
//! little.

use serde::Serialize;
use skilltrial_core::{ArmRole, SuiteKind};

use crate::accumulator::MetricAccumulator;
use crate::trials::{ArmTrials, CaseTrials, by_suite};
use crate::{Comparison, Metrics, Resources, TrialCounts};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Pool {
    pub kind: SuiteKind,
    pub arm: String,
    pub role: ArmRole,
    /// The ids of its suites, of which there are at least two.
    pub suites: Vec<String>,
    pub trials: TrialCounts,
    pub metrics: Metrics,
    pub resources: Resources,
    pub comparison: Option<Comparison>,
}

type Member<'t, 'a> = (&'t ArmTrials<'a>, Option<&'t ArmTrials<'a>>);

pub(crate) fn pools(arms: &[ArmTrials]) -> Vec<Pool> {
    let mut groups: Vec<(_, Vec<Member>)> = Vec::new();
    for suite in by_suite(arms) {
        for arm in suite.iter().filter(|arm| arm.cases.len() == 1) {
            let baseline = arm.baseline(suite);
            let key = (
                arm.suite.kind,
                arm.arm.id.name(),
                arm.arm.role,
                baseline.map(|baseline| (baseline.arm.id.name(), baseline.arm.role)),
            );
            match groups.iter_mut().find(|(other, _)| *other == key) {
                Some((_, members)) => members.push((arm, baseline)),
                None => groups.push((key, vec![(arm, baseline)])),
            }
        }
    }
    groups
        .iter()
        .filter_map(|(_, members)| Pool::new(members))
        .collect()
}

/// What stands for a suite's id in a pool's comparison.
pub(crate) fn name(kind: SuiteKind) -> &'static str {
    match kind {
        SuiteKind::Trigger => "(all one-case trigger suites)",
        SuiteKind::Task => "(all one-case task suites)",
    }
}

impl Pool {
    fn new(members: &[Member]) -> Option<Self> {
        let [(first, _), _, ..] = members else {
            return None;
        };
        let cases: Vec<&CaseTrials> = members.iter().flat_map(|(arm, _)| &arm.cases).collect();
        let pairs: Vec<_> = members
            .iter()
            .filter_map(|&(arm, baseline)| Some((arm, baseline?)))
            .collect();

        Some(Self {
            kind: first.suite.kind,
            arm: first.arm.id.to_string(),
            role: first.arm.role,
            suites: members
                .iter()
                .map(|(arm, _)| arm.suite.id.clone())
                .collect(),
            trials: TrialCounts::of(cases.iter().flat_map(|case| &case.trials)),
            metrics: MetricAccumulator::of_trials(&cases).suite_metrics(first.suite.kind),
            resources: Resources::new(&cases),
            comparison: Comparison::new(name(first.suite.kind), &pairs),
        })
    }
}
