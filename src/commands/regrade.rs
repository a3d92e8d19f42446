//! `regrade`: today's checks and judge on a stored run's trials.

use super::{Outcome, Refusal};
use crate::cli::Grading;
use crate::progress::Progress;
use crate::session::Session;

#[derive(clap::Args)]
pub struct Args {
    /// A run's id or folder
    #[arg(default_value = "latest")]
    pub run: String,
    #[command(flatten)]
    pub grading: Grading,
}

pub(super) fn regrade(args: Args, session: &Session) -> Outcome {
    let folder = session.store().find(&args.run)?;
    session.catch_signals();
    let progress = Progress::new();
    let (flags, cwd) = (args.grading.into(), session.cwd.clone());
    let finished = skilltrial_engine::regrade(
        &folder,
        flags,
        cwd,
        &session.host,
        &session.cancel,
        &|event| progress.on(event),
    );
    drop(progress);
    Ok(session
        .output
        .summary(&finished.map_err(Refusal)?.summary()))
}
