//! The `skilltrial` command. `cli` defines the arguments, and `commands` has one module for each command.

mod approval;
mod browser;
mod cli;
mod commands;
mod dialogue;
mod editor;
mod exit;
mod invocation;
mod logging;
mod output;
mod progress;

use std::process::ExitCode;

use clap::FromArgMatches;
use clap::error::ErrorKind;
use skilltrial_core::{Code, Problem};

use cli::Cli;
use output::{Exit, Output};

fn main() -> ExitCode {
    logging::start();
    let matches = cli::command().try_get_matches();
    let exit = match matches.and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(cli) => commands::dispatch(cli),
        Err(error) => usage_error(&error),
    };
    let Exit(code) = if exit == Exit::OK && output::was_lost() {
        Exit::NOT_MEASURED
    } else {
        exit
    };
    ExitCode::from(code)
}

/// With `--json`, stdout holds one document even when the arguments make no sense.
fn usage_error(error: &clap::Error) -> Exit {
    _ = error.print();
    if matches!(
        error.kind(),
        ErrorKind::DisplayHelp | ErrorKind::DisplayVersion
    ) {
        return Exit::OK;
    }
    if std::env::args_os().any(|argument| argument == "--json") {
        let text = error.to_string();
        let message = text
            .lines()
            .next()
            .unwrap_or_default()
            .trim_start_matches("error: ");
        Output::new(true, false).invalid(vec![
            Problem::error(Code::Usage, message).remedy("see `skilltrial --help`"),
        ]);
    }
    Exit::INVALID
}
