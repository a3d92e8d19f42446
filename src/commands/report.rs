//! `report`: a stored run, in any of its views.

use std::io;
use std::path::{Path, PathBuf};

use skilltrial_agents::files;
use skilltrial_core::{Change, Code, Problem};
use skilltrial_engine::{Finished, PDF_SUBCOMMAND};
use skilltrial_report::{SkillCreatorExport, Style};
use skilltrial_store::RunDir;

use super::authoring::explain;
use super::{Outcome, Refusal};
use crate::browser;
use crate::cli::ExplainFlags;
use crate::output::{self, Exit, print, tell};
use crate::session::Session;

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
pub(super) fn report(args: &Args, session: &Session) -> Outcome {
    if args.open && args.format != Format::Html {
        return Err(
            Problem::error(Code::Usage, "--open shows only the HTML report")
                .remedy("leave out --format")
                .into(),
        );
    }
    let run = session.load_run(&args.run)?;
    let summary = run.summary();
    let style = Style {
        colour: session.output.style.colour && args.output.is_none(),
        ..session.output.style
    };
    let explanation = explain::markdown(&args.explaining, &run.folder, session)?;
    if session.cancel.is_cancelled() {
        session.output.show(&summary, |_| String::new());
        return Ok(Exit::INTERRUPTED);
    }
    let view = match args.format {
        Format::Terminal | Format::Markdown if explanation.is_some() => explanation.clone(),
        Format::Terminal if session.output.json => Some(output::json(&summary)),
        Format::Terminal => Some(skilltrial_report::terminal(&summary, &style)),
        Format::Json => Some(output::json(&summary)),
        Format::Markdown => Some(skilltrial_report::markdown(&summary)),
        Format::Html => Some(html(&run, session)?),
        Format::Csv => Some(skilltrial_report::csv(&run.manifest, &run.results)),
        Format::Junit => Some(skilltrial_report::junit(
            &summary,
            &run.manifest,
            &run.results,
        )),
        Format::SkillCreator => None,
    };
    let output = args
        .output
        .clone()
        .or_else(|| args.open.then(|| run.folder.join("report.html")));
    match (view, &output) {
        (None, workspace) => export(&run, workspace.as_deref(), session)?,
        (Some(view), Some(file)) => fs_err::write(file, view).map_err(unwritable)?,
        (Some(view), None) if !session.output.json => print(&view),
        (Some(_), None) => {}
    }
    if let Some(file) = output
        .filter(|_| args.open)
        .map(|file| session.cwd.join(file))
    {
        tell(&format!("wrote {}", file.display()));
        browser::open(file.as_os_str(), &session.host);
    }
    if session.output.json {
        print(&output::json(&explain::Document {
            summary: &summary,
            explanation,
        }));
    }
    Ok(summary.conclusion().into())
}

fn html(run: &Finished, session: &Session) -> Result<String, Problem> {
    // TRANSITION: `Finished` becomes `StoredRun`.
    let run = skilltrial_history::StoredRun {
        folder: run.folder.clone(),
        manifest: run.manifest.clone(),
        results: run.results.clone(),
    };
    let pdf_reader = [session.host.own_program().into(), PDF_SUBCOMMAND.into()];
    skilltrial_html_report::render(&run, &session.cwd, &pdf_reader)
}

fn unwritable(error: io::Error) -> Problem {
    Problem::error(Code::OutputUnwritable, error.to_string())
        .remedy("give -o a place that you can write to")
}

/// Writes the next `iteration-N` of a skill-creator workspace.
fn export(run: &Finished, workspace: Option<&Path>, session: &Session) -> Result<(), Refusal> {
    let export = skilltrial_report::skill_creator_files(&run.manifest, &run.results);
    if export.problems.iter().any(Problem::is_error) {
        return Err(Refusal(export.problems));
    }
    let skill = run
        .manifest
        .plan
        .suites
        .iter()
        .find_map(|suite| suite.skill.as_deref())
        .unwrap_or("skill");
    let workspace = workspace.map_or_else(
        || PathBuf::from(format!("{}-workspace", skill.replace('/', "-"))),
        Path::to_owned,
    );
    let taken = workspace.read_dir().into_iter().flatten().flatten();
    let last = taken
        .filter_map(|entry| {
            entry
                .file_name()
                .to_str()?
                .strip_prefix("iteration-")?
                .parse::<u32>()
                .ok()
        })
        .max();
    let iteration = workspace.join(format!("iteration-{}", last.unwrap_or(0).saturating_add(1)));
    write_iteration(&iteration, &export, &RunDir::open(&run.folder)?.0).map_err(unwritable)?;
    tell(&format!(
        "{}wrote {}",
        skilltrial_report::problems(&export.problems, &session.output.style),
        iteration.display()
    ));
    Ok(())
}

fn write_iteration(root: &Path, export: &SkillCreatorExport, run: &RunDir) -> io::Result<()> {
    fs_err::create_dir_all(root)?;
    for (path, content) in &export.files {
        files::write_into(root, Path::new(path), content)?;
    }
    for (key, outputs) in &export.outputs {
        let outputs = Path::new(outputs);
        let folder = files::make_folder(root, outputs)?;
        let Some(dir) = run.trial(key) else { continue };
        let Some(trial) = dir.load().map_err(io::Error::other)? else {
            continue;
        };
        let free_name = |name: String| {
            let numbered = (2..).map(|number| format!("{number}-{name}"));
            let free = [name.clone()]
                .into_iter()
                .chain(numbered)
                .find(|name| !folder.join(name).exists());
            outputs.join(free.unwrap_or_default())
        };
        for artifact in trial
            .result
            .artifacts
            .iter()
            .filter(|it| it.change != Change::Deleted && it.not_kept.is_none())
        {
            // The viewer shows only the files directly in the folder.
            files::copy_into(
                root,
                &free_name(artifact.path.replace('/', "__")),
                &dir.artifacts().join(&artifact.path),
                |_| true,
            )?;
        }
        files::write_into(
            root,
            &free_name("reply.md".to_owned()),
            &trial.transcript.final_reply,
        )?;
    }
    Ok(())
}
