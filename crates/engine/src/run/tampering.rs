//! Warns of checks whose own files the agent changed.

use std::collections::HashSet;

use skilltrial_core::{Case, Code, Problem, TrialKey, TrialResult};

use crate::plan::Plan;

pub(super) fn warnings(plan: &Plan<'_>, results: &[TrialResult]) -> Vec<Problem> {
    let mut problems = Vec::new();
    let mut seen = HashSet::new();
    for result in results.iter().filter(|result| !result.artifacts.is_empty()) {
        let Some(case) = case_of(plan, &result.key) else {
            continue;
        };
        for (position, file) in skilltrial_grade::tampered(case, &result.artifacts) {
            if let Some(check) = case.checks.get(position)
                && seen.insert((&result.key.suite, position, file.clone()))
            {
                let message = format!(
                    "the agent changed {file}, which the check \"{}\" names",
                    check.description
                );
                let remedy = "if it is the checker, mark the starter file `protected: true`";
                problems.push(
                    Problem::warning(Code::CheckerChanged, message)
                        .at(&check.source)
                        .remedy(remedy),
                );
            }
        }
    }
    problems
}

fn case_of<'a>(plan: &'a Plan<'_>, key: &TrialKey) -> Option<&'a Case> {
    let suite = plan
        .record
        .suites
        .iter()
        .position(|suite| suite.id == key.suite)?;
    let cases = &plan.suites[suite].arms.first()?.cases;
    cases.iter().find(|case| case.id == key.case)
}
