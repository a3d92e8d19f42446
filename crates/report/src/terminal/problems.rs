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

/// Every error, but only the first few of each other code, so that they do not bury the verdict.
pub(super) fn draw_capped(page: &mut TerminalPage, problems: &[Problem]) {
    let mut seen: HashMap<&str, usize> = HashMap::new();
    let mut shown = 0;
    for problem in problems {
        let of_code = seen.entry(problem.code.name()).or_default();
        *of_code += 1;
        if problem.is_error() || (*of_code <= page.cap(2) && shown < page.cap(8)) {
            draw(page, problem);
            shown += 1;
        }
    }
    page.more(0, problems.len(), shown, "warning");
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
