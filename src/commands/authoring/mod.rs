//! The steps that the authoring commands share: estimate, ask, spend, show the diff, ask, save.

mod editor;
pub mod explain;
pub mod save;
pub mod show;

use serde::Serialize;
use skilltrial_ablation::PartResult;
use skilltrial_author::{
    AuthorContext, AuthorEvent, AuthorJob, AuthorOutcome, Workflow, WorkflowOptions,
};
use skilltrial_core::{Code, Problem, Severity};
use skilltrial_engine::{RunRequest, select};
use skilltrial_report::neutralise;

use super::{CommandResult, InvalidInput};
use crate::approval::agree_to_lifting;
use crate::cli::AuthoringFlags;
use crate::dialogue::{ask, is_interactive};
use crate::invocation::Invocation;
use crate::output::{Exit, SCHEMA, print, tell};
use crate::progress::Progress;
use save::{Consent, save};

/// What `design`, `optimize`, `improve` and `ablate` print under `--json`.
#[derive(Serialize)]
struct OutcomeDocument<'a> {
    schema: u32,
    #[serde(flatten)]
    outcome: &'a AuthorOutcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    parts: Option<&'a [PartResult]>,
    applied: bool,
}

/// Runs one of those commands, from start to end.
pub(super) fn run_command(
    options: WorkflowOptions,
    flags: &AuthoringFlags,
    request: RunRequest,
    consent: Consent,
    invocation: &Invocation,
) -> CommandResult {
    if flags.undo {
        return undo(options.workflow(), &request, invocation);
    }
    let output = &invocation.output;
    let mut outcome = run_job(options, request, flags.author_model.clone(), invocation)?;
    if !output.json {
        print(&show::outcome(&outcome, &output.style));
    } else if is_interactive() && consent == Consent::Nothing {
        tell(&show::outcome(&outcome, &output.style));
    }
    let saved = save(&mut outcome, consent, invocation);
    let applied = saved == Ok(true);
    let exit = match saved {
        Ok(true) => Exit::OK,
        Ok(false) => end_unsaved(&outcome, invocation),
        Err(problem) => {
            let shown = invocation.tidy(vec![problem.clone()]);
            tell(&skilltrial_report::problems(&shown, &output.style));
            outcome.problems.push(problem);
            Exit::NOT_MEASURED
        }
    };
    let parts = outcome.coverage.as_ref().map_or(&[][..], |it| &it.parts);
    let document = OutcomeDocument {
        schema: SCHEMA,
        outcome: &outcome,
        parts: (outcome.workflow == Workflow::Ablate).then_some(parts),
        applied,
    };
    output.show(&document, |_| String::new());
    Ok(exit)
}

/// Shows the estimate, asks at a terminal, and spends.
pub(super) fn run_job(
    options: WorkflowOptions,
    request: RunRequest,
    author_model: Option<String>,
    invocation: &Invocation,
) -> Result<AuthorOutcome, InvalidInput> {
    let runs_trials = matches!(
        options,
        WorkflowOptions::Optimize(_) | WorkflowOptions::Improve(_) | WorkflowOptions::Ablate(_)
    );
    if runs_trials {
        let lifted = select(request.clone(), &invocation.host).lifted(&invocation.host);
        agree_to_lifting(lifted.as_ref(), &request.flags, invocation)?;
    }
    invocation.catch_signals();
    let progress = Progress::new();
    let listener = |event: AuthorEvent<'_>| match event {
        AuthorEvent::Step(text) => progress.step(&neutralise(text)),
        AuthorEvent::Run(event) => progress.on(event),
    };
    let context = AuthorContext {
        host: &invocation.host,
        request,
        author_model,
        cancel: &invocation.cancel,
        listener: &listener,
    };
    let job = skilltrial_author::prepare(options, &context).map_err(InvalidInput)?;
    approve(&job, invocation)?;
    Ok(job.run())
}

fn approve(job: &AuthorJob<'_>, invocation: &Invocation) -> Result<(), Problem> {
    let estimate = job.estimate();
    if !is_interactive() {
        job.allow_unattended(&estimate)?;
    }
    if estimate.questions == 0 {
        return Ok(());
    }
    let mut problems = invocation.tidy(job.problems());
    problems.retain(|problem| problem.severity != Severity::Note);
    let warnings = skilltrial_report::problems(&problems, &invocation.output.style);
    tell(&format!("{warnings}{estimate}"));
    if !is_interactive() || job.is_approved() {
        return Ok(());
    }
    if let Some(problem) = job.signed_out() {
        return Err(problem);
    }
    // After Ctrl-C the job still starts, so that it ends at once as interrupted.
    if ask("Go ahead? [y/N] ", &invocation.cancel) || invocation.cancel.is_cancelled() {
        return Ok(());
    }
    Err(Problem::error(Code::Declined, "nothing was spent").remedy("--max-cost sets a cap"))
}

/// Says how a proposal can still be saved, and returns the exit code.
fn end_unsaved(outcome: &AuthorOutcome, invocation: &Invocation) -> Exit {
    if outcome.proposal.is_some() {
        let flag = if outcome.verdict.is_worth_saving() {
            "--yes"
        } else {
            "--accept-unconfirmed"
        };
        tell(&format!(
            "nothing was saved; the same command with --resume {flag} saves this, \
             and pays for nothing twice"
        ));
    }
    if invocation.cancel.is_cancelled() {
        Exit::INTERRUPTED
    } else {
        Exit(outcome.verdict.exit_code())
    }
}

fn undo(workflow: Workflow, request: &RunRequest, invocation: &Invocation) -> CommandResult {
    let undone =
        skilltrial_author::undo(workflow, request, &invocation.host).map_err(InvalidInput)?;
    let document = serde_json::json!({"schema": SCHEMA, "workflow": workflow, "undone": undone});
    invocation.output.show(&document, |style| {
        show::diff(&undone, workflow, style) + "\nundone\n"
    });
    Ok(Exit::OK)
}
