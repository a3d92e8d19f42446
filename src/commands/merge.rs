//! `merge`: the shards of a run as one run, with its verdict.

use std::path::PathBuf;

use skilltrial_core::Problem;

use super::{CommandResult, verdict};
use crate::invocation::Invocation;

#[derive(clap::Args)]
pub struct Args {
    /// The id or folder of each shard, or a folder that holds their folders
    #[arg(value_name = "RUN", required = true)]
    runs: Vec<String>,
    /// Store the merged run in this folder instead of .skilltrial/runs/<id>
    #[arg(long, value_name = "DIR")]
    run_dir: Option<PathBuf>,
    /// Also write the result to this file as JUnit XML
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    junit_xml: Option<PathBuf>,
}

pub(super) fn merge(args: Args, invocation: &Invocation) -> CommandResult {
    let flags = verdict::Flags {
        junit_xml: args.junit_xml,
        allow_unchanged: false,
    };
    let merge_shards = || {
        let mut shards = Vec::new();
        for name in &args.runs {
            shards.extend(shards_in(name, invocation)?);
        }
        let run_dir = args.run_dir.as_deref();
        Ok(skilltrial_engine::merge(&shards, run_dir, &invocation.cwd)?)
    };
    flags.conclude(merge_shards, invocation)
}

/// The run of this name, or the runs in the folder of this name. A folder with no run in it is no
/// error: a shard that died at once leaves such a one, and is then reported as missing.
fn shards_in(name: &str, invocation: &Invocation) -> Result<Vec<PathBuf>, Problem> {
    let store = invocation.store();
    let no_such_run = match store.find(name) {
        Ok(folder) => return Ok(vec![folder]),
        Err(problem) => problem,
    };
    let Ok(entries) = invocation.cwd.join(name).read_dir() else {
        return Err(no_such_run.into());
    };
    let mut folders: Vec<_> = entries
        .flatten()
        .filter_map(|entry| store.run_in(&entry.path()))
        .collect();
    folders.sort();
    Ok(folders)
}
