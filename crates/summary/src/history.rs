//! Two stored runs side by side: what improved, what regressed, and what was different about them.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use skilltrial_core::{ArmRole, Manifest, ModelSource, PlannedCase, SuiteKind, TrialResult};

use crate::accumulator::MetricAccumulator;
use crate::run::SCHEMA;
use crate::trials::{ArmTrials, CaseTrials, MarkedTrial, by_suite, is_counted, line_up};
use crate::{Comparison, Direction, IntervalEstimate, Metrics, ReportedMetric, comparison, pools};

/// A run's plan and results.
pub type RunToCompare<'a> = (&'a Manifest, &'a [TrialResult]);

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

pub fn compare_runs<'a>(older: RunToCompare<'a>, newer: RunToCompare<'a>) -> RunComparison {
    let older_arms = line_up(older.0, older.1);
    let newer_arms = line_up(newer.0, newer.1);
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
    let is_shown = |direction| all().any(|comparison| comparison.pass_rate.verdict == direction);
    let verdict = if is_shown(Direction::Worse) {
        Direction::Worse
    } else if is_shown(Direction::Better) {
        Direction::Better
    } else {
        Direction::NotShown
    };
    RunComparison {
        schema: SCHEMA,
        older: older.0.plan.id.clone(),
        newer: newer.0.plan.id.clone(),
        verdict,
        model_source: [older.0.plan.model_source, newer.0.plan.model_source],
        only_in_older: unmatched(&older_arms, &matches),
        only_in_newer: unmatched(&newer_arms, &matches),
        suites,
        pooled,
    }
}

/// Names the candidate arms that have no counterpart in the other run.
fn unmatched<'a>(arms: &[ArmTrials<'a>], matches: &[MatchedArms<'_, 'a>]) -> Vec<String> {
    let mut matched_arms = HashSet::new();
    for matched in matches {
        matched_arms.insert(std::ptr::from_ref(matched.arms.older));
        matched_arms.insert(std::ptr::from_ref(matched.arms.newer));
    }
    let mut names = Vec::new();
    for arm in candidates(arms) {
        if !matched_arms.contains(&std::ptr::from_ref(arm)) {
            names.push(format!("{} ({})", arm.suite.id, arm.arm.id.name()));
        }
    }
    names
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
            if let Some(older) = older
                && older.arm.id.is_simulated() == newer.arm.id.is_simulated()
            {
                matches.push(MatchedArms::new(older, newer));
            }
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
    comparison.suite = suite.into();
    comparison.arm = "newer".into();
    comparison.against = "older".into();
    comparison
}

/// Compares the one-case suites of this kind as one, if they share at least two cases.
fn pool(matches: &[MatchedArms], kind: SuiteKind) -> Option<Comparison> {
    let mut older: Vec<&CaseTrials> = Vec::new();
    let mut newer: Vec<&CaseTrials> = Vec::new();
    let mut repeats = u32::MAX;
    for matched in matches {
        if matched.arms.newer.suite.kind == kind && matched.arms.newer.cases.len() == 1 {
            older.extend(&matched.cases.older);
            newer.extend(&matched.cases.newer);
            repeats = repeats.min(matched.repeats());
        }
    }
    if newer.len() < 2 {
        return None;
    }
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
        let mut improved = Vec::new();
        let mut regressed = Vec::new();
        for (older, newer) in cases.older.iter().zip(&cases.newer) {
            match case_direction(older, newer) {
                Direction::Better => {
                    improved.push(CaseChange::new(older, newer, Direction::Better))
                }
                Direction::Worse => regressed.push(CaseChange::new(older, newer, Direction::Worse)),
                Direction::NotShown => {}
            }
        }
        Self {
            id: suite.id.clone(),
            kind: suite.kind,
            arm: arms.newer.arm.id.to_string(),
            differences: differences(*arms),
            unmatched_cases: all_ids.filter(|id| seen.insert(id)).cloned().collect(),
            metrics: newer.iter().map(both).collect(),
            comparison: compare(&suite.id, &cases.older, &cases.newer, matched.repeats()),
            improved,
            regressed,
        }
    }
}

fn differences(arms: OlderAndNewer<&ArmTrials>) -> Vec<Difference> {
    let difference = |what, read: fn(&ArmTrials) -> String| {
        let older = read(arms.older);
        let newer = read(arms.newer);
        if older == newer {
            return None;
        }
        Some(Difference { what, older, newer })
    };
    let differences = [
        difference("skill", |trials| trials.arm.skills_hash.clone()),
        difference("tests", |trials| trials.suite.tests_hash.clone()),
        difference("model", |trials| trials.models().join(", ")),
        difference("agent", |trials| {
            format!("{} {}", trials.arm.agent, trials.arm.agent_version)
        }),
        difference("window", |trials| {
            trials
                .suite
                .window
                .map_or("none".to_owned(), |turns| turns.to_string())
        }),
        difference("repeats", |trials| trials.arm.repeats.to_string()),
    ];
    differences.into_iter().flatten().collect()
}

impl CaseChange {
    fn new(older: &CaseTrials, newer: &CaseTrials, direction: Direction) -> Self {
        let mut checks = Vec::new();
        for (position, check) in newer.case.checks.iter().enumerate() {
            let held = |trial: &MarkedTrial| trial.mark(position)?.held().map(f64::from);
            if is_counted(check) && direction_of_mean(older, newer, held) == direction {
                checks.push(check.description.clone());
            }
        }
        let older_count = older.pass_count();
        let newer_count = newer.pass_count();
        Self {
            case: newer.case.id.clone(),
            prompt: crate::cases::excerpt(&newer.case.prompt),
            passed: OlderAndNewer {
                older: older_count.passed,
                newer: newer_count.passed,
            },
            measured: OlderAndNewer {
                older: older_count.measured,
                newer: newer_count.measured,
            },
            checks,
        }
    }
}

/// Which way the case's pass rate moved or, if that stayed the same, which way its score did.
fn case_direction(older: &CaseTrials, newer: &CaseTrials) -> Direction {
    match direction_of_mean(older, newer, |trial| trial.pass()?.value()) {
        Direction::NotShown => direction_of_mean(older, newer, |trial| trial.score()?.value()),
        direction => direction,
    }
}

/// Which way the mean of `value` over a case's trials moved, by more than rounding error.
fn direction_of_mean(
    older: &CaseTrials,
    newer: &CaseTrials,
    value: impl Fn(&MarkedTrial) -> Option<f64>,
) -> Direction {
    let mean = |case: &CaseTrials| {
        let values: Vec<f64> = case.trials.iter().filter_map(&value).collect();
        skilltrial_stats::mean(&values)
    };
    match (mean(older), mean(newer)) {
        (Some(older), Some(newer)) if newer - older > 1e-9 => Direction::Better,
        (Some(older), Some(newer)) if older - newer > 1e-9 => Direction::Worse,
        _ => Direction::NotShown,
    }
}
