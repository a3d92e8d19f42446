//! The label that the agent wrote into a file.

use skilltrial_core::Outcome;
use skilltrial_core::rule::{Classification, Target};

use super::evidence::quoted;
use crate::check_error::CheckError;
use crate::target;
use crate::trial::Trial;

pub fn grade(rule: &Classification, trial: &Trial<'_>) -> Result<Outcome, CheckError> {
    let (label, seen) = match target::read(&Target::File(rule.path.clone()), trial) {
        Ok(file) if file.text.trim().is_empty() => {
            (Classification::NO_LABEL, format!("{} is empty", file.name))
        }
        Ok(file) => (
            label_for(file.text.trim(), rule),
            format!("{} says {}", file.name, quoted(&file.text)),
        ),
        Err(CheckError::Fails(reason)) => (Classification::NO_LABEL, reason),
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
    let mut label = rule.allowed.iter().find(|label| *label == text);
    if label.is_none() && !rule.case_sensitive {
        let folded = text.to_lowercase();
        label = rule
            .allowed
            .iter()
            .find(|label| label.to_lowercase() == folded);
    }
    label.map_or(Classification::UNLISTED_LABEL, String::as_str)
}
