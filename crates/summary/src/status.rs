//! Whether a run, a suite, a test, a trial or a check passed, as lists and grids mark it.

use std::fmt;

use skilltrial_core::{ArmRole, Metric};

use crate::trials::{ArmTrials, CaseTrials, Mark, MarkedTrial};
use crate::{IntervalEstimate, Status, SuiteSummary, Summary, Verdict};

impl Summary {
    /// The verdict as a status. A run that was interrupted counts as not measured.
    pub fn status(&self) -> Status {
        if self.was_interrupted() {
            return Status::NotMeasured;
        }
        match self.verdict {
            Verdict::Pass => Status::Pass,
            Verdict::Fail | Verdict::Invalid => Status::Fail,
            Verdict::NotMeasured => Status::NotMeasured,
        }
    }

    /// For each suite in the order of the plan, its summaries on all its arms.
    pub fn by_suite(&self) -> impl Iterator<Item = &[SuiteSummary]> {
        self.suites.chunk_by(|one, next| one.id == next.id)
    }

    /// What the gates of one suite say together on all its `arms`, with those against a regression.
    pub fn suite_status(&self, arms: &[SuiteSummary]) -> Status {
        let Some(first) = arms.first() else {
            return Status::NotApplicable;
        };
        let regressions = self
            .comparisons
            .iter()
            .filter(|comparison| comparison.suite == first.id)
            .filter_map(|comparison| comparison.gate)
            .filter(|&status| status > Status::Pass);
        let statuses = arms.iter().map(SuiteSummary::status).chain(regressions);
        statuses.max().unwrap_or(Status::NotApplicable)
    }
}

/// The arm that speaks for a suite: the first under test, or else the first of all. `arms` and
/// `summaries` must have the same order.
pub fn candidate_arm<'t, 'a>(
    arms: &'t [ArmTrials<'a>],
    summaries: &'t [SuiteSummary],
) -> Option<(&'t ArmTrials<'a>, &'t SuiteSummary)> {
    let is_candidate = |trials: &ArmTrials| trials.arm.role == ArmRole::Candidate;
    let position = arms.iter().position(is_candidate).unwrap_or(0);
    Some((arms.get(position)?, summaries.get(position)?))
}

impl CaseTrials<'_> {
    /// A case passes if every trial of it that was started did.
    pub fn status(&self) -> Status {
        let statuses = self.trials.iter().map(MarkedTrial::status);
        statuses.max().unwrap_or(Status::NotApplicable)
    }
}

impl MarkedTrial<'_> {
    /// A trial that was never started, or in which no check counts, is not applicable.
    pub fn status(&self) -> Status {
        match (self.result, self.pass()) {
            (Some(_), Some(pass)) => Status::of_held(pass.value().map(|value| value > 0.0)),
            _ => Status::NotApplicable,
        }
    }

    /// The status of the check at this position.
    pub fn check_status(&self, check: usize) -> Status {
        match (self.result, self.marks.get(check)) {
            (None, _) | (_, None | Some((_, Mark::NotApplicable))) => Status::NotApplicable,
            (Some(_), Some((_, mark))) => Status::of_held(mark.held()),
        }
    }
}

impl Status {
    /// The status of something that held, did not hold, or is not known to have done either.
    pub fn of_held(held: Option<bool>) -> Self {
        match held {
            Some(true) => Self::Pass,
            Some(false) => Self::Fail,
            None => Self::NotMeasured,
        }
    }
}

/// How many tests passed. Its display form is like `8 of 10 passed, 1 open`.
#[derive(Clone, Copy, Debug)]
pub struct TestTally {
    pub passed: usize,
    /// The tests that neither passed nor failed.
    pub open: usize,
    pub tests: usize,
    /// The share of trials that passed. Several suites have none together.
    pub pass_rate: Option<IntervalEstimate>,
}

impl TestTally {
    /// The tally of one suite on one arm.
    pub fn of(trials: &ArmTrials, summary: &SuiteSummary) -> Self {
        let mut tally = Self {
            passed: 0,
            open: 0,
            tests: trials.cases.len(),
            pass_rate: summary.metrics.get(Metric::PassRate).copied(),
        };
        for case in &trials.cases {
            match case.status() {
                Status::Pass => tally.passed += 1,
                Status::Fail => {}
                Status::NotMeasured | Status::NotApplicable => tally.open += 1,
            }
        }
        tally
    }
}

impl fmt::Display for TestTally {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} of {} passed", self.passed, self.tests)?;
        if self.open > 0 {
            write!(formatter, ", {} open", self.open)?;
        }
        Ok(())
    }
}
