//! Faults in what the user gave us.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use skilltrial_core::text::count;
use skilltrial_core::{Problem, Severity};

use super::Style;
use super::page::{TerminalPage, Tone, width};

/// How many different messages of one code are shown in full.
const ERRORS_SHOWN: usize = 5;
const OTHERS_SHOWN: usize = 3;
/// How many places of the rest are named.
const PLACES_NAMED: usize = 5;

/// Every problem, in the order given: severity, place and code, then the message and its remedy.
pub fn problems(problems: &[Problem], style: &Style) -> String {
    let mut page = TerminalPage::new(style);
    for problem in problems {
        draw(&mut page, problem);
    }
    page.finish()
}

/// The problems by code, with the first few of each in full and the rest counted. A reader looks
/// at the end, so errors come last, and a rare code comes after a common one.
pub fn grouped_problems(problems: &[Problem], style: &Style) -> String {
    let mut groups: BTreeMap<_, Vec<&Problem>> = BTreeMap::new();
    for problem in problems {
        let key = (problem.severity, problem.code);
        groups.entry(key).or_default().push(problem);
    }
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|((severity, _), group)| Reverse((*severity, group.len())));
    let mut page = TerminalPage::new(style);
    for (_, group) in groups {
        draw_group(&mut page, &group);
        page.blank();
    }
    page.finish()
}

fn draw_group(page: &mut TerminalPage, group: &[&Problem]) {
    let mut shown = HashSet::new();
    let mut rest = Vec::new();
    for &problem in group {
        let most = if problem.is_error() {
            ERRORS_SHOWN
        } else {
            OTHERS_SHOWN
        };
        if page.verbose || (shown.len() < most && shown.insert((&problem.message, &problem.remedy)))
        {
            draw(page, problem);
        } else {
            rest.push(problem);
        }
    }
    if !rest.is_empty() {
        draw_places(page, &rest);
    }
}

/// Counts problems that are not shown, and names the first files that they are in.
fn draw_places(page: &mut TerminalPage, problems: &[&Problem]) {
    let more = format!("… and {} more like it; --verbose shows all", problems.len());
    page.gap(2).flow(Tone::Faint, &more);
    let mut by_file: BTreeMap<_, Vec<&Problem>> = BTreeMap::new();
    for &problem in problems {
        if let Some(file) = &problem.file {
            by_file.entry(file).or_default().push(problem);
        }
    }
    for in_file in by_file.values().take(PLACES_NAMED) {
        page.gap(4)
            .put(Tone::Plain, &place(in_file[0]).unwrap_or_default());
        if in_file.len() > 1 {
            page.gap(1)
                .put(Tone::Faint, &format!("and {} more", in_file.len() - 1));
        }
        page.end();
    }
    if by_file.len() > PLACES_NAMED {
        let files = count(by_file.len() - PLACES_NAMED, "more file");
        page.gap(4).flow(Tone::Faint, &format!("and {files}"));
    }
}

/// The file and line, as editors take them.
fn place(problem: &Problem) -> Option<String> {
    let file = problem.file.as_ref()?.display();
    Some(match problem.line {
        Some(line) => format!("{file}:{line}"),
        None => file.to_string(),
    })
}

/// Only the first few problems of each code, so that they do not bury the verdict. No code of an
/// error is left out.
pub(super) fn draw_capped(page: &mut TerminalPage, problems: &[Problem]) {
    let mut seen: HashMap<&str, usize> = HashMap::new();
    let mut shown = 0;
    for problem in problems {
        let of_code = seen.entry(problem.code.name()).or_default();
        *of_code += 1;
        let is_shown = if problem.is_error() {
            *of_code <= page.cap(10)
        } else {
            *of_code <= page.cap(2) && shown < page.cap(8)
        };
        if is_shown {
            draw(page, problem);
            shown += 1;
        }
    }
    let has_more_errors = problems
        .iter()
        .any(|it| it.is_error() && seen[it.code.name()] > page.cap(10));
    let noun = if has_more_errors {
        "problem"
    } else {
        "warning"
    };
    page.more(0, problems.len(), shown, noun);
}

fn draw(page: &mut TerminalPage, problem: &Problem) {
    let (tone, severity) = match problem.severity {
        Severity::Error => (Tone::Bad, "error"),
        Severity::Warning => (Tone::Doubtful, "warning"),
        Severity::Note => (Tone::Faint, "note"),
    };
    page.put(tone, severity);
    if let Some(place) = place(problem) {
        page.gap(1).put(Tone::Strong, &place);
    }
    let code = format!("[{}]", problem.code);
    page.gap(1)
        .need(width(&code), 2)
        .put(Tone::Faint, &code)
        .end();
    page.gap(2).block(Tone::Plain, &problem.message);
    if let Some(remedy) = &problem.remedy {
        page.gap(2)
            .put(Tone::Faint, "→")
            .gap(1)
            .block(Tone::Plain, remedy);
    }
}
