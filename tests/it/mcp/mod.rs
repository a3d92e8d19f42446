//! The MCP server and the plugin that comes with it.

mod clients;
mod namesakes;
mod plugin;
mod runs;
mod tools;

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout};

use serde_json::{Value, json};

use crate::support::TestProject;

/// A minimal client over stdio, so that most tests need no outside program.
pub struct Client {
    server: Child,
    replies: BufReader<ChildStdout>,
    last_id: u64,
    /// The parameters of each progress notification so far.
    progress: Vec<Value>,
}

impl Client {
    pub fn start(project: &TestProject, flags: &str) -> Self {
        let mut command = project.command(&format!("mcp {flags}"));
        let mut server = command.stdin(std::process::Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        let mut client = Self {
            server,
            replies,
            last_id: 0,
            progress: Vec::new(),
        };
        let handshake = json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "test-client", "version": "1.2"},
        });
        client.request("initialize", handshake);
        client.send(json!({"method": "notifications/initialized"}));
        client
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    /// Sends a request without waiting, and gives its id.
    fn begin(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(json!({"id": self.last_id, "method": method, "params": params}));
        self.last_id
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        loop {
            let line = (&mut self.replies).lines().next().unwrap().unwrap();
            let message: Value = serde_json::from_str(&line).unwrap();
            if message["id"] == id {
                return message;
            } else if message["method"] == "notifications/progress" {
                self.progress.push(message["params"].clone());
            }
        }
    }

    #[track_caller]
    fn call_expecting(&mut self, tool: &str, arguments: Value, is_error: bool) -> ToolText {
        let params =
            json!({"name": tool, "arguments": arguments, "_meta": {"progressToken": self.last_id}});
        let message = self.request("tools/call", params);
        assert_eq!(message["result"]["isError"], is_error, "{tool}: {message}");
        ToolText(
            message["result"]["content"][0]["text"]
                .as_str()
                .unwrap()
                .to_owned(),
        )
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> ToolText {
        self.call_expecting(tool, arguments, false)
    }

    #[track_caller]
    fn refused(&mut self, tool: &str, arguments: Value) -> ToolText {
        self.call_expecting(tool, arguments, true)
    }
}

/// Hanging up is what ends a server.
impl Drop for Client {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        _ = self.server.wait();
    }
}

/// The text that a tool returned.
pub struct ToolText(String);

impl ToolText {
    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(self.0.contains(text), "no {text:?} in\n{}", self.0);
        self
    }

    #[track_caller]
    pub fn lacks(&self, text: &str) -> &Self {
        assert!(!self.0.contains(text), "{text:?} in\n{}", self.0);
        self
    }
}
