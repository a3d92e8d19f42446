//! Which of the skill's own files a trial opened or ran, and which of its scripts never worked.

use std::collections::BTreeSet;

use globset::GlobBuilder;
use skilltrial_agents::{Installed, SkillSet};
use skilltrial_core::{ToolCall, ToolStatus, Transcript};

/// These programs name a file without opening it.
const ONLY_NAMING: [&str; 10] = [
    "ls", "find", "tree", "stat", "test", "[", "echo", "which", "cd", "chmod",
];
/// These programs show a file. Any other is taken to run it.
const SHOWING: [&str; 11] = [
    "cat", "head", "tail", "sed", "grep", "rg", "less", "nl", "wc", "cp", "awk",
];
const SCRIPT_EXTENSIONS: [&str; 9] = [
    ".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl",
];
/// A pipe or a later command can hide a script's exit code, but not these.
const SIGNS_OF_FAILURE: [&str; 2] = ["Traceback (most recent call last)", ": command not found"];

/// Each path is relative to the skill.
#[derive(Default)]
pub(super) struct SkillFileUse {
    pub opened: Vec<String>,
    /// The scripts that failed each time that they were run.
    pub failed_scripts: Vec<String>,
}

impl SkillFileUse {
    pub fn of(installed: &Installed, set: &SkillSet, transcript: &Transcript) -> Self {
        let files = set.files_of(&installed.skill.name);
        let folder = format!("/{}", installed.folder);
        let mut opened = BTreeSet::new();
        let mut failed = BTreeSet::new();
        let mut worked = BTreeSet::new();
        let mut has_entered = false;
        for call in transcript.tool_calls() {
            let Some(command) = as_command(call) else {
                continue;
            };
            let is_about_the_skill = has_entered || command.contains(&folder);
            for part in command.split(['&', '|', ';', '\n']) {
                let words =
                    part.split(|sign: char| sign.is_whitespace() || "\"'()<>=,".contains(sign));
                let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
                let program = words.first().copied().unwrap_or_default();
                if program == "cd" {
                    has_entered = part.contains(&folder);
                }
                if !is_about_the_skill || ONLY_NAMING.contains(&program) {
                    continue;
                }
                for file in files
                    .iter()
                    .filter(|file| words.iter().any(|word| names(word, file, &folder)))
                {
                    let is_script = SCRIPT_EXTENSIONS
                        .iter()
                        .any(|ending| file.ends_with(ending));
                    let is_run = is_script && !SHOWING.contains(&program);
                    if is_run || call.status == ToolStatus::Ok {
                        opened.insert(file);
                    }
                    if is_run && has_failed(call) {
                        failed.insert(file);
                    } else if is_run {
                        worked.insert(file);
                    }
                }
            }
        }
        Self {
            opened: opened.into_iter().cloned().collect(),
            failed_scripts: failed
                .difference(&worked)
                .map(|file| file.to_string())
                .collect(),
        }
    }
}

/// The shell command that does what the call did, if it could have opened a file.
fn as_command(call: &ToolCall) -> Option<String> {
    if matches!(call.status, ToolStatus::Denied | ToolStatus::Unfinished) {
        return None;
    }
    match call.name.as_str() {
        "Bash" => call.input["command"].as_str().map(String::from),
        "Read" => Some(format!("cat {}", call.input["file_path"].as_str()?)),
        "Grep" => Some(format!("grep {}", call.input["path"].as_str()?)),
        _ => None,
    }
}

/// Whether a word of a command is the file's path, or a pattern for it.
fn names(word: &str, file: &str, folder: &str) -> bool {
    let path = match word.rsplit_once(&format!("{folder}/")) {
        Some((_, within)) => within,
        // The variable is likely to hold the skill's folder.
        None if word.starts_with('$') => word.split_once('/').map_or("", |(_, rest)| rest),
        None => word.trim_start_matches("./"),
    };
    if !path.contains('*') {
        // The agent may have entered one of the skill's folders.
        return file == path || file.ends_with(&format!("/{path}"));
    }
    let pattern = GlobBuilder::new(path).literal_separator(true).build();
    pattern.is_ok_and(|pattern| pattern.compile_matcher().is_match(file))
}

fn has_failed(call: &ToolCall) -> bool {
    call.status == ToolStatus::Error
        || SIGNS_OF_FAILURE
            .iter()
            .any(|sign| call.output.contains(sign))
}
