//! A faulty frontmatter: what each agent makes of it, and the line that mends it.

use serde_json::Value;
use skilltrial_core::AgentKind::{ClaudeCode, Gemini, Opencode};
use skilltrial_core::Code;
use skilltrial_core::text::one_line;
use skilltrial_formats::Frontmatter;
use skilltrial_formats::frontmatter::{FrontmatterKey, Placement, SyntaxFault};

use super::file::SkillFile;
use super::mend::{corrected, faulty_keys, has_open_quote, is_valid, remedy};
use crate::findings::{Findings, key_names, quote};

/// Whether Claude Code gets anything from the frontmatter.
#[derive(PartialEq, Eq)]
pub enum FieldsState {
    Read,
    Lost,
}

pub fn lint(file: &SkillFile<'_>, findings: &mut Findings) -> FieldsState {
    let front = &file.front;
    if front.has_bom {
        findings.add_if(
            !file.audience.is_within(&[ClaudeCode, Gemini, Opencode]),
            Code::ByteOrderMark,
            &file.line(1),
            "the file starts with a byte-order mark: Codex drops the skill; Claude Code, OpenCode and \
             Gemini CLI list it",
            "Save it as UTF-8 without a BOM.",
        );
    }
    if let Some((line, fault, remedy)) = misplacement(file) {
        findings.add(
            Code::NoFrontmatter,
            &file.line(line),
            format!("{fault}: {}", effect_of_no_description(front)),
            remedy,
        );
        return FieldsState::Lost;
    }
    // No-break spaces come with text pasted from a web page, and look like any other space.
    let is_pasted = |text: &str| {
        text.starts_with('\u{a0}') || text.split(' ').take(1).any(|key| key.contains(":\u{a0}"))
    };
    if let Some((line, text)) = (2..).zip(&front.lines).find(|(_, text)| is_pasted(text))
        && front.keys.iter().all(|key| key.value.is_none())
    {
        findings.add(
            Code::BrokenFrontmatter,
            &file.line(line),
            "YAML does not take this line's no-break space for a space, so no field is read",
            format!("Write:\n{}", text.replace('\u{a0}', " ")),
        );
        return FieldsState::Lost;
    }
    // Claude Code ends the frontmatter at any `---`, even in the middle of a line.
    for (line, _) in (2..)
        .zip(&front.lines)
        .filter(|(_, text)| text.contains("---"))
    {
        findings.add(
            Code::BrokenFrontmatter,
            &file.line(line),
            format!(
                "Claude Code takes the `---` in {} for the end of the frontmatter, even in quotes, and \
                 loses what follows",
                field_on(file, line)
            ),
            "Use a dash (—) or two hyphens instead.",
        );
    }
    if let Some(key) = front.key("description") {
        cut_by_comment(file, key, findings);
    }
    front.fault.as_ref().map_or(FieldsState::Read, |fault| {
        invalid_yaml(file, fault, findings)
    })
}

/// What the agents do with a skill that has no description.
pub fn effect_of_no_description(front: &Frontmatter) -> String {
    format!(
        "Claude Code describes the skill as {}; Codex, OpenCode and Gemini CLI do not list it",
        first_line(front)
    )
}

/// What Claude Code falls back on for a description.
fn first_line(front: &Frontmatter) -> String {
    let line = front
        .body
        .lines()
        .find(|line| !line.trim().is_empty())
        .unwrap_or_default();
    quote(line.trim().trim_start_matches('#'))
}

/// The line, the fault and the remedy, if the frontmatter is not where agents read it.
fn misplacement(file: &SkillFile<'_>) -> Option<(u32, &'static str, String)> {
    Some(match file.front.placement {
        Placement::Top => return None,
        Placement::Absent if file.skill.text.starts_with("---\r") => (
            1,
            "lines end in a bare carriage return, so the frontmatter is not found",
            "Save the file with LF line endings.".into(),
        ),
        Placement::Absent => (
            1,
            "there is no frontmatter",
            format!(
                "Start the file with:\n---\nname: {}\ndescription: What it does, and when to use it.\n---",
                file.skill.folder_name()
            ),
        ),
        Placement::Unclosed => (
            1,
            "the frontmatter is never closed",
            "Add a line with only `---` after its last field.".into(),
        ),
        Placement::Late(line) => (
            line,
            "the frontmatter is not on the first line",
            "Delete what comes before this `---`, or move it below the frontmatter.".into(),
        ),
    })
}

fn invalid_yaml(file: &SkillFile<'_>, fault: &SyntaxFault, findings: &mut Findings) -> FieldsState {
    let front = &file.front;
    let untabbed: Vec<String> = front
        .lines
        .iter()
        .map(|line| line.replace('\t', "  "))
        .collect();
    let tabs_only = is_valid(&untabbed);
    let is_read = front.keys.iter().any(|key| key.value.is_some());
    let faulty = if tabs_only {
        Vec::new()
    } else {
        faulty_keys(front)
    };
    let (code, effect) = if !is_read && !tabs_only {
        let others = match &faulty[..] {
            [key] if has_open_quote(key) => "Codex and OpenCode do not list it; Gemini CLI does",
            _ => "other agents may not list it",
        };
        let effect = format!(
            "Claude Code loses every field and describes the skill as {}; {others}",
            first_line(front)
        );
        (Code::BrokenFrontmatter, effect)
    } else if has_bare_colon(&faulty) {
        (
            Code::LooseFrontmatter,
            "most agents list the skill, but Copilot CLI and `npx skills add` skip it, and the \
             specification's validator refuses it"
                .into(),
        )
    } else {
        (
            Code::LooseFrontmatter,
            "Claude Code reads it anyway, but strict readers such as `npx skills add` refuse it"
                .into(),
        )
    };
    let (line, remedy) = if tabs_only {
        (fault.line, "Indent with spaces instead of tabs.".to_owned())
    } else {
        remedy(front, fault, &faulty)
    };
    let SyntaxFault {
        line: noticed,
        column,
        message,
    } = fault;
    if is_read
        && faulty.is_empty()
        && let Some(name) = repeated_key(front, *noticed)
    {
        findings.add(
            code,
            &file.line(*noticed),
            format!("`{name}` is written twice: Claude Code takes the last, and stricter readers refuse the skill"),
            "Delete one of the two.",
        );
    } else {
        let subject = if faulty.is_empty() {
            field_on(file, *noticed)
        } else {
            key_names(faulty.iter().map(|key| key.name.as_str()))
        };
        let cause = if is_read && has_bare_colon(&faulty) {
            "an unquoted `: `"
        } else {
            message
        };
        findings.add(
            code,
            &file.line(line),
            format!(
                "the YAML of {subject} is not valid ({cause}, at {noticed}:{column}): {effect}"
            ),
            remedy,
        );
    }
    if is_read {
        FieldsState::Read
    } else {
        FieldsState::Lost
    }
}

/// Whether all that is wrong with these keys is a colon in text without quotes.
fn has_bare_colon(faulty: &[&FrontmatterKey]) -> bool {
    let is_plain = |text: &str| !text.starts_with(['[', '{', '`', '@', '*', '"', '\'']);
    !faulty.is_empty()
        && faulty
            .iter()
            .all(|key| is_plain(&key.written) && key.written.contains(": "))
}

/// The key on this line, if an earlier line has it too.
fn repeated_key(front: &Frontmatter, line: u32) -> Option<&str> {
    let key = front.keys.iter().find(|key| key.line == line)?;
    let mut earlier = front.keys.iter().take_while(|other| other.line < line);
    if earlier.any(|other| other.name == key.name) {
        Some(&key.name)
    } else {
        None
    }
}

/// Names the field that this line belongs to.
fn field_on(file: &SkillFile<'_>, line: u32) -> String {
    match file.key_on(line) {
        Some(name) => key_names([name]),
        None => "the frontmatter".to_owned(),
    }
}

fn cut_by_comment(file: &SkillFile<'_>, key: &FrontmatterKey, findings: &mut Findings) {
    let Some(Value::String(kept)) = &key.value else {
        return;
    };
    let written = one_line(&key.written);
    let Some(lost) = written
        .strip_prefix(&one_line(kept))
        .filter(|lost| lost.starts_with(" #"))
    else {
        return;
    };
    // A comment after a full sentence is meant as one.
    if !(kept.ends_with(['.', '!', '?']) && lost.starts_with(" # ")) {
        findings.add(
            Code::CutValue,
            &file.line(key.line),
            format!(
                "YAML reads {} as a comment, so `description` ends before it",
                quote(lost)
            ),
            format!("Write:\n{}", corrected(key)),
        );
    }
}
