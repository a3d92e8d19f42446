//! Collects findings, and folds a fault that repeats within one file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use skilltrial_core::text::{one_line, shorten};
use skilltrial_core::{Code, Problem, Source};

/// How many findings of one rule in one file are shown in full.
const SHOWN: usize = 3;
const LINES_NAMED: usize = 8;

#[derive(Default)]
pub struct Findings(BTreeMap<(Arc<Path>, Code), AlikeFindings>);

/// The findings of one rule in one file. Those beyond the first few are only counted.
#[derive(Default)]
struct AlikeFindings {
    shown: Vec<Problem>,
    folded: usize,
    folded_lines: BTreeSet<u32>,
}

impl Findings {
    pub fn add(
        &mut self,
        code: Code,
        at: &Source,
        message: impl Into<String>,
        remedy: impl Into<String>,
    ) {
        let group = self.0.entry((Arc::clone(&at.file), code)).or_default();
        let problem = Problem::new(code.severity(), code, message)
            .at(at)
            .remedy(remedy);
        // The rows of a dataset share their checks, and so their checks' faults.
        if group.shown.contains(&problem) {
            return;
        }
        if group.shown.len() < SHOWN {
            group.shown.push(problem);
        } else {
            group.folded += 1;
            group.folded_lines.extend(at.line);
        }
    }

    pub fn into_problems(self) -> Vec<Problem> {
        let mut problems: Vec<Problem> = self
            .0
            .into_values()
            .flat_map(AlikeFindings::into_problems)
            .collect();
        problems.sort_by(|one, other| (&one.file, one.line).cmp(&(&other.file, other.line)));
        problems
    }
}

impl AlikeFindings {
    fn into_problems(mut self) -> Vec<Problem> {
        if self.folded > 0
            && let Some(last) = self.shown.last_mut()
        {
            let lines: Vec<String> = self
                .folded_lines
                .iter()
                .take(LINES_NAMED)
                .map(u32::to_string)
                .collect();
            let place = match self.folded_lines.len() {
                0 => String::new(),
                1 => format!(", on line {}", lines.concat()),
                2..=LINES_NAMED => format!(", on lines {}", lines.join(", ")),
                _ => format!(", on lines {}, …", lines.join(", ")),
            };
            last.message += &format!(" (and {} more like it{place})", self.folded);
        }
        self.shown
    }
}

/// Someone's text, short enough for a message.
pub fn quote(text: &str) -> String {
    format!("\"{}\"", shorten(&one_line(&shorten(text, 400)), 70))
}
