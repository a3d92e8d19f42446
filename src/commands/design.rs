//! `design`: drafts the tests that a skill lacks.

use skilltrial_author::{DesignOptions, Work, Workflow};
use skilltrial_core::{Code, Options, Problem};
use skilltrial_engine::{Request, Selection};

use super::authoring::{self, Consent};
use super::{Outcome, Refusal};
use crate::cli::Authoring;
use crate::dialogue::is_interactive;
use crate::output::tell;
use crate::session::Session;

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
    #[command(flatten)]
    flags: Authoring,
}

pub(super) fn design(
    Args {
        rows,
        tasks,
        from_run,
        flags,
    }: Args,
    session: &Session,
) -> Outcome {
    let work = Work::Design(DesignOptions {
        rows: rows.map(usize::from),
        tasks: tasks.map(usize::from),
        from_run,
    });
    let request = flags.request(Options::default(), &session.cwd);
    authoring::carry_out(
        (Workflow::Design, work),
        &flags,
        request,
        Consent::new(flags.yes, false),
        session,
    )
}

/// For `run` on one skill with no tests. Gives whether tests were saved, and then takes their cost off the cap.
pub(super) fn offer(
    selection: &Selection,
    request: &mut Request,
    session: &Session,
) -> Result<bool, Refusal> {
    let [skill] = selection.skills.as_slice() else {
        return Ok(false);
    };
    let mut errors = selection
        .problems
        .iter()
        .filter(|problem| problem.is_error());
    let has_no_tests = selection.has_errors()
        && errors
            .all(|it| it.code == Code::NoCases && it.file.as_deref() == Some(&skill.source.file));
    // In CI, tests that have gone missing must fail the job and not be replaced.
    let yes = request.flags.yes == Some(true) && !session.host.is_ci();
    if !has_no_tests || request.resume || request.shard.is_some() || !(yes || is_interactive()) {
        return Ok(false);
    }
    tell(&format!(
        "{} has no tests. A model can draft some, and the run then goes on.",
        skilltrial_report::neutralise(&skill.name)
    ));
    let mut outcome = authoring::spend(
        Work::Design(DesignOptions::default()),
        request.clone(),
        None,
        session,
    )?;
    if outcome.proposal.is_none() {
        return Err(Refusal(
            [outcome.problems, selection.problems.clone()].concat(),
        ));
    }
    tell(&authoring::describe(&outcome, &session.output.style));
    if !authoring::save(&mut outcome, Consent::new(yes, false), session)? {
        return Err(
            Problem::error(Code::Declined, "no test was saved, so nothing was run")
                .remedy("`skilltrial design` shows the drafts again")
                .into(),
        );
    }
    let spent = outcome.spend.cost.known().unwrap_or(0.0);
    request.flags.max_cost = selection.options.max_cost.map(|max| (max - spent).max(0.0));
    Ok(true)
}
