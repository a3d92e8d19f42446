//! What the views of a run are drawn from, and where they link to.

use skilltrial_core::{ArmRole, Manifest, PlannedSuite, Preference, TrialKey, TrialResult};
use skilltrial_summary::trials::{ArmTrials, by_suite, line_up};
use skilltrial_summary::{Comparison, Status, SuiteSummary, Summary};

use super::HistoryEntry;

pub struct RunView<'a> {
    pub manifest: &'a Manifest,
    pub summary: &'a Summary,
    /// The runs of the same tests up to this one, newest first.
    pub history: Vec<HistoryEntry>,
    /// Markdown that a model wrote about the run.
    pub explanation: Option<String>,
    /// A person's blind choices.
    pub choices: Vec<Preference>,
    arms: Vec<ArmTrials<'a>>,
}

/// One suite on all its arms. The two lists have the same order.
#[derive(Clone, Copy)]
pub struct SuiteView<'a> {
    pub position: usize,
    pub planned: &'a PlannedSuite,
    pub arms: &'a [ArmTrials<'a>],
    pub summaries: &'a [SuiteSummary],
}

/// One repeat of one case on every arm, by their positions in the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RepeatPosition {
    pub suite: usize,
    pub case: usize,
    pub repeat: u32,
}

pub trait PageLinks {
    /// Pages count from 0. `None` where there is no such page to go to.
    fn suite(&self, suite: usize, page: usize) -> Option<String>;
    fn trial(&self, spot: RepeatPosition) -> Option<String>;
}

impl<'a> RunView<'a> {
    pub fn new(manifest: &'a Manifest, results: &'a [TrialResult], summary: &'a Summary) -> Self {
        let arms = line_up(manifest, results);
        Self {
            manifest,
            summary,
            history: Vec::new(),
            explanation: None,
            choices: Vec::new(),
            arms,
        }
    }

    pub fn suites(&self) -> impl Iterator<Item = SuiteView<'_>> {
        let summaries = self.summary.by_suite();
        by_suite(&self.arms).zip(summaries).enumerate().filter_map(
            |(position, (arms, summaries))| {
                Some(SuiteView {
                    position,
                    planned: arms.first()?.suite,
                    arms,
                    summaries,
                })
            },
        )
    }

    pub fn comparisons(&self, suite: SuiteView) -> impl Iterator<Item = &Comparison> {
        let id = suite.planned.id.clone();
        self.summary
            .comparisons
            .iter()
            .filter(move |comparison| comparison.suite == id)
    }

    /// What its gates say together, a regression included.
    pub fn status(&self, suite: SuiteView) -> Status {
        self.summary.suite_status(suite.summaries)
    }
}

impl<'a> SuiteView<'a> {
    /// The first arm under test, else the first.
    pub fn candidate(self) -> Option<(&'a ArmTrials<'a>, &'a SuiteSummary)> {
        let mut arms = self.arms.iter().zip(self.summaries);
        arms.clone()
            .find(|(arm, _)| arm.arm.role == ArmRole::Candidate)
            .or_else(|| arms.next())
    }

    /// Those at which some arm has a result, in order.
    pub fn spots(self) -> impl Iterator<Item = RepeatPosition> + 'a {
        let repeats = self
            .arms
            .iter()
            .map(|arm| arm.arm.repeats)
            .max()
            .unwrap_or(0);
        let of_case = move |case| {
            (0..repeats).map(move |repeat| RepeatPosition {
                suite: self.position,
                case,
                repeat,
            })
        };
        let all = (0..self.planned.cases.len()).flat_map(of_case);
        all.filter(move |spot| self.trials(*spot).any(|(_, trial)| trial.result.is_some()))
    }

    pub fn trials(
        self,
        spot: RepeatPosition,
    ) -> impl Iterator<
        Item = (
            &'a ArmTrials<'a>,
            &'a skilltrial_summary::trials::MarkedTrial<'a>,
        ),
    > {
        self.arms.iter().filter_map(move |arm| {
            Some((
                arm,
                arm.cases.get(spot.case)?.trials.get(spot.repeat as usize)?,
            ))
        })
    }

    pub fn key(self, spot: RepeatPosition, arm: &str) -> Option<TrialKey> {
        let case = self.planned.cases.get(spot.case)?.id.clone();
        Some(TrialKey {
            suite: self.planned.id.clone(),
            case,
            arm: arm.to_owned(),
            repeat: spot.repeat,
        })
    }
}
