//! The top-level help, which groups the commands by what the user wants to do.

use std::fmt::Write;

use clap::{Command, CommandFactory};

use super::Cli;

const GROUPS: [(&str, &[&str]); 7] = [
    ("Get started", &["demo", "doctor", "init", "design"]),
    ("Test a skill", &["run", "plan", "list", "lint"]),
    (
        "Read the results",
        &["report", "compare", "regrade", "audit"],
    ),
    (
        "Make a skill better",
        &["optimize", "improve", "ablate", "usage"],
    ),
    (
        "Work in a browser, in your agent or in CI",
        &["serve", "mcp", "baseline", "merge"],
    ),
    ("Keep and share a skill", &["version", "import", "export"]),
    ("Housekeeping", &["clean", "schema", "completions"]),
];

/// The command line, with that help. Clap itself can only list commands under one heading.
pub fn command() -> Command {
    let command = Cli::command();
    let styles = command.get_styles();
    let (heading, literal) = (styles.get_header(), styles.get_literal());
    let mut groups = String::new();
    for (title, names) in GROUPS {
        _ = writeln!(groups, "{heading}{title}:{heading:#}");
        for name in names {
            let about = command.find_subcommand(name).and_then(Command::get_about);
            let about = about.cloned().unwrap_or_default();
            _ = writeln!(groups, "  {literal}{name:<13}{literal:#}{about}");
        }
        groups.push('\n');
    }
    let template = format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{groups}{heading}Options:{heading:#}\n{{options}}\n\n\
         `skilltrial help COMMAND` explains one command.{{after-help}}"
    );
    command.help_template(template)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_is_in_one_group() {
        let cli = Cli::command();
        let shown = cli.get_subcommands().filter(|it| !it.is_hide_set());
        let mut shown = Vec::from_iter(shown.map(Command::get_name));
        let mut grouped = GROUPS.map(|(_, names)| names).concat();
        shown.sort_unstable();
        grouped.sort_unstable();
        assert_eq!(shown, grouped);
    }
}
