//! The `run-command` grader.

use skilltrial_core::rule::{Command, Stdout};
use skilltrial_core::{Code, Pattern, Rule};

use super::values;
use crate::copilot_suite::literal;
use crate::fields::{Field, Fields};
use crate::project_files::shell_word;

const COMMAND_SECONDS: u64 = 30;

pub fn read(config: &Fields) -> Option<Rule> {
    config.refuse(
        &["stderr_contains"],
        "Add `2>&1` to the command, and use `stdout_contains`.",
    );
    let exit_code = config.read("expected_exit_code", |code| code.whole(0));
    let mut lines = Vec::new();
    if let Some(folder) = config.read("sub_path", Field::checked_path) {
        // A missing folder must fail the check, whichever exit code it expects.
        let failure = if exit_code == Some(1) { 2 } else { 1 };
        lines.push(format!(
            "cd {} || exit {failure}",
            shell_word(&format!("./{folder}"))
        ));
    }
    for (name, value) in config.get("env").map(Field::text_map).unwrap_or_default() {
        lines.push(format!("export {}", shell_word(&format!("{name}={value}"))));
    }
    let stdout = stdout(config);
    let timeout = config.read("timeout", values::seconds);
    let arguments = config.texts("args");
    let command = config.need("command", Field::nonblank)?;
    // With `args`, the command is a program's name and no shell reads it.
    if arguments.is_empty() {
        lines.push(command.to_owned());
    } else {
        let words = [command]
            .into_iter()
            .chain(arguments.iter().map(String::as_str));
        lines.push(Vec::from_iter(words.map(shell_word)).join(" "));
    }
    Some(Rule::Command(Box::new(Command {
        command: lines.join("\n"),
        timeout_seconds: timeout.unwrap_or(COMMAND_SECONDS),
        exit_code: exit_code.unwrap_or(0),
        stdout: stdout?,
    })))
}

/// Several demands on the output become one pattern, so that the command runs once.
fn stdout(config: &Fields) -> Option<Stdout> {
    let mut wanted = config.each("stdout_contains", literal);
    wanted.extend(config.each("stdout_matches", values::pattern));
    let unwanted = config.each("stdout_not_matches", values::pattern);
    match (&wanted[..], &unwanted[..]) {
        ([], []) => return Some(Stdout::Any),
        ([only], []) => return Some(Stdout::Matches(only.clone())),
        _ => {}
    }
    let mut written = Vec::new();
    let mut joined = r"\A".to_owned();
    for (patterns, sign, word) in [(&wanted, '=', ""), (&unwanted, '!', "not ")] {
        for pattern in patterns {
            written.push(format!("{word}{}", pattern.written()));
            joined += &format!("(?{sign}(?s:.*?)(?:{}))", pattern.translated());
        }
    }
    match Pattern::new(&written.join(" and "), &joined) {
        Ok(pattern) => Some(Stdout::Matches(pattern)),
        Err(cause) => config.field.reject(
            Code::BadPattern,
            format!("the patterns for the output cannot be used together: {cause}"),
            "Give each its own grader.",
        ),
    }
}
