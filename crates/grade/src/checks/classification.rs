//! The label that the agent wrote into a file.

use skilltrial_core::Outcome;
use skilltrial_core::rule::{Classification, Target};

use super::evidence::quoted;
use crate::obstacle::CheckError;
use crate::{Trial, target};

const NO_LABEL: &str = "(none)";
const UNLISTED_LABEL: &str = "(other)";

pub fn grade(rule: &Classification, trial: &Trial<'_>) -> Result<Outcome, CheckError> {
    let (label, seen) = match target::read(&Target::File(rule.path.clone()), trial) {
        Ok(file) if file.text.trim().is_empty() => (NO_LABEL, format!("{} is empty", file.name)),
        Ok(file) => (
            label_for(file.text.trim(), rule),
            format!("{} says {}", file.name, quoted(&file.text)),
        ),
        Err(CheckError::Fails(reason)) => (NO_LABEL, reason),
        Err(broken) => return Err(broken),
    };
    let held = label == rule.expected;
    let evidence = if held {
        seen
    } else {
        format!("{seen}; expected {}", quoted(&rule.expected))
    };
    Ok(Outcome::Scored {
        score: held.into(),
        evidence,
        observed_label: Some(label.to_owned()),
    })
}

fn label_for<'a>(text: &str, rule: &'a Classification) -> &'a str {
    let folded = text.to_lowercase();
    let exact = rule.allowed.iter().find(|label| *label == text);
    let loose = || {
        rule.allowed
            .iter()
            .find(|label| !rule.case_sensitive && label.to_lowercase() == folded)
    };
    exact.or_else(loose).map_or(UNLISTED_LABEL, String::as_str)
}
