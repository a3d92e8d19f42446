//! `report`: a stored run, in any of its views.

use std::path::{Path, PathBuf};

use skilltrial_core::{Code, Problem};
use skilltrial_engine::PDF_SUBCOMMAND;
use skilltrial_history::StoredRun;
use skilltrial_report::{IterationError, SummaryDocument};

use super::authoring::explain;
use super::{CommandResult, InvalidInput};
use crate::browser;
use crate::cli::ExplainFlags;
use crate::invocation::Invocation;
use crate::output::{self, Exit, print, tell, unwritable};

#[derive(clap::Args)]
pub struct Args {
    /// A run's id or folder
    #[arg(default_value = "latest")]
    pub run: String,
    #[arg(short, long, value_enum, default_value_t = Format::Terminal, default_value_if("open", "true", "html"))]
    pub format: Format,
    /// Show the HTML report in the browser. Without -o it is written into the run's folder
    #[arg(long)]
    pub open: bool,
    /// Write to this file (for skill-creator, into this workspace folder) instead of stdout
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub explaining: ExplainFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Terminal,
    Json,
    #[value(alias = "md")]
    Markdown,
    /// One self-contained file, with transcripts and artifacts
    Html,
    Csv,
    Junit,
    /// An iteration-N folder that skill-creator's aggregator and viewer read
    SkillCreator,
}

/// The exit code is the run's, so that a later step of a CI job can gate on it.
pub(super) fn report(args: &Args, invocation: &Invocation) -> CommandResult {
    if args.open && args.format != Format::Html {
        return Err(
            Problem::error(Code::Usage, "--open shows only the HTML report")
                .remedy("leave out --format")
                .into(),
        );
    }
    let run = invocation.load_run(&args.run)?;
    let summary = run.summary();
    let document = SummaryDocument::new(&summary);
    let explanation = explain::markdown(&args.explaining, &run.folder, invocation)?;
    if invocation.cancel.is_cancelled() {
        invocation.output.show(&document, |_| String::new());
        return Ok(Exit::INTERRUPTED);
    }

    let mut style = invocation.output.style;
    if args.output.is_some() {
        style.colour = false;
    }
    let show = |view: &str| show_view(view, args, &run, invocation);
    match (args.format, &explanation) {
        (Format::Terminal | Format::Markdown, Some(explanation)) => show(explanation)?,
        (Format::Terminal, None) if invocation.output.json => show(&output::json(&document))?,
        (Format::Terminal, None) => show(&skilltrial_report::terminal(&summary, &style))?,
        (Format::Markdown, None) => show(&skilltrial_report::markdown(&summary))?,
        (Format::Json, _) => show(&output::json(&document))?,
        (Format::Html, _) => show(&html(&run, invocation)?)?,
        (Format::Csv, _) => show(&skilltrial_report::csv(&run.manifest, &run.results))?,
        (Format::Junit, _) => show(&skilltrial_report::junit(
            &summary,
            &run.manifest,
            &run.results,
        ))?,
        (Format::SkillCreator, _) => export(&run, args.output.as_deref(), invocation)?,
    }
    if invocation.output.json {
        print(&output::json(&explain::Document {
            summary: document,
            explanation,
        }));
    }
    Ok(summary.conclusion().into())
}

/// Writes a view to its file or to stdout, and opens the file if that was asked for.
fn show_view(
    view: &str,
    args: &Args,
    run: &StoredRun,
    invocation: &Invocation,
) -> Result<(), Problem> {
    let file = match &args.output {
        Some(file) => file.clone(),
        None if args.open => run.folder.join("report.html"),
        None => {
            // Under `--json`, stdout holds only the JSON document.
            if !invocation.output.json {
                print(view);
            }
            return Ok(());
        }
    };
    fs_err::write(&file, view).map_err(unwritable)?;
    if args.open {
        let file = invocation.cwd.join(file);
        tell(&format!("wrote {}", file.display()));
        browser::open(file.as_os_str(), &invocation.host);
    }
    Ok(())
}

fn html(run: &StoredRun, invocation: &Invocation) -> Result<String, Problem> {
    let pdf_reader = [invocation.host.own_program().into(), PDF_SUBCOMMAND.into()];
    skilltrial_html_report::render(run, &invocation.cwd, &pdf_reader)
}

fn export(
    run: &StoredRun,
    workspace: Option<&Path>,
    invocation: &Invocation,
) -> Result<(), InvalidInput> {
    let written = skilltrial_report::write_skill_creator_iteration(
        &run.folder,
        &run.manifest,
        &run.results,
        workspace,
    );
    match written {
        Ok(iteration) => {
            let warnings =
                skilltrial_report::problems(&iteration.problems, &invocation.output.style);
            tell(&format!("{warnings}wrote {}", iteration.folder.display()));
            Ok(())
        }
        Err(IterationError::Unexportable(problems)) => Err(InvalidInput(problems)),
        Err(IterationError::Unwritable(error)) => Err(unwritable(error).into()),
    }
}
