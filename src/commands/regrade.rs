//! `regrade`: today's checks and judge on a stored run's trials.

use skilltrial_core::Options;
use skilltrial_engine::{Budget, Regrade};

use super::{CommandResult, InvalidInput};
use crate::approval::{agree_to_lifting, with_approver};
use crate::cli::{Grading, dollars};
use crate::invocation::Invocation;
use crate::progress::Progress;

#[derive(clap::Args)]
pub struct Args {
    /// A run's id or folder
    #[arg(default_value = "latest")]
    pub run: String,
    #[command(flatten)]
    pub grading: Grading,
    /// Stop before the judge costs more than this
    #[arg(long, value_name = "USD", value_parser = dollars, help_heading = "Spending")]
    max_cost: Option<f64>,
    /// Do not ask before spending
    #[arg(short, long, help_heading = "Spending")]
    yes: bool,
}

pub(super) fn regrade(args: Args, invocation: &Invocation) -> CommandResult {
    let folder = invocation.store().find(&args.run)?;
    let flags = Options {
        max_cost: args.max_cost,
        yes: args.yes.then_some(true),
        ..args.grading.into()
    };
    invocation.catch_signals();
    let plan = Regrade::plan(&folder, flags.clone(), &invocation.cwd, &invocation.host)
        .map_err(InvalidInput)?;
    agree_to_lifting(plan.lifted(), &flags, invocation)?;
    let mut budget = Budget::new(plan.settings());
    let approved =
        with_approver(invocation, |approver| plan.approve(approver)).map_err(InvalidInput)?;
    let progress = Progress::new();
    let run = approved.run(&mut budget, &invocation.cancel, &|event| progress.on(event))?;
    drop(progress);
    Ok(invocation.output.summary(&run.summary()))
}
