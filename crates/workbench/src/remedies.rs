//! Advice in the workbench's own terms. The crates below it write theirs for the command line.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use skilltrial_core::{Code, Problem};

use crate::pages::settings;

/// Each command as advice quotes it, and the button that does the same.
const BUTTONS: [(&str, &str); 8] = [
    ("ablate", "Measure the parts"),
    ("design", "Draft tests"),
    ("improve", "Improve the body"),
    ("optimize", "Optimise the description"),
    ("regrade", "Grade again"),
    ("run --resume", "Continue"),
    ("version", "Versions"),
    ("lint", "Lint"),
];

/// Advice that reads badly word for word, and what stands in its place.
const PHRASES: [(&str, &str); 12] = [
    (
        "`skilltrial run --against without-skill`",
        "a run against “no skill”",
    ),
    (
        "continue with --resume and without it",
        "start it again without that cap",
    ),
    (
        "import again with --replace",
        "import again with “Replace” ticked",
    ),
    ("give the same command with --resume", "start it again"),
    ("give the command again with --resume", "start it again"),
    ("give the command again", "start it again"),
    ("continue with --resume", "start it again"),
    ("--resume runs them again", "start it again to run them"),
    ("pass --accept-unconfirmed", "use “Apply anyway”"),
    (
        "`ablate --show` prints this again",
        "“See the parts” shows this again",
    ),
    (
        "; --rows and --tasks draft more, and --from-run adds checks",
        "",
    ),
    (
        ", and untested ones are cut only with --untested-too",
        ", and untested ones stay",
    ),
];

static COMMAND: LazyLock<Regex> = LazyLock::new(|| pattern("`skilltrial ([^`]+)`"));
static FLAG: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(\b(?:pass|use|try) |^|\B)--([a-z][a-z-]*)"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// Gives the problem a remedy that names buttons and fields.
pub fn reword(problem: &mut Problem) {
    // In other messages a flag may be part of a user's own text.
    if problem.message.starts_with("--") || problem.code == Code::CostUnknown {
        problem.message = with_buttons(&problem.message);
    }
    let own = match problem.code {
        Code::NoCases => "add tests on the skill’s page, or use “Draft tests” there",
        Code::UncappedRun => "fill in the cap, and estimate again",
        Code::AlreadyExists => "tick “Replace” to save it as a version and replace it",
        Code::WhichSkill => "give names or paths under “Which skills”",
        Code::NoAblation => "use “Measure the parts” on the skill’s page first",
        Code::FileChanged => {
            "start the work again; replies and trials that still fit are not paid for twice"
        }
        Code::ResumeChanged => "undo that change, or start a new run from the skill’s page",
        Code::Stopped => "start it again, and it goes on from where it stopped",
        _ => {
            problem.remedy = problem.remedy.as_deref().map(advice);
            return;
        }
    };
    problem.remedy = Some(own.to_owned());
}

/// Names the button or field in place of each command or flag. What is left needs a terminal: a page
/// grants no tool, variable or folder, and cannot set up the machine.
pub fn advice(text: &str) -> String {
    let text = with_buttons(text);
    if FLAG.is_match(&text) || COMMAND.is_match(&text) {
        return format!("{text} (this takes a terminal)");
    }
    text
}

/// Like [`advice`], for a sentence that only mentions a flag or a command in passing.
pub fn with_buttons(text: &str) -> String {
    let mut text = text.to_owned();
    for (phrase, own) in PHRASES {
        text = text.replace(phrase, own);
    }
    let text = COMMAND.replace_all(&text, |found: &Captures| {
        match BUTTONS
            .iter()
            .find(|(command, _)| found[1].starts_with(command))
        {
            Some((_, button)) => format!("“{button}”"),
            None => found[0].to_owned(),
        }
    });
    let text = FLAG.replace_all(&text, |found: &Captures| {
        match settings::label_of(&found[2].replace('-', "_")) {
            Some(label) if found[1].is_empty() => format!("“{label}”"),
            Some(label) => format!("set “{label}”"),
            None => found[0].to_owned(),
        }
    });
    text.into_owned()
}
