//! The MCP servers of a session: the suite's own, and our mocks. Claude Code and Copilot CLI
//! take them, and report on them, in the same form.

use std::io;
use std::path::PathBuf;

use serde_json::json;
use skilltrial_core::{Cause, Unmeasured};
use skilltrial_models::mock_mcp;

use crate::wire::lenient_structs;
use crate::{AgentRequest, Sandbox};

lenient_structs! {
    /// A server, and how far the agent got with starting it.
    pub(crate) struct McpServer {
        pub name: String,
        pub status: String,
    }
}

/// Writes the file that lists the servers, if there is any. `write` makes a file that the session
/// can read.
pub(crate) fn config(
    request: &AgentRequest<'_>,
    sandbox: &Sandbox<'_>,
    write: impl Fn(&str, &str) -> io::Result<PathBuf>,
) -> io::Result<Option<PathBuf>> {
    let mut servers = request.settings.mcp_servers.clone();
    for (number, mock) in request.settings.mocks.iter().enumerate() {
        let name = format!("server-{number}.json");
        let file = write(&name, &serde_json::to_string(mock)?)?;
        let server = json!({
            "command": sandbox.host.own_program().to_string_lossy(),
            "args": [mock_mcp::SUBCOMMAND, file.to_string_lossy()],
        });
        servers.insert(mock.name.clone(), server);
    }
    if servers.is_empty() {
        return Ok(None);
    }
    write("mcp.json", &json!({ "mcpServers": servers }).to_string()).map(Some)
}

/// An agent carries on without a server that failed, and the skill would take the blame.
pub(crate) fn failure(servers: &[McpServer]) -> Option<Unmeasured> {
    for server in servers {
        let how = match server.status.as_str() {
            "failed" => "did not start",
            "needs-auth" => "asks for a login",
            _ => continue,
        };
        let detail = format!("the MCP server {} {how}", json!(server.name));
        return Some(Unmeasured::new(Cause::SetupFailed, detail));
    }
    None
}
