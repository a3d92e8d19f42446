//! `report --explain`: has a model explain a run.

use std::path::Path;

use serde::Serialize;
use skilltrial_author::{ExplainOptions, WorkflowOptions};
use skilltrial_core::Options;
use skilltrial_engine::RunRequest;
use skilltrial_report::SummaryDocument;

use crate::cli::ExplainFlags;
use crate::commands::InvalidInput;
use crate::invocation::Invocation;
use crate::output::tell;

/// What `report --json` prints.
#[derive(Serialize)]
pub struct Document<'a> {
    #[serde(flatten)]
    pub summary: SummaryDocument<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub explanation: Option<String>,
}

/// The explanation, if it was asked for and not interrupted. It is also stored with the run.
pub(in crate::commands) fn markdown(
    flags: &ExplainFlags,
    run_folder: &Path,
    invocation: &Invocation,
) -> Result<Option<String>, InvalidInput> {
    if !flags.explain {
        return Ok(None);
    }
    let own_flags = Options {
        max_cost: flags.max_cost,
        fresh: flags.fresh.then_some(true),
        yes: flags.yes.then_some(true),
        ..Options::default()
    };
    let request = RunRequest {
        flags: own_flags,
        cwd: invocation.cwd.clone(),
        resume: !flags.fresh,
        ..RunRequest::default()
    };
    let options = WorkflowOptions::Explain(ExplainOptions {
        run: run_folder.to_owned(),
        skill: flags.skill.clone(),
    });
    let outcome = super::run_job(options, request, flags.author_model.clone(), invocation)?;
    tell(super::show::outcome(&outcome, &invocation.output.style).trim_end());
    Ok(outcome.details["markdown"].as_str().map(String::from))
}
