//! A stdio MCP server with fixed answers.

use std::io::{self, BufRead, Write};

use serde_json::{Value, json};
use skilltrial_core::{Expected, MockServer, MockTool, Pattern};

/// Starts the error that answers a call whose input is not what the mock expects.
pub const BREACH: &str = "The call breaks the mock's expectation: ";

/// The hidden subcommand that calls [`serve`].
pub const SUBCOMMAND: &str = "mock-mcp";

const PROTOCOL: &str = "2025-06-18";

/// Answers one JSON-RPC message a line until the input ends.
pub fn serve(server: &MockServer, input: impl BufRead, mut output: impl Write) -> io::Result<()> {
    for line in input.split(b'\n') {
        let line = line?;
        if line.trim_ascii().is_empty() {
            continue;
        }
        let (id, answer) = match serde_json::from_slice::<Value>(&line) {
            Ok(Value::Object(message)) => {
                // Notifications and replies get no answer.
                let (Some(id), Some(method)) = (message.get("id"), message.get("method")) else {
                    continue;
                };
                let params = message.get("params").unwrap_or(&Value::Null);
                (
                    id.clone(),
                    answer(server, method.as_str().unwrap_or_default(), params),
                )
            }
            Ok(_) => (
                Value::Null,
                Err((-32600, "Expected one JSON object.".to_owned())),
            ),
            Err(error) => (Value::Null, Err((-32700, error.to_string()))),
        };
        let reply = match answer {
            Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
            Err((code, text)) => {
                json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": text}})
            }
        };
        writeln!(output, "{reply}")?;
        output.flush()?;
    }
    Ok(())
}

fn answer(server: &MockServer, method: &str, params: &Value) -> Result<Value, (i32, String)> {
    match method {
        "initialize" => Ok(json!({
            "protocolVersion": params["protocolVersion"].as_str().unwrap_or(PROTOCOL),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": server.name, "version": env!("CARGO_PKG_VERSION")},
        })),
        "ping" => Ok(json!({})),
        "tools/list" => {
            let listed = |tool: &MockTool| json!({"name": tool.name, "description": tool.description, "inputSchema": tool.input_schema});
            Ok(json!({"tools": server.tools.iter().map(listed).collect::<Vec<_>>()}))
        }
        "tools/call" => {
            let tool = server
                .tools
                .iter()
                .find(|tool| params["name"] == *tool.name);
            let tool =
                tool.ok_or_else(|| (-32602, format!("There is no tool {}.", params["name"])))?;
            let (text, failed) = match call(tool, &params["arguments"]) {
                Ok(text) => (text, false),
                Err(text) => (text, true),
            };
            Ok(json!({"content": [{"type": "text", "text": text}], "isError": failed}))
        }
        _ => Err((-32601, format!("There is no method {method}."))),
    }
}

/// The tool's reply, or its error.
pub fn call(tool: &MockTool, input: &Value) -> Result<String, String> {
    for (path, expected) in &tool.expect {
        let found = field(input, path);
        if !found.is_some_and(|value| meets(value, expected)) {
            let found = found.map_or("missing".to_owned(), Value::to_string);
            return Err(format!(
                "{BREACH}`{path}` must {} but is {found}.",
                describe(expected)
            ));
        }
    }
    let text_at = |path: &str| field(input, path).map(text).unwrap_or_default();
    let from_input = |inner: &str| inner.strip_prefix("input.").map(|path| Ok(text_at(path)));
    // A file's name may end in `{input.x}`, so the last two of a run of braces close the
    // placeholder.
    let reply = fill(&tool.reply, ("{{", "}}"), |inner| {
        let Some(name) = inner.strip_prefix("file:") else {
            return from_input(inner);
        };
        Some(fill(name.trim(), ("{", "}"), from_input).and_then(|name| {
            let file = tool.files.get(name.trim_start_matches("./"));
            file.cloned()
                .ok_or_else(|| format!("The mock has no file {name}."))
        }))
    })?;
    if tool.error { Err(reply) } else { Ok(reply) }
}

/// One pass, so that what is filled in is never read as a placeholder. Unknown ones stay as
/// written.
fn fill(
    template: &str,
    (open, close): (&str, &str),
    value: impl Fn(&str) -> Option<Result<String, String>>,
) -> Result<String, String> {
    let mut filled = String::new();
    let mut rest = template;
    while let Some(start) = rest.find(open) {
        filled += &rest[..start];
        let inside = &rest[start + open.len()..];
        let end = inside.find(close).map(|end| {
            let unclosed = inside[..end].matches('{').count() > inside[..end].matches('}').count();
            end + usize::from(unclosed && inside[end + 1..].starts_with(close))
        });
        match end.and_then(|end| Some((value(inside[..end].trim())?, end))) {
            Some((text, end)) => {
                filled += &text?;
                rest = &inside[end + close.len()..];
            }
            None => {
                filled.push('{');
                rest = &rest[start + 1..];
            }
        }
    }
    Ok(filled + rest)
}

fn field<'a>(input: &'a Value, path: &str) -> Option<&'a Value> {
    path.split('.').try_fold(input, |value, key| match value {
        Value::Array(items) => items.get(key.parse::<usize>().ok()?),
        _ => value.get(key),
    })
}

fn text(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

fn meets(value: &Value, expected: &Expected) -> bool {
    match expected {
        Expected::Type(name) => match value {
            Value::String(_) => name == "string",
            Value::Number(number) => name == "number" || (name == "integer" && !number.is_f64()),
            Value::Bool(_) => name == "boolean",
            Value::Array(_) => name == "array",
            Value::Object(_) => name == "object",
            Value::Null => false,
        },
        Expected::Matches(pattern) => Pattern::new(pattern, pattern)
            .is_ok_and(|pattern| matches!(pattern.find(&text(value)), Ok(Some(_)))),
        Expected::OneOf(values) => values.iter().any(|allowed| text(allowed) == text(value)),
    }
}

fn describe(expected: &Expected) -> String {
    match expected {
        Expected::Type(name) => format!("be of type {name}"),
        Expected::Matches(pattern) => format!("match /{pattern}/"),
        Expected::OneOf(values) => {
            format!(
                "be {}",
                values
                    .iter()
                    .map(Value::to_string)
                    .collect::<Vec<_>>()
                    .join(" or ")
            )
        }
    }
}
