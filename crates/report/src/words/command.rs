//! A next step as a command that can be pasted into a POSIX shell.

use serde_json::Value;
use skilltrial_core::text::shell_quote;
use skilltrial_summary::{NextStep, RunArguments};

/// Which of a run's flags a subcommand accepts.
#[derive(Clone, Copy)]
enum AcceptedFlags {
    All,
    None,
    Selection,
    Optimize,
    Improve,
}

pub fn of(step: &NextStep) -> String {
    use AcceptedFlags::{All, Improve, Optimize, Selection};
    match step {
        NextStep::Run(arguments) => command("run", arguments, All),
        NextStep::Resume(arguments) => command("run", arguments, All) + " --resume",
        NextStep::RunFresh(arguments) => command("run", arguments, All) + " --fresh",
        NextStep::Plan(arguments) => command("plan", arguments, All),
        NextStep::ListCases(arguments) => command("list", arguments, Selection),
        NextStep::Lint(arguments) => command("lint", arguments, Selection),
        NextStep::Review(arguments) => command("serve", arguments, AcceptedFlags::None),
        NextStep::TuneDescription(arguments) => command("optimize", arguments, Optimize),
        NextStep::ReviseBody(arguments) => command("improve", arguments, Improve),
        NextStep::Regrade { run } => format!("skilltrial regrade {}", quote(run)),
        NextStep::Diagnose => "skilltrial doctor".to_owned(),
    }
}

fn command(subcommand: &str, arguments: &RunArguments, accepted: AcceptedFlags) -> String {
    let mut words = vec!["skilltrial".to_owned(), subcommand.to_owned()];
    words.extend(arguments.paths.iter().cloned());
    for (name, value) in &arguments.flags {
        let values = match value {
            Value::Array(values) => values.as_slice(),
            single => std::slice::from_ref(single),
        };
        if !accepted.includes(name, values) {
            continue;
        }
        let flag = format!("--{}", name.replace('_', "-"));
        for value in values {
            match value {
                Value::Bool(false) => {}
                Value::Bool(true) => words.push(flag.clone()),
                Value::String(text) => words.extend([flag.clone(), text.clone()]),
                number => words.extend([flag.clone(), number.to_string()]),
            }
        }
    }
    let quoted: Vec<String> = words.iter().map(|word| quote(word)).collect();
    quoted.join(" ")
}

impl AcceptedFlags {
    fn includes(self, name: &str, values: &[Value]) -> bool {
        let is_authoring_flag = match name {
            "skill" | "library" | "isolation" | "env" | "timeout" => true,
            // The authoring commands take one agent and one model, not a matrix.
            "agent" | "model" => values.len() <= 1,
            _ => false,
        };
        match self {
            Self::All => true,
            Self::None => false,
            Self::Selection => matches!(name, "skill" | "experiment" | "set"),
            Self::Optimize => is_authoring_flag || name == "window",
            Self::Improve => is_authoring_flag || matches!(name, "allow_tools" | "judge_model"),
        }
    }
}

fn quote(word: &str) -> String {
    // `shell_quote` would also quote `KEY=a,b` and words in other alphabets, which read better
    // bare.
    let is_plain = |character: char| character.is_alphanumeric() || "_-./:@+,=".contains(character);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    shell_quote(word)
}
