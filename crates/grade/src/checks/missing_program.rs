//! Whose fault it is when a check cannot run a program.

use skilltrial_core::WorkspacePath;
use skilltrial_core::rule::Command;
use skilltrial_models::ShellOutput;

use crate::Trial;
use crate::folder::Folder;

/// How dash, bash and `env` end their complaints, in lower case.
const COMPLAINTS: [&str; 5] = [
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

/// A program that the command itself names and that is missing, where a pipe, a `!` or Python hides that.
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
    let mut missing =
        output
            .stderr
            .lines()
            .filter_map(|line| match line.split_once(": No module named ") {
                Some((_, module)) => Some(module).filter(|module| PYTHON_CHECKERS.contains(module)),
                None => parse(line)
                    .filter(|it| it.reporter.ends_with("sh") && line.ends_with("not found"))
                    .map(|it| it.subject),
            });
    missing
        .find(is_named)
        .filter(|_| !is_the_agents(&rule.command, output, trial))
}

/// Whether what could not be run is the agent's work, or should have been.
pub fn is_the_agents(command: &str, output: &ShellOutput, trial: &Trial<'_>) -> bool {
    let touched = |path: &WorkspacePath| {
        trial
            .artifacts
            .iter()
            .any(|artifact| artifact.path == path.as_str())
    };
    let is_owed = |name: &str| {
        let exists =
            || Folder::open(trial.workspace).is_ok_and(|folder| folder.locate(name).is_ok());
        // A file that is there, and that the agent left alone, is the suite's.
        WorkspacePath::new(name).is_some_and(|path| touched(&path) || !exists())
    };
    let Some(complaint) = output
        .stderr
        .lines()
        .rev()
        .chain(output.stdout.lines().rev())
        .find_map(parse)
    else {
        let program = command.split_whitespace().next().unwrap_or_default();
        return program.contains('/') && !program.contains(['$', '=']) && is_owed(program);
    };
    WorkspacePath::new(complaint.reporter).is_some_and(|script| touched(&script))
        || complaint.is_about_a_path && is_owed(complaint.subject)
}

struct Complaint<'a> {
    /// The shell, or the script that it was running.
    reporter: &'a str,
    subject: &'a str,
    /// As opposed to a name that was looked up in `PATH`.
    is_about_a_path: bool,
}

/// Reads lines such as `sh: 1: ./run: not found` and `bash: run.sh: No such file or directory`.
fn parse(line: &str) -> Option<Complaint<'_>> {
    let parts: Vec<&str> = line.split(": ").collect();
    let is_complaint = |part: &&str| {
        COMPLAINTS
            .iter()
            .any(|words| part.to_lowercase().contains(words))
    };
    let position = parts.iter().position(is_complaint)?;
    let (reporter, subject) = (*parts.first()?, *parts.get(position.checked_sub(1)?)?);
    // As in `timeout: failed to run command ‘./run’`.
    let subject = subject.split(['\'', '‘', '’']).nth(1).unwrap_or(subject);
    let shell_lacks_script = reporter.ends_with("sh") && line.contains("No such file");
    Some(Complaint {
        reporter,
        subject,
        is_about_a_path: subject.contains('/') || shell_lacks_script,
    })
}
