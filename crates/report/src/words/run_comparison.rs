//! What is said of two runs side by side.

use std::collections::HashSet;

use skilltrial_core::text::{count, shorten};
use skilltrial_summary::{ComparisonConclusion, Difference, RunComparison, Status, SuiteChange};

pub fn verdict(conclusion: ComparisonConclusion) -> &'static str {
    match conclusion {
        ComparisonConclusion::NothingToCompare => "Nothing to compare",
        ComparisonConclusion::NotMeasured => "Not measured",
        ComparisonConclusion::Better => "Better",
        ComparisonConclusion::Worse => "Worse",
        ComparisonConclusion::NoChangeShown => "No change shown",
    }
}

/// The status whose colour the verdict has.
pub fn status(conclusion: ComparisonConclusion) -> Status {
    match conclusion {
        ComparisonConclusion::NothingToCompare | ComparisonConclusion::Worse => Status::Fail,
        ComparisonConclusion::NotMeasured => Status::NotMeasured,
        ComparisonConclusion::Better => Status::Pass,
        ComparisonConclusion::NoChangeShown => Status::NotApplicable,
    }
}

pub fn totals(runs: &RunComparison) -> String {
    let total = |part: fn(&SuiteChange) -> usize| runs.suites.iter().map(part).sum::<usize>();
    let improved = total(|suite| suite.improved.len());
    let regressed = total(|suite| suite.regressed.len());
    let shared = count(total(|suite| suite.comparison.cases), "case");
    format!("{shared} in common: {improved} improved, {regressed} regressed")
}

/// What was different about the runs, each thing once.
pub fn differences(runs: &RunComparison) -> Vec<String> {
    let mut seen = HashSet::new();
    let all = runs.suites.iter().flat_map(|suite| &suite.differences);
    all.map(difference)
        .filter(|words| seen.insert(words.clone()))
        .collect()
}

fn difference(Difference { what, older, newer }: &Difference) -> String {
    match *what {
        // A hash tells a reader nothing.
        "skill" | "tests" => format!("the {what}"),
        _ => format!(
            "the {what} ({} → {})",
            shorten(older, 60),
            shorten(newer, 60)
        ),
    }
}
