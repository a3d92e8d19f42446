//! `compare`: what changed between two stored runs.

use super::Outcome;
use crate::session::Session;

#[derive(clap::Args)]
pub struct Args {
    /// The id or folder of the run to compare with
    pub older: String,
    #[arg(default_value = "latest")]
    pub newer: String,
}

pub(super) fn compare(args: &Args, session: &Session) -> Outcome {
    let (older, newer) = (
        session.load_run(&args.older)?,
        session.load_run(&args.newer)?,
    );
    let comparison = skilltrial_summary::compare_runs(
        (&older.manifest, &older.results),
        (&newer.manifest, &newer.results),
    );
    session.output.show(&comparison, |style| {
        skilltrial_report::run_comparison(&comparison, style)
    });
    Ok(comparison.conclusion().into())
}
