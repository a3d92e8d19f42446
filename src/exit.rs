//! The exit code of each way in which a run, or a comparison of runs, can come out.

use skilltrial_summary::{ComparisonConclusion, RunConclusion};

use crate::output::Exit;

impl From<RunConclusion> for Exit {
    fn from(conclusion: RunConclusion) -> Self {
        match conclusion {
            RunConclusion::Passed | RunConclusion::ShardMeasured => Self::OK,
            RunConclusion::Failed => Self::FAILED,
            RunConclusion::Invalid => Self::INVALID,
            RunConclusion::NotMeasured => Self::NOT_MEASURED,
            RunConclusion::Interrupted => Self::INTERRUPTED,
        }
    }
}

impl From<ComparisonConclusion> for Exit {
    fn from(conclusion: ComparisonConclusion) -> Self {
        match conclusion {
            ComparisonConclusion::Better | ComparisonConclusion::NoChangeShown => Self::OK,
            ComparisonConclusion::Worse => Self::FAILED,
            ComparisonConclusion::NothingToCompare => Self::INVALID,
            ComparisonConclusion::NotMeasured => Self::NOT_MEASURED,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_conclusion_has_its_documented_code() {
        for (conclusion, code) in [
            (RunConclusion::Passed, 0),
            (RunConclusion::ShardMeasured, 0),
            (RunConclusion::Failed, 1),
            (RunConclusion::Invalid, 2),
            (RunConclusion::NotMeasured, 3),
            (RunConclusion::Interrupted, 130),
        ] {
            assert_eq!(Exit::from(conclusion), Exit(code));
            assert_eq!(conclusion.is_success(), code == 0);
        }
        for (conclusion, code) in [
            (ComparisonConclusion::Better, 0),
            (ComparisonConclusion::NoChangeShown, 0),
            (ComparisonConclusion::Worse, 1),
            (ComparisonConclusion::NothingToCompare, 2),
            (ComparisonConclusion::NotMeasured, 3),
        ] {
            assert_eq!(Exit::from(conclusion), Exit(code));
        }
    }
}
