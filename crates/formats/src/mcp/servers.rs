//! Real MCP servers, written as in `.mcp.json`.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Map, Value, json};
use skilltrial_core::Code;

use crate::fields::{Field, Fields};
use crate::paths;
use crate::problems::quote;

/// A map of servers by name, or the path of a file that holds one, with or without `mcpServers` around it.
pub fn servers(field: Field) -> Option<BTreeMap<String, Value>> {
    let root = field.inline_or_file()?;
    let entries = field
        .reader
        .field(field.name, root.get("mcpServers").unwrap_or(&root))
        .entries();
    Some(
        entries
            .filter_map(|entry| Some((name_in_tools(entry.name), server(&entry.fields()?)?)))
            .collect(),
    )
}

/// A server's name as Claude Code spells it in `mcp__<server>__<tool>`.
pub fn name_in_tools(name: &str) -> String {
    name.replace(
        |sign: char| !sign.is_ascii_alphanumeric() && sign != '-',
        "_",
    )
}

fn server(fields: &Fields) -> Option<Value> {
    let map = |key| -> Map<_, _> {
        fields
            .entries(key)
            .filter_map(|entry| Some((entry.name.to_owned(), json!(expand(entry)?))))
            .collect()
    };
    let kind = fields.read("type", |kind| kind.one_of(&["stdio", "http", "sse"]));
    let start = fields
        .at_most_one(&["command", "url"])
        .or_else(|| fields.missing("command"))?;
    let server = match start.name {
        "url" => {
            json!({"type": kind.unwrap_or("http"), "url": expand(start)?, "headers": map("headers")})
        }
        _ => json!({"command": word(start)?, "args": fields.each("args", word), "env": map("env")}),
    };
    for other in fields.others() {
        other.not_applied("Remove it.");
    }
    Some(server)
}

/// A server starts in the trial's workspace, so a word that names one of the author's files is made absolute.
fn word(field: Field) -> Option<String> {
    let word = expand(field)?;
    let looks_like_path =
        word.contains('/') || (field.name == "args" && Path::new(&word).extension().is_some());
    if looks_like_path
        && !word.starts_with('/')
        && let Some(file) = paths::existing(field.folder(), &word)
    {
        return Some(file.to_string_lossy().into_owned());
    }
    Some(word)
}

/// Fills in `${NAME}` and `${NAME:-default}`. `CLAUDE_PLUGIN_ROOT` is the folder of the file.
fn expand(field: Field) -> Option<String> {
    let mut pieces = field.str()?.split("${");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    let folder = field.folder().to_string_lossy();
    for piece in pieces {
        let (inside, rest) = piece
            .split_once('}')
            .or_else(|| field.expected("text in which each `${` has its `}`"))?;
        let (name, default) = inside
            .split_once(":-")
            .map_or((inside, None), |(name, default)| (name, Some(default)));
        let value = if name == "CLAUDE_PLUGIN_ROOT" {
            Some(&*folder)
        } else {
            field.reader.variable(name).or(default)
        };
        let Some(value) = value else {
            let message = format!("the variable {} is not set", quote(name));
            let remedy = format!("Export it, or write `${{{name}:-a default}}`.");
            return field.reject(Code::UnsetVariable, message, remedy);
        };
        text.extend([value, rest]);
    }
    Some(text)
}
