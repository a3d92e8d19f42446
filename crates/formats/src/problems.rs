//! Collects problems while reading goes on.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use skilltrial_core::text::{one_line, shorten};
use skilltrial_core::{Code, Problem, Severity};

use crate::limits;

#[derive(Default)]
pub struct Problems(RefCell<CollectedProblems>);

#[derive(Default)]
struct CollectedProblems {
    kept: Vec<Problem>,
    seen: HashSet<Problem>,
    /// How many problems of each kind each file has, including those that were not kept.
    alike: HashMap<(Severity, Code, Option<PathBuf>), usize>,
}

impl Problems {
    /// Keeps a problem once, however many rows or variants run into it.
    pub fn add(&self, problem: Problem) {
        let collected = &mut *self.0.borrow_mut();
        if collected.seen.contains(&problem) {
            return;
        }
        let kind = (problem.severity, problem.code, problem.file.clone());
        let alike = collected.alike.entry(kind).or_default();
        *alike += 1;
        if *alike <= limits::ALIKE_PROBLEMS {
            collected.seen.insert(problem.clone());
            collected.kept.push(problem);
        }
    }

    pub fn extend(&self, problems: impl IntoIterator<Item = Problem>) {
        for problem in problems {
            self.add(problem);
        }
    }

    /// The value, or `None` after keeping the problem.
    pub fn ok<T>(&self, result: Result<T, Problem>) -> Option<T> {
        result.map_err(|problem| self.add(problem)).ok()
    }

    /// Keeps the problem and returns `None`, which the caller can return in its turn.
    pub fn fail<T>(&self, problem: Problem) -> Option<T> {
        self.add(problem);
        None
    }

    /// Runs `work` and returns its problems instead of keeping them.
    pub fn apart<T>(&self, work: impl FnOnce() -> T) -> (T, Vec<Problem>) {
        let earlier = self.0.take();
        let result = work();
        let found = self.take();
        self.0.replace(earlier);
        (result, found)
    }

    pub fn take(&self) -> Vec<Problem> {
        let CollectedProblems {
            mut kept, alike, ..
        } = self.0.take();
        let mut crowded: Vec<_> = alike
            .into_iter()
            .filter(|(_, n)| *n > limits::ALIKE_PROBLEMS)
            .collect();
        crowded.sort();
        for ((severity, code, file), count) in crowded {
            let message = format!(
                "{} more `{code}` problems are not shown",
                count - limits::ALIKE_PROBLEMS
            );
            let problem =
                Problem::new(severity, code, message).remedy("Mend those shown, then run again.");
            kept.push(Problem { file, ..problem });
        }
        kept
    }
}

/// The user's text, made short enough for a message.
pub fn quote(text: &str) -> String {
    format!("`{}`", shorten(&one_line(&shorten(text, 400)), 100))
}

/// The known name that `written` is probably a misspelling of.
pub fn nearest<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let written = shorten(written, 100).to_lowercase();
    let allowed = (written.chars().count() / 4).clamp(1, 3);
    known
        .into_iter()
        .map(|name| {
            (
                strsim::osa_distance(&written, &shorten(name, 100).to_lowercase()),
                name,
            )
        })
        .filter(|(distance, _)| *distance <= allowed)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, name)| name)
}

/// A remedy for a name that is none of `known`.
pub fn suggest(written: &str, known: &[&str]) -> String {
    match nearest(written, known.iter().copied()) {
        Some(name) => format!("Did you mean `{name}`?"),
        None => format!("Use one of: {}.", shorten(&known.join(", "), 1_000)),
    }
}
