//! The command reference, `docs/cli.md`.

use clap::{Arg, Command};
use skilltrial_core::text::one_line;

use super::command_tree::descendants;

const START: &str = "\
# Commands

<!-- Generated. Update it with: cargo run -- completions markdown > docs/cli.md -->

`skilltrial COMMAND --help` prints the same. [skilltrial.yaml](configuration.md) can hold \
defaults for the flags of `run`.
";
/// Commands that share at least this many flags with `run` only name them.
const SHARED_WITH_RUN: usize = 6;

pub(super) fn markdown(root: &Command) -> String {
    let mut page = format!("{START}\n| Command | Job |\n|---|---|\n");
    for command in root.get_subcommands() {
        let name = command.get_name();
        page += &format!("| [`{name}`](#{name}) | {} |\n", cell(&about(command)));
    }
    let global = table(root.get_arguments().filter(|arg| arg.is_global_set()));
    page += &format!("\nEvery command takes these:\n\n{global}");
    let exit_codes = root.get_after_help().cloned().unwrap_or_default();
    page += &format!("\n```text\n{exit_codes}\n```\n");

    let rows_of_run: Vec<String> = match root.find_subcommand("run") {
        Some(run) => own_arguments(run).map(row).collect(),
        None => Vec::new(),
    };
    for command in descendants(root) {
        page += &command_section(command, &rows_of_run);
    }
    page
}

fn command_section(command: &Command, rows_of_run: &[String]) -> String {
    let full_name = command.get_bin_name().unwrap_or_default();
    let name = full_name.trim_start_matches("skilltrial ");
    let usage = command.clone().render_usage();
    let mut section = format!(
        "\n## {name}\n\n{}.\n\n```text\n{usage}\n```\n",
        about(command).trim_end_matches('.')
    );
    let (mut shared, mut own): (Vec<_>, Vec<_>) = own_arguments(command)
        .partition(|arg| name != "run" && !arg.is_positional() && rows_of_run.contains(&row(arg)));
    if shared.len() < SHARED_WITH_RUN {
        own.append(&mut shared);
    }
    if !own.is_empty() {
        section += &format!("\n{}", table(own.into_iter()));
    }
    if !shared.is_empty() {
        let names = shared.iter().filter_map(|arg| arg.get_long());
        let flags: Vec<String> = names.map(|name| format!("`--{name}`")).collect();
        section += &format!("\nAs for [`run`](#run): {}.\n", flags.join(", "));
    }
    section
}

fn about(command: &Command) -> String {
    command
        .get_about()
        .map(ToString::to_string)
        .unwrap_or_default()
}

fn own_arguments(command: &Command) -> impl Iterator<Item = &Arg> {
    command
        .get_arguments()
        .filter(|arg| !arg.is_global_set() && !arg.is_hide_set() && arg.get_id() != "help")
}

fn table<'a>(arguments: impl Iterator<Item = &'a Arg>) -> String {
    format!(
        "| Argument | Meaning |\n|---|---|\n{}",
        String::from_iter(arguments.map(row))
    )
}

fn row(arg: &Arg) -> String {
    let short = match arg.get_short() {
        Some(short) => format!("-{short}, "),
        None => String::new(),
    };
    let usage = cell(&arg.to_string());
    let meaning = cell(&meaning(arg)).replace('<', "\\<");
    format!("| `{short}{usage}` | {meaning} |\n")
}

/// An argument's help, with its choices, its default and its aliases.
fn meaning(arg: &Arg) -> String {
    let mut meaning = arg.get_help().map(ToString::to_string).unwrap_or_default();
    if arg.get_action().takes_values() {
        let values = arg.get_possible_values();
        let choices: Vec<&str> = values.iter().map(|value| value.get_name()).collect();
        if !choices.is_empty() {
            meaning += &format!(" [one of: `{}`]", choices.join("`, `"));
        }
        if let Some(default) = arg.get_default_values().first() {
            meaning += &format!(" [default: {}]", default.display());
        }
    }
    for alias in arg.get_all_aliases().unwrap_or_default() {
        meaning += &format!(" [also: `--{alias}`]");
    }
    meaning
}

fn cell(text: &str) -> String {
    one_line(text).replace('|', "\\|")
}
