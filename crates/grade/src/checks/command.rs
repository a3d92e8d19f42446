//! A command of the suite's, run in the workspace.

use std::time::Duration;

use serde_json::json;
use skilltrial_core::rule::{Command, PipedInput, Stdout};
use skilltrial_core::text::{one_line, shorten};
use skilltrial_core::{Outcome, ToolCall, ToolStatus};
use skilltrial_models::{ShellCommand, ShellOutput};

use super::evidence::quoted;
use super::missing_program;
use crate::check_error::{CheckError, is_match};
use crate::trial::Trial;

/// The input travels inside the script, and Linux takes 128 KiB in one argument.
const MAX_PIPED_SCRIPT_BYTES: usize = 120_000;

pub fn grade_piped(
    rule: &Command,
    input: PipedInput,
    trial: &Trial<'_>,
) -> Result<Outcome, CheckError> {
    let transcript = trial.transcript;
    let text = match input {
        PipedInput::Reply => transcript.final_reply.clone(),
        PipedInput::Summary => {
            let describe = |call: &ToolCall| json!({"name": call.name, "input": call.input, "success": call.status == ToolStatus::Ok});
            let calls = Vec::from_iter(transcript.tool_calls().map(describe));
            json!({"reply": transcript.final_reply, "duration_ms": transcript.duration_ms, "tool_calls": calls})
                .to_string()
        }
    };
    let script = format!("printf '{}' | (\n{}\n)", for_printf(&text), rule.command);
    if script.len() > MAX_PIPED_SCRIPT_BYTES {
        return Err(CheckError::Broken(format!(
            "the {} bytes that the check reads are too many to pass to it",
            text.len()
        )));
    }
    grade(rule, &script, trial)
}

/// Escapes every sign. The agent wrote the text, and a sandbox reveals the paths that a script names.
fn for_printf(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        if c.is_ascii_punctuation() || c.is_ascii_control() {
            escaped += &format!("\\{:03o}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// Runs `script`, which is the rule's command or ends with it.
pub fn grade(rule: &Command, script: &str, trial: &Trial<'_>) -> Result<Outcome, CheckError> {
    let command = ShellCommand {
        script,
        timeout: Duration::from_secs(rule.timeout_seconds),
    };
    let output = match trial.shell.run(&command) {
        Ok(output) => output,
        Err(fault) => return Ok(Outcome::Unmeasured(fault)),
    };
    if let Some(program) = missing_program::despite_exit_code(rule, &output, trial) {
        return Err(CheckError::Broken(format!(
            "the check needs {program}, which is missing{}",
            tails(&output)
        )));
    }
    let (score, seen) = match output.exit_code {
        None => (0.0, format!("timed out after {} s", rule.timeout_seconds)),
        Some(code) if code == rule.exit_code => {
            let (score, remark) = score_stdout(&rule.stdout, &output.stdout)?;
            (score, format!("exit {code}{remark}"))
        }
        Some(code @ (126 | 127))
            if !missing_program::is_the_agents(&rule.command, &output, trial) =>
        {
            return Err(CheckError::Broken(format!(
                "a program that the check needs is missing or cannot be run (exit {code}){}",
                tails(&output)
            )));
        }
        Some(code) => (0.0, format!("exit {code}, expected {}", rule.exit_code)),
    };
    Ok(Outcome::scored(score, seen + &tails(&output)))
}

/// The score, and what to add to the exit code in the evidence.
fn score_stdout(wanted: &Stdout, stdout: &str) -> Result<(f64, String), CheckError> {
    let (held, complaint) = match wanted {
        Stdout::Any => return Ok((1.0, String::new())),
        Stdout::Exact(text) => (
            stdout.trim() == text.trim(),
            format!("is not {}", quoted(text)),
        ),
        Stdout::Contains(text) => (
            stdout.contains(text.trim()),
            format!("lacks {}", quoted(text)),
        ),
        Stdout::Matches(pattern) => (
            is_match(pattern, stdout)?,
            format!("does not match /{}/", shorten(pattern.written(), 80)),
        ),
        Stdout::Score => {
            let first_line = stdout.trim_start().lines().next().unwrap_or_default();
            if let Ok(score) = first_line.trim().parse::<f64>()
                && score.is_finite()
            {
                return Ok((score, format!(", score {score}")));
            }
            (false, "does not start with a score".to_owned())
        }
    };
    Ok(if held {
        (1.0, String::new())
    } else {
        (0.0, format!(", but the output {complaint}"))
    })
}

/// The end of each output stream, which is where programs say what went wrong.
fn tails(output: &ShellOutput) -> String {
    const TAIL_BYTES: usize = 300;
    let mut tails = String::new();
    for (name, text) in [("stdout", &output.stdout), ("stderr", &output.stderr)] {
        let text = text.trim();
        if text.is_empty() {
            continue;
        }
        let start = text.ceil_char_boundary(text.len().saturating_sub(TAIL_BYTES));
        let ellipsis = if start > 0 { "…" } else { "" };
        tails += &format!("; {name}: {ellipsis}{}", one_line(&text[start..]));
    }
    tails
}
