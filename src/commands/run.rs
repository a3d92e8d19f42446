//! `run`: read, plan, rehearse, ask, spend, show.

use std::io::{BufRead, IsTerminal, Write};

use skilltrial_core::text::count;
use skilltrial_core::{Cancel, Problem};
use skilltrial_engine::{Finished, Plan, Request, Selection, select};

use super::{Outcome, Refusal, plan, verdict};
use crate::cli::RunArgs;
use crate::output::tell;
use crate::progress::Progress;
use crate::session::Session;

const ASK_ABOVE: usize = 20;

pub fn run(args: RunArgs, ending: &verdict::Flags, session: &Session) -> Outcome {
    ending.conclude(|| execute(request(args, session), 1, session), session)
}

pub fn request(args: RunArgs, session: &Session) -> Request {
    Request { resume: args.resume, shard: args.shard, ..args.target.request(args.flags.into(), &session.cwd) }
}

/// `runs` is how many runs like this one the user is about to agree to.
pub fn execute(request: Request, runs: usize, session: &Session) -> Result<Finished, Refusal> {
    let plan = prepare(&select(request, &session.host), false, session)?;
    let plan = plan.cleared().map_err(Refusal)?;
    if !session.cancel.is_cancelled() {
        approve(&plan, runs, session)?;
    }
    let progress = Progress::new();
    Ok(plan.run(&session.cancel, &|event| progress.on(event))?)
}

/// [`Plan::prepare`], with a status line and Ctrl-C.
pub fn prepare<'a>(
    selection: &Selection,
    despite_errors: bool,
    session: &'a Session,
) -> Result<Plan<'a>, Refusal> {
    session.catch_signals();
    let progress = Progress::new();
    progress.status("rehearsing against the stand-in…");
    Ok(Plan::prepare(selection, &session.host, &session.cancel, despite_errors)?)
}

fn approve(plan: &Plan<'_>, runs: usize, session: &Session) -> Result<(), Problem> {
    let (estimate, options) = (plan.estimate(), plan.options());
    let paid = plan.paid_trials(&estimate) * runs;
    if !(std::io::stdin().is_terminal() && std::io::stderr().is_terminal()) {
        return plan.allow_unattended(paid);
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
