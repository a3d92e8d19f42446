//! `run`: read, plan, rehearse, ask, spend, show.

use std::io::{BufRead, IsTerminal, Write};

use skilltrial_core::text::count;
use skilltrial_core::{Cancel, Problem, Realism, Unmeasured};
use skilltrial_engine::{Finished, Plan, Request, Selection, select};

use super::{Outcome, Refusal, plan};
use crate::cli::RunArgs;
use crate::output::tell;
use crate::progress::Progress;
use crate::session::Session;

const ASK_ABOVE: usize = 20;
const REFUSE_ABOVE: usize = 1000;

pub fn run(args: RunArgs, session: &Session) -> Outcome {
    let finished = execute(request(args, session), 1, session)?;
    Ok(session.output.summary(&finished.summary()))
}

pub fn request(args: RunArgs, session: &Session) -> Request {
    Request { resume: args.resume, ..args.target.request(args.flags.into(), &session.cwd) }
}

/// `runs` is how many runs like this one the user is about to agree to.
pub fn execute(request: Request, runs: usize, session: &Session) -> Result<Finished, Refusal> {
    let mut plan = prepare(&select(request, &session.host), false, session)?;
    if session.cancel.is_cancelled() {
        // The signal is what broke the rehearsal. The run is stored, with every trial still to do.
        plan.manifest.problems.retain(|problem| !problem.is_error());
        plan.manifest.stopped = Some(Unmeasured::interrupted());
    } else if plan.has_errors() {
        return Err(Refusal(plan.manifest.problems));
    } else {
        approve(&plan, runs, session)?;
    }
    let progress = Progress::new();
    Ok(plan.run(&session.cancel, &|event| progress.on(event))?)
}

/// Everything that is free. `despite_errors` rehearses whatever can be, to find every problem at once.
pub fn prepare<'a>(
    selection: &Selection,
    despite_errors: bool,
    session: &'a Session,
) -> Result<Plan<'a>, Refusal> {
    let mut plan = Plan::new(selection, &session.host)?;
    if despite_errors || !plan.has_errors() {
        session.catch_signals();
        let progress = Progress::new();
        progress.status("rehearsing against the stand-in…");
        plan.rehearse(&session.cancel);
        plan.recall();
    }
    plan.tidy_problems();
    Ok(plan)
}

fn approve(plan: &Plan<'_>, runs: usize, session: &Session) -> Result<(), Problem> {
    let (estimate, options) = (plan.estimate(), plan.options());
    let per_run = estimate.paid_trials().min(options.max_trials.map_or(usize::MAX, usize::from));
    let paid = if plan.manifest.realism == Realism::Model { per_run * runs } else { 0 };
    if !(std::io::stdin().is_terminal() && std::io::stderr().is_terminal()) {
        if paid > REFUSE_ABOVE && options.max_trials.is_none() && options.max_cost.is_none() {
            let message = format!(
                "{paid} paid trials are planned, and without a terminal more than {REFUSE_ABOVE} need a cap"
            );
            return Err(Problem::error("uncapped-run", message)
                .remedy("pass --max-cost or --max-trials, or take a --sample"));
        }
        return Ok(());
    }
    if paid <= ASK_ABOVE || options.yes == Some(true) {
        return Ok(());
    }
    tell(&plan::describe(&plan.manifest, &estimate, &session.output.style));
    if ask(&format!("Run {}? [y/N] ", count(paid, "paid trial")), &session.cancel) {
        Ok(())
    } else {
        Err(Problem::error("declined", "nothing was run").remedy("--sample and --repeats make a run smaller"))
    }
}

fn ask(question: &str, cancel: &Cancel) -> bool {
    _ = write!(std::io::stderr(), "{question}");
    // On a thread, since a read that Ctrl-C interrupts is started again.
    let reading = std::thread::spawn(|| std::io::stdin().lock().lines().next().and_then(Result::ok));
    while !reading.is_finished() {
        if !cancel.sleep(Cancel::POLL) {
            return false;
        }
    }
    reading
        .join()
        .ok()
        .flatten()
        .is_some_and(|answer| ["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}
