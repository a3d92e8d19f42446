//! A draft's page: its progress, then its result, and applying or undoing what it proposes.

use maud::{Markup, html};
use skilltrial_author::{Proposal, Workflow};
use skilltrial_core::Problem;
use skilltrial_report::html::parts;
use skilltrial_store::Journal;

use super::job;
use super::run_links::RunLinks;
use crate::app::App;
use crate::drafts::{Draft, DraftJob, DraftResult, href};
use crate::layout;
use crate::remedies;
use crate::served_skill::{ServedSkill, skill_href};
use crate::web::{PageError, PageRequest, PageResult, fingerprint, hidden_fields, redirect, url};

const MOST_LISTED: usize = 5;

pub fn page(app: &App, request: &PageRequest) -> PageResult {
    let number = request.id.parse().unwrap_or(0);
    let job = app.drafts.job(number);
    // The job is asked first, since it stores its result before it ends.
    let status = job.as_ref().map(DraftJob::status);
    if let Some(Err(problems)) = status.as_ref().and_then(|it| it.result()) {
        return Err(problems.clone().into());
    }
    let draft = app.drafts.stored(number)?.map(|(draft, _)| draft);
    let title = draft.as_ref().map_or("Starting", |draft| &draft.title);
    let is_under_way = status.is_some_and(|it| !it.has_ended());
    let content = match (&job, &draft) {
        (Some(job), _) if is_under_way => progress(job, title),
        (_, Some(draft)) => html! { div.head { h1 { (title) } } (result(app, number, draft)) },
        _ => return Err(PageError::not_found("draft")),
    };
    let main = html! {
        @if let Some(draft) = &draft {
            (layout::crumbs(&[("Skills", "/"), (&draft.skill_name, &skill_href(&draft.skill_path))]))
        }
        (content)
    };
    layout::page(app, title, main)
}

fn progress(job: &DraftJob, title: &str) -> Markup {
    let state = job.status().progress;
    let cancel_action = format!("{}/cancel", href(job.number()));
    html! {
        (job::head(title, &cancel_action, job.is_cancelled()))
        div #live .card {
            ol { @for step in &state.steps { li { (parts::sentence(step)) } } }
            @if let Some(trials) = &state.trials { (job::progress(trials)) } @else { progress {} }
        }
    }
}

fn result(app: &App, number: usize, draft: &Draft) -> Markup {
    let again = html! {
        // The address comes from a stored file, which may have come with a repository.
        @if draft.again_href.starts_with("/drafts?") {
            a.button #again href=(draft.again_href) { "Start it again…" }
        }
    };
    let Some(result) = &draft.result else {
        return html! {
            div.card.verdict.open {
                h2 { "The workbench was stopped before this ended" }
                p { "What it had paid for is stored, and is not paid for again." }
                div.actions { (again) }
            }
        };
    };
    let is_good = result.is_worth_saving;
    html! {
        div.card.verdict.pass[is_good].open[!is_good] {
            h2 { (parts::sentence(&remedies::with_buttons(&result.headline))) }
            @if !result.text.is_empty() { (parts::block(&result.text)) }
            (layout::problems(app, result.problems.clone()))
            div.actions {
                @if draft.workflow == Workflow::Ablate {
                    a.button #parts href=(url("/parts", &[("path", &draft.skill_path)])) { "See the parts" }
                }
                @if let Some(run) = &result.explained_run {
                    a.button.primary #explanation href=(RunLinks(run).overview()) { "Read the explanation" }
                }
                @if !is_good || result.problems.iter().any(Problem::is_error) { (again) }
            }
        }
        @if !result.changes.is_empty() { (proposal_form(number, draft, result)) }
    }
}

fn proposal_form(number: usize, draft: &Draft, result: &DraftResult) -> Markup {
    let action = if draft.is_applied { "undo" } else { "apply" };
    let diff = diff(draft);
    html! {
        section {
            h2 { "Proposed change" }
            form #proposal .card method="post" action={ (href(number)) "/" (action) } {
                (hidden_fields(&[("shown", &fingerprint(&diff))]))
                (parts::diff(&diff))
                div.feedback {}
                div.actions {
                    @if draft.is_applied {
                        span.tag.pass { "applied" }
                        button #undo { "Undo" }
                    } @else {
                        button #apply .primary[result.is_worth_saving] {
                            @if result.is_worth_saving { "Apply" } @else { "Apply anyway" }
                        }
                        a.button href=(skill_href(&draft.skill_path)) { "Leave the files as they are" }
                    }
                }
            }
        }
    }
}

fn diff(draft: &Draft) -> String {
    String::from_iter(
        draft
            .changes()
            .iter()
            .map(|change| change.diff(&change.file)),
    )
}

/// The section of a skill's page that leads to its newest drafts.
pub fn list(app: &App, served: &ServedSkill) -> Markup {
    let drafts = app.drafts.of_skill(served.skill(), MOST_LISTED);
    html! {
        @if !drafts.is_empty() {
            section #drafts {
                h2 { "Recent work" }
                ul.card.findings {
                    @for (number, draft) in &drafts {
                        li {
                            a href=(href(*number)) { (draft.title) } " "
                            @if draft.is_applied {
                                span.tag.pass { "applied" }
                            } @else if !draft.changes().is_empty() {
                                span.tag.open { "not applied" }
                            }
                            div.faint.small { (parts::time(&draft.started_at)) }
                        }
                    }
                }
            }
        }
    }
}

pub fn cancel(app: &App, request: &PageRequest) -> PageResult {
    let job = request
        .id
        .parse()
        .ok()
        .and_then(|number| app.drafts.job(number));
    let job = job.ok_or_else(|| PageError::not_found("draft"))?;
    job.cancel();
    redirect(&href(job.number()))
}

pub fn apply(app: &App, request: &PageRequest) -> PageResult {
    let _writing = app.writing.lock();
    let (number, mut draft, journal) = find_proposal(app, request)?;
    if !draft.is_applied {
        let mut proposal = proposal_of(app, &draft)?;
        // A description was measured without the body, so an edit to that takes nothing from it.
        if draft.workflow == Workflow::Optimize {
            proposal.keep_other_edits();
        }
        proposal.apply()?;
        if let Some(result) = &mut draft.result {
            result.set_changes(proposal.changes, &app.environment.cwd);
        }
        draft.is_applied = true;
        draft.save(number, &journal)?;
    }
    redirect(&skill_href(&draft.skill_path))
}

pub fn undo(app: &App, request: &PageRequest) -> PageResult {
    let _writing = app.writing.lock();
    let (number, mut draft, journal) = find_proposal(app, request)?;
    if draft.is_applied {
        proposal_of(app, &draft)?.undo()?;
        draft.is_applied = false;
        draft.save(number, &journal)?;
    }
    redirect(&href(number))
}

fn proposal_of(app: &App, draft: &Draft) -> Result<Proposal, PageError> {
    let served = ServedSkill::at(app, &draft.skill_path)?;
    let mut changes = draft.changes().to_vec();
    for change in &mut changes {
        change.file = served.own_file(app, &change.file)?;
    }
    Ok(Proposal::new(changes, draft.workflow, served.tested))
}

/// The draft that the URL names, if it proposes what the form was showing.
fn find_proposal(app: &App, request: &PageRequest) -> Result<(usize, Draft, Journal), PageError> {
    let number = request.id.parse().unwrap_or(0);
    let shown = request.field("shown");
    match app.drafts.stored(number)? {
        Some((draft, journal))
            if !draft.changes().is_empty()
                && (shown.is_empty() || shown == fingerprint(&diff(&draft))) =>
        {
            Ok((number, draft, journal))
        }
        _ => Err(PageError::not_found("proposal")),
    }
}
