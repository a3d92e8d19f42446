//! `baseline`: floors measured from repeated runs, written to a file for the project to review and commit.

use skilltrial_core::{Code, Method, Options, Problem};
use skilltrial_engine::{Approver, Budget, RunRequest};
use skilltrial_store::{FLOORS_FILE, Floors, StoreError};
use skilltrial_summary::{FloorProposal, Summary, propose_floors};

use super::{CommandResult, InvalidInput, run};
use crate::approval::with_approver;
use crate::cli::{RunFlags, Target};
use crate::invocation::Invocation;
use crate::output::{Exit, tell};
use crate::progress::Progress;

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

pub(super) fn baseline(args: Args, invocation: &Invocation) -> CommandResult {
    let floors = Floors::load(&invocation.cwd)?;
    let flags = flags_for_measuring(args.flags.into())?;
    let request = args.target.request(flags, &invocation.cwd);
    let summaries = run_repeatedly(&request, args.runs as usize, invocation)?;
    if let Some(last) = summaries.last()
        && last.stopped.is_some()
    {
        return match invocation.output.summary(last) {
            Exit::INTERRUPTED => Ok(Exit::INTERRUPTED),
            _ => Ok(Exit::NOT_MEASURED),
        };
    }
    let proposal = propose_floors(&summaries);
    invocation.output.show(&proposal, |style| {
        skilltrial_report::floors(&proposal, &floors.suites, style)
    });
    save(&proposal, floors, invocation)
}

fn flags_for_measuring(flags: Options) -> Result<Options, Problem> {
    if flags.run_dir.is_some() {
        let message = "baseline makes several runs, so it takes no --run-dir";
        return Err(Problem::error(Code::Usage, message).remedy("leave the flag out"));
    }
    if flags.method == Some(Method::Simulated) {
        let message = "floors gate real runs, so simulated selection cannot measure them";
        return Err(Problem::error(Code::Usage, message).remedy("leave --method out"));
    }
    Ok(Options {
        method: Some(Method::Real),
        // A reused trial or an early end would hide the spread between runs.
        fresh: Some(true),
        until_decided: Some(false),
        // A baseline arm is never gated.
        against: Some("none".into()),
        ..flags
    })
}

/// The runs share one approval and one budget. A run that is stopped is the last.
fn run_repeatedly(
    request: &RunRequest,
    runs: usize,
    invocation: &Invocation,
) -> Result<Vec<Summary>, InvalidInput> {
    let mut summaries = Vec::new();
    let mut budget = None;
    for number in 1..=runs {
        tell(&format!("run {number} of {runs}"));
        let mut request = request.clone();
        if number > 1 {
            // What the user agreed to for the first run holds for the others.
            request.flags.yes = Some(true);
        }
        let plan = run::prepare(request, invocation)?;
        let budget = budget.get_or_insert_with(|| Budget::new(plan.settings()));
        let approved = if number == 1 {
            with_approver(invocation, |approver| plan.approve_first_of(runs, approver))
        } else {
            plan.approve(Approver::AlreadyGiven)
        };
        let approved = approved.map_err(InvalidInput)?;
        let progress = Progress::new();
        let summary = approved
            .run(budget, &invocation.cancel, &|event| progress.on(event))?
            .summary();
        let is_last = summary.stopped.is_some() || budget.is_out_of_trials();
        summaries.push(summary);
        if is_last {
            break;
        }
    }
    Ok(summaries)
}

fn save(proposal: &FloorProposal, mut floors: Floors, invocation: &Invocation) -> CommandResult {
    if proposal.suites.is_empty() {
        return Ok(Exit::NOT_MEASURED);
    }
    let proposed = proposal.gates();
    if proposed.is_empty() {
        return Ok(Exit::FAILED);
    }
    floors.set(proposed, &proposal.runs);
    floors.save(&invocation.cwd).map_err(StoreError::from)?;
    tell(&format!(
        "wrote {FLOORS_FILE}; review and commit it, and `run` gates on it"
    ));
    Ok(Exit::OK)
}
