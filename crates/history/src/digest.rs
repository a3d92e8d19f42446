//! The little that lists and timelines need to know of how each suite of a run went.

use skilltrial_core::{AgentKind, ModelSource, SuiteKind};
use skilltrial_summary::trials::{ArmTrials, by_suite, line_up};
use skilltrial_summary::{Status, SuiteSummary, Summary, TestTally, candidate_arm};

use crate::StoredRun;
use crate::outline::SuiteOutline;

/// How one suite went on the arm under test.
pub(crate) struct SuiteDigest {
    pub status: Status,
    pub tally: TestTally,
    pub tested_on: TestedOn,
}

/// The agent and the models that a result was measured on.
#[derive(Clone, Debug)]
pub struct TestedOn {
    pub agent: AgentKind,
    /// The models that answered, or else the one that was asked for.
    pub models: Vec<String>,
    pub model_source: ModelSource,
}

/// A digest of each suite, in the order of the plan. A suite that never started has none.
pub(crate) fn digest_suites(run: &StoredRun, summary: &Summary) -> Vec<Option<SuiteDigest>> {
    let digest = |arms: &[ArmTrials], summaries: &[SuiteSummary]| {
        let (trials, suite) = candidate_arm(arms, summaries)?;
        if suite.trials.skipped >= suite.trials.planned {
            return None;
        }
        Some(SuiteDigest {
            status: summary.suite_status(summaries),
            tally: TestTally::of(trials, suite),
            tested_on: TestedOn {
                agent: suite.agent,
                models: suite.models.clone(),
                model_source: run.manifest.plan.model_source,
            },
        })
    };
    let arms = line_up(&run.manifest, &run.results);
    by_suite(&arms)
        .zip(summary.by_suite())
        .map(|(arms, summaries)| digest(arms, summaries))
        .collect()
}

/// A suite of a run in which at least one of its trials was started.
pub(crate) struct StartedSuite<'a> {
    /// Its position in the run's plan.
    pub position: usize,
    pub planned: &'a SuiteOutline,
    pub digest: &'a SuiteDigest,
}

/// The worst status among the suites.
pub(crate) fn overall_status(suites: &[StartedSuite]) -> Status {
    let statuses = suites.iter().map(|suite| suite.digest.status);
    statuses.max().unwrap_or(Status::NotApplicable)
}

/// The tests of these suites counted together, or only those of one `kind`. It is `None` if there
/// is no such suite.
pub(crate) fn total_tally(suites: &[StartedSuite], kind: Option<SuiteKind>) -> Option<TestTally> {
    suites
        .iter()
        .filter(|suite| kind.is_none_or(|kind| suite.planned.kind == kind))
        .map(|suite| suite.digest.tally)
        .reduce(|one, other| TestTally {
            passed: one.passed + other.passed,
            open: one.open + other.open,
            tests: one.tests + other.tests,
            // Several suites have no pass rate together.
            pass_rate: None,
        })
}
