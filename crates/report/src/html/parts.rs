//! Small pieces that every page uses.

use maud::{DOCTYPE, Markup, html};
use skilltrial_core::text::cut_middle;
use skilltrial_core::{Problem, Severity};
use skilltrial_summary::trials::CaseTrials;
use skilltrial_summary::{Status, Summary};

use crate::words;

const MOST_PROBLEMS: usize = 50;
const MOST_BYTES_IN_A_BLOCK: usize = 40_000;

/// `head` brings the styles, and `bar` follows the product's name.
pub fn document(title: &str, head: Markup, bar: Markup, main: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                (head)
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · skilltrial" }
                link rel="icon" href="data:,";
            }
            body {
                header.bar { div { span.brand { "skilltrial" } (bar) } }
                main #main { (main) }
            }
        }
    };
    page.into_string()
}

pub fn tone(status: Status) -> &'static str {
    match status {
        Status::Pass => "pass",
        Status::Fail => "fail",
        Status::NotMeasured => "open",
        Status::NotApplicable => "none",
    }
}

/// A symbol as well as a colour, and words for a screen reader.
pub fn mark(status: Status) -> Markup {
    linked_mark(status, words::gate::status(status), None)
}

pub fn linked_mark(status: Status, label: &str, href: Option<&str>) -> Markup {
    let symbol = words::gate::symbol(status);
    html! {
        @if let Some(href) = href {
            a.mark.(tone(status)) href=(href) title=(label) aria-label=(label) { (symbol) }
        } @else {
            span.mark.(tone(status)) role="img" title=(label) aria-label=(label) { (symbol) }
        }
    }
}

/// The first repeat that went worst.
pub fn telling_repeat(case: &CaseTrials) -> u32 {
    case.trials
        .iter()
        .rev()
        .max_by_key(|trial| trial.status())
        .map_or(0, |trial| trial.repeat)
}

/// `Not measured`.
pub fn verdict_word(summary: &Summary) -> String {
    sentence(&words::run::verdict(summary).to_lowercase())
}

/// With a capital, unless it starts with a name such as `with_skill`.
pub fn sentence(text: &str) -> String {
    let is_word = text
        .split([' ', ':', ','])
        .next()
        .is_some_and(|word| word.chars().all(char::is_alphabetic));
    let mut letters = text.chars();
    match letters.next().filter(|_| is_word) {
        Some(first) => first.to_uppercase().chain(letters).collect(),
        None => text.to_owned(),
    }
}

/// Our own messages, in which backticks stand around code.
pub fn prose(text: &str) -> Markup {
    html! {
        @for (position, part) in text.split('`').enumerate() {
            @if position % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

/// Someone else's text, with its line breaks and its own direction.
pub fn text(text: &str) -> Markup {
    html! { span.text dir="auto" { (text) } }
}

pub fn block(text: &str) -> Markup {
    // A parser drops one line break after the tag, which must not be the text's own.
    html! { pre tabindex="0" { "\n" (cut_middle(text, MOST_BYTES_IN_A_BLOCK)) } }
}

pub fn diff(unified: &str) -> Markup {
    let tone = |line: &str| match line.as_bytes() {
        [b'+', b'+', b'+', ..] | [b'-', b'-', b'-', ..] | [b'@', ..] => "faint",
        [b'+', ..] => "added",
        [b'-', ..] => "removed",
        _ => "",
    };
    html! { pre.diff tabindex="0" { @for line in unified.lines() { span class=(tone(line)) { (line) "\n" } } } }
}

/// A moment that is written as in RFC 3339.
pub fn time(at: &str) -> Markup {
    html! { time datetime=(at) { (at.get(..16).unwrap_or(at).replace('T', " ")) " UTC" } }
}

pub fn problems(problems: &[Problem]) -> Markup {
    html! {
        @if !problems.is_empty() {
            ul.problems {
                @for it in problems.iter().take(MOST_PROBLEMS) { (problem(it)) }
                @if problems.len() > MOST_PROBLEMS { li.faint { "and " (problems.len() - MOST_PROBLEMS) " more" } }
            }
        }
    }
}

fn problem(problem: &Problem) -> Markup {
    let (label, tone) = match problem.severity {
        Severity::Error => ("error", "fail"),
        Severity::Warning => ("warning", "open"),
        Severity::Note => ("note", "none"),
    };
    html! {
        li {
            span.tag.(tone) { (label) }
            div {
                div { (prose(&sentence(&problem.message))) }
                @if let Some(remedy) = &problem.remedy { div.faint { (prose(&sentence(remedy))) } }
                div.faint.small {
                    @if let Some(file) = &problem.file {
                        (file.display()) @if let Some(line) = problem.line { ":" (line) } " · "
                    }
                    (problem.code)
                }
            }
        }
    }
}

/// Links to the pages before and after this one. Pages count from 0.
pub fn pager(
    page: usize,
    size: usize,
    total: usize,
    href: impl Fn(usize) -> Option<String>,
) -> Markup {
    let end = page.saturating_add(1).saturating_mul(size).min(total);
    html! {
        @if total > size {
            nav.pager aria-label="Pages" {
                span.faint { (page.saturating_mul(size).saturating_add(1).min(end)) "–" (end) " of " (total) }
                @if let Some(href) = page.checked_sub(1).and_then(&href) { a href=(href) { "← Previous" } }
                @if let Some(href) = (end < total).then(|| href(page + 1)).flatten() { a href=(href) { "Next →" } }
            }
        }
    }
}
