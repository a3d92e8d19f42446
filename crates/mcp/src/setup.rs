//! The one line that connects a client.

use std::fmt;

use serde::Serialize;
use serde_json::{Value, json};
use skilltrial_agents::quote;

#[derive(Serialize)]
pub struct Setup {
    pub claude_code: String,
    pub vs_code: String,
    /// The entry for any other client's list of servers.
    pub server: Value,
}

impl Setup {
    pub fn stdio(program: &str, arguments: &[String]) -> Self {
        let words = Vec::from_iter(
            [program]
                .into_iter()
                .chain(arguments.iter().map(String::as_str))
                .map(word),
        );
        Self::new(
            format!("claude mcp add skilltrial -- {}", words.join(" ")),
            json!({"type": "stdio", "command": program, "args": arguments}),
        )
    }

    pub fn http(url: &str, token: &str) -> Self {
        let header = quote(&format!("Authorization: Bearer {token}"));
        Self::new(
            format!(
                "claude mcp add --transport http skilltrial {} --header {header}",
                word(url)
            ),
            json!({"type": "http", "url": url, "headers": {"Authorization": format!("Bearer {token}")}}),
        )
    }

    fn new(claude_code: String, server: Value) -> Self {
        let mut named = serde_json::Map::from_iter([("name".to_owned(), json!("skilltrial"))]);
        named.extend(server.as_object().cloned().unwrap_or_default());
        Self {
            claude_code,
            vs_code: format!("code --add-mcp {}", quote(&json!(named).to_string())),
            server,
        }
    }
}

impl fmt::Display for Setup {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            formatter,
            "Claude Code:\n  {}\nVS Code:\n  {}",
            self.claude_code, self.vs_code
        )
    }
}

/// Quoted only if a shell would misread it.
fn word(text: &str) -> String {
    let is_plain = text
        .chars()
        .all(|it| it.is_ascii_alphanumeric() || "-_./:".contains(it));
    if is_plain {
        text.to_owned()
    } else {
        quote(text)
    }
}
