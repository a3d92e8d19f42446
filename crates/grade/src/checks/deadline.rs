//! `decide_within`: a check that waits for something fails if too many tool calls pass first.

use skilltrial_core::{Check, ToolStatus, Transcript};

/// A limit that has run out.
#[derive(Clone, Copy)]
pub struct Deadline {
    pub calls: u32,
    /// The turn of the last call allowed. The calls of one turn are chosen together, so all of them count.
    pub turn: u32,
}

/// The check's deadline, if it has one and the transcript has reached it.
pub fn reached(check: &Check, transcript: &Transcript) -> Option<Deadline> {
    let calls = check.stop_early?.decide_within?;
    let turn = transcript
        .tool_calls()
        .nth((calls as usize).saturating_sub(1))?
        .turn;
    // A call that is still running may yet decide the check.
    let pending = transcript
        .tool_calls()
        .any(|call| call.turn <= turn && call.status == ToolStatus::Unfinished);
    if pending {
        return None;
    }
    Some(Deadline { calls, turn })
}
