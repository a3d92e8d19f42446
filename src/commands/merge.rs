//! `merge`: the shards of a run as one run, with its verdict.

use std::path::PathBuf;

use skilltrial_core::Problem;

use super::{CommandResult, InvalidInput, verdict};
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
    let ending = verdict::Flags {
        junit_xml: args.junit_xml,
        allow_unchanged: false,
    };
    let merged = || {
        let folders = args
            .runs
            .iter()
            .map(|name| shards_in(name, invocation))
            .collect::<Result<Vec<_>, _>>()?;
        skilltrial_engine::merge(&folders.concat(), args.run_dir.as_deref(), &invocation.cwd)
    };
    ending.conclude(|| merged().map_err(InvalidInput::from), invocation)
}

/// A folder with no run in it is no error: a shard that died at once leaves such a one, and is then missing.
fn shards_in(name: &str, invocation: &Invocation) -> Result<Vec<PathBuf>, Problem> {
    let store = invocation.store();
    store
        .find(name)
        .map(|folder| vec![folder])
        .or_else(|error| {
            let entries = invocation.cwd.join(name).read_dir().map_err(|_| error)?;
            let mut folders: Vec<_> = entries
                .flatten()
                .filter_map(|entry| store.run_in(&entry.path()))
                .collect();
            folders.sort();
            Ok(folders)
        })
}
