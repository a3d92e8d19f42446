//! Finds faults in skills and their tests without running them.
//!
//! A new rule is one line in `rules.rs`, one row in `docs/lint.md`, and a function under `skill` or `suite`.

mod findings;
mod paths;
mod rules;
mod skill;
mod suite;

use skilltrial_core::Problem;
use skilltrial_formats::Project;

use findings::Findings;
pub use rules::{LintRule, RULES};

/// What is wrong beyond the problems of reading, by file and line. Nothing is silenced here.
pub fn lint(project: &Project) -> Vec<Problem> {
    let mut findings = Findings::default();
    skill::lint(&project.skills, &mut findings);
    suite::lint(project, &mut findings);
    findings.into_problems()
}
