//! `baseline`: floors measured from repeated runs, written to a file for the project to review and commit.

use std::num::NonZeroUsize;

use skilltrial_core::{Code, Method, Options, Problem};
use skilltrial_store::{FLOORS_FILE, Floors, StoreError};

use super::{Outcome, run};
use crate::cli::{RunFlags, Target};
use crate::output::{Exit, tell};
use crate::session::Session;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub target: Target,
    #[command(flatten)]
    pub flags: RunFlags,
    /// How often to run the whole selection
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..=50))]
    pub runs: u32,
}

pub(super) fn baseline(args: Args, session: &Session) -> Outcome {
    let mut floors = Floors::load(&session.cwd)?;
    let flags = Options::from(args.flags);
    if flags.run_dir.is_some() {
        return Err(Problem::error(
            Code::Usage,
            "baseline makes several runs, so it takes no --run-dir",
        )
        .remedy("leave the flag out")
        .into());
    }
    if flags.method == Some(Method::Simulated) {
        return Err(Problem::error(
            Code::Usage,
            "floors gate real runs, so simulated selection cannot measure them",
        )
        .remedy("leave --method out")
        .into());
    }
    let flags = Options {
        method: Some(Method::Real),
        ..flags
    };
    // A reused trial or an early end would hide the spread, and a baseline arm is never gated.
    let mut flags = Options {
        fresh: Some(true),
        against: Some("none".into()),
        until_decided: Some(false),
        ..flags
    };
    let (runs, mut summaries) = (args.runs as usize, Vec::new());
    for number in 1..=runs {
        tell(&format!("run {number} of {runs}"));
        let request = args.target.clone().request(flags.clone(), &session.cwd);
        let summary = run::execute(request, runs + 1 - number, session)?.summary();
        if summary.stopped.is_some() {
            let exit = session.output.summary(&summary);
            return Ok(if exit == Exit::INTERRUPTED {
                exit
            } else {
                Exit::NOT_MEASURED
            });
        }
        // The caps hold for all the runs together.
        let started = summary.trials.planned - summary.trials.skipped;
        let trials_left = flags
            .max_trials
            .map(|max| max.get().saturating_sub(started));
        flags.max_trials = trials_left.and_then(NonZeroUsize::new);
        flags.max_cost = flags
            .max_cost
            .map(|max| max - summary.spend.cost.known().unwrap_or(0.0));
        flags.yes = Some(true);
        summaries.push(summary);
        if trials_left == Some(0) {
            break;
        }
    }

    let proposal = skilltrial_summary::propose_floors(&summaries);
    session.output.show(&proposal, |style| {
        skilltrial_report::floors(&proposal, &floors.suites, style)
    });
    let proposed = proposal.gates();
    if proposed.is_empty() {
        return Ok(if proposal.suites.is_empty() {
            Exit::NOT_MEASURED
        } else {
            Exit::FAILED
        });
    }
    floors.measured_in.extend(
        proposed
            .keys()
            .map(|suite| (suite.clone(), proposal.runs.clone())),
    );
    floors.suites.extend(proposed);
    floors.save(&session.cwd).map_err(StoreError::from)?;
    tell(&format!(
        "wrote {FLOORS_FILE}; review and commit it, and `run` gates on it"
    ));
    Ok(Exit::OK)
}
