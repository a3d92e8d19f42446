//! Turns lines of cells into rows, for text tables and workbooks alike.

use std::collections::HashSet;
use std::rc::Rc;

use skilltrial_core::{Code, Problem, Source};

use crate::document::{Node, ScalarKind, Value, same_key};
use crate::limits;
use crate::problems::{Problems, quote};

/// How far down a header may lie, under titles and notes.
pub const HEADER_DEPTH: usize = 50;

/// A line with at least one cell that is not empty.
pub struct TableLine {
    pub line: u32,
    pub cells: Vec<(ScalarKind, Rc<str>)>,
}

impl TableLine {
    fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells
            .iter()
            .map(|(_, text)| &**text)
            .filter(|text| !text.is_empty())
    }
}

/// Orders the ways to read a table: by the wanted columns that a line names, then by its width.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct HeaderFit {
    pub named: usize,
    width: usize,
}

/// The position of the header, and how well it fits.
pub fn find_header(records: &[TableLine], columns: &[&str]) -> (usize, HeaderFit) {
    let fit = |record: &TableLine| {
        let named = columns
            .iter()
            .filter(|column| record.filled().any(|cell| same_key(cell, column)))
            .count();
        // Width counts only up to 2, so that a wider row does not beat the header above it.
        HeaderFit {
            named,
            width: record.filled().count().min(2),
        }
    };
    let fits = records.iter().take(HEADER_DEPTH).map(fit).enumerate();
    fits.rev().max_by_key(|(_, fit)| *fit).unwrap_or_default()
}

/// Makes a map of each line below the header.
pub fn rows(
    records: Vec<TableLine>,
    file: &Source,
    columns: &[&str],
    problems: &Problems,
) -> Vec<Node> {
    let (position, _) = find_header(&records, columns);
    let mut records = records.into_iter().skip(position);
    let Some(header) = records.next() else {
        return Vec::new();
    };
    let names = column_names(&header, columns, file, problems);
    let last_named = header.cells.iter().rposition(|(_, name)| !name.is_empty());
    let width = last_named.map_or(0, |last| last + 1);

    let mut rows = Vec::new();
    for record in records {
        // Joined exports repeat their header.
        if record.filled().eq(header.filled()) {
            continue;
        }
        let source = file.at_line(record.line);
        let mut beyond = record.cells.iter().skip(width);
        if let Some((_, extra)) = beyond.find(|(_, text)| !text.is_empty()) {
            problems.add(beyond_last_column(extra, header.line).at(&source));
        }
        rows.push(row(record, &names, source));
    }
    rows
}

/// The key for each column, spelt as in `columns` where it is one of them. A column that has no
/// name, or repeats one, gets `None`.
fn column_names(
    header: &TableLine,
    columns: &[&str],
    file: &Source,
    problems: &Problems,
) -> Vec<Option<Rc<str>>> {
    let is_in_header = |name: &str| header.filled().any(|cell| cell == name);
    let mut seen = HashSet::new();
    let mut names = Vec::new();
    for (_, written) in &header.cells {
        let exact = columns.iter().find(|name| **name == &**written);
        let wanted = exact.or_else(|| {
            columns
                .iter()
                .find(|name| !is_in_header(name) && same_key(name, written))
        });
        let name = match wanted {
            Some(name) => Rc::from(*name),
            None => Rc::clone(written),
        };
        let is_new = seen.insert(Rc::clone(&name));
        if !is_new && wanted.is_some() {
            let message = format!("two columns are called {}", quote(&name));
            let problem = Problem::error(Code::DuplicateKey, message)
                .at(&file.at_line(header.line))
                .remedy("Rename or remove one.");
            problems.add(problem);
        }
        if is_new && !name.is_empty() {
            names.push(Some(name));
        } else {
            names.push(None);
        }
    }
    names
}

fn row(record: TableLine, names: &[Option<Rc<str>>], source: Source) -> Node {
    let mut cells = record.cells.into_iter();
    let mut entries = Vec::with_capacity(names.len());
    for name in names {
        let value = match cells.next() {
            Some((kind, text)) if !text.is_empty() => Value::Scalar(kind, text),
            _ => Value::Null,
        };
        if let Some(name) = name {
            let source = source.clone();
            entries.push((Rc::clone(name), Node { value, source }));
        }
    }
    Node::map(entries, source)
}

fn beyond_last_column(cell: &str, header_line: u32) -> Problem {
    let cell = quote(cell);
    let message = format!("{cell} lies beyond the last column of the header on line {header_line}");
    Problem::error(Code::BadTable, message)
        .remedy("Put double quotes around a value that holds the separator, or name the column.")
}

pub fn too_many_cells(file: &Source) -> Problem {
    let (columns, cells) = (limits::COLUMNS, limits::CELLS);
    Problem::error(
        Code::TooLarge,
        format!("the table has more than {columns} columns or {cells} cells"),
    )
    .at(file)
    .remedy("Remove the columns that the task does not use.")
}

/// Refuses a table that is too large. Short rows count in full, since they are padded.
pub fn check_size(rows: usize, width: usize, file: &Source) -> Result<(), Problem> {
    if rows > limits::ROWS + HEADER_DEPTH {
        Err(too_many_rows(file))
    } else if width > limits::COLUMNS || rows * width > limits::CELLS {
        Err(too_many_cells(file))
    } else {
        Ok(())
    }
}

pub fn too_many_rows(source: &Source) -> Problem {
    Problem::error(
        Code::TooLarge,
        format!("the dataset has more than {} rows", limits::ROWS),
    )
    .at(source)
    .remedy("Split it over several tasks.")
}
