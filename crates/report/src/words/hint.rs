//! Hints on what a test's result usually means, and what to try.

pub fn label(should_trigger: bool) -> &'static str {
    if should_trigger {
        "should fire"
    } else {
        "near-miss"
    }
}

/// For a trigger test that failed.
pub fn trigger(should_trigger: bool, another_fired: bool) -> &'static str {
    match (should_trigger, another_fired) {
        (true, true) => "Two descriptions claim this request. Say in this one what sets it apart.",
        (true, false) => {
            "The description may not cover this request. Name the situation in the words that people use."
        }
        (false, _) => {
            "The description may claim too much. Narrow it, or say what the skill is not for."
        }
    }
}

/// `without` is whether the task passed without the skill, where that was measured.
pub fn task(passed: bool, without: Option<bool>, always_fired: bool) -> Option<&'static str> {
    Some(match (passed, without) {
        (true, Some(true)) => {
            "It passes without the skill too, so it shows little. Test what the agent gets wrong alone."
        }
        (true, _) => return None,
        _ if !always_fired => {
            "The skill was not loaded in every trial. Look at the description before the instructions."
        }
        (false, Some(true)) => {
            "It fails only with the skill. Follow the evidence to the instruction that misleads."
        }
        (false, Some(false)) => {
            "It fails without the skill too. Make sure that the task is fair and its checks are right."
        }
        (false, None) => "Follow the evidence to the step that the instructions leave unclear.",
    })
}
