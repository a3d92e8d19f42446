//! `ablate`: shows which parts of a skill matter, and trims the others.

use std::path::PathBuf;

use serde::Serialize;
use skilltrial_ablation::Coverage;
use skilltrial_author::{AblateOptions, WorkflowOptions, stored_coverage};
use skilltrial_core::{Options, Problem};
use skilltrial_engine::RunRequest;

use super::authoring::{self, save::Consent};
use super::{CommandResult, InvalidInput};
use crate::cli::{AuthoringFlags, TaskFlags, TrialFlags};
use crate::invocation::Invocation;
use crate::output::{self, Exit, SCHEMA};

#[derive(clap::Args)]
pub struct Args {
    /// Then offer the skill without the parts that are harmful or show no effect
    #[arg(long)]
    trim: bool,
    /// Also cut the parts that no check speaks to. No test can say what is lost with those
    #[arg(long, requires = "trim")]
    untested_too: bool,
    /// Use only this many of the tasks
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    sample: Option<u16>,
    /// Show the stored result (free)
    #[arg(long, conflicts_with_all = ["trim", "undo"])]
    show: bool,
    /// How to show the stored result
    #[arg(short, long, value_enum, default_value_t = Format::Terminal, requires = "show")]
    format: Format,
    /// Write the stored result to this file instead of stdout
    #[arg(short, long, value_name = "PATH", requires = "show")]
    output: Option<PathBuf>,
    #[command(flatten)]
    flags: AuthoringFlags,
    #[command(flatten)]
    trials: TrialFlags,
    #[command(flatten)]
    tasks: TaskFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Terminal,
    Json,
    #[value(alias = "md")]
    Markdown,
    Html,
}

/// What `ablate --show --json` prints.
#[derive(Serialize)]
struct CoverageDocument<'a> {
    schema: u32,
    #[serde(flatten)]
    coverage: &'a Coverage,
    out_of_date: bool,
    problems: [Problem; 0],
}

pub(super) fn ablate(args: Args, invocation: &Invocation) -> CommandResult {
    let own_flags = Options::from(args.tasks).or(&args.trials.into());
    let request = args.flags.request(own_flags, &invocation.cwd);
    if args.show {
        return show(&request, args.format, args.output, invocation);
    }
    let options = WorkflowOptions::Ablate(AblateOptions {
        trim: args.trim,
        untested_too: args.untested_too,
        sample: args.sample.map(usize::from),
    });
    let consent = Consent::of(&args.flags);
    authoring::run_command(options, &args.flags, request, consent, invocation)
}

fn show(
    request: &RunRequest,
    format: Format,
    file: Option<PathBuf>,
    invocation: &Invocation,
) -> CommandResult {
    let coverage = stored_coverage(request, &invocation.host).map_err(InvalidInput)?;
    let document = CoverageDocument {
        schema: SCHEMA,
        coverage: &coverage,
        out_of_date: !coverage.is_current(),
        problems: [],
    };
    invocation
        .output
        .show_or_write(&document, file.as_deref(), |style| match format {
            Format::Terminal => skilltrial_report::coverage(&coverage, style),
            Format::Json => output::json(&document),
            Format::Markdown => skilltrial_report::coverage_markdown(&coverage),
            Format::Html => skilltrial_report::html::coverage_report(&coverage),
        })?;
    Ok(Exit::OK)
}
