//! `clean`: deletes old runs from the store.

use std::path::Path;
use std::time::Duration;

use serde::Serialize;
use skilltrial_core::text::count;
use skilltrial_core::{Problem, Severity};
use skilltrial_store::{Floors, RunDir};

use super::Outcome;
use crate::output::{Exit, SCHEMA};
use crate::session::Session;

const DEFAULT_KEEP: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// Keep this many of the newest runs [default: 10, unless --older-than is given]
    #[arg(long, value_name = "N")]
    pub keep: Option<usize>,
    /// Delete only runs older than this, such as 30d or 12h
    #[arg(long, value_name = "AGE", value_parser = humantime::parse_duration)]
    pub older_than: Option<Duration>,
    /// Only show what would be deleted
    #[arg(short = 'n', long)]
    pub dry_run: bool,
}

#[derive(Serialize)]
struct Document {
    schema: u32,
    deleted: Vec<String>,
    kept: Vec<String>,
    problems: Vec<Problem>,
}

/// The runs that the committed floors were measured from are always kept.
pub(super) fn clean(args: &Args, session: &Session) -> Outcome {
    let (store, floors) = (session.store(), Floors::load(&session.cwd)?);
    let keep = args.keep.unwrap_or(if args.older_than.is_some() {
        0
    } else {
        DEFAULT_KEEP
    });
    let mut document = Document {
        schema: SCHEMA,
        deleted: Vec::new(),
        kept: Vec::new(),
        problems: Vec::new(),
    };
    for (position, folder) in store.newest_first().iter().enumerate() {
        let id = folder
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        let is_old = args
            .older_than
            .is_none_or(|limit| age(folder).is_some_and(|age| age > limit));
        let mut goes = position >= keep
            && is_old
            && !floors
                .measured_in
                .values()
                .flatten()
                .any(|needed| *needed == id);
        if let Some(Err(error)) = (goes && !args.dry_run).then(|| store.delete_run(folder)) {
            document.problems.push(Problem {
                severity: Severity::Warning,
                ..error.into()
            });
            goes = false;
        }
        if goes {
            &mut document.deleted
        } else {
            &mut document.kept
        }
        .push(id);
    }
    if !args.dry_run {
        store.prune();
        skilltrial_agents::supervisor::sweep(&session.host);
    }
    session.output.show(&document, |style| {
        let verb = if args.dry_run {
            "would delete"
        } else {
            "deleted"
        };
        let listed: String = document
            .deleted
            .iter()
            .filter(|_| args.dry_run || style.verbose)
            .map(|id| format!("  {id}\n"))
            .collect();
        let problems = skilltrial_report::problems(&document.problems, style);
        format!(
            "{listed}{problems}{verb} {}, leaving {}\n",
            count(document.deleted.len(), "run"),
            document.kept.len()
        )
    });
    Ok(Exit::OK)
}

/// A run that cannot be read is as old as its folder.
fn age(folder: &Path) -> Option<Duration> {
    let run = RunDir::open(folder).ok();
    let started =
        run.and_then(|(_, run)| humantime::parse_rfc3339(&run.manifest.plan.started_at).ok());
    started
        .or_else(|| folder.metadata().ok()?.modified().ok())?
        .elapsed()
        .ok()
}
