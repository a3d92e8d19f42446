//! Whose fault it is when a check cannot run a program.

use skilltrial_core::WorkspacePath;
use skilltrial_core::rule::Command;
use skilltrial_models::ShellOutput;

use crate::folder::Folder;
use crate::trial::Trial;

/// How dash, bash and `env` say that they cannot run something, in lower case.
const ERROR_PHRASES: [&str; 5] = [
    "not found",
    "no such file",
    "permission denied",
    "is a directory",
    "cannot execute",
];

/// Modules that check work, and that no agent is asked to write.
const PYTHON_CHECKERS: [&str; 10] = [
    "pytest",
    "mypy",
    "ruff",
    "flake8",
    "pylint",
    "black",
    "isort",
    "coverage",
    "jsonschema",
    "yamllint",
];

/// Finds a missing program that the command names, where a pipe, a `!` or Python keeps the exit
/// code from showing that.
pub fn despite_exit_code<'a>(
    rule: &Command,
    output: &'a ShellOutput,
    trial: &Trial<'_>,
) -> Option<&'a str> {
    let is_as_expected = output.exit_code == Some(rule.exit_code);
    // `a || b` may try one program after another.
    if matches!(output.exit_code, None | Some(126 | 127))
        || (is_as_expected && rule.command.contains("||"))
    {
        return None;
    }
    let is_named = |name: &&str| {
        rule.command
            .split(|it: char| it.is_whitespace() || ";|&!()`".contains(it))
            .any(|it| it == *name)
    };
    let program = output
        .stderr
        .lines()
        .filter_map(missing_in)
        .find(is_named)?;
    if is_the_agents(&rule.command, output, trial) {
        return None;
    }
    Some(program)
}

/// The program, or the Python checker, that a line of stderr reports as missing.
fn missing_in(line: &str) -> Option<&str> {
    if let Some((_, module)) = line.split_once(": No module named ") {
        return PYTHON_CHECKERS.into_iter().find(|name| *name == module);
    }
    let error = parse(line)?;
    if error.reporter.ends_with("sh") && line.ends_with("not found") {
        Some(error.subject)
    } else {
        None
    }
}

/// Whether what could not be run is the agent's work, or should have been.
pub fn is_the_agents(command: &str, output: &ShellOutput, trial: &Trial<'_>) -> bool {
    // The paths of a command that has gone to the author's folders are not the workspace's.
    let last_move = command.rsplit_once("cd ");
    if last_move.is_some_and(|(_, place)| place.starts_with("\"$TASK_DIR\"")) {
        return false;
    }
    let touched = |path: &WorkspacePath| {
        trial
            .artifacts
            .iter()
            .any(|artifact| artifact.path == path.as_str())
    };
    let is_agents_file = |name: &str| {
        let exists =
            || Folder::open(trial.workspace).is_ok_and(|folder| folder.locate(name).is_ok());
        // A file that is there, and that the agent left alone, is the suite's.
        WorkspacePath::new(name).is_some_and(|path| touched(&path) || !exists())
    };
    let Some(error) = output
        .stderr
        .lines()
        .rev()
        .chain(output.stdout.lines().rev())
        .find_map(parse)
    else {
        let program = command.split_whitespace().next().unwrap_or_default();
        return program.contains('/') && !program.contains(['$', '=']) && is_agents_file(program);
    };
    WorkspacePath::new(error.reporter).is_some_and(|script| touched(&script))
        || error.is_about_a_path && is_agents_file(error.subject)
}

struct ShellError<'a> {
    /// The shell, or the script that it was running.
    reporter: &'a str,
    /// What could not be run.
    subject: &'a str,
    /// The subject is a path, and not a name that was looked up in `PATH`.
    is_about_a_path: bool,
}

/// Reads lines such as `sh: 1: ./run: not found` and `bash: run.sh: No such file or directory`.
fn parse(line: &str) -> Option<ShellError<'_>> {
    let parts: Vec<&str> = line.split(": ").collect();
    let is_error = |part: &&str| {
        ERROR_PHRASES
            .iter()
            .any(|words| part.to_lowercase().contains(words))
    };
    let position = parts.iter().position(is_error)?;
    let reporter = *parts.first()?;
    let subject = *parts.get(position.checked_sub(1)?)?;
    // The name may be quoted, as in `timeout: failed to run command ‘./run’`.
    let subject = subject.split(['\'', '‘', '’']).nth(1).unwrap_or(subject);
    let shell_lacks_script = reporter.ends_with("sh") && line.contains("No such file");
    Some(ShellError {
        reporter,
        subject,
        is_about_a_path: subject.contains('/') || shell_lacks_script,
    })
}
