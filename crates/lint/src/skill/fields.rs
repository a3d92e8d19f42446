//! The frontmatter's fields, against the Agent Skills specification.

use serde_json::Value;
use skilltrial_core::Code;

use super::file::SkillFile;
use super::mend::corrected;
use super::syntax::effect_of_no_description;
use crate::findings::{Findings, quote};

const MAX_NAME: usize = 64;
const MAX_DESCRIPTION: usize = 1024;
const MAX_COMPATIBILITY: usize = 500;
const SPECIFIED_KEYS: [&str; 6] = [
    "name",
    "description",
    "license",
    "compatibility",
    "metadata",
    "allowed-tools",
];
const CLAUDE_CODE_KEYS: [&str; 14] = [
    "when_to_use",
    "disable-model-invocation",
    "user-invocable",
    "argument-hint",
    "arguments",
    "disallowed-tools",
    "model",
    "effort",
    "context",
    "agent",
    "background",
    "paths",
    "hooks",
    "shell",
];
const SWITCHES: [&str; 3] = ["disable-model-invocation", "user-invocable", "background"];

pub fn lint(file: &SkillFile<'_>, findings: &mut Findings) {
    name(file, findings);
    description(file, findings);
    keys(file, findings);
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
        findings.add(
            Code::NoName,
            &at,
            "the skill has no name: Claude Code and Codex use the folder's; OpenCode and Gemini CLI do not \
             list it",
            format!("Add:\nname: {}", as_name(folder)),
        );
    } else if *name != as_name(name) {
        let mended = [folder.to_owned(), as_name(name)]
            .into_iter()
            .find(|name| *name == as_name(name));
        findings.add(
            Code::BadName,
            &at,
            format!(
                "the name {} is not 1 to {MAX_NAME} lower-case letters and digits with single hyphens \
                 between them",
                quote(name)
            ),
            format!("Write:\nname: {}", mended.unwrap_or_default()),
        );
    } else if name != folder {
        findings.add(
            Code::NameMismatch,
            &at,
            format!(
                "the name is not the folder's, as the specification requires: Claude Code lists the skill \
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
                "YAML does not read the description as text",
                format!("Write:\n{}", corrected(key)),
            ),
            _ => (
                "there is no description",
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
        findings.add(
            Code::LongDescription,
            &at,
            format!(
                "the description has {length} characters and the specification allows {MAX_DESCRIPTION}: \
                 Codex shows at most that many, Claude Code 1536, OpenCode and Gemini CLI all"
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
            "the description holds `<` or `>`: skill-creator will not package it, and Claude Code shows \
             `&lt;` and `&gt;`",
            "Say it in words.",
        );
    }
}

fn keys(file: &SkillFile<'_>, findings: &mut Findings) {
    let letters = |key: &str| key.to_lowercase().replace(['-', '_'], "");
    let mut claude_only = Vec::new();
    let mut extra = Vec::new();
    for key in file
        .front
        .keys
        .iter()
        .filter(|key| !SPECIFIED_KEYS.contains(&key.name.as_str()))
    {
        let name = key.name.as_str();
        if CLAUDE_CODE_KEYS.contains(&name) {
            claude_only.push(name);
        } else if let Some(meant) = SPECIFIED_KEYS
            .iter()
            .chain(&CLAUDE_CODE_KEYS)
            .find(|known| letters(known) == letters(name))
        {
            let message = format!("`{name}` is ignored, since the key is spelt `{meant}`");
            findings.add(
                Code::MisspeltKey,
                &file.line(key.line),
                message,
                format!("Rename it to `{meant}`."),
            );
        } else {
            extra.push(name);
        }
    }
    for (code, names, remedy) in [
        (
            Code::ClaudeOnlyKey,
            claude_only,
            "Silence this note if the skill is only for Claude Code.",
        ),
        (
            Code::ExtraKey,
            extra,
            "Move your own fields under `metadata:`.",
        ),
    ] {
        if let Some(first) = names.first() {
            let message = format!(
                "the specification has no `{}`, so uploads refuse the skill",
                names.join("`, `")
            );
            findings.add(code, &file.line_of(first), message, remedy);
        }
    }
}

fn optional_values(file: &SkillFile<'_>, findings: &mut Findings) {
    for key in &file.front.keys {
        let Some(value) = &key.value else { continue };
        let text = scalar(value);
        let (code, expected) = match key.name.as_str() {
            "license" if text.is_none() => (Code::BadField, "text".to_owned()),
            "compatibility"
                if !text
                    .as_ref()
                    .is_some_and(|t| (1..=MAX_COMPATIBILITY).contains(&t.chars().count())) =>
            {
                (
                    Code::BadField,
                    format!("text of 1 to {MAX_COMPATIBILITY} characters"),
                )
            }
            "metadata"
                if !value
                    .as_object()
                    .is_some_and(|map| map.values().all(|value| scalar(value).is_some())) =>
            {
                (Code::LooseField, "a flat map from names to text".to_owned())
            }
            "allowed-tools" if text.is_none() => (
                Code::LooseField,
                "one line of tools with spaces between them".to_owned(),
            ),
            name if SWITCHES.contains(&name) && !text.as_deref().is_some_and(is_switch) => {
                (Code::BadField, "true or false".to_owned())
            }
            _ => continue,
        };
        let message = format!("`{}` should be {expected}", key.name);
        findings.add(
            code,
            &file.line(key.line),
            message,
            "Rewrite it in that form, or leave it out.",
        );
    }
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
