//! `report --explain`.

use serde::Serialize;
use skilltrial_author::{ExplainOptions, Work};
use skilltrial_core::Options;
use skilltrial_engine::{Finished, Request};
use skilltrial_summary::Summary;

use crate::cli::Explaining;
use crate::commands::Refusal;
use crate::output::tell;
use crate::session::Session;

/// What `report --json` prints.
#[derive(Serialize)]
pub struct Document<'a> {
    #[serde(flatten)]
    pub summary: &'a Summary,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub explanation: Option<String>,
}

/// The full report if it was asked for, unless that was interrupted. It is also stored with the run.
pub(in crate::commands) fn markdown(
    flags: &Explaining,
    run: &Finished,
    session: &Session,
) -> Result<Option<String>, Refusal> {
    if !flags.explain {
        return Ok(None);
    }
    let options = Options {
        max_cost: flags.max_cost,
        fresh: flags.fresh.then_some(true),
        yes: flags.yes.then_some(true),
        ..Options::default()
    };
    let request = Request {
        flags: options,
        cwd: session.cwd.clone(),
        resume: !flags.fresh,
        ..Request::default()
    };
    let work = Work::Explain(ExplainOptions {
        run: run.folder.clone(),
        skill: flags.skill.clone(),
    });
    let outcome = super::spend(work, request, flags.author_model.clone(), session)?;
    tell(super::describe(&outcome, &session.output.style).trim_end());
    Ok(outcome.details["markdown"].as_str().map(String::from))
}
