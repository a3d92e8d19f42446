//! Small pieces that every page uses.

use maud::{DOCTYPE, Markup, html};
use skilltrial_core::text::cut_middle;
use skilltrial_core::{Problem, Severity};
use skilltrial_summary::trials::CaseTrials;
use skilltrial_summary::{Status, Summary};

use crate::words;

const MOST_PROBLEMS: usize = 50;
const MOST_BYTES_IN_A_BLOCK: usize = 40_000;

/// A whole page. `head` must bring the styles, and `bar` is shown after the product's name.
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

/// The CSS class that colours something with this status.
pub fn tone(status: Status) -> &'static str {
    match status {
        Status::Pass => "pass",
        Status::Fail => "fail",
        Status::NotMeasured => "open",
        Status::NotApplicable => "none",
    }
}

/// A status as a coloured symbol, with words for a screen reader.
pub fn mark(status: Status) -> Markup {
    linked_mark(status, words::gate::status(status), None)
}

/// A [`mark`] with its own label. With an `href` it is a link.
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

/// The repeat that went worst. Of several, it is the first.
pub fn worst_repeat(case: &CaseTrials) -> u32 {
    case.trials
        .iter()
        .rev()
        .max_by_key(|trial| trial.status())
        .map_or(0, |trial| trial.repeat)
}

/// The verdict in sentence case, such as `Not measured`.
pub fn verdict_word(summary: &Summary) -> String {
    sentence(&words::run::verdict(summary).to_lowercase())
}

/// The text with a capital first letter, unless it starts with a name such as `with_skill`.
pub fn sentence(text: &str) -> String {
    let first_word = text.split([' ', ':', ',']).next().unwrap_or_default();
    let mut letters = text.chars();
    match letters.next() {
        Some(first) if first_word.chars().all(char::is_alphabetic) => {
            first.to_uppercase().chain(letters).collect()
        }
        _ => text.to_owned(),
    }
}

/// One of our own messages. What it has between backticks is shown as code.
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

/// Preformatted text. The middle of a very long one is left out.
pub fn block(text: &str) -> Markup {
    // An HTML parser drops one line break after the tag, which must not be the text's own.
    html! { pre tabindex="0" { "\n" (cut_middle(text, MOST_BYTES_IN_A_BLOCK)) } }
}

pub fn diff(unified: &str) -> Markup {
    let tone = |line: &str| match line.as_bytes() {
        [b'+', b'+', b'+', ..] | [b'-', b'-', b'-', ..] | [b'@', ..] => "faint",
        [b'+', ..] => "added",
        [b'-', ..] => "removed",
        _ => "",
    };
    html! {
        pre.diff tabindex="0" {
            @for line in unified.lines() { span class=(tone(line)) { (line) "\n" } }
        }
    }
}

/// An RFC 3339 timestamp, shown to the minute.
pub fn time(at: &str) -> Markup {
    let to_the_minute = at.get(.."2000-01-01T00:00".len()).unwrap_or(at);
    html! { time datetime=(at) { (to_the_minute.replace('T', " ")) " UTC" } }
}

pub fn problems(problems: &[Problem]) -> Markup {
    html! {
        @if !problems.is_empty() {
            ul.problems {
                @for problem in problems.iter().take(MOST_PROBLEMS) { (problem_item(problem)) }
                @if problems.len() > MOST_PROBLEMS {
                    li.faint { "and " (problems.len() - MOST_PROBLEMS) " more" }
                }
            }
        }
    }
}

fn problem_item(problem: &Problem) -> Markup {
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
                @if let Some(remedy) = &problem.remedy {
                    div.faint { (prose(&sentence(remedy))) }
                }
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
    if total <= size {
        return html! {};
    }
    let last = page.saturating_add(1).saturating_mul(size).min(total);
    let first = page.saturating_mul(size).saturating_add(1).min(last);
    let link = |page: usize, label: &str| {
        html! { @if let Some(href) = href(page) { a href=(href) { (label) } } }
    };
    html! {
        nav.pager aria-label="Pages" {
            span.faint { (first) "–" (last) " of " (total) }
            @if page > 0 { (link(page - 1, "← Previous")) }
            @if last < total { (link(page + 1, "Next →")) }
        }
    }
}
