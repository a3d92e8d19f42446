//! The command reference, `docs/cli.md`.

use clap::{Arg, Command};
use skilltrial_core::text::one_line;

use super::descendants;

const START: &str = "\
# Commands

<!-- Generated. Update it with: cargo run -- completions markdown > docs/cli.md -->

`skilltrial COMMAND --help` prints the same. [skilltrial.yaml](configuration.md) can hold defaults for the flags of `run`.
";
/// Commands that share at least this many flags with `run` only name them.
const SHARED_WITH_RUN: usize = 6;

pub(super) fn markdown(root: &Command) -> String {
    let mut page = format!("{START}\n| Command | Job |\n|---|---|\n");
    for command in root.get_subcommands() {
        page += &format!(
            "| [`{0}`](#{0}) | {1} |\n",
            command.get_name(),
            cell(&about(command))
        );
    }
    page += &format!(
        "\nEvery command takes these:\n\n{}",
        table(root.get_arguments().filter(|it| it.is_global_set()))
    );
    page += &format!(
        "\n```text\n{}\n```\n",
        root.get_after_help().cloned().unwrap_or_default()
    );

    let of_run: Vec<_> = root
        .find_subcommand("run")
        .into_iter()
        .flat_map(own_arguments)
        .map(row)
        .collect();
    for command in descendants(root) {
        let name = command
            .get_bin_name()
            .unwrap_or_default()
            .trim_start_matches("skilltrial ");
        let usage = command.clone().render_usage().to_string();
        page += &format!(
            "\n## {name}\n\n{}.\n\n```text\n{usage}\n```\n",
            about(command).trim_end_matches('.')
        );
        let (mut shared, mut own): (Vec<_>, Vec<_>) = own_arguments(command)
            .partition(|arg| name != "run" && !arg.is_positional() && of_run.contains(&row(arg)));
        if shared.len() < SHARED_WITH_RUN {
            own.append(&mut shared);
        }
        if !own.is_empty() {
            page += &format!("\n{}", table(own.into_iter()));
        }
        if !shared.is_empty() {
            let flags = Vec::from_iter(
                shared
                    .iter()
                    .filter_map(|arg| Some(format!("`--{}`", arg.get_long()?))),
            );
            page += &format!("\nAs for [`run`](#run): {}.\n", flags.join(", "));
        }
    }
    page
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
    let short = arg
        .get_short()
        .map(|short| format!("-{short}, "))
        .unwrap_or_default();
    let mut meaning = arg.get_help().map(ToString::to_string).unwrap_or_default();
    if arg.get_action().takes_values() {
        let choices = Vec::from_iter(
            arg.get_possible_values()
                .iter()
                .map(|it| format!("`{}`", it.get_name())),
        );
        if !choices.is_empty() {
            meaning += &format!(" [one of: {}]", choices.join(", "));
        }
        meaning.extend(
            arg.get_default_values()
                .first()
                .map(|value| format!(" [default: {}]", value.display())),
        );
    }
    meaning.extend(
        arg.get_all_aliases()
            .into_iter()
            .flatten()
            .map(|alias| format!(" [also: `--{alias}`]")),
    );
    format!(
        "| `{short}{}` | {} |\n",
        cell(&arg.to_string()),
        cell(&meaning).replace('<', "\\<")
    )
}

fn cell(text: &str) -> String {
    one_line(text).replace('|', "\\|")
}
