//! Drafting tests and optimising the description: the estimate, the progress and the proposal.

use std::sync::Arc;

use maud::{Markup, html};
use skilltrial_author::{AuthorContext, AuthorOutcome, Proposal, WorkflowOptions, prepare};
use skilltrial_engine::RunRequest;
use skilltrial_report::html::parts;

use super::{job, settings};
use crate::app::App;
use crate::drafts::{DraftJob, DraftState};
use crate::layout;
use crate::served_skill::ServedSkill;
use crate::web::{PageError, PageRequest, PageResult, redirect};

/// The work that the field `work` asks for, with the words that the pages use for it.
struct DraftKind {
    work: WorkflowOptions,
    title: &'static str,
    description: &'static str,
}

impl DraftKind {
    fn find(request: &PageRequest) -> Result<Self, PageError> {
        match request.field("work") {
            "design" => Ok(Self {
                work: WorkflowOptions::Design(Default::default()),
                title: "Draft tests",
                description: "A model reads the skill and drafts trigger tests and tasks.",
            }),
            "optimize" => Ok(Self {
                work: WorkflowOptions::Optimize(Default::default()),
                title: "Optimise the description",
                description: "A model proposes descriptions. The best is then tried on requests \
                    that the search never saw.",
            }),
            _ => Err(PageError::not_found("kind of work")),
        }
    }
}

pub fn estimate(app: &App, request: &PageRequest) -> PageResult {
    let served = ServedSkill::find(app, request)?;
    let kind = DraftKind::find(request)?;
    let context = AuthorContext {
        host: app.jobs.host(),
        request: RunRequest {
            is_preview: true,
            ..settings::apply(request, served.run_request(app))?
        },
        author_model: None,
        cancel: &app.cancel,
        listener: &|_| {},
    };
    let estimate = match prepare(kind.work, &context) {
        Ok(prepared) => html! {
            p { (prepared.estimate()) }
            (served.problem_list(app, prepared.problems()))
            form.actions method="post" action="/drafts" {
                (settings::as_estimated(request))
                button.primary #start { "Start" }
            }
        },
        Err(problems) => served.problem_list(app, problems),
    };
    let main = html! {
        (served.crumbs())
        div.head {
            h1 { (kind.title) }
            p.faint {
                (kind.description) " No file changes until you have seen the result and applied it."
            }
        }
        (settings::form(request, settings::Purpose::Draft))
        section.estimate {
            h2 { "Estimate " small { "nothing has been spent" } }
            div.card { (estimate) }
        }
    };
    layout::page(app, kind.title, main)
}

pub fn start(app: &App, request: &PageRequest) -> PageResult {
    let served = ServedSkill::find(app, request)?;
    let kind = DraftKind::find(request)?;
    let run_request = settings::apply(request, served.run_request(app))?;
    let state = DraftState {
        title: kind.title,
        skill_name: served.name().to_owned(),
        skill_href: served.href(),
        ..DraftState::default()
    };
    let host = Arc::clone(app.jobs.host());
    let draft = app.drafts.start(state, kind.work, run_request, host);
    redirect(&href(&draft))
}

pub fn page(app: &App, number: &str) -> PageResult {
    let draft = find(app, number)?;
    let status = draft.status();
    let state = &status.progress;
    let main = html! {
        (layout::crumbs(&[("Skills", "/"), (&state.skill_name, &state.skill_href)]))
        @if let Some(result) = status.result() {
            div.head { h1 { (state.title) } }
            @match result {
                Ok(outcome) => (outcome_cards(&draft, state, outcome)),
                Err(problems) => div.card { (layout::problems(app, problems.clone())) },
            }
        } @else {
            (progress(&draft, state))
        }
    };
    layout::page(app, state.title, main)
}

fn progress(draft: &DraftJob, state: &DraftState) -> Markup {
    let cancel_action = format!("{}/cancel", href(draft));
    html! {
        (job::head(state.title, &cancel_action, draft.is_cancelled()))
        div #live .card {
            ol { @for step in &state.steps { li { (parts::sentence(step)) } } }
            @if let Some(trials) = &state.trials { (job::progress(trials)) } @else { progress {} }
        }
    }
}

fn outcome_cards(draft: &DraftJob, state: &DraftState, outcome: &AuthorOutcome) -> Markup {
    let is_worth_saving = outcome.verdict.is_worth_saving();
    html! {
        div.card.verdict.pass[is_worth_saving].open[!is_worth_saving] {
            h2 { (parts::sentence(&outcome.headline)) }
            (parts::block(&outcome.text()))
            (parts::problems(&outcome.problems))
        }
        @if let Some(proposal) = &outcome.proposal {
            (proposal_form(draft, state, proposal, is_worth_saving))
        }
    }
}

fn proposal_form(
    draft: &DraftJob,
    state: &DraftState,
    proposal: &Proposal,
    is_worth_saving: bool,
) -> Markup {
    html! {
        section {
            h2 { "Proposed change" }
            form #proposal .card method="post" action={ (href(draft)) "/apply" } {
                (parts::diff(&proposal.diff()))
                div.feedback {}
                div.actions {
                    @if state.is_applied {
                        span.tag.pass { "applied" }
                    } @else {
                        button #apply .primary[is_worth_saving] {
                            @if is_worth_saving { "Apply" } @else { "Apply anyway" }
                        }
                        a.button href=(state.skill_href) { "Leave the files as they are" }
                    }
                }
            }
        }
    }
}

pub fn cancel(app: &App, number: &str) -> PageResult {
    let draft = find(app, number)?;
    draft.cancel();
    redirect(&href(&draft))
}

pub fn apply(app: &App, number: &str) -> PageResult {
    let draft = find(app, number)?;
    let _writing = app.writing.lock();
    let status = draft.status();
    if !status.progress.is_applied {
        let outcome = status.result().and_then(|result| result.as_ref().ok());
        let Some(proposal) = outcome.and_then(|outcome| outcome.proposal.as_ref()) else {
            return Err(PageError::not_found("proposal"));
        };
        proposal.apply()?;
        draft.update(|state| state.is_applied = true);
    }
    redirect(&status.progress.skill_href)
}

fn find(app: &App, number: &str) -> Result<DraftJob, PageError> {
    let number = number.parse().ok();
    number
        .and_then(|number| app.drafts.get(number))
        .ok_or_else(|| PageError::not_found("draft"))
}

fn href(draft: &DraftJob) -> String {
    format!("/drafts/{}", draft.number())
}
