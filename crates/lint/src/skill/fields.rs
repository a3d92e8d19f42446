//! The frontmatter's fields, against the Agent Skills specification.

use serde_json::Value;
use skilltrial_core::AgentKind::{ClaudeCode, Codex, Copilot};
use skilltrial_core::{Code, Problem, Severity};

use super::agents::MAX_LISTED;
use super::audience::OBSERVED;
use super::file::SkillFile;
use super::mend::corrected;
use super::syntax::effect_of_no_description;
use crate::findings::{Findings, key_names, quote};
use crate::paths::is_repository_root;

const MAX_NAME: usize = 64;
const MAX_DESCRIPTION: usize = 1024;
const MAX_COMPATIBILITY: usize = 500;
const SWITCHES: [&str; 3] = ["disable-model-invocation", "user-invocable", "background"];

pub fn lint(file: &SkillFile<'_>, findings: &mut Findings) {
    name(file, findings);
    description(file, findings);
    optional_values(file, findings);
}

fn name(file: &SkillFile<'_>, findings: &mut Findings) {
    let name = &file.skill.name;
    let folder = file.skill.folder_name();
    let at = file.line_of("name");
    if file
        .value("name")
        .and_then(scalar)
        .is_none_or(|name| name.trim().is_empty())
    {
        findings.add_if(
            !file.audience.is_within(&[ClaudeCode, Codex, Copilot]),
            Code::NoName,
            &at,
            "there is no `name`: Claude Code, Codex and Copilot CLI use the folder's; OpenCode and \
             Gemini CLI do not list the skill",
            format!("Add:\nname: {}", as_name(folder)),
        );
    } else if *name != as_name(name) {
        let mended = [folder.to_owned(), as_name(name)]
            .into_iter()
            .find(|name| *name == as_name(name));
        // Claude Code loads such a skill, and only its command is awkward.
        let severity = if file.audience.is_within(&[ClaudeCode]) {
            Severity::Warning
        } else {
            Severity::Error
        };
        let message = format!(
            "`name` is {}, and should be 1 to {MAX_NAME} lower-case letters and digits with single \
             hyphens between them",
            quote(name)
        );
        let remedy = format!("Write:\nname: {}", mended.unwrap_or_default());
        findings.push(
            Problem::new(severity, Code::BadName, message)
                .at(&at)
                .remedy(remedy),
        );
    } else if name != folder && !is_repository_root(&file.skill.dir) {
        // Whoever clones a repository chooses the name of its folder.
        findings.add_if(
            file.audience.goes_beyond(&OBSERVED),
            Code::NameMismatch,
            &at,
            format!(
                "`name` is not the folder's, as the specification requires: Claude Code lists the skill \
                 as `{folder} ({name})`; Codex, OpenCode and Gemini CLI as `{name}`"
            ),
            format!("Rename the folder to {name}, or write:\nname: {}", as_name(folder)),
        );
    }
}

/// The nearest name that the specification allows.
fn as_name(text: &str) -> String {
    let lower = text.to_lowercase();
    let words: Vec<&str> = lower
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let name: String = words.join("-").chars().take(MAX_NAME).collect();
    if name.is_empty() {
        "my-skill".to_owned()
    } else {
        name.trim_end_matches('-').to_owned()
    }
}

fn description(file: &SkillFile<'_>, findings: &mut Findings) {
    let description = &file.skill.description;
    let at = file.line_of("description");
    if description.is_empty() {
        let (fault, remedy) = match file.front.key("description") {
            Some(key) if key.written.contains(char::is_alphabetic) => (
                "YAML does not read `description` as text",
                format!("Write:\n{}", corrected(key)),
            ),
            _ => (
                "there is no `description`",
                "Add:\ndescription: What it does, and when to use it.".to_owned(),
            ),
        };
        findings.add(
            Code::NoDescription,
            &at,
            format!("{fault}: {}", effect_of_no_description(&file.front)),
            remedy,
        );
    }
    let length = description.chars().count();
    if length > MAX_DESCRIPTION {
        let is_shown_whole = file.audience.is_within(&[ClaudeCode]) && length <= MAX_LISTED;
        findings.add_if(
            !is_shown_whole,
            Code::LongDescription,
            &at,
            format!(
                "`description` has {length} characters and the specification allows {MAX_DESCRIPTION}: \
                 Codex shows at most that many, Claude Code {MAX_LISTED}, OpenCode and Gemini CLI all"
            ),
            format!(
                "Shorten it by {}; what is not needed to choose the skill belongs in the body.",
                length - MAX_DESCRIPTION
            ),
        );
    }
    if description.contains(['<', '>']) {
        findings.add(
            Code::AngleBrackets,
            &at,
            "`description` holds `<` or `>`: skill-creator will not package it, and Claude Code shows \
             `&lt;` and `&gt;`",
            "Say it in words.",
        );
    }
}

fn optional_values(file: &SkillFile<'_>, findings: &mut Findings) {
    for key in &file.front.keys {
        let Some(value) = &key.value else { continue };
        let text = scalar(value);
        let length = text.as_ref().map_or(0, |text| text.chars().count());
        let is_switch_key = SWITCHES.contains(&key.name.as_str());
        let (code, fault) = match key.name.as_str() {
            "license" | "compatibility" if text.is_none() => {
                (Code::BadField, "should be text".to_owned())
            }
            "compatibility" if !(1..=MAX_COMPATIBILITY).contains(&length) => (
                Code::BadField,
                format!("should have 1 to {MAX_COMPATIBILITY} characters, and has {length}"),
            ),
            "metadata" => match metadata_fault(value) {
                Some(fault) => (Code::LooseField, fault),
                None => continue,
            },
            "allowed-tools" if text.is_none() && !file.audience.is_within(&[ClaudeCode]) => (
                Code::LooseField,
                "should be one line of tools with spaces between them".to_owned(),
            ),
            _ if is_switch_key && !text.as_deref().is_some_and(is_switch) => (
                Code::BadField,
                format!("should be true or false, and is {}", quote(&key.written)),
            ),
            _ => continue,
        };
        // Only a switch changes what the observed agents do.
        findings.add_if(
            is_switch_key || file.audience.goes_beyond(&OBSERVED),
            code,
            &file.line(key.line),
            format!("`{}` {fault}", key.name),
            "Rewrite it in that form, or leave it out.",
        );
    }
}

fn metadata_fault(metadata: &Value) -> Option<String> {
    let expected = "should be a flat map from names to text";
    let Some(entries) = metadata.as_object() else {
        return Some(expected.to_owned());
    };
    let mut others = entries
        .iter()
        .filter(|(_, value)| scalar(value).is_none())
        .peekable();
    others.peek()?;
    let names = key_names(others.map(|(name, _)| name.as_str()));
    Some(format!("{expected}, but has something else under {names}"))
}

fn is_switch(text: &str) -> bool {
    ["true", "false", "yes", "no", "on", "off", "1", "0"].contains(&text.to_lowercase().as_str())
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
