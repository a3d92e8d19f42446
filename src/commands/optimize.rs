//! `optimize`.

use skilltrial_core::Problem;

use super::Outcome;
use crate::session::Session;

#[derive(clap::Args)]
pub struct Args {}

pub(super) fn optimize(_args: Args, _session: &Session) -> Outcome {
    Err(Problem::error("not-built", "`optimize` is not built yet").into())
}
