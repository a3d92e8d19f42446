//! Keeps replies short enough for a model to read.

use skilltrial_core::text::{cut_middle, one_line, shorten};
use skilltrial_core::{Form, Problem, Severity, Skill};
use skilltrial_project::Environment;
use skilltrial_report::Style;

/// This is about 4,000 tokens.
const MAX_REPLY_BYTES: usize = 16_000;
/// The size of a page that is the whole of a reply.
pub(super) const FULL_PAGE_BYTES: usize = 12_000;
const PROBLEMS_SHOWN: usize = 8;
pub(super) const STYLE: Style = Style {
    colour: false,
    width: 160,
    verbose: false,
};

/// Cuts a reply that is too long. This is the last resort, since tools page their lists.
pub(super) fn cut(reply: &str) -> String {
    cut_middle(reply.trim_end(), MAX_REPLY_BYTES)
}

/// The text on one line of at most `limit` characters.
pub(super) fn brief(text: &str, limit: usize) -> String {
    shorten(&one_line(text), limit)
}

/// The entries from `offset` on that fit in `max_bytes`, and how to get the rest.
pub(super) fn page(entries: &[String], offset: usize, max_bytes: usize, noun: &str) -> String {
    if offset > 0 && offset >= entries.len() {
        return format!("offset {offset} is past the {} {noun}\n", entries.len());
    }
    let mut text = String::new();
    for (position, entry) in entries.iter().enumerate().skip(offset) {
        if !text.is_empty() && text.len() + entry.len() > max_bytes {
            let left = entries.len() - position;
            return format!("{text}… {left} more {noun}: call again with offset {position}\n");
        }
        text += entry;
        text += "\n";
    }
    text
}

/// One line for each of the gravest problems.
pub(super) fn problems(problems: &[Problem], environment: &Environment) -> String {
    let mut problems: Vec<&Problem> = problems.iter().collect();
    problems.sort_by_key(|problem| problem.severity);
    let mut text = String::new();
    for problem in problems.iter().take(PROBLEMS_SHOWN) {
        text += &problem_line(problem, environment);
    }
    if problems.len() > PROBLEMS_SHOWN {
        text += &format!("… and {} more\n", problems.len() - PROBLEMS_SHOWN);
    }
    text
}

fn problem_line(problem: &Problem, environment: &Environment) -> String {
    let severity = match problem.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "note",
    };
    let mut text = format!("{severity} [{}]", problem.code);
    if let Some(file) = &problem.file {
        text += &format!(" {}", environment.display_path(file));
    }
    if let Some(line) = problem.line {
        text += &format!(":{line}");
    }
    text += &format!(": {}", brief(&problem.message, 700));
    if let Some(remedy) = &problem.remedy {
        text += &format!(" → {}", brief(remedy, 900));
    }
    text + "\n"
}

/// A skill's name and place, as in `reviewer (sub-agent, agents/reviewer.md)`.
pub(super) fn skill_heading(skill: &Skill, environment: &Environment) -> String {
    let name = brief(&skill.name, 100);
    let place = environment.display_path(&skill.dir);
    match skill.form {
        Form::Skill => format!("{name} ({place})"),
        Form::Subagent => format!("{name} (sub-agent, {place})"),
    }
}
