//! Faults in what the user gave us.

use std::collections::HashMap;

use skilltrial_core::{Problem, Severity};

use super::Style;
use super::page::{TerminalPage, Tone, width};

/// Every problem, in the order given: severity, place and code, then the message and its remedy.
pub fn problems(problems: &[Problem], style: &Style) -> String {
    let mut page = TerminalPage::new(style);
    for problem in problems {
        draw(&mut page, problem);
    }
    page.finish()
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
    if let Some(file) = &problem.file {
        let line = problem
            .line
            .map(|line| format!(":{line}"))
            .unwrap_or_default();
        page.gap(1)
            .put(Tone::Strong, &format!("{}{line}", file.display()));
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
