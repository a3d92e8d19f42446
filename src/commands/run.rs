//! `run`: selects the cases, rehearses, asks, spends, and shows the result.

use skilltrial_core::Shard;
use skilltrial_engine::{Budget, RehearsedPlan, RunRequest, select};
use skilltrial_history::StoredRun;

use super::{CommandResult, InvalidInput, design, verdict};
use crate::approval::{agree_to_lifting, with_approver};
use crate::cli::{RunFlags, Target};
use crate::invocation::Invocation;
use crate::progress::Progress;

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

impl Args {
    pub(super) fn into_request(self, invocation: &Invocation) -> RunRequest {
        RunRequest {
            resume: self.resume,
            shard: self.shard,
            ..self.target.request(self.flags.into(), &invocation.cwd)
        }
    }
}

pub(super) fn run(args: Args, ending: &verdict::Flags, invocation: &Invocation) -> CommandResult {
    ending.conclude(
        || execute(args.into_request(invocation), invocation),
        invocation,
    )
}

pub(super) fn execute(
    request: RunRequest,
    invocation: &Invocation,
) -> Result<StoredRun, InvalidInput> {
    spend(prepare(request, invocation)?, invocation)
}

/// Asks, and runs the plan.
pub(super) fn spend(
    plan: RehearsedPlan,
    invocation: &Invocation,
) -> Result<StoredRun, InvalidInput> {
    let mut budget = Budget::new(plan.settings());
    let approved =
        with_approver(invocation, |approver| plan.approve(approver)).map_err(InvalidInput)?;
    let progress = Progress::new();
    Ok(approved.run(&mut budget, &invocation.cancel, &|event| progress.on(event))?)
}

/// Does all that is free. At a terminal, a skill without tests is first offered some.
pub(super) fn prepare(
    mut request: RunRequest,
    invocation: &Invocation,
) -> Result<RehearsedPlan<'_>, InvalidInput> {
    let mut selection = select(request.clone(), &invocation.host);
    if design::offer(&selection, &mut request, invocation)? {
        selection = select(request.clone(), &invocation.host);
    }
    if !selection.has_errors() {
        let lifted = selection.lifted(&invocation.host);
        agree_to_lifting(lifted.as_ref(), &request.flags, invocation)?;
    }
    invocation.catch_signals();
    let _status = Progress::rehearsing();
    Ok(skilltrial_engine::prepare(
        &selection,
        &invocation.host,
        &invocation.cancel,
    )?)
}
