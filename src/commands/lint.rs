//! `lint`: faults in skills and their tests, found without running anything.

use skilltrial_core::text::count;
use skilltrial_core::{Code, Problem, Severity};

use super::CommandResult;
use super::listing::Listing;
use crate::cli::Target;
use crate::invocation::Invocation;
use crate::output::Exit;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub target: Target,
    /// Also show notes: advice on style, and on agents that the project is not for
    #[arg(long)]
    pub pedantic: bool,
    /// Leave out the findings with these codes
    #[arg(long, value_name = "CODE", value_delimiter = ',')]
    pub silence: Vec<String>,
}

pub(super) fn lint(args: Args, invocation: &Invocation) -> CommandResult {
    let mut project = invocation.open_project(args.target);
    project.silence_also(&args.silence);
    let mut problems = project.lint();
    let notes = number_of(Severity::Note, &problems);
    if !args.pedantic {
        problems.retain(|problem| problem.severity != Severity::Note);
    }
    let found_nothing = project.skills().is_empty()
        && project.suites().is_empty()
        && !problems.iter().any(Problem::is_error);
    if found_nothing {
        problems.push(
            Problem::error(Code::NoCases, "no skill and no test file was found").remedy(
                "name a folder that holds a SKILL.md; fixtures and hidden folders are not searched",
            ),
        );
    }
    let listing = Listing::new(
        project.skills(),
        project.suites(),
        invocation.tidy(problems),
    );
    invocation.output.show(&listing, |style| {
        let problems = skilltrial_report::grouped_problems(&listing.problems, style);
        let tally = tally(&listing.problems, notes, args.pedantic);
        format!("{problems}{}: {tally}\n", listing.totals())
    });
    if found_nothing || !project.missing_paths().is_empty() {
        Ok(Exit::INVALID)
    } else if listing.has_errors() {
        Ok(Exit::FAILED)
    } else {
        Ok(Exit::OK)
    }
}

/// Counts the problems, as in `0 errors, 1 warning; --pedantic adds 2 notes`.
fn tally(problems: &[Problem], notes: usize, are_notes_shown: bool) -> String {
    let errors = count(number_of(Severity::Error, problems), "error");
    let warnings = count(number_of(Severity::Warning, problems), "warning");
    if notes == 0 {
        return format!("{errors}, {warnings}");
    }
    let notes = count(notes, "note");
    if are_notes_shown {
        format!("{errors}, {warnings}, {notes}")
    } else {
        format!("{errors}, {warnings}; --pedantic adds {notes}")
    }
}

fn number_of(severity: Severity, problems: &[Problem]) -> usize {
    let matching = problems.iter().filter(|it| it.severity == severity);
    matching.count()
}
