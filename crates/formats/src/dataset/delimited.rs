//! Reads CSV and its relatives. The `csv` crate is not used, since it lets a quote that is never
//! closed swallow the rows after it without an error.

use skilltrial_core::{Code, Problem, Source};

use super::table;
use super::table::{HEADER_DEPTH, TableLine};
use crate::document::{Node, ScalarKind};
use crate::limits;
use crate::problems::Problems;

const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];

pub fn read(text: &str, file: &Source, columns: &[&str], problems: &Problems) -> Option<Vec<Node>> {
    let mut records = Vec::new();
    let mut width = 0;
    for record in Splitter::new(text, separator(text, columns)) {
        let record = problems.ok(record.map_err(|line| {
            Problem::error(
                Code::BadTable,
                "a quote opens here and is not closed at the end of a value",
            )
            .at(&file.at_line(line))
            .remedy("Close it, and double each quote inside a quoted value.")
        }))?;
        // A table pasted from a chat keeps its code fence.
        if matches!(&record.cells[..], [(_, only)] if only.starts_with("```")) {
            continue;
        }
        width = width.max(record.cells.len());
        records.push(record);
        problems.ok(table::check_size(records.len(), width, file))?;
    }
    Some(table::rows(records, file, columns, problems))
}

/// Every line of a CSV or TSV text as its cells. `None` if a quote is not closed.
pub fn table_cells(text: &str) -> Option<Vec<Vec<String>>> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let cells = |record: TableLine| {
        record
            .cells
            .into_iter()
            .map(|(_, text)| text.to_string())
            .collect()
    };
    Splitter::new(&text, separator(&text, &[]))
        .map(|record| record.ok().map(cells))
        .collect()
}

/// A record of a table, with the text that it was read from.
pub struct WrittenRecord<'a> {
    pub cells: Vec<String>,
    /// It includes the empty lines before the record, and the line break after it.
    pub text: &'a str,
}

/// The separator and the records of a text that is to be edited. `None` if a quote is not closed.
pub fn written_records<'a>(
    text: &'a str,
    columns: &[&str],
) -> Option<(char, Vec<WrittenRecord<'a>>)> {
    let separator = separator(text, columns);
    let mut splitter = Splitter::new(text, separator);
    let mut records = Vec::new();
    loop {
        let before = splitter.rest;
        let Some(record) = splitter.next() else {
            return Some((separator, records));
        };
        let cells = record.ok()?.cells.into_iter();
        records.push(WrittenRecord {
            cells: cells.map(|(_, text)| text.to_string()).collect(),
            text: &before[..before.len() - splitter.rest.len()],
        });
    }
}

/// The separator under which the header fits best. The earlier one wins a tie.
fn separator(text: &str, columns: &[&str]) -> char {
    let fit = |separator: &char| {
        let top = Splitter::new(text, *separator)
            .map_while(Result::ok)
            .take(HEADER_DEPTH);
        table::find_header(&top.collect::<Vec<_>>(), columns).1
    };
    SEPARATORS.into_iter().rev().max_by_key(fit).unwrap_or(',')
}

/// Yields records, or the line of a quote that is not closed.
struct Splitter<'a> {
    rest: &'a str,
    separator: char,
    line: u32,
}

impl<'a> Splitter<'a> {
    fn new(text: &'a str, separator: char) -> Self {
        Self {
            rest: text,
            separator,
            line: 1,
        }
    }

    fn cell(&mut self) -> Result<(ScalarKind, std::rc::Rc<str>), u32> {
        let ends = [self.separator, '\n'];
        if let Some(inside) = self.rest.trim_start_matches(' ').strip_prefix('"') {
            let (value, after) = quoted(inside).ok_or(self.line)?;
            let after = after.trim_start_matches(' ');
            if after.is_empty() || after.starts_with(ends) {
                self.line += value.matches('\n').count() as u32;
                self.rest = after;
                return Ok((ScalarKind::Text, value.replace("\"\"", "\"").trim().into()));
            }
            // `"Quoted" words and more` on one line is a value that merely starts with a quote.
            if value.contains(ends) {
                return Err(self.line);
            }
        }
        let (value, rest) = self
            .rest
            .split_at(self.rest.find(ends).unwrap_or(self.rest.len()));
        self.rest = rest;
        Ok((ScalarKind::Text, value.trim().into()))
    }
}

/// The text up to the closing quote, and what follows that.
fn quoted(inside: &str) -> Option<(&str, &str)> {
    let mut rest = inside;
    loop {
        let (_, after) = rest.split_once('"')?;
        match after.strip_prefix('"') {
            Some(more) => rest = more,
            None => return Some((inside.get(..inside.len() - after.len() - 1)?, after)),
        }
    }
}

impl Iterator for Splitter<'_> {
    type Item = Result<TableLine, u32>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut record = TableLine {
            line: self.line,
            cells: Vec::new(),
        };
        while !self.rest.is_empty() {
            match self.cell() {
                Ok(cell) if record.cells.len() <= limits::COLUMNS => record.cells.push(cell),
                Ok(_) => {}
                Err(line) => return Some(Err(line)),
            }
            let mut chars = self.rest.chars();
            let end = chars.next();
            self.rest = chars.as_str();
            if end == Some(self.separator) && !self.rest.is_empty() {
                continue;
            }
            self.line += 1;
            if record.cells.iter().any(|(_, text)| !text.is_empty()) {
                return Some(Ok(record));
            }
            record.line = self.line;
            record.cells.clear();
        }
        None
    }
}
