//! Whatever goes wrong, no finished trial is lost, no wrong number appears, and nothing is left behind.

mod agent;
mod artifacts;
mod checks;
mod clean;
mod disk;
mod format_one;
mod judge;
mod kills;
mod known;
mod program;
mod rate_limits;
mod resume;
mod rigging;
mod signals;
mod store;

use crate::support::Rig;
use rigging::{Scene, together};

/// These mostly sleep, through a back-off or a timeout, so they share one test and its half minute.
#[test]
fn slow_faults_end_as_promised() {
    let scenes: [Vec<Scene>; 4] = [
        agent::slow_scenes(),
        judge::slow_scenes(),
        rate_limits::slow_scenes(),
        checks::slow_scenes(Rig::Builtin),
    ];
    together(usize::MAX, scenes.into_iter().flatten());
}

#[test]
#[ignore = "needs Claude Code"]
fn faults_end_as_promised_on_claude_code() {
    let scenes: [Vec<Scene>; 4] = [
        agent::claude_scenes(),
        program::scenes(),
        judge::claude_scenes(),
        checks::slow_scenes(Rig::Bubblewrap),
    ];
    // Few at a time, so that none starves the others into a timeout.
    together(5, scenes.into_iter().flatten());
}
