//! The commands that connect a client to the server.

use std::fmt;

use serde::Serialize;
use serde_json::{Map, Value, json};
use skilltrial_core::text::shell_quote;

/// How to connect each kind of client. The commands are quoted for a POSIX shell.
#[derive(Serialize)]
pub struct Setup {
    pub claude_code: String,
    pub vs_code: String,
    /// The entry for any other client's list of servers.
    pub server: Value,
}

impl Setup {
    pub fn stdio(program: &str, arguments: &[String]) -> Self {
        let mut claude_code = format!("claude mcp add skilltrial -- {}", shell_quote(program));
        for argument in arguments {
            claude_code += &format!(" {}", shell_quote(argument));
        }
        let server = json!({"type": "stdio", "command": program, "args": arguments});
        Self::new(claude_code, server)
    }

    pub fn http(url: &str, token: &str) -> Self {
        let bearer = format!("Bearer {token}");
        let claude_code = format!(
            "claude mcp add --transport http skilltrial {} --header {}",
            shell_quote(url),
            shell_quote(&format!("Authorization: {bearer}"))
        );
        let server = json!({"type": "http", "url": url, "headers": {"Authorization": bearer}});
        Self::new(claude_code, server)
    }

    fn new(claude_code: String, server: Value) -> Self {
        let mut named_server = Map::from_iter([("name".to_owned(), json!("skilltrial"))]);
        named_server.extend(server.as_object().cloned().unwrap_or_default());
        let argument = shell_quote(&Value::Object(named_server).to_string());
        Self {
            claude_code,
            vs_code: format!("code --add-mcp {argument}"),
            server,
        }
    }
}

impl fmt::Display for Setup {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "Claude Code:\n  {}", self.claude_code)?;
        writeln!(formatter, "VS Code:\n  {}", self.vs_code)
    }
}
