//! `improve`: revises the body, and measures the change.

use std::num::NonZeroU32;

use serde::Serialize;
use skilltrial_author::{History, ImproveOptions, Work, Workflow};
use skilltrial_core::Options;

use super::authoring::{self, Consent};
use super::{Outcome, Refusal};
use crate::cli::{Authoring, Trials};
use crate::output::{Exit, SCHEMA};
use crate::session::Session;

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
    flags: Authoring,
    #[command(flatten)]
    trials: Trials,
    /// Trials of each case on each version [default: 3; for task YAML, 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1000))]
    repeats: Option<u32>,
    /// Grant tools, such as Bash or "Bash(git *)", also where nothing confines them
    #[arg(long, value_name = "TOOL", value_delimiter = ',')]
    allow_tools: Option<Vec<String>>,
    /// The judge's model, as for `run`
    #[arg(long, value_name = "MODEL", help_heading = "Models")]
    judge_model: Option<String>,
}

#[derive(Serialize)]
struct Document<'a> {
    schema: u32,
    #[serde(flatten)]
    history: &'a History,
}

pub(super) fn improve(args: Args, session: &Session) -> Outcome {
    let Args {
        run,
        feedback,
        accept_unconfirmed,
        history,
        flags,
        trials,
        repeats,
        allow_tools,
        judge_model,
    } = args;
    let repeats = repeats.and_then(NonZeroU32::new);
    let request = flags.request(
        Options {
            repeats,
            allow_tools,
            judge_model,
            ..trials.into()
        },
        &session.cwd,
    );
    if history {
        let history = skilltrial_author::history(&request, &session.host).map_err(Refusal)?;
        session.output.show(
            &Document {
                schema: SCHEMA,
                history: &history,
            },
            |_| history.text(),
        );
        return Ok(Exit::OK);
    }
    let (work, consent) = (
        Work::Improve(ImproveOptions { run, feedback }),
        Consent::new(flags.yes, accept_unconfirmed),
    );
    authoring::carry_out((Workflow::Improve, work), &flags, request, consent, session)
}
