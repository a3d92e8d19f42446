//! The `program` grader. It starts where waza is started, and not in the workspace.

use std::path::{Path, PathBuf};

use skilltrial_core::rule::{Command, PipedInput, Stdout};
use skilltrial_core::{Code, Rule};

use crate::fields::{Field, Fields};
use crate::problems::Problems;
use crate::project_files::{is_in_project, shell_word, task_dir_word};
use crate::{encoding, limits, paths};

const PROGRAM_SECONDS: u64 = 30;
/// It names a file of waza's own events, which other agents do not produce.
const CONTEXT_VARIABLE: &str = "WAZA_GRADING_CONTEXT";

pub struct Program {
    pub rule: Rule,
    /// The author's files that its command names.
    pub answers: Vec<PathBuf>,
}

pub fn read(config: &Fields, suite_folder: &Path, fixtures: &Path) -> Option<Program> {
    let timeout = config.read("timeout", Field::seconds);
    let arguments = config.get("args").into_iter().flat_map(Field::items);
    let command = config.require("command")?;
    let words = [command].into_iter().chain(arguments).map(Field::str);
    let words: Vec<&str> = words.collect::<Option<_>>()?;
    let start = start_folder(&words, suite_folder, command);

    let mut files = Vec::new();
    for word in &words {
        files.extend(files_named_in(word, start, command));
    }
    if words.iter().any(|word| word.contains(CONTEXT_VARIABLE))
        || files.iter().any(|file| reads_context(file))
    {
        return command.reject(
            Code::Unsupported,
            format!("this program reads `{CONTEXT_VARIABLE}`, which is not supported"),
            "Read the reply from stdin, and check tool calls with a `code` or `tool_constraint` grader.",
        );
    }

    let mut lines = vec![r#"export WAZA_WORKSPACE_DIR="$PWD""#.to_owned()];
    // A file that a command names from `$TASK_DIR` is hashed with the check, so edits are noticed.
    lines.extend(
        files
            .iter()
            .map(|file| format!(": {}", task_dir_word(file, suite_folder))),
    );
    lines.push(format!(
        "cd {} || exit 126",
        task_dir_word(start, suite_folder)
    ));
    lines.push(Vec::from_iter(words.iter().map(|word| shell_word(word))).join(" "));
    let command = Command {
        command: lines.join("\n"),
        timeout_seconds: timeout.unwrap_or(PROGRAM_SECONDS),
        exit_code: 0,
        stdout: Stdout::Any,
    };
    // A shell line may well compare the result with a starting file, which the agent needs.
    let is_argument = |file: &PathBuf| {
        words
            .iter()
            .any(|word| paths::existing(start, word).as_ref() == Some(file))
    };
    files.retain(|file| is_argument(file) || !file.starts_with(fixtures));
    Some(Program {
        rule: Rule::Piped(Box::new(command), PipedInput::Reply),
        answers: files,
    })
}

/// The project's root, unless the command's paths show that waza is started in another folder.
fn start_folder<'a>(words: &[&str], suite_folder: &'a Path, field: Field) -> &'a Path {
    let folders = field.reader.neighbourhood.project_ancestors(suite_folder);
    let marked = folders.iter().find(|it| it.join(".waza.yaml").is_file());
    let root = *marked.or(folders.last()).unwrap_or(&suite_folder);
    let files_found = |folder: &&Path| -> usize {
        words
            .iter()
            .map(|word| files_named_in(word, folder, field).len())
            .sum()
    };
    // Of several that do equally well, this takes the last.
    let candidates = folders.iter().rev().copied().chain([root]);
    candidates.max_by_key(files_found).unwrap_or(root)
}

/// The file of the project that the word is, or else those that it mentions as a line for a shell.
fn files_named_in(word: &str, start: &Path, field: Field) -> Vec<PathBuf> {
    let file_at = |written: &str| {
        let path = paths::existing(start, written)?;
        (path.is_file() && is_in_project(&path, field)).then_some(path)
    };
    if word.contains(['/', '.'])
        && let Some(file) = file_at(word)
    {
        return vec![file];
    }
    let parts = word.split(|sign: char| sign.is_whitespace() || "'\"=;&|()<>".contains(sign));
    parts
        .filter(|part| part.contains('/'))
        .filter_map(file_at)
        .collect()
}

fn reads_context(file: &Path) -> bool {
    let text = encoding::read_text(file, limits::FILE_BYTES, &Problems::default());
    text.is_some_and(|text| text.contains(CONTEXT_VARIABLE))
}
