//! Finds faults in skills and their tests without running them.
//!
//! A new rule is a [`Code`](skilltrial_core::Code) and a function under `skill` or `suite`.

mod findings;
mod paths;
mod skill;
mod suite;

use skilltrial_core::Problem;
use skilltrial_formats::ReadResult;

use findings::Findings;

/// What is wrong beyond the problems of reading, by file and line. Nothing is silenced here.
pub fn lint(project: &ReadResult) -> Vec<Problem> {
    let mut findings = Findings::default();
    skill::lint(&project.skills, &mut findings);
    suite::lint(project, &mut findings);
    findings.into_problems()
}
