//! Whatever goes wrong, no finished trial is lost, no wrong number appears, and nothing is left
//! behind.

mod agent;
mod artifacts;
mod checks;
mod clean;
mod disk;
mod format_one;
mod injection;
mod judge;
mod kills;
mod known;
mod processes;
mod program;
mod rate_limits;
mod resume;
mod signals;
mod store;
mod subtests;

use crate::support::AgentSetup;
use subtests::{Subtest, run_subtests};

/// These mostly sleep, through a back-off or a timeout, so they share one test and its half
/// minute.
#[test]
fn slow_faults_end_as_promised() {
    let subtests: [Vec<Subtest>; 4] = [
        agent::slow_subtests(),
        judge::slow_subtests(),
        rate_limits::slow_subtests(),
        checks::slow_subtests(AgentSetup::Builtin),
    ];
    run_subtests(usize::MAX, subtests.into_iter().flatten());
}

#[test]
#[ignore = "needs Claude Code"]
fn faults_end_as_promised_on_claude_code() {
    let subtests: [Vec<Subtest>; 4] = [
        agent::claude_subtests(),
        program::subtests(),
        judge::claude_subtests(),
        checks::slow_subtests(AgentSetup::Bubblewrap),
    ];
    // Only a few run at a time, so that none starves the others into a timeout.
    run_subtests(5, subtests.into_iter().flatten());
}
