//! The buttons that lead on from a run.

use maud::{Markup, html};
use skilltrial_core::RunPlan;
use skilltrial_summary::{NextStep, RunArguments};

use super::run_links::RunLinks;
use super::settings::href_like;
use crate::served_skill::skill_href;

/// The button that takes the step which the run's summary advises. It is empty where the page has
/// that button anyway.
pub fn button(step: &NextStep, plan: &RunPlan) -> Option<Markup> {
    let skill = only_skill(plan).unwrap_or_default();
    let run = |fresh| href_like("/plan", &plan.flags, &[("path", skill), ("fresh", fresh)]);
    let draft = |arguments: &RunArguments, work| {
        // The advice narrows a run of several skills to the one that it is about.
        let path = only_skill(plan).or(arguments.paths.first().map(String::as_str))?;
        Some(draft_href(plan, path, work))
    };
    let (label, href) = match step {
        NextStep::Resume(_) | NextStep::Review(_) => return Some(html! {}),
        NextStep::Diagnose => return None,
        NextStep::Run(_) | NextStep::Plan(_) => ("Run again…", run("")),
        NextStep::RunFresh(_) => ("Run afresh…", run("on")),
        NextStep::ListCases(_) | NextStep::Lint(_) if skill.is_empty() => {
            ("Open the skills", "/".to_owned())
        }
        NextStep::ListCases(_) | NextStep::Lint(_) => ("Open the tests", skill_href(skill)),
        NextStep::TuneDescription(arguments) => {
            ("Optimise description…", draft(arguments, "optimize")?)
        }
        NextStep::ReviseBody(arguments) => ("Improve the body…", draft(arguments, "improve")?),
        NextStep::Regrade { run } => ("Grade again…", RunLinks(run).overview() + "/regrade"),
    };
    Some(html! { a.button.primary #next href=(href) { (label) } })
}

/// The page that estimates the rest of a stopped run.
///
/// A run takes all that it can reuse before it starts a trial. So the rest reuses nothing, which
/// also keeps a fresh run fresh.
pub fn resume_href(plan: &RunPlan, served_paths: &[String]) -> String {
    let path = match only_skill(plan) {
        Some(_) if plan.paths == served_paths => "",
        Some(name) => plan
            .paths
            .first()
            .filter(|it| it.contains('/'))
            .map_or(name, String::as_str),
        None => "",
    };
    let more = [
        ("path", path),
        ("run", &plan.id),
        ("resume", "on"),
        ("fresh", "on"),
    ];
    href_like("/plan", &plan.flags, &more)
}

/// The page that estimates some work on a skill, with the run's agent and model.
pub fn draft_href(plan: &RunPlan, skill: &str, work: &str) -> String {
    let mut flags = plan.flags.clone();
    flags.retain(|name, _| name == "agent" || name == "model");
    href_like(
        "/drafts",
        &flags,
        &[("path", skill), ("work", work), ("run", &plan.id)],
    )
}

/// The name of the skill that every suite of the run tests, if there is such a skill.
pub fn only_skill(plan: &RunPlan) -> Option<&str> {
    let mut names = plan.suites.iter().map(|suite| suite.skill.as_deref());
    let first = names.next()??;
    names.all(|name| name == Some(first)).then_some(first)
}
