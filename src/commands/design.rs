//! `design`: drafts the tests that a skill lacks.

use skilltrial_author::{DesignOptions, WorkflowOptions};
use skilltrial_core::{Code, Options, Problem, Skill};
use skilltrial_engine::{RunRequest, Selection};

use super::authoring::save::{Consent, save};
use super::authoring::{self, show};
use super::{CommandResult, InvalidInput};
use crate::cli::AuthoringFlags;
use crate::dialogue::is_interactive;
use crate::invocation::Invocation;
use crate::output::tell;

#[derive(clap::Args)]
pub struct Args {
    /// Grow the trigger tests to this many, half of each label [default: 20]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(2..=2000))]
    rows: Option<u16>,
    /// Grow the tasks to this many [default: 3]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=50))]
    tasks: Option<u16>,
    /// Instead, propose checks from what the outputs of a run showed: `latest`, or a run's id or folder
    #[arg(long, value_name = "RUN", num_args = 0..=1, default_missing_value = "latest", conflicts_with_all = ["rows", "tasks"])]
    from_run: Option<String>,
    /// Instead, draft checks and at most --tasks new tasks for the parts that `ablate` found untested
    #[arg(long, conflicts_with_all = ["rows", "from_run"])]
    untested: bool,
    #[command(flatten)]
    flags: AuthoringFlags,
}

pub(super) fn design(args: Args, invocation: &Invocation) -> CommandResult {
    let options = WorkflowOptions::Design(DesignOptions {
        rows: args.rows.map(usize::from),
        tasks: args.tasks.map(usize::from),
        from_run: args.from_run,
        untested: args.untested,
    });
    let request = args.flags.request(Options::default(), &invocation.cwd);
    let consent = Consent::of(&args.flags);
    authoring::run_command(options, &args.flags, request, consent, invocation)
}

/// Offers to draft tests, when `run` is given one skill that has none. It returns whether tests
/// were saved, and then takes their cost off the request's cap.
pub(super) fn offer(
    selection: &Selection,
    request: &mut RunRequest,
    invocation: &Invocation,
) -> Result<bool, InvalidInput> {
    let Some(skill) = only_skill_without_tests(selection) else {
        return Ok(false);
    };
    if request.resume || request.shard.is_some() {
        return Ok(false);
    }
    // In CI, tests that have gone missing must fail the job and not be replaced.
    let consent = if request.flags.yes == Some(true) && !invocation.host.is_ci() {
        Consent::WhatIsWorthSaving
    } else if is_interactive() {
        Consent::Nothing
    } else {
        return Ok(false);
    };

    let name = skilltrial_report::neutralise(&skill.name);
    tell(&format!(
        "{name} has no tests. A model can draft some, and the run then goes on."
    ));
    let options = WorkflowOptions::Design(DesignOptions::default());
    let mut outcome = authoring::run_job(options, request.clone(), None, invocation)?;
    if outcome.proposal.is_none() {
        return Err(InvalidInput(
            [outcome.problems, selection.problems.clone()].concat(),
        ));
    }
    tell(&show::outcome(&outcome, &invocation.output.style));
    if !save(&mut outcome, consent, invocation)? {
        let problem = Problem::error(Code::Declined, "no test was saved, so nothing was run");
        return Err(problem
            .remedy("`skilltrial design` shows the drafts again")
            .into());
    }
    let spent = outcome.spend.usd_at_least();
    request.flags.max_cost = selection
        .settings
        .caps
        .max_cost
        .map(|max| (max - spent).max(0.0));
    Ok(true)
}

/// The selection's one skill, if its lack of tests is all that is wrong.
fn only_skill_without_tests(selection: &Selection) -> Option<&Skill> {
    let [skill] = selection.skills.as_slice() else {
        return None;
    };
    let is_lack_of_tests = |error: &Problem| {
        error.code == Code::NoCases && error.file.as_deref() == Some(&skill.source.file)
    };
    let mut errors = selection
        .problems
        .iter()
        .filter(|problem| problem.is_error());
    if selection.has_errors() && errors.all(is_lack_of_tests) {
        Some(skill)
    } else {
        None
    }
}
