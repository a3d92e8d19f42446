//! Two stored runs side by side: what improved, what regressed, and what was different about them.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use skilltrial_core::{ArmRole, Manifest, ModelSource, PlannedCase, SuiteKind, TrialResult};

use crate::accumulator::MetricAccumulator;
use crate::run::SCHEMA;
use crate::trials::{ArmTrials, CaseTrials, by_suite, is_counted, line_up};
use crate::{Comparison, Direction, IntervalEstimate, Metrics, ReportedMetric, comparison, pools};

/// A run's plan and results.
pub type StoredRun<'a> = (&'a Manifest, &'a [TrialResult]);

/// Serialized, this is the `--json` document of `compare`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RunComparison {
    pub schema: u32,
    pub older: String,
    pub newer: String,
    /// `Worse` if any comparison is, else `Better` if any is.
    pub verdict: Direction,
    /// What played the model in the older run and in the newer.
    #[serde(rename = "realism")]
    pub model_source: [ModelSource; 2],
    pub suites: Vec<SuiteChange>,
    /// The suites of one case, taken together.
    pub pooled: Vec<Comparison>,
    /// Suites and arms that have no counterpart.
    pub only_in_older: Vec<String>,
    pub only_in_newer: Vec<String>,
}

/// One suite's arm under test, in both runs. Its figures are over the cases that did not change.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SuiteChange {
    pub id: String,
    pub kind: SuiteKind,
    pub arm: String,
    pub differences: Vec<Difference>,
    /// Cases that one run lacks, or whose prompt, files or checks were edited.
    pub unmatched_cases: Vec<String>,
    pub metrics: Metrics<OlderAndNewer<IntervalEstimate>>,
    pub comparison: Comparison,
    pub improved: Vec<CaseChange>,
    pub regressed: Vec<CaseChange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct OlderAndNewer<T> {
    pub older: T,
    pub newer: T,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Difference {
    /// `skill`, `tests`, `model`, `agent`, `window` or `repeats`.
    pub what: &'static str,
    pub older: String,
    pub newer: String,
}

/// A case whose pass rate moved, or else whose score did. One case's move may be chance.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct CaseChange {
    pub case: String,
    pub prompt: String,
    pub passed: OlderAndNewer<usize>,
    pub measured: OlderAndNewer<usize>,
    /// The checks that moved the same way.
    pub checks: Vec<String>,
}

/// An arm under test in both runs, with the cases that they share.
struct MatchedArms<'t, 'a> {
    arms: OlderAndNewer<&'t ArmTrials<'a>>,
    cases: OlderAndNewer<Vec<&'t CaseTrials<'a>>>,
}

pub fn compare_runs<'a>(older: StoredRun<'a>, newer: StoredRun<'a>) -> RunComparison {
    let (older_arms, newer_arms) = (line_up(older.0, older.1), line_up(newer.0, newer.1));
    let matches = match_arms(&older_arms, &newer_arms);
    let mut suites: Vec<SuiteChange> = matches.iter().map(SuiteChange::new).collect();
    let mut pooled: Vec<Comparison> = [SuiteKind::Trigger, SuiteKind::Task]
        .into_iter()
        .filter_map(|kind| pool(&matches, kind))
        .collect();
    comparison::correct_together(
        suites
            .iter_mut()
            .map(|suite| &mut suite.comparison)
            .chain(&mut pooled)
            .collect(),
    );

    let all = || suites.iter().map(|suite| &suite.comparison).chain(&pooled);
    let is_shown = |direction: &Direction| all().any(|it| it.pass_rate.verdict == *direction);
    let matched: HashSet<*const ArmTrials> = matches
        .iter()
        .flat_map(|it| [it.arms.older, it.arms.newer])
        .map(std::ptr::from_ref)
        .collect();
    let unmatched = |arms: &[ArmTrials<'a>]| {
        let alone = candidates(arms)
            .into_iter()
            .filter(|&arm| !matched.contains(&std::ptr::from_ref(arm)));
        alone
            .map(|arm| format!("{} ({})", arm.suite.id, arm.arm.id.name()))
            .collect()
    };
    RunComparison {
        schema: SCHEMA,
        older: older.0.plan.id.clone(),
        newer: newer.0.plan.id.clone(),
        verdict: [Direction::Worse, Direction::Better]
            .into_iter()
            .find(is_shown)
            .unwrap_or(Direction::NotShown),
        model_source: [older.0.plan.model_source, newer.0.plan.model_source],
        only_in_older: unmatched(&older_arms),
        only_in_newer: unmatched(&newer_arms),
        suites,
        pooled,
    }
}

fn candidates<'t, 'a>(arms: &'t [ArmTrials<'a>]) -> Vec<&'t ArmTrials<'a>> {
    arms.iter()
        .filter(|arm| arm.arm.role == ArmRole::Candidate)
        .collect()
}

/// Arms are matched by name, unless the suite has only one under test in each run.
fn match_arms<'t, 'a>(
    older: &'t [ArmTrials<'a>],
    newer: &'t [ArmTrials<'a>],
) -> Vec<MatchedArms<'t, 'a>> {
    let older: HashMap<&String, _> = by_suite(older)
        .filter_map(|arms| Some((&arms.first()?.suite.id, candidates(arms))))
        .collect();
    let mut matches = Vec::new();
    for arms in by_suite(newer).map(candidates) {
        for &newer in &arms {
            let Some(olders) = older.get(&newer.suite.id) else {
                continue;
            };
            let is_only_pair = olders.len() == 1 && arms.len() == 1;
            let older = olders
                .iter()
                .find(|older| is_only_pair || older.arm.id.name() == newer.arm.id.name());
            let older =
                older.filter(|older| older.arm.id.is_simulated() == newer.arm.id.is_simulated());
            matches.extend(older.map(|older| MatchedArms::new(older, newer)));
        }
    }
    matches
}

impl<'t, 'a> MatchedArms<'t, 'a> {
    fn new(older: &'t ArmTrials<'a>, newer: &'t ArmTrials<'a>) -> Self {
        let by_id: HashMap<&String, _> = older
            .cases
            .iter()
            .map(|case| (&case.case.id, case))
            .collect();
        let shared = newer
            .cases
            .iter()
            .filter_map(|newer| Some((*by_id.get(&newer.case.id)?, newer)));
        let (older_cases, newer_cases) = shared
            .filter(|(older, newer)| is_same_test(older.case, newer.case))
            .unzip();
        Self {
            arms: OlderAndNewer { older, newer },
            cases: OlderAndNewer {
                older: older_cases,
                newer: newer_cases,
            },
        }
    }

    fn repeats(&self) -> u32 {
        self.arms.older.arm.repeats.min(self.arms.newer.arm.repeats)
    }
}

fn is_same_test(older: &PlannedCase, newer: &PlannedCase) -> bool {
    older.hash == newer.hash && older.prompt == newer.prompt && older.checks == newer.checks
}

fn compare(suite: &str, older: &[&CaseTrials], newer: &[&CaseTrials], repeats: u32) -> Comparison {
    let mut comparison = Comparison::of_cases(newer, older, repeats);
    (comparison.suite, comparison.arm, comparison.against) =
        (suite.into(), "newer".into(), "older".into());
    comparison
}

fn pool(matches: &[MatchedArms], kind: SuiteKind) -> Option<Comparison> {
    let is_member =
        |it: &&MatchedArms| it.arms.newer.suite.kind == kind && it.arms.newer.cases.len() == 1;
    let members = || matches.iter().filter(is_member);
    let (older, newer): (Vec<&CaseTrials>, Vec<&CaseTrials>) = members()
        .flat_map(|it| {
            it.cases
                .older
                .iter()
                .copied()
                .zip(it.cases.newer.iter().copied())
        })
        .unzip();
    let repeats = members()
        .map(MatchedArms::repeats)
        .min()
        .filter(|_| newer.len() > 1)?;
    Some(compare(pools::name(kind), &older, &newer, repeats))
}

impl SuiteChange {
    fn new(matched: &MatchedArms) -> Self {
        let MatchedArms { arms, cases } = matched;
        let suite = arms.newer.suite;
        let [older, newer] = [&cases.older, &cases.newer]
            .map(|cases| MetricAccumulator::of_trials(cases).suite_metrics(suite.kind));
        let both = |(name, &newer): (&ReportedMetric, &IntervalEstimate)| {
            let older = older.get(name.clone()).copied().unwrap_or_default();
            (name.clone(), OlderAndNewer { older, newer })
        };
        let mut seen: HashSet<&String> = cases.newer.iter().map(|case| &case.case.id).collect();
        let all_ids = suite
            .cases
            .iter()
            .chain(&arms.older.suite.cases)
            .map(|case| &case.id);
        let pairs = || cases.older.iter().zip(&cases.newer);
        Self {
            id: suite.id.clone(),
            kind: suite.kind,
            arm: arms.newer.arm.id.to_string(),
            differences: differences(*arms),
            unmatched_cases: all_ids.filter(|id| seen.insert(id)).cloned().collect(),
            metrics: newer.iter().map(both).collect(),
            comparison: compare(&suite.id, &cases.older, &cases.newer, matched.repeats()),
            improved: pairs()
                .filter_map(|(older, newer)| CaseChange::new(older, newer, 1.0))
                .collect(),
            regressed: pairs()
                .filter_map(|(older, newer)| CaseChange::new(older, newer, -1.0))
                .collect(),
        }
    }
}

fn differences(arms: OlderAndNewer<&ArmTrials>) -> Vec<Difference> {
    let difference = |what, read: fn(&ArmTrials) -> String| {
        let (older, newer) = (read(arms.older), read(arms.newer));
        (older != newer).then_some(Difference { what, older, newer })
    };
    let differences = [
        difference("skill", |it| it.arm.skills_hash.clone()),
        difference("tests", |it| it.suite.tests_hash.clone()),
        difference("model", |it| it.models().join(", ")),
        difference("agent", |it| {
            format!("{} {}", it.arm.agent, it.arm.agent_version)
        }),
        difference("window", |it| {
            it.suite
                .window
                .map_or("none".to_owned(), |turns| turns.to_string())
        }),
        difference("repeats", |it| it.arm.repeats.to_string()),
    ];
    differences.into_iter().flatten().collect()
}

impl CaseChange {
    /// The change, if it is in the direction of `sign`.
    fn new(older: &CaseTrials, newer: &CaseTrials, sign: f64) -> Option<Self> {
        let moved = |value: &dyn Fn(&crate::trials::MarkedTrial) -> Option<f64>| {
            let mean = |case: &CaseTrials| {
                skilltrial_stats::mean(&case.trials.iter().filter_map(value).collect::<Vec<_>>())
            };
            Some(sign * (mean(newer)? - mean(older)?)).filter(|change| change.abs() > 1e-9)
        };
        let change = moved(&|trial| trial.pass()?.value())
            .or_else(|| moved(&|trial| trial.score()?.value()))?;
        let checks = newer
            .case
            .checks
            .iter()
            .enumerate()
            .filter(|&(position, check)| {
                let change = moved(&|trial| trial.marks.get(position)?.1.held().map(f64::from));
                is_counted(check) && change.is_some_and(|change| change > 0.0)
            });
        (change > 0.0).then(|| Self {
            case: newer.case.id.clone(),
            prompt: crate::cases::excerpt(&newer.case.prompt),
            passed: OlderAndNewer {
                older: older.pass_count().passed,
                newer: newer.pass_count().passed,
            },
            measured: OlderAndNewer {
                older: older.pass_count().measured,
                newer: newer.pass_count().measured,
            },
            checks: checks.map(|(_, check)| check.description.clone()).collect(),
        })
    }
}
