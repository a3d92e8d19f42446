//! The `-D path=value` overrides of the command line.

use skilltrial_core::{Code, Problem, Source};

use super::tree::set;
use crate::document::Node;
use crate::problems::{quote, suggest};
use crate::reader::Reader;
use crate::{document, limits, paths};

/// Stands for the file of values given with `-D`, so that their paths start from the working directory.
const COMMAND_LINE: &str = "(command line)";

const OVERRIDABLE: [&str; 3] = ["agent", "run_limits", "sandbox"];

/// Reads `agent.model=x` as the map `{agent: {model: x}}`. The value is YAML, or else plain text.
pub fn read_override(text: &str, reader: &Reader) -> Result<Node, Problem> {
    let fail =
        |cause: &str| Problem::error(Code::BadOverride, format!("`-D` {} {cause}", quote(text)));
    let usage = "Write it like `-D run_limits.max_turns=20`.";
    let (path, value) = text
        .split_once('=')
        .ok_or_else(|| fail("has no `=`").remedy(usage))?;
    let keys: Vec<&str> = path.trim().split('.').collect();
    let [block, _, ..] = keys[..] else {
        return Err(fail("names no key inside a block").remedy(usage));
    };
    if keys.len() > limits::NESTING || keys.contains(&"") {
        return Err(fail("is not a path of keys").remedy(usage));
    }
    if !OVERRIDABLE.contains(&block) {
        return Err(fail("is outside the blocks that can be overridden")
            .remedy(suggest(block, &OVERRIDABLE)));
    }
    let source = Source::file(reader.cwd.join(COMMAND_LINE));
    let parsed = document::parse_yaml(value, &source)
        .ok()
        .map(|parsed| parsed.root);
    // `system_prompt=Note: be brief` is text, not a map.
    let parsed =
        parsed.filter(|node| node.as_map().is_none() || value.trim_start().starts_with('{'));
    let value = parsed.unwrap_or_else(|| Node::text(value, source.clone()));
    Ok(set(&Node::map(Vec::new(), source), &keys, value))
}

/// Says of a problem in a value given with `-D` that it is there, in place of a file and line.
pub fn blame_override(problem: Problem) -> Problem {
    match &problem.file {
        Some(file) if paths::name(file) == COMMAND_LINE => Problem {
            message: format!("in `-D`: {}", problem.message),
            file: None,
            line: None,
            ..problem
        },
        _ => problem,
    }
}
