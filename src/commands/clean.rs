//! `clean`: deletes old runs from the store.

use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::Serialize;
use skilltrial_core::Problem;
use skilltrial_core::text::count;
use skilltrial_report::{Style, problems};
use skilltrial_store::{Floors, RunDir};

use super::CommandResult;
use crate::invocation::Invocation;
use crate::output::{Exit, SCHEMA};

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
struct CleanDocument {
    schema: u32,
    deleted: Vec<String>,
    kept: Vec<String>,
    problems: Vec<Problem>,
}

/// The runs that the committed floors were measured from are always kept.
pub(super) fn clean(args: &Args, invocation: &Invocation) -> CommandResult {
    let store = invocation.store();
    let floors = Floors::load(&invocation.cwd)?;
    let mut document = CleanDocument {
        schema: SCHEMA,
        deleted: Vec::new(),
        kept: Vec::new(),
        problems: Vec::new(),
    };
    for (position, folder) in store.newest_first().iter().enumerate() {
        let id = folder.file_name().unwrap_or_default().display().to_string();
        let backs_floors = floors.measured_in.values().any(|runs| runs.contains(&id));
        if backs_floors || args.keeps(position, folder) {
            document.kept.push(id);
        } else if args.dry_run {
            document.deleted.push(id);
        } else if let Err(error) = store.delete_run(folder) {
            document.problems.push(error.into_warning());
            document.kept.push(id);
        } else {
            document.deleted.push(id);
        }
    }
    if !args.dry_run {
        store.prune();
        skilltrial_agents::supervisor::sweep(&invocation.host);
    }
    invocation
        .output
        .show(&document, |style| describe(&document, args, style));
    Ok(Exit::OK)
}

impl Args {
    /// Whether the flags keep a run. The newest one has position 0.
    fn keeps(&self, position: usize, run: &Path) -> bool {
        let Some(limit) = self.older_than else {
            return position < self.keep.unwrap_or(DEFAULT_KEEP);
        };
        let age = || start_time(run)?.elapsed().ok();
        position < self.keep.unwrap_or(0) || age().is_none_or(|age| age <= limit)
    }
}

/// A run that cannot be read is as old as its folder.
fn start_time(folder: &Path) -> Option<SystemTime> {
    if let Ok((_, run)) = RunDir::open(folder)
        && let Ok(started) = humantime::parse_rfc3339(&run.manifest.plan.started_at)
    {
        return Some(started);
    }
    folder.metadata().ok()?.modified().ok()
}

fn describe(document: &CleanDocument, args: &Args, style: &Style) -> String {
    let mut text = String::new();
    if args.dry_run || style.verbose {
        for id in &document.deleted {
            text += &format!("  {id}\n");
        }
    }
    text += &problems(&document.problems, style);
    let verb = if args.dry_run {
        "would delete"
    } else {
        "deleted"
    };
    let runs = count(document.deleted.len(), "run");
    text + &format!("{verb} {runs}, leaving {}\n", document.kept.len())
}
