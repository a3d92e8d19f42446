//! `regrade`: today's checks and judge on a stored run's trials.

use super::{Outcome, Refusal};
use crate::cli::RegradeArgs;
use crate::progress::Progress;
use crate::session::Session;

pub fn regrade(args: RegradeArgs, session: &Session) -> Outcome {
    let folder = session.store().find(&args.run)?;
    session.catch_signals();
    let progress = Progress::new();
    let (flags, cwd) = (args.grading.into(), session.cwd.clone());
    let finished =
        skilltrial_engine::regrade(&folder, flags, cwd, &session.host, &session.cancel, &|event| {
            progress.on(event)
        });
    drop(progress);
    Ok(session.output.summary(&finished.map_err(Refusal)?.summary()))
}
