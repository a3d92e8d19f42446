//! `optimize`: tunes the description.

use std::num::NonZeroU32;

use skilltrial_author::{OptimizeOptions, Work, Workflow};
use skilltrial_core::{Method, Options};

use super::Outcome;
use super::authoring::{self, Consent};
use crate::cli::{Authoring, Trials};
use crate::session::Session;

#[derive(clap::Args)]
pub struct Args {
    /// The most trials that the search may take; confirming takes 60 more [default: 90]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(15..=900))]
    search_trials: Option<u16>,
    /// Search by simulated selection, which costs less; the finalist is still confirmed on the real agent
    #[arg(long)]
    simulate_search: bool,
    /// Model turns in which a skill must fire [default: 4 for trigger files]
    #[arg(long, value_name = "TURNS")]
    window: Option<NonZeroU32>,
    /// Apply a finalist even if there were too few unseen requests to confirm it
    #[arg(long)]
    accept_unconfirmed: bool,
    #[command(flatten)]
    flags: Authoring,
    #[command(flatten)]
    trials: Trials,
}

pub(super) fn optimize(args: Args, session: &Session) -> Outcome {
    let Args {
        search_trials,
        simulate_search,
        window,
        accept_unconfirmed,
        flags,
        trials,
    } = args;
    let options = search_trials.map_or_else(OptimizeOptions::default, |it| OptimizeOptions {
        search_trials: it.into(),
    });
    let method = simulate_search.then_some(Method::Simulated);
    let request = flags.request(
        Options {
            window,
            method,
            ..trials.into()
        },
        &session.cwd,
    );
    let consent = Consent::new(flags.yes, accept_unconfirmed);
    authoring::carry_out(
        (Workflow::Optimize, Work::Optimize(options)),
        &flags,
        request,
        consent,
        session,
    )
}
