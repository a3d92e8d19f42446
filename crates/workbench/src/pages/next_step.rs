//! The buttons that lead on from a run.

use std::path::Path;

use maud::{Markup, html};
use skilltrial_core::RunPlan;
use skilltrial_summary::{NextStep, RunArguments};

use super::run_links::RunLinks;
use super::settings::href_like;
use crate::served_skill::skill_href;

/// The button that takes the step which the run's summary advises. It is empty where the page has
/// that button anyway.
pub fn button(step: &NextStep, plan: &RunPlan, cwd: &Path) -> Option<Markup> {
    let only = only_skill(plan, cwd);
    let skill = only.as_deref().unwrap_or_default();
    let run = |fresh| href_like("/plan", &plan.flags, &[("path", skill), ("fresh", fresh)]);
    let draft = |arguments: &RunArguments, work| {
        // The advice narrows a run of several skills to the one that it is about.
        let path = only.as_ref().or(arguments.paths.first())?;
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
pub fn resume_href(plan: &RunPlan) -> String {
    let more = [("run", &*plan.id), ("resume", "on"), ("fresh", "on")];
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

/// What URLs call the skill that every suite of the run tests, if there is such a skill. That is its
/// folder if the tests lie in it, since a name may be shared.
pub fn only_skill(plan: &RunPlan, cwd: &Path) -> Option<String> {
    let first = plan.suites.first()?;
    let name = first.skill.as_ref()?;
    if plan.suites.iter().any(|suite| suite.skill != first.skill) {
        return None;
    }
    let mut folders = first.source.file.ancestors();
    let folder = folders.find(|it| it.ends_with(name) && cwd.join(it).join("SKILL.md").is_file());
    Some(folder.map_or(name.clone(), |it| it.display().to_string()))
}
