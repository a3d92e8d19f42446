//! What a run would take, before it is started.

use maud::{Markup, html};
use skilltrial_core::text::count;
use skilltrial_core::{Options, RunPlan};
use skilltrial_engine::RunRequest;
use skilltrial_files::paths::absolute;
use skilltrial_report::html::parts;
use skilltrial_report::words::{self, number};
use skilltrial_summary::{PlanSummary, SuiteSize};

use super::settings::{self, Purpose};
use crate::app::App;
use crate::layout;
use crate::served_skill::ServedSkill;
use crate::web::{PageError, PageRequest, PageResult};

const MOST_SUITES: usize = 12;
/// The flags that only choose cases, or say how they are judged.
const HARMLESS_FLAGS: [&str; 16] = [
    "blind",
    "exclude_tags",
    "force_skill",
    "include_skipped",
    "judge_model",
    "judge_votes",
    "method",
    "min_pass_rate",
    "sample",
    "sample_per_stratum",
    "seed",
    "tags",
    "timeout",
    "until_decided",
    "user",
    "window",
];

pub fn page(app: &App, request: &PageRequest) -> PageResult {
    let skill = chosen_skill(app, request)?;
    let plan = app
        .jobs
        .preview(run_request(app, request, skill.as_ref())?, &app.cancel)?;
    let problems = app.tidy(plan.problems.clone());
    let main = html! {
        @if let Some(skill) = &skill {
            (skill.crumbs())
            div.head { h1 { "Run the tests" } }
        } @else {
            (layout::crumbs(&[("Skills", "/")]))
            div.head { h1 { "Run all tests" } }
        }
        (settings::form(request, Purpose::Run))
        section.estimate {
            h2 { "Estimate " small { "nothing has been spent" } }
            div.card {
                @if plan.has_errors() {
                    p { strong { "This run cannot start." } }
                } @else {
                    (estimate(&plan))
                    (suites(&plan))
                    form.actions method="post" action="/jobs" {
                        (settings::as_estimated(request))
                        button.primary #start { "Start " (count(plan.estimate.trials, "trial")) }
                    }
                }
                @if !problems.is_empty() { div.feedback { (parts::problems(&problems)) } }
            }
        }
    };
    layout::page(app, "Run the tests", main)
}

/// Without a `path`, the run is of the whole project.
pub fn chosen_skill(app: &App, request: &PageRequest) -> Result<Option<ServedSkill>, PageError> {
    if request.field("path").is_empty() {
        return Ok(None);
    }
    ServedSkill::find(app, request).map(Some)
}

pub fn run_request(
    app: &App,
    request: &PageRequest,
    skill: Option<&ServedSkill>,
) -> Result<RunRequest, PageError> {
    let defaults = match skill {
        Some(skill) => skill.run_request(app),
        None => app.request.clone(),
    };
    let mut run_request = settings::apply(request, defaults)?;
    if run_request.resume && !request.field("run").is_empty() {
        let stopped = app.runs.open(request.field("run"))?;
        select_as_before(&mut run_request, &stopped.stored.manifest.plan);
        run_request = settings::apply(request, run_request)?;
        run_request.flags.run_dir = Some(stopped.stored.folder.clone());
    }
    Ok(run_request)
}

/// Takes the paths and the flags of a stopped run that the form has no field for. The run may have
/// come with a repository, so no flag that grants anything is taken, and no path out of the project.
fn select_as_before(request: &mut RunRequest, stopped: &RunPlan) {
    let is_inside = |path: &String| absolute(&request.cwd, path).starts_with(&request.cwd);
    if stopped.paths.iter().all(is_inside) {
        request.paths.clone_from(&stopped.paths);
    }
    let mut flags = stopped.flags.clone();
    flags.retain(|name, _| HARMLESS_FLAGS.contains(&name.as_str()));
    if let Ok(before) = serde_json::from_value::<Options>(flags.into()) {
        request.flags = before.or(&request.flags);
    }
}

pub fn estimate(plan: &PlanSummary) -> Markup {
    html! {
        dl.figures {
            @for (name, figure) in figures(plan) { div { dt { (name) } dd { (figure) } } }
        }
        p.faint { (basis(plan)) }
    }
}

fn figures(plan: &PlanSummary) -> Vec<(&'static str, String)> {
    let estimate = &plan.estimate;
    let mut figures = vec![("trials", estimate.trials.to_string())];
    if estimate.reused > 0 {
        figures.push(("already stored", estimate.reused.to_string()));
    }
    figures.push(("to pay for", plan.paid.trials.to_string()));
    if estimate.trials_to_run() == 0 {
        return figures;
    }
    if plan.is_paid() {
        figures.push(("requests", estimate.requests.to_string()));
        if let Some(tokens) = estimate.tokens {
            figures.push(("tokens", number::tokens(tokens as f64)));
        }
        figures.push((
            "cost",
            estimate
                .usd
                .map_or("unknown".to_owned(), number::dollar_range),
        ));
    }
    if let Some(seconds) = estimate.seconds {
        figures.push(("time", number::seconds(seconds as f64)));
    }
    figures
}

fn basis(plan: &PlanSummary) -> String {
    if !plan.is_paid() {
        return "No model is asked, so this is free, and only an estimate of what a model would do.".to_owned();
    }
    if plan.paid.trials == 0 {
        return "Every trial is stored already. Checks that have changed are judged again."
            .to_owned();
    }
    let shares = words::plan::by_skill(&plan.estimate)
        .into_iter()
        .map(|line| line + ".");
    Vec::from_iter(shares.chain(words::plan::basis(&plan.estimate))).join(" ")
}

fn suites(plan: &PlanSummary) -> Markup {
    let not_shown = plan.suites.len().saturating_sub(MOST_SUITES);
    html! {
        ul.findings.planned {
            @for size in plan.suites.iter().take(MOST_SUITES) { li { (suite(size)) } }
            @if not_shown > 0 { li.faint { "and " (count(not_shown, "more suite")) } }
            li.faint { "Trials run in " (plan.isolation) "." }
        }
    }
}

fn suite(suite: &SuiteSize) -> Markup {
    html! {
        strong { (words::run::kind(suite.kind)) } " " (suite.id) ": " (count(suite.cases, "case"))
        @if let Some(arm) = suite.arms.first() {
            " × " (arm.repeats) " on " (arm.agent)
            @if let Some(model) = &arm.model { ", " (model) }
        }
        @if let Some(detectable) = suite.detectable() {
            div.faint {
                (words::list(suite.arms.iter().map(|arm| arm.id.name()), 6)) "; "
                (words::comparison::detectable(&detectable))
            }
        }
    }
}
