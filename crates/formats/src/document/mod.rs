//! One tree for YAML, JSON and tables, in which every value knows where it was written.

mod json;
mod node;
mod pyyaml;
mod syntax;
mod words;
mod yaml;

use std::path::Path;

use skilltrial_core::{Code, Problem, Source};

use crate::problems::{Problems, quote};
use crate::{encoding, limits};

pub use json::parse as parse_json;
pub use node::{Node, ScalarKind, Value};
pub use syntax::{Parsed, SyntaxError};
pub use words::{same_key, split_list, truth};
pub use yaml::parse as parse_yaml;

/// Reads a YAML or JSON file.
pub fn load(path: &Path, problems: &Problems) -> Option<Node> {
    parse(
        &encoding::read_text(path, limits::FILE_BYTES, problems)?,
        path,
        problems,
    )
}

pub fn parse(text: &str, path: &Path, problems: &Problems) -> Option<Node> {
    let start = Source::file(path).at_line(1);
    if path
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
    {
        return accept(parse_json(text, &start), "JSON", &start, problems);
    }
    // YAML parsers refuse some JSON, such as tab indentation and surrogate pairs.
    if text.trim_start().starts_with(['{', '['])
        && let Ok(parsed) = parse_json(text, &start)
    {
        return accept(Ok(parsed), "YAML", &start, problems);
    }
    accept(pyyaml::parse(text, &start), "YAML", &start, problems)
}

/// Reports a syntax error or repeated keys, and returns the tree if there is one.
pub fn accept(
    parsed: Result<Parsed, SyntaxError>,
    language: &str,
    file: &Source,
    problems: &Problems,
) -> Option<Node> {
    let parsed = problems
        .ok(parsed.map_err(|error| error.problem(language).at(&file.at_line(error.line))))?;
    for (key, node) in &parsed.repeated {
        let message = format!(
            "{} is written twice, and only this last one counts",
            quote(key)
        );
        problems.add(
            Problem::warning(Code::DuplicateKey, message)
                .at(&node.source)
                .remedy("Merge the two."),
        );
    }
    Some(parsed.root)
}
