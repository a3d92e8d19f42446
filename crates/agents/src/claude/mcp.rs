//! The MCP servers of a session: the suite's own, and our mocks.

use std::io;
use std::path::PathBuf;

use serde_json::{Value, json};
use skilltrial_core::{Cause, Unmeasured};
use skilltrial_models::mock_mcp;

use crate::{AgentRequest, Sandbox};

/// The file for `--mcp-config`, if there is any server. `write` makes a file that the session can read.
pub(super) fn config(
    brief: &AgentRequest<'_>,
    sandbox: &Sandbox<'_>,
    write: &dyn Fn(&str, &str) -> io::Result<PathBuf>,
) -> io::Result<Option<PathBuf>> {
    let mut servers = brief.settings.mcp_servers.clone();
    for (number, mock) in brief.settings.mocks.iter().enumerate() {
        let file = write(
            &format!("server-{number}.json"),
            &serde_json::to_string(mock)?,
        )?;
        let command = sandbox.host.own_program().to_string_lossy();
        servers.insert(
            mock.name.clone(),
            json!({"command": command, "args": [mock_mcp::SUBCOMMAND, file.to_string_lossy()]}),
        );
    }
    (!servers.is_empty())
        .then(|| write("mcp.json", &json!({ "mcpServers": servers }).to_string()))
        .transpose()
}

/// Claude Code carries on without a server that failed, and the skill would take the blame.
pub(super) fn failure(event: &Value) -> Option<Unmeasured> {
    let servers = event["mcp_servers"]
        .as_array()
        .filter(|_| event["subtype"] == "init")?;
    let server = servers
        .iter()
        .find(|it| it["status"] == "failed" || it["status"] == "needs-auth")?;
    let how = if server["status"] == "failed" {
        "did not start"
    } else {
        "asks for a login"
    };
    Some(Unmeasured::new(
        Cause::SetupFailed,
        format!("the MCP server {} {how}", server["name"]),
    ))
}
