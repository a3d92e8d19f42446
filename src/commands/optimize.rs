//! `optimize`: tunes the description.

use std::num::NonZeroU32;

use skilltrial_author::{OptimizeOptions, WorkflowOptions};
use skilltrial_core::{Method, Options};

use super::CommandResult;
use super::authoring::{self, save::Consent};
use crate::cli::{AuthoringFlags, TrialFlags};
use crate::invocation::Invocation;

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
    flags: AuthoringFlags,
    #[command(flatten)]
    trials: TrialFlags,
}

pub(super) fn optimize(args: Args, invocation: &Invocation) -> CommandResult {
    let mut options = OptimizeOptions::default();
    if let Some(trials) = args.search_trials {
        options.search_trials = trials.into();
    }
    let own_flags = Options {
        window: args.window,
        method: args.simulate_search.then_some(Method::Simulated),
        ..args.trials.into()
    };
    let request = args.flags.request(own_flags, &invocation.cwd);
    let consent = if args.accept_unconfirmed {
        Consent::AnyProposal
    } else {
        Consent::of(&args.flags)
    };
    authoring::run_command(
        WorkflowOptions::Optimize(options),
        &args.flags,
        request,
        consent,
        invocation,
    )
}
