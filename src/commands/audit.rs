//! `audit`: one row for each skill of a library, and what to do about it.

use std::path::PathBuf;

use skilltrial_audit::{Audit, Choice};
use skilltrial_core::{Cause, Code, Problem};
use skilltrial_engine::RunRequest;
use skilltrial_history::RunCache;
use skilltrial_report::{AuditDocument, words};
use skilltrial_summary::Summary;

use super::usage::LogFlags;
use super::{CommandResult, InvalidInput, run};
use crate::approval::agree_to_lifting;
use crate::cli::{RunFlags, Target};
use crate::invocation::Invocation;
use crate::output::{self, Exit, tell};
use crate::progress::Progress;

#[derive(clap::Args)]
#[command(
    mut_arg("against", |arg| arg.value_name("MODEL").help("The older model to compare --model with")),
    mut_arg("model", |arg| arg.help("Only results on this model; with --run, the model to measure")),
    mut_arg("agent", |arg| arg.help("Only results on this agent; also the agent that lists the skills")),
    mut_arg("fresh", |arg| arg.help("With --run, measure every skill anew [default when CI is set]")),
    mut_arg("until_decided", |arg| arg.hide(true))
)]
pub struct Args {
    /// A folder of skills, a plugin or a skill [default: .]
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// First measure what is missing or out of date, a little of every skill before more of any
    #[arg(long)]
    run: bool,
    /// Add each skill's real use, from your agents' logs
    #[arg(long)]
    usage: bool,
    /// Do not start the agent to see how it lists the skills
    #[arg(long)]
    no_rehearsal: bool,
    #[arg(short, long, value_enum, default_value_t = Format::Terminal)]
    format: Format,
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    #[command(flatten)]
    flags: RunFlags,
    #[command(flatten)]
    logs: LogFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Terminal,
    Json,
    Csv,
    #[value(alias = "md")]
    Markdown,
    Html,
}

/// Advice never fails the command. Only a run that could not be made changes the exit code.
pub(super) fn audit(args: Args, invocation: &Invocation) -> CommandResult {
    let target = Target {
        paths: args.paths,
        ..Target::default()
    };
    let project = invocation.open_project(target.clone());
    super::require_skills(&project, &target.paths)?;
    let request = target.request(args.flags.into(), &invocation.cwd);
    let (environment, host) = (invocation.environment(), &invocation.host);
    let runs = RunCache::new(&environment.cwd);
    let mut audit = Audit::of(&project, &environment, &runs, Choice::of(&request)?);

    let mut exit = Exit::OK;
    if args.run {
        // A place that cannot be written must be found before anything is spent.
        if let Some(file) = &args.output {
            fs_err::write(file, "").map_err(output::unwritable)?;
        }
        let mut problems = Vec::new();
        if let Some(summary) = measure(&audit, request.clone(), &mut problems, invocation)? {
            exit = exit_after(&summary);
            problems.extend(shortfall(&summary));
            audit = Audit::of(&project, &environment, &runs, audit.choice);
        }
        audit.add_problems(problems);
    }
    if !args.no_rehearsal && !invocation.cancel.is_cancelled() {
        invocation.catch_signals();
        let _status = Progress::rehearsing();
        match skilltrial_audit::rehearse(&project, &request, host, &invocation.cancel) {
            Ok(rehearsal) => audit.add_listing(&rehearsal),
            Err(problem) => audit.add_problems([problem]),
        }
    }
    if args.usage || args.logs.is_given() {
        let options = args.logs.options();
        audit.add_usage(&skilltrial_usage::read(
            &project,
            &invocation.cwd,
            &options,
            host,
        ));
    }
    audit.problems = invocation.tidy(audit.problems);

    let document = AuditDocument::new(&audit);
    let file = args.output.as_deref();
    invocation
        .output
        .show_or_write(&document, file, |style| match args.format {
            Format::Terminal => skilltrial_report::audit(&audit, style),
            Format::Json => output::json(&document),
            Format::Csv => document.csv(),
            Format::Markdown => skilltrial_report::audit_markdown(&audit),
            Format::Html => skilltrial_report::html::audit_report(&audit),
        })?;
    if invocation.cancel.is_cancelled() {
        return Ok(Exit::INTERRUPTED);
    }
    Ok(exit)
}

/// Runs what the audit lacks, if it lacks anything that can be run.
fn measure(
    audit: &Audit,
    request: RunRequest,
    problems: &mut Vec<Problem>,
    invocation: &Invocation,
) -> Result<Option<Summary>, InvalidInput> {
    let (host, flags) = (&invocation.host, request.flags.clone());
    let mut selection = skilltrial_audit::select_for(audit, request, host);
    agree_to_lifting(selection.lifted(host).as_ref(), &flags, invocation)?;
    invocation.catch_signals();
    let status = Progress::rehearsing();
    let plan =
        skilltrial_audit::plan_run(audit, &mut selection, problems, host, &invocation.cancel)?;
    drop(status);
    let Some(plan) = plan.filter(|_| !invocation.cancel.is_cancelled()) else {
        tell("Nothing was run.");
        return Ok(None);
    };
    let summary = run::spend(plan, invocation)?.summary();
    tell(&skilltrial_report::neutralise(
        &words::run::totals(&summary).join(" · "),
    ));
    Ok(Some(summary))
}

/// A cap is the user's own choice, so only a fault leaves the audit not measured.
fn exit_after(summary: &Summary) -> Exit {
    let has_fault = summary
        .stopped
        .as_ref()
        .is_some_and(|it| it.cause != Cause::BudgetSpent);
    if has_fault || summary.trials.measured == 0 {
        Exit::NOT_MEASURED
    } else {
        Exit::OK
    }
}

fn shortfall(summary: &Summary) -> Option<Problem> {
    let missing = summary.trials.planned - summary.trials.measured;
    if missing == 0 {
        return None;
    }
    let mut message = format!(
        "{missing} of {} trials have no result",
        summary.trials.planned
    );
    if let Some(stopped) = &summary.stopped {
        message += &format!(": {stopped}");
    }
    let remedy = "the same command goes on from here, unless it reuses nothing; `skilltrial report` shows the run";
    Some(Problem::warning(Code::NotAudited, message).remedy(remedy))
}
