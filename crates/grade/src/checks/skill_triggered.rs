//! Whether the model chose to load a skill.

use skilltrial_core::rule::yes_or_no;
use skilltrial_core::text::count;
use skilltrial_core::{Activation, Check, Ending, Outcome, Transcript, without_plugin};

use super::cut_short::cut_short;
use super::deadline::{self, Deadline};
use crate::folder::first_few;
use crate::trial::Trial;

pub fn grade(skill: &str, expected: bool, check: &Check, trial: &Trial<'_>) -> Outcome {
    let name = without_plugin(skill);
    let transcript = trial.transcript;
    let is_this_skill = |other: &str| {
        let other = without_plugin(other);
        other == name
            || trial
                .skills
                .iter()
                .any(|known| known.answers_to(name) && known.answers_to(other))
    };
    let (own, others): (Vec<&Activation>, Vec<&Activation>) = transcript
        .activations
        .iter()
        .partition(|activation| activation.skill.listed_name().is_some_and(is_this_skill));
    if own.iter().any(|activation| activation.explicit)
        || trial.case.explicit_skill().is_some_and(is_this_skill)
    {
        let reason = format!("the prompt calls /{name}, so the model did not choose it");
        return Outcome::NotApplicable { reason };
    }

    let deadline = deadline_for(expected, check, transcript);
    let (fired, mut evidence) = match (own.first(), deadline, &transcript.ending) {
        (Some(first), ..) if is_in_time(first, deadline) => {
            (true, format!("{name} fired in turn {}", first.turn))
        }
        (_, Some(Deadline { calls, .. }), _) => (
            false,
            format!(
                "{name} did not fire within {}",
                count(calls as usize, "tool call")
            ),
        ),
        (.., Ending::WindowClosed) => (
            false,
            format!(
                "{name} did not fire within {}",
                count(transcript.turns as usize, "turn")
            ),
        ),
        (.., ending) if ending.is_whole() => (false, format!("{name} did not fire")),
        (.., ending) => return cut_short(ending),
    };
    let chosen = others.iter().filter(|other| !other.explicit);
    let others: Vec<String> = chosen
        .map(|other| format!("{} (turn {})", other.skill, other.turn))
        .collect();
    if !others.is_empty() {
        evidence += &format!(
            "; {} fired {}",
            first_few(&others),
            if fired { "too" } else { "instead" }
        );
    }
    let observed_label = Some(yes_or_no(fired).to_owned());
    Outcome::Scored {
        score: (fired == expected).into(),
        evidence,
        observed_label,
    }
}

pub fn live(skill: &str, expected: bool, check: &Check, so_far: &Transcript) -> Option<bool> {
    let deadline = deadline_for(expected, check, so_far);
    match so_far.activations.iter().find(|activation| {
        activation.skill.listed_name().map(without_plugin) == Some(without_plugin(skill))
    }) {
        // The check does not apply to a skill called by `/name`, so it need not be waited for.
        Some(first) if first.explicit => Some(true),
        Some(first) if is_in_time(first, deadline) => Some(expected),
        _ => deadline.map(|_| false),
    }
}

/// Staying quiet cannot be shown early, so a negative case has no deadline.
fn deadline_for(expected: bool, check: &Check, transcript: &Transcript) -> Option<Deadline> {
    if expected {
        deadline::reached(check, transcript)
    } else {
        None
    }
}

fn is_in_time(activation: &Activation, deadline: Option<Deadline>) -> bool {
    deadline.is_none_or(|deadline| activation.turn <= deadline.turn)
}
