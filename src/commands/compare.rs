//! `compare`: what changed between two stored runs.

use super::CommandResult;
use crate::invocation::Invocation;

#[derive(clap::Args)]
pub struct Args {
    /// The id or folder of the run to compare with
    pub older: String,
    #[arg(default_value = "latest")]
    pub newer: String,
}

pub(super) fn compare(args: &Args, invocation: &Invocation) -> CommandResult {
    let older = invocation.load_run(&args.older)?;
    let newer = invocation.load_run(&args.newer)?;
    let comparison = skilltrial_summary::compare_runs(
        (&older.manifest, &older.results),
        (&newer.manifest, &newer.results),
    );
    invocation.output.show(&comparison, |style| {
        skilltrial_report::run_comparison(&comparison, style)
    });
    Ok(comparison.conclusion().into())
}
