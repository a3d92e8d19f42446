//! `mcp`: the MCP server on stdio. Stdout belongs to the protocol.

use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::json;
use skilltrial_agents::Host;
use skilltrial_core::{Code, Options, Problem};
use skilltrial_engine::RunJobs;
use skilltrial_mcp::{Server, Setup};
use skilltrial_report::Style;

use super::CommandResult;
use crate::cli::dollars;
use crate::invocation::Invocation;
use crate::output::{Exit, SCHEMA, tell};

#[derive(clap::Args)]
pub struct Args {
    /// Print the line that connects Claude Code or VS Code, and exit [default at a terminal]
    #[arg(long)]
    setup: bool,
    /// The project to serve, for clients that start servers elsewhere [default: .]
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// No run that a client starts costs more than this
    #[arg(long, value_name = "USD", value_parser = dollars)]
    max_cost: Option<f64>,
    /// No run that a client starts has more paid trials than this
    #[arg(long, value_name = "N")]
    max_trials: Option<NonZeroUsize>,
}

pub(super) fn mcp(args: Args, invocation: &Invocation) -> CommandResult {
    if args.setup || std::io::stdin().is_terminal() {
        let setup = client_setup(&args, invocation)?;
        let document = json!({"schema": SCHEMA, "setup": setup, "problems": []});
        let next = "Then ask the agent to test a skill, or use the evaluate-skill prompt.";
        invocation
            .output
            .show(&document, |_| format!("{setup}\n{next}\n"));
        return Ok(Exit::OK);
    }
    invocation.catch_signals();
    match serve(&args, invocation) {
        Ok(()) => Ok(Exit::OK),
        Err(problem) => {
            tell(&skilltrial_report::problems(&[problem], &Style::default()));
            Ok(Exit::INVALID)
        }
    }
}

fn serve(args: &Args, invocation: &Invocation) -> Result<(), Problem> {
    let host = Host::new(invocation.host.variables().clone())
        .map_err(|error| Problem::error(Code::McpFailed, error.to_string()))?;
    let caps = Options {
        max_cost: args.max_cost,
        max_trials: args.max_trials,
        ..Options::default()
    };
    Server::new(
        project_folder(args, invocation)?,
        RunJobs::new(Arc::new(host)),
        caps,
    )
    .serve_stdio(&invocation.cancel)
}

fn project_folder(args: &Args, invocation: &Invocation) -> Result<PathBuf, Problem> {
    let folder = invocation
        .cwd
        .join(args.project.clone().unwrap_or_default());
    match folder.canonicalize() {
        Ok(real) if real.is_dir() => Ok(real),
        _ => {
            let message = format!("{} is no folder", folder.display());
            Err(Problem::error(Code::NoSuchPath, message)
                .remedy("give --project the folder that holds your skills"))
        }
    }
}

/// How a client starts this server with the same flags.
fn client_setup(args: &Args, invocation: &Invocation) -> Result<Setup, Problem> {
    let mut arguments = vec!["mcp".to_owned()];
    if args.project.is_some() {
        let folder = project_folder(args, invocation)?;
        arguments.extend(["--project".into(), folder.display().to_string()]);
    }
    if let Some(usd) = args.max_cost {
        arguments.extend(["--max-cost".into(), usd.to_string()]);
    }
    if let Some(trials) = args.max_trials {
        arguments.extend(["--max-trials".into(), trials.to_string()]);
    }
    Ok(Setup::stdio(&program_name(&invocation.host), &arguments))
}

/// The bare name is preferred, since it outlives an upgrade that moves the program.
fn program_name(host: &Host) -> String {
    let own = host.own_program();
    if let Some(on_path) = host.program("skilltrial")
        && on_path.canonicalize().is_ok_and(|real| real == own)
    {
        "skilltrial".to_owned()
    } else {
        own.to_string_lossy().into_owned()
    }
}
