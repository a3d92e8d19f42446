//! The commands as the generators see them.

use clap::{Command, CommandFactory};

use crate::cli::Cli;

/// The command line without the hidden commands, which the generators would offer too.
pub(super) fn public() -> Command {
    let cli = Cli::command();
    Command::new("skilltrial")
        .version(env!("CARGO_PKG_VERSION"))
        .about(cli.get_about().cloned().unwrap_or_default())
        .after_help(cli.get_after_help().cloned().unwrap_or_default())
        .subcommand_required(true)
        .disable_help_subcommand(true)
        .args(cli.get_arguments())
        .subcommands(
            cli.get_subcommands()
                .filter(|command| !command.is_hide_set())
                .cloned(),
        )
}

/// The same, once clap has given each command its full name and the global flags.
pub(super) fn built() -> Command {
    let mut command = public();
    command.build();
    command
}

/// Every command below this one, each before its own subcommands.
pub(super) fn descendants(command: &Command) -> Vec<&Command> {
    let mut found = Vec::new();
    for child in command.get_subcommands() {
        if child.get_name() != "help" {
            found.push(child);
            found.extend(descendants(child));
        }
    }
    found
}
