//! What the views of a run are drawn from, and where they link to.

use maud::Markup;
use skilltrial_ablation::Coverage;
use skilltrial_core::{Manifest, PlannedSuite, Preference, TrialKey, TrialResult};
use skilltrial_summary::trials::{ArmTrials, MarkedTrial, by_suite, line_up};
use skilltrial_summary::{Comparison, Status, SuiteSummary, Summary, candidate_arm};

use super::HistoryEntry;

/// A run with its trials lined up by suite and arm.
pub struct RunView<'a> {
    pub manifest: &'a Manifest,
    pub summary: &'a Summary,
    /// The runs of the same tests up to this one, newest first.
    pub history: Vec<HistoryEntry>,
    /// Markdown that a model wrote about the run.
    pub explanation: Option<String>,
    /// The results of `ablate` for the skills as the run had them.
    pub coverage: Vec<Coverage>,
    /// A person's blind choices.
    pub choices: Vec<Preference>,
    /// What stands in place of the command for the next step, on a page that can take that step.
    pub next_step: Option<Markup>,
    /// Puts advice that was written for the command line into the terms of the page.
    pub reword: fn(&str) -> String,
    arms: Vec<ArmTrials<'a>>,
}

impl<'a> RunView<'a> {
    pub fn new(manifest: &'a Manifest, results: &'a [TrialResult], summary: &'a Summary) -> Self {
        Self {
            manifest,
            summary,
            history: Vec::new(),
            explanation: None,
            coverage: Vec::new(),
            choices: Vec::new(),
            next_step: None,
            reword: str::to_owned,
            arms: line_up(manifest, results),
        }
    }

    pub fn suites(&self) -> impl Iterator<Item = SuiteView<'_>> {
        let suites = by_suite(&self.arms).zip(self.summary.by_suite());
        suites
            .enumerate()
            .filter_map(|(position, (arms, summaries))| {
                Some(SuiteView {
                    position,
                    planned: arms.first()?.suite,
                    arms,
                    summaries,
                })
            })
    }

    pub(super) fn comparisons(&self, suite: SuiteView<'_>) -> impl Iterator<Item = &Comparison> {
        let all = self.summary.comparisons.iter();
        all.filter(move |comparison| comparison.suite == suite.planned.id)
    }

    pub(super) fn status(&self, suite: SuiteView) -> Status {
        self.summary.suite_status(suite.summaries)
    }
}

/// One suite on all its arms. `arms` and `summaries` have the same order.
#[derive(Clone, Copy)]
pub struct SuiteView<'a> {
    pub position: usize,
    pub planned: &'a PlannedSuite,
    pub arms: &'a [ArmTrials<'a>],
    pub summaries: &'a [SuiteSummary],
}

impl<'a> SuiteView<'a> {
    /// The arm that speaks for the suite.
    pub fn candidate(self) -> Option<(&'a ArmTrials<'a>, &'a SuiteSummary)> {
        candidate_arm(self.arms, self.summaries)
    }

    /// The repeats for which some arm has a result, in order.
    pub fn repeats(self) -> impl Iterator<Item = RepeatPosition> + 'a {
        let repeat_counts = self.arms.iter().map(|arm| arm.arm.repeats);
        let most_repeats = repeat_counts.max().unwrap_or(0);
        let of_case = move |case| (0..most_repeats).map(move |repeat| self.repeat_at(case, repeat));
        (0..self.planned.cases.len())
            .flat_map(of_case)
            .filter(move |&position| self.trials(position).any(|trial| trial.result.is_some()))
    }

    /// One repeat of the case at this position.
    pub fn repeat_at(self, case: usize, repeat: u32) -> RepeatPosition {
        RepeatPosition {
            suite: self.position,
            case,
            repeat,
        }
    }

    /// The trial of each arm that has this repeat.
    pub fn trials(self, position: RepeatPosition) -> impl Iterator<Item = &'a MarkedTrial<'a>> {
        self.arms
            .iter()
            .filter_map(move |arm| position.trial_in(arm))
    }

    pub fn key(self, position: RepeatPosition, arm: &str) -> Option<TrialKey> {
        Some(TrialKey {
            suite: self.planned.id.clone(),
            case: self.planned.cases.get(position.case)?.id.clone(),
            arm: arm.to_owned(),
            repeat: position.repeat,
        })
    }
}

/// One repeat of one case on every arm. The suite and the case are named by their positions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RepeatPosition {
    pub suite: usize,
    pub case: usize,
    pub repeat: u32,
}

impl RepeatPosition {
    pub(super) fn trial_in<'a>(self, arm: &'a ArmTrials<'a>) -> Option<&'a MarkedTrial<'a>> {
        arm.cases.get(self.case)?.trials.get(self.repeat as usize)
    }
}

/// The URLs that the views link to. A URL is `None` where there is no such page to go to.
pub trait PageLinks {
    /// Pages count from 0.
    fn suite(&self, suite: usize, page: usize) -> Option<String>;
    fn trial(&self, position: RepeatPosition) -> Option<String>;
}
