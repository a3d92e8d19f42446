//! Which tool calls a check is about.

use serde_json::Value;
use skilltrial_core::rule::{InputView, ToolMatch};
use skilltrial_core::text::{one_line, shorten};
use skilltrial_core::{COPILOT_ARGUMENTS, Pattern, ToolCall, ToolStatus};

use crate::check_error::{CheckError, is_match, matches_any};

pub fn matches(wanted: &ToolMatch, call: &ToolCall) -> Result<bool, CheckError> {
    Ok((!wanted.require_success || call.status == ToolStatus::Ok) && fits(wanted, call)?)
}

/// Whether the call is still running, and will match if it succeeds.
pub fn may_yet_match(wanted: &ToolMatch, call: &ToolCall) -> Result<bool, CheckError> {
    Ok(wanted.require_success && call.status == ToolStatus::Unfinished && fits(wanted, call)?)
}

fn fits(wanted: &ToolMatch, call: &ToolCall) -> Result<bool, CheckError> {
    if wanted.tool.as_ref().is_some_and(|tool| *tool != call.name) {
        return Ok(false);
    }
    if let Some(pattern) = &wanted.name
        && !matches_any(pattern, names(call).iter().map(String::as_str))?
    {
        return Ok(false);
    }
    for (name, pattern) in &wanted.arguments {
        match argument(call, name) {
            Some(text) if is_match(pattern, text)? => {}
            _ => return Ok(false),
        }
    }
    let views = views(wanted.view, call);
    let is_found = |pattern: &Pattern| matches_any(pattern, views.iter().map(String::as_str));
    if let Some(required) = &wanted.input
        && !is_found(required)?
    {
        return Ok(false);
    }
    match &wanted.exclude {
        Some(excluded) => Ok(!is_found(excluded)?),
        None => Ok(true),
    }
}

/// The tool's name, and for `mcp__server__tool` also `server-tool`.
fn names(call: &ToolCall) -> Vec<String> {
    let mut names = vec![call.name.clone()];
    if let Some(rest) = call.name.strip_prefix("mcp__") {
        names.push(rest.replacen("__", "-", 1));
    }
    names
}

fn argument<'a>(call: &'a ToolCall, name: &str) -> Option<&'a str> {
    let common = COPILOT_ARGUMENTS
        .iter()
        .find(|(tools, own, _)| *own == name && tools.contains(&call.name.as_str()));
    let value = call.input.get(name).or_else(|| call.input.get(common?.2));
    value?.as_str()
}

/// The forms of the call's input that a pattern is tried on.
fn views(view: InputView, call: &ToolCall) -> Vec<String> {
    match (view, command_of(call)) {
        (InputView::CompactJson, _) => vec![call.input.to_string()],
        (InputView::CommandLine, Some(command)) => [command.to_owned()]
            .into_iter()
            .chain(rejoined(command))
            .collect(),
        (InputView::CommandLine, None) => vec![python_json(&call.input)],
    }
}

fn command_of(call: &ToolCall) -> Option<&str> {
    if call.name != "Bash" {
        return None;
    }
    call.input.get("command")?.as_str()
}

/// The command's words without their quotes, and without one wrapper such as `bash -lc '…'`.
fn rejoined(command: &str) -> Option<String> {
    let words = shlex::split(command)?;
    let is_shell = |program: &str| {
        matches!(
            program.rsplit('/').next(),
            Some("sh" | "bash" | "zsh" | "dash")
        )
    };
    let runs_text =
        |flag: &str| flag.starts_with('-') && !flag.starts_with("--") && flag.contains('c');
    match words.as_slice() {
        [shell, flag, inner] if is_shell(shell) && runs_text(flag) => {
            Some(shlex::split(inner)?.join(" "))
        }
        _ => Some(words.join(" ")),
    }
}

/// The value as Python's `json.dumps` prints it: a space after each separator, and only ASCII.
fn python_json(value: &Value) -> String {
    let string = |text: &str| {
        let escape = |unit: u16| match u8::try_from(unit) {
            Ok(ascii @ ..0x7f) => char::from(ascii).to_string(),
            _ => format!("\\u{unit:04x}"),
        };
        Value::from(text)
            .to_string()
            .encode_utf16()
            .map(escape)
            .collect::<String>()
    };
    match value {
        Value::String(text) => string(text),
        Value::Array(items) => format!(
            "[{}]",
            items.iter().map(python_json).collect::<Vec<_>>().join(", ")
        ),
        Value::Object(object) => {
            let pairs = object
                .iter()
                .map(|(key, value)| format!("{}: {}", string(key), python_json(value)));
            format!("{{{}}}", pairs.collect::<Vec<_>>().join(", "))
        }
        scalar => scalar.to_string(),
    }
}

/// The wanted calls in words, such as `successful Bash call matching /make/`.
pub fn describe(wanted: &ToolMatch) -> String {
    let success = if wanted.require_success {
        "successful "
    } else {
        ""
    };
    let pattern = |lead, pattern: &Option<Pattern>| {
        pattern.as_ref().map_or_else(String::new, |pattern| {
            format!(" {lead} /{}/", shorten(pattern.written(), 80))
        })
    };
    let by_pattern = wanted.name.as_ref().map(Pattern::written);
    let tool = wanted.tool.as_deref().or(by_pattern).unwrap_or("tool");
    let mut arguments = String::new();
    for (name, pattern) in &wanted.arguments {
        arguments += &format!(" with {name} /{}/", shorten(pattern.written(), 80));
    }
    format!(
        "{success}{tool} call{arguments}{}{}",
        pattern("matching", &wanted.input),
        pattern("not matching", &wanted.exclude)
    )
}

pub fn show(call: &ToolCall) -> String {
    let input = command_of(call).map_or_else(|| call.input.to_string(), str::to_owned);
    format!(
        "{} `{}` in turn {}",
        call.name,
        one_line(&shorten(&input, 120)),
        call.turn
    )
}
