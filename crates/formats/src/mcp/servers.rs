//! Real MCP servers, written as in `.mcp.json`.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Map, Value, json};
use skilltrial_core::Code;

use crate::fields::{Field, Fields};
use crate::problems::quote;
use crate::{document, paths};

/// A map of servers by name, or the path of a file that holds one, with or without `mcpServers` around it.
pub fn servers(field: Field) -> Option<BTreeMap<String, Value>> {
    let root = match field.node.as_str() {
        Some(_) => document::load(&field.existing_path()?, &field.reader.problems)?,
        None => field.node.clone(),
    };
    let entries = field
        .reader
        .field(field.name, root.get("mcpServers").unwrap_or(&root))
        .entries();
    Some(
        entries
            .filter_map(|entry| Some((in_tool_names(entry.name), server(&entry.fields()?)?)))
            .collect(),
    )
}

/// A server's name as Claude Code spells it in `mcp__<server>__<tool>`.
pub fn in_tool_names(name: &str) -> String {
    name.replace(
        |sign: char| !sign.is_ascii_alphanumeric() && sign != '-',
        "_",
    )
}

fn server(fields: &Fields) -> Option<Value> {
    let map = |key| -> Map<_, _> {
        let entries = fields.get(key).into_iter().flat_map(Field::entries);
        entries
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
    fields
        .others()
        .into_iter()
        .for_each(|other| other.not_applied("Remove it."));
    Some(server)
}

/// A server starts in the trial's workspace, so a word that names one of the author's files is made absolute.
fn word(field: Field) -> Option<String> {
    let word = expand(field)?;
    let looks_like_path =
        word.contains('/') || (field.name == "args" && Path::new(&word).extension().is_some());
    let file = paths::existing(field.folder(), &word)
        .filter(|_| looks_like_path && !word.starts_with('/'));
    Some(file.map_or(word, |file| file.to_string_lossy().into_owned()))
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
        let set = field
            .reader
            .request
            .variables
            .get(name)
            .map(String::as_str)
            .filter(|value| !value.is_empty());
        let value = (name == "CLAUDE_PLUGIN_ROOT")
            .then_some(&*folder)
            .or(set)
            .or(default)
            .or_else(|| {
                let remedy = format!("Export it, or write `${{{name}:-a default}}`.");
                field.reject(
                    Code::UnsetVariable,
                    format!("the variable {} is not set", quote(name)),
                    remedy,
                )
            })?;
        text.extend([value, rest]);
    }
    Some(text)
}
