//! `design`.

use skilltrial_core::Problem;

use super::Outcome;
use crate::session::Session;

#[derive(clap::Args)]
pub struct Args {}

pub(super) fn design(_args: Args, _session: &Session) -> Outcome {
    Err(Problem::error("not-built", "`design` is not built yet").into())
}
