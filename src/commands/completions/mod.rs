//! `completions`: what is generated from the command line's own definition.

mod command_tree;
mod man;
mod reference;

use clap::ValueEnum;
use clap_complete::Shell;
use serde_json::json;
use skilltrial_core::{Code, Problem};

use super::CommandResult;
use crate::invocation::Invocation;
use crate::output::{Exit, SCHEMA};

#[derive(clap::Args)]
pub struct Args {
    /// A shell, `man` for the man page, or `markdown` for the command reference
    #[arg(value_enum)]
    kind: Generated,
}

#[derive(Clone, Copy, ValueEnum)]
enum Generated {
    Bash,
    Zsh,
    Fish,
    Elvish,
    Powershell,
    Man,
    Markdown,
}

pub(super) fn completions(args: Args, invocation: &Invocation) -> CommandResult {
    let text = match args.kind {
        Generated::Bash => script(Shell::Bash),
        Generated::Zsh => script(Shell::Zsh),
        Generated::Fish => script(Shell::Fish),
        Generated::Elvish => script(Shell::Elvish),
        Generated::Powershell => script(Shell::PowerShell),
        Generated::Man => man::page(&command_tree::built())
            .map_err(|error| Problem::error(Code::OutputUnwritable, error.to_string()))?,
        Generated::Markdown => reference::markdown(&command_tree::built()),
    };
    let document = json!({"schema": SCHEMA, "text": text});
    invocation.output.show(&document, |_| text);
    Ok(Exit::OK)
}

fn script(shell: Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(
        shell,
        &mut command_tree::public(),
        "skilltrial",
        &mut script,
    );
    String::from_utf8_lossy(&script).into_owned()
}
