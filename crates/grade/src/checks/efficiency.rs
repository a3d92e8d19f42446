//! How many tool calls the agent needed.

use skilltrial_core::text::count;
use skilltrial_core::{Outcome, Transcript};

pub fn grade(expected_calls: u32, transcript: &Transcript) -> Outcome {
    let calls = transcript.tool_calls().count();
    let expected = f64::from(expected_calls);
    // Doing nothing is not efficient.
    let score = if calls == 0 {
        0.0
    } else {
        expected / expected.max(calls as f64)
    };
    Outcome::scored(
        score,
        format!(
            "{}, against {expected_calls} expected",
            count(calls, "tool call")
        ),
    )
}
