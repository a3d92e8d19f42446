//! Rows from JSONL, JSON, CSV, TSV and xlsx files.

mod delimited;
mod table;
mod workbook;

use std::path::Path;

use skilltrial_core::{Code, Problem, Source};

use crate::document::Node;
use crate::problems::Problems;
use crate::{document, encoding, limits, paths};

pub use delimited::table_cells;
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
            return problems.ok(Err(problem
                .at(&file)
                .remedy("Save it as xlsx, CSV or JSONL.")));
        }
        "yaml" | "yml" => listed(&document::load(path, problems)?),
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

/// One row a line, or one document, whatever the file's name says.
fn json_rows(text: &str, file: &Source, problems: &Problems) -> Option<Vec<Node>> {
    let lines = || {
        (1..)
            .zip(text.lines())
            .filter(|(_, line)| !line.trim().is_empty())
    };
    let first = lines().next().map_or("", |(_, line)| line.trim());
    if first.starts_with('[') || first == "{" || paths::extension(&file.file) == "json" {
        let is_line_by_line = lines().nth(1).is_some() && document::parse_json(first, file).is_ok();
        if !is_line_by_line {
            let root = document::accept(document::parse_json(text, file), "JSON", file, problems)?;
            return Some(listed(&root));
        }
    }
    if lines().nth(limits::ROWS).is_some() {
        return problems.ok(Err(too_many_rows(file)));
    }
    let (mut rows, mut values) = (Vec::new(), 0);
    for (number, line) in lines() {
        // Joining files leaves their byte-order marks in the middle.
        let parsed =
            document::parse_json(line.trim_start_matches('\u{feff}'), &file.at_line(number));
        let is_over_limit = parsed.as_ref().is_err_and(|error| error.over_limit);
        values += parsed.as_ref().map_or(0, |parsed| parsed.values);
        rows.extend(document::accept(parsed, "JSON", file, problems));
        if is_over_limit {
            return None;
        }
        if values > limits::CELLS {
            return problems.ok(Err(table::too_many_cells(file)));
        }
    }
    Some(rows)
}

/// The rows of a list, of a map around one list of rows, or the one row that the document is.
fn listed(root: &Node) -> Vec<Node> {
    let holds_rows = |node: &&Node| {
        node.items()
            .first()
            .is_some_and(|row| row.as_map().is_some())
    };
    let mut lists = root
        .entries()
        .iter()
        .map(|(_, node)| node)
        .filter(holds_rows);
    let wrapped = lists
        .next()
        .filter(|_| lists.next().is_none() && root.find("id").is_none());
    wrapped
        .unwrap_or(root)
        .as_list()
        .map_or_else(|| vec![root.clone()], <[Node]>::to_vec)
}
