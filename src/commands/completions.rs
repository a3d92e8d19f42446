//! `completions`.

use skilltrial_core::Problem;

use super::Outcome;
use crate::session::Session;

#[derive(clap::Args)]
pub struct Args {}

pub(super) fn completions(_args: Args, _session: &Session) -> Outcome {
    Err(Problem::error("not-built", "`completions` is not built yet").into())
}
