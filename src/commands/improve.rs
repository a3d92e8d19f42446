//! `improve`: revises the body, and measures the change.

use std::num::NonZeroU32;

use serde::Serialize;
use skilltrial_author::{ImproveOptions, IterationHistory, WorkflowOptions};
use skilltrial_core::Options;
use skilltrial_engine::RunRequest;

use super::authoring::{self, save::Consent};
use super::{CommandResult, InvalidInput};
use crate::cli::{AuthoringFlags, TaskFlags, TrialFlags};
use crate::invocation::Invocation;
use crate::output::{Exit, SCHEMA};

#[derive(clap::Args)]
pub struct Args {
    /// The run to learn from, with its feedback.json [default: the newest of the skill as it is, else a new one]
    #[arg(long, value_name = "RUN")]
    run: Option<String>,
    /// Say what should change, in your own words
    #[arg(long, value_name = "TEXT")]
    feedback: Vec<String>,
    /// Apply the revision even if it is not shown to be better, unless it is shown to be worse
    #[arg(long)]
    accept_unconfirmed: bool,
    /// List the iterations so far (free)
    #[arg(long, conflicts_with = "undo")]
    history: bool,
    #[command(flatten)]
    flags: AuthoringFlags,
    #[command(flatten)]
    trials: TrialFlags,
    /// Trials of each case on each version [default: 3; for task YAML, 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1000))]
    repeats: Option<u32>,
    #[command(flatten)]
    tasks: TaskFlags,
}

/// What `improve --history --json` prints.
#[derive(Serialize)]
struct HistoryDocument<'a> {
    schema: u32,
    #[serde(flatten)]
    history: &'a IterationHistory,
}

pub(super) fn improve(args: Args, invocation: &Invocation) -> CommandResult {
    let own_flags = Options {
        repeats: args.repeats.and_then(NonZeroU32::new),
        ..Options::from(args.tasks).or(&args.trials.into())
    };
    let request = args.flags.request(own_flags, &invocation.cwd);
    if args.history {
        return show_history(&request, invocation);
    }
    let options = WorkflowOptions::Improve(ImproveOptions {
        run: args.run,
        feedback: args.feedback,
    });
    let consent = if args.accept_unconfirmed {
        Consent::AnyProposal
    } else {
        Consent::of(&args.flags)
    };
    authoring::run_command(options, &args.flags, request, consent, invocation)
}

fn show_history(request: &RunRequest, invocation: &Invocation) -> CommandResult {
    let history = skilltrial_author::history(request, &invocation.host).map_err(InvalidInput)?;
    let document = HistoryDocument {
        schema: SCHEMA,
        history: &history,
    };
    invocation.output.show(&document, |_| history.text());
    Ok(Exit::OK)
}
