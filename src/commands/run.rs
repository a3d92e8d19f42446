//! `run`: read, plan, rehearse, ask, spend, show.

use skilltrial_core::text::count;
use skilltrial_core::{Code, Problem, Shard};
use skilltrial_engine::{Finished, Plan, Request, Selection, select};

use super::{Outcome, Refusal, design, plan, verdict};
use crate::cli::{RunFlags, Target};
use crate::dialogue::{ask, is_interactive};
use crate::output::tell;
use crate::progress::Progress;
use crate::session::Session;

const ASK_ABOVE: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub target: Target,
    #[command(flatten)]
    pub flags: RunFlags,
    /// Continue the run in --run-dir, or else the latest: only trials without a result are run
    #[arg(long, help_heading = "Spending")]
    pub resume: bool,
    /// Run part I of N, for `merge` to join. A shard gates nothing, and exits 0 once its trials are measured
    #[arg(long, value_name = "I/N", help_heading = "Choosing cases")]
    pub shard: Option<Shard>,
}

pub(super) fn run(args: Args, ending: &verdict::Flags, session: &Session) -> Outcome {
    ending.conclude(|| execute(request(args, session), 1, session), session)
}

pub(super) fn request(args: Args, session: &Session) -> Request {
    Request {
        resume: args.resume,
        shard: args.shard,
        ..args.target.request(args.flags.into(), &session.cwd)
    }
}

/// `runs` is how many runs like this one the user is about to agree to.
pub(super) fn execute(
    mut request: Request,
    runs: usize,
    session: &Session,
) -> Result<Finished, Refusal> {
    let mut selection = select(request.clone(), &session.host);
    if design::offer(&selection, &mut request, session)? {
        selection = select(request, &session.host);
    }
    let plan = prepare(&selection, false, session)?;
    let plan = plan.cleared().map_err(Refusal)?;
    if !session.cancel.is_cancelled() {
        approve(&plan, runs, session)?;
    }
    let progress = Progress::new();
    Ok(plan.run(&session.cancel, &|event| progress.on(event))?)
}

/// [`Plan::prepare`], with a status line and Ctrl-C.
pub(super) fn prepare<'a>(
    selection: &Selection,
    despite_errors: bool,
    session: &'a Session,
) -> Result<Plan<'a>, Refusal> {
    session.catch_signals();
    let progress = Progress::new();
    progress.status("rehearsing against the stand-in…");
    Ok(Plan::prepare(
        selection,
        &session.host,
        &session.cancel,
        despite_errors,
    )?)
}

fn approve(plan: &Plan<'_>, runs: usize, session: &Session) -> Result<(), Problem> {
    let (estimate, options) = (plan.estimate(), plan.options());
    let paid = plan.paid_trials(&estimate) * runs;
    if !is_interactive() {
        return plan.allow_unattended(paid);
    }
    if paid <= ASK_ABOVE || options.yes == Some(true) {
        return Ok(());
    }
    tell(&plan::describe(
        &plan.manifest,
        &estimate,
        &session.output.style,
    ));
    if ask(
        &format!("Run {}? [y/N] ", count(paid, "paid trial")),
        &session.cancel,
    ) {
        Ok(())
    } else {
        Err(Problem::error(Code::Declined, "nothing was run")
            .remedy("--sample and --repeats make a run smaller"))
    }
}
