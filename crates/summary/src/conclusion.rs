//! How a run, or a comparison of two runs, came out. Front ends choose their words and their exit
//! codes from this.

use crate::{Direction, RunComparison, Summary, Verdict};

/// A run's verdict, unless the way in which the run ended overrides it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunConclusion {
    Passed,
    Failed,
    /// The run could not start.
    Invalid,
    NotMeasured,
    Interrupted,
    /// A shard measured all its trials. Only the merged run has a verdict.
    ShardMeasured,
}

/// How a newer run stands against an older one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ComparisonConclusion {
    Better,
    Worse,
    NoChangeShown,
    /// The runs share no case.
    NothingToCompare,
    /// The runs share no measured case.
    NotMeasured,
}

impl Summary {
    pub fn conclusion(&self) -> RunConclusion {
        if self.was_interrupted() {
            return RunConclusion::Interrupted;
        }
        if self.is_complete_shard() {
            return RunConclusion::ShardMeasured;
        }
        match self.verdict {
            Verdict::Pass => RunConclusion::Passed,
            Verdict::Fail => RunConclusion::Failed,
            Verdict::Invalid => RunConclusion::Invalid,
            Verdict::NotMeasured => RunConclusion::NotMeasured,
        }
    }
}

impl RunConclusion {
    /// Whether the run did all that was asked of it.
    pub fn is_success(self) -> bool {
        matches!(self, Self::Passed | Self::ShardMeasured)
    }
}

impl RunComparison {
    pub fn conclusion(&self) -> ComparisonConclusion {
        let comparisons = || self.suites.iter().map(|suite| &suite.comparison);
        if self.verdict == Direction::Worse {
            ComparisonConclusion::Worse
        } else if comparisons().all(|comparison| comparison.cases == 0) {
            ComparisonConclusion::NothingToCompare
        } else if comparisons().all(|comparison| comparison.pass_rate.p.is_none()) {
            ComparisonConclusion::NotMeasured
        } else if self.verdict == Direction::Better {
            ComparisonConclusion::Better
        } else {
            ComparisonConclusion::NoChangeShown
        }
    }
}
