//! Rows from JSONL, JSON, CSV, TSV and xlsx files.

mod delimited;
mod table;
mod workbook;

use std::path::Path;

use skilltrial_core::{Code, Problem, Source};

use crate::document::Node;
use crate::problems::Problems;
use crate::{document, encoding, limits, paths};

pub use delimited::{WrittenRecord, table_cells, written_records};
pub use table::too_many_rows;

/// Whether the name is that of a file of rows, other than plain JSON or YAML.
pub fn is_table(path: &Path) -> bool {
    matches!(
        paths::extension(path).as_str(),
        "jsonl" | "ndjson" | "csv" | "tsv" | "xlsx"
    )
}

/// Each row is a map. `columns` are the fields that the caller will look for, by which a table's header is found.
pub fn read_rows(path: &Path, columns: &[&str], problems: &Problems) -> Option<Vec<Node>> {
    let file = Source::file(path).at_line(1);
    let rows = match paths::extension(path).as_str() {
        "xlsx" | "xlsm" => workbook::read(&file, columns, problems)?,
        "xls" | "ods" | "numbers" | "parquet" => {
            let problem = Problem::error(
                Code::Unsupported,
                "datasets of this file type cannot be read",
            );
            return problems.fail(problem.at(&file).remedy("Save it as xlsx, CSV or JSONL."));
        }
        "yaml" | "yml" => rows_of(&document::load(path, problems)?),
        extension => {
            let text = encoding::read_text(path, limits::DATASET_BYTES, problems)?;
            let is_json = matches!(extension, "json" | "jsonl" | "ndjson")
                || (!matches!(extension, "csv" | "tsv")
                    && text.trim_start().starts_with(['{', '[']));
            if is_json {
                json_rows(&text, &file, problems)?
            } else {
                delimited::read(&text, &file, columns, problems)?
            }
        }
    };
    Some(maps_only(rows, problems))
}

/// Drops and reports each row that is not a map.
pub fn maps_only(mut rows: Vec<Node>, problems: &Problems) -> Vec<Node> {
    rows.retain(|row| {
        if row.as_map().is_none() {
            let problem =
                Problem::error(Code::BadValue, "this row is not a map of fields").at(&row.source);
            problems.add(problem.remedy(r#"Write it like {"id": "a", "prompt": "..."}."#));
        }
        row.as_map().is_some()
    });
    rows
}

/// Reads one row a line, or one document, whatever the file's name says.
fn json_rows(text: &str, file: &Source, problems: &Problems) -> Option<Vec<Node>> {
    if is_one_document(text, file) {
        let root = document::accept(document::parse_json(text, file), "JSON", file, problems)?;
        return Some(rows_of(&root));
    }
    if filled_lines(text).nth(limits::ROWS).is_some() {
        return problems.fail(too_many_rows(file));
    }
    let mut rows = Vec::new();
    let mut values = 0;
    for (number, line) in filled_lines(text) {
        // Joining files leaves their byte-order marks in the middle.
        let line = line.trim_start_matches('\u{feff}');
        let parsed = document::parse_json(line, &file.at_line(number));
        let is_over_limit = parsed.as_ref().is_err_and(|error| error.over_limit);
        values += parsed.as_ref().map_or(0, |parsed| parsed.values);
        rows.extend(document::accept(parsed, "JSON", file, problems));
        if is_over_limit {
            return None;
        }
        if values > limits::CELLS {
            return problems.fail(table::too_many_cells(file));
        }
    }
    Some(rows)
}

/// The lines that are not blank, each with its number.
pub fn filled_lines(text: &str) -> impl Iterator<Item = (u32, &str)> {
    (1..)
        .zip(text.lines())
        .filter(|(_, line)| !line.trim().is_empty())
}

fn is_one_document(text: &str, file: &Source) -> bool {
    let mut lines = filled_lines(text).map(|(_, line)| line.trim());
    let first = lines.next().unwrap_or_default();
    if !first.starts_with('[') && first != "{" && paths::extension(&file.file) != "json" {
        return false;
    }
    let is_line_by_line = lines.next().is_some() && document::parse_json(first, file).is_ok();
    !is_line_by_line
}

/// The rows of a list, of a map around one list of rows, or the one row that the document is.
fn rows_of(root: &Node) -> Vec<Node> {
    if let Some(rows) = root.as_list() {
        return rows.to_vec();
    }
    let mut lists = Vec::new();
    for (_, node) in root.entries() {
        if node
            .items()
            .first()
            .is_some_and(|row| row.as_map().is_some())
        {
            lists.push(node.items());
        }
    }
    match lists[..] {
        [rows] if root.find("id").is_none() => rows.to_vec(),
        _ => vec![root.clone()],
    }
}
