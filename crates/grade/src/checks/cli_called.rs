//! How often a recorded program was called in some way.

use serde::Deserialize;
use skilltrial_core::Outcome;
use skilltrial_core::rule::{CliCalled, Target};

use super::argv;
use super::evidence::{quoted, wanted};
use crate::check_error::CheckError;
use crate::target;
use crate::trial::Trial;

#[derive(Deserialize)]
struct LoggedCall {
    #[serde(default)]
    tool: String,
    argv: Vec<String>,
}

pub fn grade(rule: &CliCalled, trial: &Trial<'_>) -> Result<Outcome, CheckError> {
    let log = target::read(&Target::File(rule.log.clone()), trial)?;
    let mut matching = Vec::new();
    let mut others = Vec::new();
    for (line, text) in (1..)
        .zip(log.text.lines())
        .filter(|(_, text)| !text.trim().is_empty())
    {
        // The damaged line could be the very call that is forbidden.
        let damaged = |_| {
            CheckError::Fails(format!(
                "line {line} of {} is not the record of a call",
                log.name
            ))
        };
        let call: LoggedCall = serde_json::from_str(text).map_err(damaged)?;
        let is_tool = rule.tool.as_ref().is_none_or(|tool| *tool == call.tool);
        if is_tool && argv::try_match(&rule.argv, &call.argv)? {
            matching.push(call);
        } else {
            others.push(call);
        }
    }
    let show = |call: &LoggedCall| quoted(&format!("{} {}", call.tool, call.argv.join(" ")));
    let example = match (matching.first(), others.last()) {
        (Some(first), _) => format!("first {}", show(first)),
        (None, Some(last)) => format!("the last of {} was {}", others.len(), show(last)),
        (None, None) => "no call was recorded".to_owned(),
    };
    let evidence = format!(
        "matching calls: found {}, wanted {}; {example}",
        matching.len(),
        wanted(rule.count)
    );
    Ok(Outcome::scored(
        rule.count.contains(matching.len()),
        evidence,
    ))
}
