//! Reads a test file from a text that is not on the disk.

use std::path::Path;

use skilltrial_core::{Problem, Source, Suite};

use crate::document::Node;
use crate::reader::Reader;
use crate::request::ReadRequest;
use crate::test_file::TestFile;
use crate::{dataset, document, experiment, paths, registry};

/// The suites and problems that the file would give if it held this text. `None` unless the file is
/// JSON, JSONL or YAML.
pub fn read_unsaved(
    path: &Path,
    text: &str,
    request: &ReadRequest,
) -> Option<(Vec<Suite>, Vec<Problem>)> {
    if !matches!(
        paths::extension(path).as_str(),
        "json" | "jsonl" | "ndjson" | "yaml" | "yml"
    ) {
        return None;
    }
    let reader = Reader::new(request);
    let layers = experiment::read(&reader);
    let file = parse(path, text, &reader).map(|root| TestFile {
        path,
        root,
        expected: true,
        named: false,
        layers: &layers,
    });
    let suites = file
        .map(|file| registry::read_parsed(file, &reader))
        .unwrap_or_default();
    Some((suites, reader.problems.take()))
}

pub fn is_line_by_line(path: &Path, text: &str) -> bool {
    matches!(paths::extension(path).as_str(), "jsonl" | "ndjson")
        && !text.trim_start().starts_with('[')
}

pub fn parse(path: &Path, text: &str, reader: &Reader) -> Option<Node> {
    if !is_line_by_line(path, text) {
        return document::parse(text, path, &reader.problems);
    }
    let file = Source::file(path);
    let mut rows = Vec::new();
    for (number, line) in dataset::filled_lines(text) {
        let parsed = document::parse_json(line, &file.at_line(number));
        rows.push(document::accept(parsed, "JSON", &file, &reader.problems)?);
    }
    Some(Node::list(rows, file.at_line(1)))
}
