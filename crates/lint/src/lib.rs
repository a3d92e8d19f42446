//! Finds faults in skills and their tests without running them.
//!
//! A new rule is a [`Code`](skilltrial_core::Code) and a function under `skill` or `suite`. An error or
//! a warning must be worth a maintainer's time. Whatever is true but seldom worth acting on, or
//! matters only on an agent that the project is not for, is a note.

mod examples;
mod findings;
mod fold;
mod paths;
mod reading;
mod skill;
mod suite;

use skilltrial_core::Problem;
use skilltrial_formats::ReadResult;

use findings::Findings;
pub use fold::fold_repeats;
pub use reading::problems_of_reading;

/// What is wrong beyond the problems of reading, by file and line. Nothing is silenced here.
pub fn lint(project: &ReadResult) -> Vec<Problem> {
    let mut findings = Findings::default();
    skill::lint(project, &mut findings);
    suite::lint(project, &mut findings);
    findings.into_problems()
}
