//! Removes the plainest signs that a skill was loaded. No list of words finds them all, so a verdict
//! counts as blind only if it needed no steps, and no word had to be cut from a sentence.
//!
//! Nothing takes the place of what is removed, since only one arm could have it.

use std::sync::Arc;

use regex::Regex;
use skilltrial_core::{Case, Cause, Form, Skill, ToolCall, Unmeasured};

/// A sentence that has at most this many words besides the skill's name says nothing else.
const ANNOUNCEMENT_WORDS: usize = 3;
/// Marks where a rule has cut words, until the text around is tidied.
const CUT: &str = "\u{f8ff}\u{0}";
const READING_TOOLS: [&str; 4] = ["Read", "Glob", "Grep", "LS"];
const READING_PROGRAMS: [&str; 14] = [
    "cat", "head", "tail", "ls", "sed", "grep", "rg", "find", "tree", "wc", "nl", "cd", "pwd",
    "echo",
];

/// The default masks nothing.
#[derive(Default)]
pub struct Mask {
    /// The folder of an installed skill, and the character after it.
    folder: Option<Regex>,
    /// What can only mean the skill, each with its replacement.
    certain: Vec<(Regex, String)>,
    /// What means the skill in prose, but might be a package in code.
    likely: Vec<(Regex, String)>,
}

impl Mask {
    pub fn new(
        case: &Case,
        skills: &[Arc<Skill>],
        skill_dirs: &[String],
    ) -> Result<Self, Unmeasured> {
        Self::build(case, skills, skill_dirs).map_err(|error| {
            Unmeasured::new(
                Cause::CheckBroken,
                format!("the skill cannot be masked: {error}"),
            )
        })
    }

    fn build(
        case: &Case,
        skills: &[Arc<Skill>],
        skill_dirs: &[String],
    ) -> Result<Self, regex::Error> {
        const EDGE: &str = r"[^A-Za-z0-9_/.\-]";
        const MARKS: &str = r#"[`"'*]"#;
        const PLUGIN: &str = r"(?:[A-Za-z0-9_\-]+:)?";
        const ARTICLE: &str = r"(?:(?-u:\b)(?:using|with|per|via|following|from|in) )?(?:(?-u:\b)(?:the|this|my|your) )?";
        let names = || {
            skills
                .iter()
                .flat_map(|skill| [skill.name.as_str(), skill.folder_name()])
        };
        let name = any_of(names());
        let dir = any_of(skill_dirs.iter().map(|dir| dir.trim_end_matches('/')));
        let rule = |pattern: String, with: String| {
            Regex::new(&format!("(?i){pattern}")).map(|regex| (regex, with))
        };

        let agent_home = any_of(skilltrial_core::AGENT_HOMES.into_iter());
        let usual_home = format!(r"[A-Za-z0-9_./~$\-]*{agent_home}/skills");
        let folder = format!(r"(?:{dir}(?:/{name})?|{usual_home}/{name})([^A-Za-z0-9_\-]|$)");
        let called = format!("{MARKS}*/?{PLUGIN}{name}{MARKS}*");
        let mut mask = Self {
            folder: Some(Regex::new(&folder)?),
            certain: vec![
                rule(
                    format!(r"(^|{EDGE}){ARTICLE}{called} skill(?-u:\b)"),
                    format!("${{1}}{CUT}"),
                )?,
                rule(
                    format!("{ARTICLE}skill:? {MARKS}{called}{MARKS}"),
                    CUT.to_owned(),
                )?,
                rule(format!(r"^\s*/{PLUGIN}{name}(?:\s+|$)"), String::new())?,
            ],
            likely: Vec::new(),
        };

        if skills.iter().any(|skill| skill.form == Form::Subagent) {
            mask.certain.extend([
                rule(
                    format!("subagent_type: {PLUGIN}{name}"),
                    "subagent_type: general-purpose".to_owned(),
                )?,
                rule(
                    format!(r"(^|{EDGE})(?:the )?{called} (?:sub-?)?agent(?-u:\b)"),
                    "${1}a sub-agent".to_owned(),
                )?,
            ]);
        }

        // Words that the case uses for its own ends must survive, or its checks could not be judged.
        let vocabulary = spaced(&mask.data(&wording(case)));
        let distinctive = any_of(
            names().filter(|name| name.contains(['-', '_']) && !vocabulary.contains(&spaced(name))),
        );
        let alone = format!(r"(^|{EDGE}){ARTICLE}/?{PLUGIN}{distinctive}($|{EDGE}|\.(?:\s|$))");
        mask.likely.push(rule(alone, format!("${{1}}{CUT}${{2}}"))?);
        if !vocabulary.contains("skill") {
            let unnamed = format!(
                r"(?-u:\b)(?:the|this|my|your) skill(?-u:\b)|{ARTICLE}{MARKS}*(?:\./)?SKILL\.md{MARKS}*"
            );
            mask.likely.push(rule(unnamed, CUT.to_owned())?);
        }
        Ok(mask)
    }

    /// Masks files, commands and their results. They must keep their meaning, so only certain signs
    /// are removed.
    pub fn data(&self, text: &str) -> String {
        let text = self
            .folder
            .as_ref()
            .map_or(text.into(), |folder| folder.replace_all(text, ".${1}"));
        apply(&self.certain, &text)
    }

    /// Drops the short sentences that only announce the skill, such as "I'll use the pdf skill."
    pub fn without_announcements(&self, text: &str) -> String {
        let mut kept = String::new();
        let mut is_code = false;
        for line in text.split_inclusive('\n') {
            is_code ^= line.trim_start().starts_with("```");
            for sentence in line.split_inclusive(". ") {
                if is_code || sentence.trim() == text.trim() || !self.is_announcement(sentence) {
                    kept += sentence;
                } else if sentence.ends_with('\n') {
                    kept.push('\n');
                }
            }
        }
        kept
    }

    fn is_announcement(&self, sentence: &str) -> bool {
        if !sentence.to_lowercase().contains("skill") || sentence.contains(',') {
            return false;
        }
        let rest = self.prose(sentence);
        rest != sentence
            && rest.split_whitespace().count() <= ANNOUNCEMENT_WORDS
            && !rest.contains(|sign: char| sign.is_ascii_digit())
    }

    /// Masks what the agent says. Outside code blocks, likely signs are removed too.
    pub fn prose(&self, text: &str) -> String {
        let text = self.data(text);
        let mut parts = Vec::new();
        for (position, part) in text.split("```").enumerate() {
            let is_code = position % 2 == 1;
            if is_code {
                parts.push(part.to_owned());
            } else {
                parts.push(apply(&self.likely, part));
            }
        }
        parts.join("```")
    }

    /// Whether the call does nothing but load a skill or read its files.
    pub fn hides(&self, call: &ToolCall) -> bool {
        let Some(folder) = &self.folder else {
            return false;
        };
        let only_reads = || match call
            .input
            .get("command")
            .and_then(|command| command.as_str())
        {
            Some(command) => is_reading(command),
            None => READING_TOOLS.contains(&call.name.as_str()),
        };
        call.name == "Skill" || folder.is_match(&call.input.to_string()) && only_reads()
    }
}

/// A pattern for any of the texts, the longest first. With no text it never matches.
fn any_of<'a>(texts: impl Iterator<Item = &'a str>) -> String {
    let mut texts: Vec<&str> = texts.filter(|text| !text.is_empty()).collect();
    texts.sort_by_key(|text| std::cmp::Reverse(text.len()));
    texts.dedup();
    if texts.is_empty() {
        return "[a&&b]".to_owned();
    }
    format!(
        "(?:{})",
        texts
            .into_iter()
            .map(regex::escape)
            .collect::<Vec<_>>()
            .join("|")
    )
}

fn apply(rules: &[(Regex, String)], text: &str) -> String {
    let masked = rules.iter().fold(text.to_owned(), |text, (regex, with)| {
        regex.replace_all(&text, with).into_owned()
    });
    if !masked.contains(CUT) {
        return masked;
    }
    // The spaces and commas around a cut would show where it was.
    let mut tidied = String::new();
    for (position, part) in masked.split(CUT).enumerate() {
        if position == 0 {
            tidied += part;
            continue;
        }
        let part = part.strip_prefix("'s").unwrap_or(part);
        tidied.truncate(tidied.trim_end_matches([' ', ',']).len());
        let starts_a_line = tidied.is_empty() || tidied.ends_with('\n');
        if starts_a_line {
            let mut rest = part.trim_start_matches([' ', ',']).chars();
            tidied.extend(rest.next().into_iter().flat_map(char::to_uppercase));
            tidied += rest.as_str();
        } else if tidied.ends_with(['.', '!', '?']) {
            tidied += part.trim_start_matches(',');
        } else {
            tidied += part;
        }
    }
    tidied
}

/// The task, and what is asked of its result. A check about the skill itself is not judged behind a mask.
fn wording(case: &Case) -> String {
    let mut texts = vec![case.prompt.as_str()];
    texts.extend(case.expected_output.as_deref());
    for check in &case.checks {
        if let Some(text) = check.rule.needs().judge_text
            && !text.to_lowercase().contains("the skill")
            && !text.contains("SKILL.md")
        {
            texts.push(text);
        }
    }
    texts.join("\n")
}

fn spaced(text: &str) -> String {
    text.to_lowercase().replace(['-', '_'], " ")
}

fn is_reading(command: &str) -> bool {
    let command = command.replace("2>&1", "").replace("2>/dev/null", "");
    let mut programs = command
        .split(['&', '|', ';', '\n'])
        .filter_map(|part| part.split_whitespace().next());
    !command.contains('>') && programs.all(|program| READING_PROGRAMS.contains(&program))
}
