//! The ids that authors give to tasks, cases, rows and variants.

use skilltrial_core::{Code, Problem, Source};

use crate::fields::Field;
use crate::problems::quote;

/// Reads an id that is safe as a relative path, since ids name folders in a stored run.
pub fn task_id(field: Field<'_>) -> Option<&str> {
    let id = field.nonblank()?.trim();
    let is_safe = id.len() <= 200
        && !id.contains(|c: char| c.is_control() || c == '\\')
        && id.split('/').all(|part| !matches!(part, "" | "." | ".."));
    if is_safe {
        Some(id)
    } else {
        field.expected("a short name that could be a folder's")
    }
}

pub fn row_id(field: Field<'_>) -> Option<&str> {
    let id = task_id(field)?;
    if id.contains('/') {
        field.expected("an id without slashes")
    } else {
        Some(id)
    }
}

pub fn duplicate_id(what: &str, id: &str, first: &Source, again: &Source) -> Problem {
    let line = first.line.unwrap_or(1);
    let place = if first.file == again.file {
        format!("on line {line}")
    } else {
        format!("at {}:{line}", first.file.display())
    };
    Problem::error(
        Code::DuplicateId,
        format!("the id {} is already used {place}", quote(id)),
    )
    .at(again)
    .remedy(format!("Give each {what} its own id."))
}
