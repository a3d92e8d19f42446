//! `import`: skills with their tests from a folder, an archive or a repository.

use std::path::PathBuf;

use serde_json::json;
use skilltrial_packages::{ImportOptions, ImportSource};
use skilltrial_report::{neutralise, problems};

use super::CommandResult;
use crate::invocation::Invocation;
use crate::output::{Exit, SCHEMA};
use crate::progress::Progress;

#[derive(clap::Args)]
pub struct Args {
    /// A folder, a .zip or .skill file, a sub-agent's file, a GitHub page, or a git URL with an optional #REF
    source: String,
    /// Which of several skills to take, by name or path
    #[arg(long = "skill", value_name = "NAME", value_delimiter = ',')]
    skills: Vec<String>,
    /// Take every skill
    #[arg(long, conflicts_with = "skills")]
    all: bool,
    /// The folder to put them in [default: skills/ if there is one, else here]
    #[arg(long, value_name = "DIR")]
    into: Option<PathBuf>,
    /// Replace a skill that is already there, after saving it as a version
    #[arg(long)]
    replace: bool,
}

pub(super) fn import(args: Args, invocation: &Invocation) -> CommandResult {
    let environment = invocation.environment();
    invocation.catch_signals();
    let progress = Progress::new();
    progress.status("fetching…");
    let source = ImportSource::open(&args.source, &environment, &invocation.cancel);
    drop(progress);
    if invocation.cancel.is_cancelled() {
        invocation.refuse(Vec::from_iter(source.err()));
        return Ok(Exit::INTERRUPTED);
    }

    let options = ImportOptions {
        skills: args.skills,
        all: args.all,
        into: args.into,
        replace: args.replace,
    };
    let imported = source?.install(&options, &environment)?;
    let warnings = imported.iter().flat_map(|skill| skill.problems.clone());
    let warnings = invocation.tidy(warnings.collect());
    let document = json!({"schema": SCHEMA, "imported": imported, "problems": warnings});
    invocation.output.show(&document, |style| {
        let mut text = problems(&warnings, style);
        for skill in &imported {
            text += &format!("{}\n", neutralise(&skill.to_string()));
        }
        text
    });
    if imported.iter().any(|skill| skill.not_replaced > 0) {
        return Ok(Exit::FAILED);
    }
    Ok(Exit::OK)
}
