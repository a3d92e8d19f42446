//! `mcp`: the MCP server on stdio. Stdout belongs to the protocol.

use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::json;
use skilltrial_agents::Host;
use skilltrial_core::{Code, Options, Problem};
use skilltrial_engine::Jobs;
use skilltrial_mcp::{Server, Setup};

use super::Outcome;
use crate::cli::dollars;
use crate::output::{Exit, SCHEMA, tell};
use crate::session::Session;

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

pub(super) fn mcp(args: Args, session: &Session) -> Outcome {
    if args.setup || std::io::stdin().is_terminal() {
        let setup = setup(&args, session)?;
        session.output.show(&json!({"schema": SCHEMA, "setup": setup, "problems": []}), |_| {
            format!("{setup}\nThen ask the agent to test a skill, or use the evaluate-skill prompt.\n")
        });
        return Ok(Exit::OK);
    }
    session.catch_signals();
    let Err(problem) = serve(&args, session) else {
        return Ok(Exit::OK);
    };
    tell(&skilltrial_report::problems(
        &[problem],
        &Default::default(),
    ));
    Ok(Exit::INVALID)
}

fn serve(args: &Args, session: &Session) -> Result<(), Problem> {
    let host = Host::new(session.host.variables().clone())
        .map_err(|error| Problem::error(Code::McpFailed, error.to_string()))?;
    let caps = Options {
        max_cost: args.max_cost,
        max_trials: args.max_trials,
        ..Options::default()
    };
    Server::new(project(args, session)?, Jobs::new(Arc::new(host)), caps)
        .serve_stdio(&session.cancel)
}

fn project(args: &Args, session: &Session) -> Result<PathBuf, Problem> {
    let folder = session.cwd.join(args.project.clone().unwrap_or_default());
    folder
        .canonicalize()
        .ok()
        .filter(|real| real.is_dir())
        .ok_or_else(|| {
            Problem::error(
                Code::NoSuchPath,
                format!("{} is no folder", folder.display()),
            )
            .remedy("give --project the folder that holds your skills")
        })
}

fn setup(args: &Args, session: &Session) -> Result<Setup, Problem> {
    let mut arguments = vec!["mcp".to_owned()];
    if args.project.is_some() {
        arguments.extend([
            "--project".into(),
            project(args, session)?.display().to_string(),
        ]);
    }
    arguments.extend(
        args.max_cost
            .into_iter()
            .flat_map(|usd| ["--max-cost".into(), usd.to_string()]),
    );
    arguments.extend(
        args.max_trials
            .into_iter()
            .flat_map(|most| ["--max-trials".into(), most.to_string()]),
    );
    // The bare name outlives an upgrade, which may move the program.
    let own = session.host.own_program();
    let is_on_path = session
        .host
        .program("skilltrial")
        .and_then(|it| it.canonicalize().ok())
        .as_deref()
        == Some(own);
    Ok(Setup::stdio(
        &if is_on_path {
            "skilltrial".into()
        } else {
            own.to_string_lossy()
        },
        &arguments,
    ))
}
