//! Results go to stdout, as text or as one JSON document. Everything else goes to stderr.

use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use console::Term;
use serde::Serialize;
use skilltrial_core::{Code, Problem};
use skilltrial_report::{Style, SummaryDocument};
use skilltrial_summary::Summary;

/// The version of the `--json` documents.
pub const SCHEMA: u32 = 1;
/// Text is wrapped at this width when stdout is no terminal.
const DEFAULT_WIDTH: usize = 100;
const MAX_WIDTH: usize = 110;

static WAS_LOST: AtomicBool = AtomicBool::new(false);

/// The exit code of the process. `skilltrial --help` says what each means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exit(pub u8);

impl Exit {
    pub const OK: Self = Self(0);
    pub const FAILED: Self = Self(1);
    pub const INVALID: Self = Self(2);
    pub const NOT_MEASURED: Self = Self(3);
    pub const INTERRUPTED: Self = Self(130);

    /// The exit code of a command that only fails for bad input.
    pub fn invalid_if_errors(problems: &[Problem]) -> Self {
        if problems.iter().any(Problem::is_error) {
            Self::INVALID
        } else {
            Self::OK
        }
    }
}

/// How the user wants results printed.
#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
    pub style: Style,
}

impl Output {
    pub fn new(json: bool, verbose: bool) -> Self {
        let width = match Term::stdout().size_checked() {
            Some((_, columns)) => usize::from(columns).min(MAX_WIDTH),
            None => DEFAULT_WIDTH,
        };
        Self {
            json,
            style: Style {
                colour: console::colors_enabled(),
                width,
                verbose,
            },
        }
    }

    /// Prints the document under `--json`, and the text otherwise.
    pub fn show(&self, document: &impl Serialize, text: impl FnOnce(&Style) -> String) {
        let shown = if self.json {
            json(document)
        } else {
            text(&self.style)
        };
        print(&shown);
    }

    /// Like [`show`](Self::show), but the text goes to `file` if there is one.
    pub fn show_or_write(
        &self,
        document: &impl Serialize,
        file: Option<&Path>,
        text: impl FnOnce(&Style) -> String,
    ) -> Result<(), Problem> {
        let Some(file) = file else {
            self.show(document, text);
            return Ok(());
        };
        let plain = Style {
            colour: false,
            ..self.style
        };
        fs_err::write(file, text(&plain)).map_err(unwritable)?;
        self.show(document, |_| String::new());
        Ok(())
    }

    /// Prints a run's summary, and returns the exit code of its verdict.
    pub fn summary(&self, summary: &Summary) -> Exit {
        // The user has only said no, which needs no error message.
        let declined = summary
            .problems
            .iter()
            .find(|problem| problem.code == Code::Declined);
        if let Some(problem) = declined.filter(|_| !self.json) {
            let remedy = problem.remedy.iter().map(|remedy| format!("; {remedy}"));
            tell(&(problem.message.clone() + &String::from_iter(remedy)));
            return Exit::INVALID;
        }
        self.show(&SummaryDocument::new(summary), |style| {
            skilltrial_report::terminal(summary, style)
        });
        Exit::from(summary.conclusion())
    }

    pub fn invalid(&self, problems: Vec<Problem>) -> Exit {
        self.summary(&Summary::invalid(problems))
    }
}

pub fn json(document: &impl Serialize) -> String {
    match serde_json::to_string_pretty(document) {
        Ok(text) => text + "\n",
        // Only a file name that is not UTF-8 can fail.
        Err(error) => {
            let problem = Problem::error(Code::NotUtf8, error.to_string());
            serde_json::json!({"schema": SCHEMA, "problems": [problem]}).to_string() + "\n"
        }
    }
}

/// The error for a file that `-o` names.
pub fn unwritable(error: io::Error) -> Problem {
    Problem::error(Code::OutputUnwritable, error.to_string())
        .remedy("give -o a place that you can write to")
}

/// Writes to stdout. A closed pipe is the reader's choice, and changes neither the run nor its exit
/// code.
pub fn print(text: &str) {
    let mut stdout = std::io::stdout().lock();
    let written = stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush());
    if let Err(error) = written
        && error.kind() != ErrorKind::BrokenPipe
        && !WAS_LOST.swap(true, Ordering::Relaxed)
    {
        tell(&format!("error: cannot write to standard output: {error}"));
    }
}

/// Whether some output did not reach a reader who wanted it, as on a full disk.
pub fn was_lost() -> bool {
    WAS_LOST.load(Ordering::Relaxed)
}

/// Writes a line to stderr.
pub fn tell(line: &str) {
    _ = writeln!(std::io::stderr(), "{line}");
}
