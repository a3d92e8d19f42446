//! `serve`: the workbench in the browser.

use std::io::IsTerminal;

use serde_json::json;
use skilltrial_agents::Host;
use skilltrial_core::{Code, Problem};
use skilltrial_mcp::{Server, Setup};
use skilltrial_workbench::Workbench;

use super::{CommandResult, InvalidInput};
use crate::browser;
use crate::cli::{RunFlags, Target};
use crate::invocation::Invocation;
use crate::output::{Exit, SCHEMA, tell};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// The port on 127.0.0.1 [default: 4748, or any that is free]
    #[arg(long)]
    port: Option<u16>,
    /// Only print the address [default without a terminal]
    #[arg(long)]
    no_open: bool,
    /// Defaults for the runs that are started in the workbench.
    #[command(flatten)]
    flags: RunFlags,
}

pub(super) fn serve(args: Args, invocation: &Invocation) -> CommandResult {
    // The workbench shows and mends faults in the files, so only a missing path stops it.
    let missing = invocation.open_project(args.target.clone()).missing_paths();
    if !missing.is_empty() {
        return Err(InvalidInput(missing));
    }
    let host = Host::new(invocation.host.variables().clone()).map_err(|error| {
        Problem::error(Code::CannotServe, error.to_string()).remedy("install skilltrial again")
    })?;
    let request = args.target.request(args.flags.into(), &invocation.cwd);
    let flags = request.flags.clone();
    let workbench = Workbench::bind(request, host, args.port, invocation.cancel.clone())?;
    let mcp_server = Server::new(invocation.cwd.clone(), workbench.jobs().clone(), flags);
    let mcp = Setup::http(&format!("{}/mcp", workbench.origin()), workbench.token());
    let url = workbench.url();
    invocation.catch_signals();
    let document = json!({"schema": SCHEMA, "url": url, "mcp": mcp});
    invocation.output.show(&document, |_| format!("{url}\n"));
    tell(
        "The workbench is running. Whoever has this address can edit and spend, until Ctrl-C \
         stops it.",
    );
    tell(&format!(
        "\nTo let your own agent use it over MCP until then:\n{mcp}"
    ));
    if !args.no_open && std::io::stdout().is_terminal() {
        browser::open(url.as_ref(), &invocation.host);
    }
    workbench.serve(mcp_server.router())?;
    Ok(Exit::OK)
}
