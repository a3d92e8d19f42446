//! `serve`: the workbench in the browser.

use std::io::IsTerminal;

use serde_json::json;
use skilltrial_agents::Host;
use skilltrial_core::{Code, Problem};
use skilltrial_workbench::Workbench;

use super::{Outcome, Refusal, lint};
use crate::browser;
use crate::cli::{RunFlags, Target};
use crate::output::{Exit, SCHEMA, tell};
use crate::session::Session;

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

pub(super) fn serve(args: Args, session: &Session) -> Outcome {
    // Faults in the files are for the workbench to show and mend. A path that is not there is not.
    let mut problems = lint::read(args.target.clone(), session).problems;
    problems.retain(|problem| problem.code == Code::NoSuchPath);
    if !problems.is_empty() {
        return Err(Refusal(problems));
    }
    let host = Host::new(session.host.variables().clone()).map_err(|error| {
        Problem::error(Code::CannotServe, error.to_string()).remedy("install skilltrial again")
    })?;
    let request = args.target.request(args.flags.into(), &session.cwd);
    let workbench = Workbench::bind(request, host, args.port, session.cancel.clone())?;
    let (url, mcp) = (workbench.url(), workbench.mcp_setup());
    session.catch_signals();
    session
        .output
        .show(&json!({"schema": SCHEMA, "url": url, "mcp": mcp}), |_| {
            format!("{url}\n")
        });
    tell(
        "The workbench is running. Whoever has this address can edit and spend, until Ctrl-C stops it.",
    );
    tell(&format!(
        "\nTo let your own agent use it over MCP until then:\n{mcp}"
    ));
    if !args.no_open && std::io::stdout().is_terminal() {
        browser::open(url.as_ref(), &session.host);
    }
    workbench.serve()?;
    Ok(Exit::OK)
}
