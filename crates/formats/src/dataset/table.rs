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
        // Of two lines that name as much, the first is the header, however wide the other.
        HeaderFit {
            named,
            width: record.filled().count().min(2),
        }
    };
    let fits = records.iter().take(HEADER_DEPTH).map(fit).enumerate();
    fits.rev().max_by_key(|(_, fit)| *fit).unwrap_or_default()
}

pub fn rows(
    records: Vec<TableLine>,
    file: &Source,
    columns: &[&str],
    problems: &Problems,
) -> Vec<Node> {
    let (at, _) = find_header(&records, columns);
    let mut records = records.into_iter().skip(at);
    let Some(header) = records.next() else {
        return Vec::new();
    };
    let mut seen = HashSet::new();
    let mut names = Vec::new();
    for (_, written) in &header.cells {
        let wanted = columns.iter().find(|name| **name == &**written);
        let is_taken = |name: &&&str| header.filled().any(|cell| cell == **name);
        let wanted = wanted.or_else(|| {
            columns
                .iter()
                .filter(|n| !is_taken(n))
                .find(|n| same_key(n, written))
        });
        let name: Rc<str> = wanted.map_or_else(|| Rc::clone(written), |name| (*name).into());
        let is_new = seen.insert(Rc::clone(&name));
        if !is_new && wanted.is_some() {
            let problem = Problem::error(
                Code::DuplicateKey,
                format!("two columns are called {}", quote(&name)),
            );
            problems.add(
                problem
                    .at(&file.at_line(header.line))
                    .remedy("Rename or remove one."),
            );
        }
        names.push(Some(name).filter(|name| is_new && !name.is_empty()));
    }
    let width = header
        .cells
        .iter()
        .rposition(|(_, name)| !name.is_empty())
        .map_or(0, |last| last + 1);
    let row = |record: TableLine| {
        let source = file.at_line(record.line);
        if let Some((_, extra)) = record
            .cells
            .iter()
            .skip(width)
            .find(|(_, text)| !text.is_empty())
        {
            let message = format!(
                "{} lies beyond the last column of the header on line {}",
                quote(extra),
                header.line
            );
            let remedy =
                "Put double quotes around a value that holds the separator, or name the column.";
            problems.add(
                Problem::error(Code::BadTable, message)
                    .at(&source)
                    .remedy(remedy),
            );
        }
        let cells = record
            .cells
            .into_iter()
            .map(|(kind, text)| Value::Scalar(kind, text));
        let cells = cells.chain(std::iter::repeat(Value::Null));
        let entries = names.iter().zip(cells).filter_map(|(name, value)| {
            let is_empty = matches!(&value, Value::Scalar(_, text) if text.is_empty());
            Some((
                name.clone()?,
                Node {
                    value: if is_empty { Value::Null } else { value },
                    source: source.clone(),
                },
            ))
        });
        Node::map(entries.collect(), source.clone())
    };
    // Joined exports repeat their header.
    records
        .filter(|record| !record.filled().eq(header.filled()))
        .map(row)
        .collect()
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

/// Counts a table as the rectangle that its rows become.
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
