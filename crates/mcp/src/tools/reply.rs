//! Keeps replies short enough for a model to read.

use skilltrial_core::text::{one_line, shorten};
use skilltrial_core::{Problem, Severity};
use skilltrial_packages::Context;
use skilltrial_report::Style;

/// In bytes: about 4,000 tokens.
const LONGEST: usize = 16_000;
const PROBLEMS_SHOWN: usize = 8;
pub(super) const STYLE: Style = Style {
    colour: false,
    width: 160,
    verbose: false,
};

/// The last resort. Tools page their lists well before this.
pub(super) fn cut(text: &str) -> String {
    skilltrial_core::text::cut_middle(text.trim_end(), LONGEST)
}

pub(super) fn brief(text: &str, limit: usize) -> String {
    shorten(&one_line(text), limit)
}

/// The entries from `offset` on that fit in `room` bytes, and how to get the rest.
pub(super) fn page(entries: &[String], offset: usize, room: usize, noun: &str) -> String {
    let mut text = String::new();
    for (position, entry) in entries.iter().enumerate().skip(offset) {
        if !text.is_empty() && text.len() + entry.len() > room {
            return format!(
                "{text}… {} more {noun}: call again with offset {position}\n",
                entries.len() - position
            );
        }
        text += entry;
        text += "\n";
    }
    if text.is_empty() && offset > 0 {
        format!("offset {offset} is past the {} {noun}\n", entries.len())
    } else {
        text
    }
}

/// One line each, the gravest first.
pub(super) fn problems(problems: &[Problem], context: &Context) -> String {
    let mut problems = Vec::from_iter(problems);
    problems.sort_by_key(|problem| problem.severity);
    let line = |problem: &&Problem| {
        let severity = match problem.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "note",
        };
        let file = problem
            .file
            .as_ref()
            .map(|file| format!(" {}", context.shown(file)))
            .unwrap_or_default();
        let line = problem
            .line
            .map(|line| format!(":{line}"))
            .unwrap_or_default();
        let remedy = problem
            .remedy
            .as_ref()
            .map(|it| format!(" → {}", brief(it, 900)))
            .unwrap_or_default();
        format!(
            "{severity} [{}]{file}{line}: {}{remedy}\n",
            problem.code,
            brief(&problem.message, 700)
        )
    };
    let mut text: String = problems.iter().take(PROBLEMS_SHOWN).map(line).collect();
    if problems.len() > PROBLEMS_SHOWN {
        text += &format!("… and {} more\n", problems.len() - PROBLEMS_SHOWN);
    }
    text
}
