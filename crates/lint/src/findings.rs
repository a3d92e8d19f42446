//! Collects findings, each once.

use std::collections::HashSet;

use skilltrial_core::text::{one_line, shorten};
use skilltrial_core::{Code, Problem, Severity, Source};

#[derive(Default)]
pub struct Findings {
    problems: Vec<Problem>,
    /// The rows of a dataset share their checks, and so their checks' faults.
    seen: HashSet<Problem>,
}

impl Findings {
    /// Adds a finding with its code's severity.
    pub fn add(
        &mut self,
        code: Code,
        at: &Source,
        message: impl Into<String>,
        remedy: impl Into<String>,
    ) {
        self.add_if(true, code, at, message, remedy);
    }

    /// Adds a finding with its code's severity if it `matters` to this project, and else as a note.
    pub fn add_if(
        &mut self,
        matters: bool,
        code: Code,
        at: &Source,
        message: impl Into<String>,
        remedy: impl Into<String>,
    ) {
        let severity = if matters {
            code.severity()
        } else {
            Severity::Note
        };
        self.push(Problem::new(severity, code, message).at(at).remedy(remedy));
    }

    pub fn push(&mut self, problem: Problem) {
        if self.seen.insert(problem.clone()) {
            self.problems.push(problem);
        }
    }

    /// Takes over other findings, as notes.
    pub fn extend_as_notes(&mut self, others: Self) {
        for mut problem in others.problems {
            problem.severity = Severity::Note;
            self.push(problem);
        }
    }

    pub fn into_problems(mut self) -> Vec<Problem> {
        self.problems.sort_by(|one, other| {
            (&one.file, one.line, one.code).cmp(&(&other.file, other.line, other.code))
        });
        self.problems
    }
}

/// Someone's text, short enough for a message.
pub fn quote(text: &str) -> String {
    format!("\"{}\"", shorten(&one_line(&shorten(text, 400)), 70))
}

/// Keys as a message names them, as in `` `tags`, `version` ``.
pub fn key_names<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let names: Vec<&str> = names.into_iter().collect();
    format!("`{}`", shorten(&names.join("`, `"), 200))
}
