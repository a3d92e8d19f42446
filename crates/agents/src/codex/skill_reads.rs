//! Tells when Codex has loaded a skill. It has no tool for that: its model reads `SKILL.md` with a
//! shell command. A skill counts as loaded when the opening of its body is in what a tool gave
//! back to the model.

use std::collections::HashSet;

use serde_json::{Value, json};
use skilltrial_core::ToolStatus;

use super::action::Action;
use crate::Installed;

/// This is more than a look at the frontmatter shows, and less than Codex keeps of a long output.
const OPENING_LINES: usize = 10;

/// Records the first read of each skill as a call of `Skill`.
pub(super) struct SkillReads {
    ours: Vec<Installed>,
    loaded: HashSet<String>,
    /// The folders of the skills that loaded before Codex had reported the read.
    unreported: HashSet<String>,
}

impl SkillReads {
    pub fn new(ours: &[Installed]) -> Self {
        Self {
            ours: ours.to_vec(),
            loaded: HashSet::new(),
            unreported: HashSet::new(),
        }
    }

    pub fn note_loaded(&mut self, name: &str) {
        self.loaded.insert(name.to_owned());
    }

    /// Whether this is the read by which a skill loaded, and so is recorded already.
    pub fn is_late_report(&mut self, action: &Action) -> bool {
        folder_read(action).is_some_and(|folder| self.unreported.remove(folder))
    }

    /// Adds an action for each installed skill that `output` shows. `inputs` is the text of the
    /// model's calls that led to it.
    pub fn mark_ours(&mut self, inputs: &str, output: &str, actions: &mut Vec<Action>) {
        for installed in &self.ours {
            let name = &installed.skill.name;
            if !self.loaded.contains(name) && shows_skill(installed, inputs, output) {
                self.loaded.insert(name.clone());
                if actions.is_empty() {
                    self.unreported.insert(installed.folder.clone());
                }
                add_load(name, &installed.folder, actions);
            }
        }
    }

    /// We do not have the text of Codex's own skills, so for them a read of the file is enough.
    pub fn mark_codexs_own(&mut self, listed: &[String], actions: &mut Vec<Action>) {
        let succeeded = actions.iter().filter(|it| it.status == ToolStatus::Ok);
        let folders: Vec<_> = succeeded
            .filter_map(folder_read)
            .map(String::from)
            .collect();
        for folder in folders {
            let is_ours = self.ours.iter().any(|it| it.folder == folder);
            if !is_ours && listed.contains(&folder) && self.loaded.insert(folder.clone()) {
                add_load(&folder, &folder, actions);
            }
        }
    }
}

/// The load takes the place of a plain read of the skill's file, if there was one.
fn add_load(name: &str, folder: &str, actions: &mut Vec<Action>) {
    let mut load = Action {
        tool: "Skill".into(),
        input: json!({ "skill": name }),
        status: ToolStatus::Ok,
        output: String::new(),
        duration_ms: None,
    };
    if let Some(position) = actions
        .iter()
        .position(|it| folder_read(it) == Some(folder))
    {
        let read = actions.remove(position);
        load.output = read.output;
        load.duration_ms = read.duration_ms;
    }
    actions.push(load);
}

/// The name of the skill's folder, if the action reads a skill's file.
fn folder_read(action: &Action) -> Option<&str> {
    if action.tool != "Read" {
        return None;
    }
    skill_folder(action.input["file_path"].as_str()?)
}

/// The name of the folder, if this is the path of a `SKILL.md`.
pub(super) fn skill_folder(file: &str) -> Option<&str> {
    file.strip_suffix("/SKILL.md")?.rsplit('/').next()
}

/// Codex answers `$name` in a prompt by adding the skill as a message of the user's.
pub(super) fn injected_skill(message: &str) -> Option<&str> {
    let rest = message.strip_prefix("<skill>\n<name>")?;
    Some(rest.split_once("</name>")?.0)
}

fn shows_skill(installed: &Installed, inputs: &str, output: &str) -> bool {
    let text = installed.skill.text.trim_start_matches('\u{feff}');
    let parts = text
        .strip_prefix("---")
        .and_then(|rest| rest.split_once("\n---"));
    let (frontmatter, body) = parts.unwrap_or(("", text));
    // Skills made from one template can open alike.
    let is_this_one = names_file(inputs, &installed.folder)
        || (!frontmatter.is_empty() && shows_opening(frontmatter, output));
    let instructions = if body.trim().is_empty() { text } else { body };
    is_this_one && shows_opening(instructions, output)
}

fn shows_opening(text: &str, output: &str) -> bool {
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    lines
        .take(OPENING_LINES)
        .all(|line| shows_line(line, output))
}

fn shows_line(line: &str, output: &str) -> bool {
    // A script often returns a command's result as JSON.
    let quoted = Value::from(line).to_string();
    let escaped = quoted.get(1..quoted.len() - 1).unwrap_or(line);
    output.contains(line) || output.contains(escaped)
}

/// Whether the inputs of some calls name the `SKILL.md` in a folder of this name.
pub(super) fn names_file(inputs: &str, folder: &str) -> bool {
    let ends_a_name = |it: char| !it.is_alphanumeric() && !"-_.".contains(it);
    inputs.contains("SKILL.md") && inputs.split(ends_a_name).any(|word| word == folder)
}
