//! `completions`: what is generated from the command line's own definition.

mod reference;

use std::io;

use clap::{Command, CommandFactory, ValueEnum};
use clap_complete::Shell;
use clap_mangen::Man;
use skilltrial_core::{Code, Problem};

use super::Outcome;
use crate::cli::Cli;
use crate::output::{Exit, SCHEMA};
use crate::session::Session;

#[derive(clap::Args)]
pub struct Args {
    /// A shell, `man` for the man page, or `markdown` for the command reference
    #[arg(value_enum)]
    kind: Kind,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    Bash,
    Zsh,
    Fish,
    Elvish,
    Powershell,
    Man,
    Markdown,
}

pub(super) fn completions(args: Args, session: &Session) -> Outcome {
    let text = match args.kind {
        Kind::Bash => script(Shell::Bash),
        Kind::Zsh => script(Shell::Zsh),
        Kind::Fish => script(Shell::Fish),
        Kind::Elvish => script(Shell::Elvish),
        Kind::Powershell => script(Shell::PowerShell),
        Kind::Man => {
            man_page().map_err(|error| Problem::error(Code::OutputUnwritable, error.to_string()))?
        }
        Kind::Markdown => reference::markdown(&built()),
    };
    session
        .output
        .show(&serde_json::json!({"schema": SCHEMA, "text": text}), |_| {
            text.clone()
        });
    Ok(Exit::OK)
}

/// The command line without the hidden commands, which the generators would offer too.
fn public() -> Command {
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

fn built() -> Command {
    let mut command = public();
    command.build();
    command
}

fn script(shell: Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut public(), "skilltrial", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

/// Every command below this one, each before its own subcommands.
fn descendants(command: &Command) -> Vec<&Command> {
    let children = command
        .get_subcommands()
        .filter(|child| child.get_name() != "help");
    children
        .flat_map(|child| [vec![child], descendants(child)].concat())
        .collect()
}

/// One page for all commands, so that one file installs it.
fn man_page() -> io::Result<String> {
    type Section = fn(&Man, &mut dyn io::Write) -> io::Result<()>;
    let render = |command: &Command, sections: &[Section]| -> io::Result<String> {
        let (man, mut roff) = (Man::new(command.clone()), Vec::new());
        sections
            .iter()
            .try_for_each(|section| section(&man, &mut roff))?;
        Ok(String::from_utf8_lossy(&roff).into_owned())
    };
    let root = built();
    let start = [
        Man::render_title,
        Man::render_name_section,
        Man::render_synopsis_section,
        Man::render_options_section,
    ];
    let mut page = render(&root, &start)?;
    for command in descendants(&root) {
        let name = command
            .get_bin_name()
            .unwrap_or(command.get_name())
            .to_uppercase();
        let own = command.clone().mut_args(|arg| {
            let is_shared = arg.is_global_set() || arg.get_id() == "help";
            let is_hidden = arg.is_hide_set();
            arg.hide(is_shared || is_hidden)
        });
        page += &format!(".SH \"{name}\"\n");
        page += &render(&own, &[Man::render_description_section])?.replace(".SH DESCRIPTION\n", "");
        page += &render(&own, &[Man::render_options_section])?.replace(".SH ", ".SS ");
    }
    let exit_codes = render(&root, &[Man::render_extra_section])?;
    Ok(page + &exit_codes.replace(".SH EXTRA\n", ".SH \"EXIT STATUS\"\n.nf\n"))
}
