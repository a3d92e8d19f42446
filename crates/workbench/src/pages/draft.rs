//! Drafting tests and optimising the description: the estimate, the work, and the proposal.

use std::sync::Arc;

use maud::{Markup, html};
use skilltrial_author::{AuthorContext, Outcome, Work, prepare};
use skilltrial_core::Cancel;
use skilltrial_report::html::parts;

use super::{job, settings};
use crate::app::{App, lock};
use crate::drafts::Draft;
use crate::layout;
use crate::served_skill::ServedSkill;
use crate::web::{PageError, PageRequest, PageResult, redirect};

/// The work, its title, and what it does.
fn work(ask: &PageRequest) -> Result<(Work, &'static str, &'static str), PageError> {
    match ask.field("work") {
        "design" => Ok((
            Work::Design(Default::default()),
            "Draft tests",
            "A model reads the skill and drafts trigger tests and tasks.",
        )),
        "optimize" => Ok((
            Work::Optimize(Default::default()),
            "Optimise the description",
            "A model proposes descriptions. The best is then tried on requests that the search never saw.",
        )),
        _ => Err(PageError::not_found("kind of work")),
    }
}

pub fn estimate(app: &App, ask: &PageRequest) -> PageResult {
    let (subject, (work, title, what)) = (ServedSkill::find(app, ask)?, work(ask)?);
    let request = settings::apply(ask, subject.request(app))?;
    let studio = AuthorContext {
        host: app.jobs.host(),
        request,
        author_model: None,
        cancel: &app.cancel,
        listener: &|_| {},
    };
    let estimate = prepare(work, &studio).map(|job| (job.estimate(), job.problems()));
    let main = html! {
        (layout::crumbs(&[("Skills", "/"), (&subject.skill.name, &subject.href())]))
        div.head { h1 { (title) } p.faint { (what) " No file changes until you have seen the result and applied it." } }
        (settings::form(ask, false))
        section.estimate {
            h2 { "Estimate " small { "nothing has been spent" } }
            div.card {
                @match estimate {
                    Ok((estimate, problems)) => {
                        p { (estimate) }
                        (parts::problems(&app.tidy(problems)))
                        form.actions method="post" action="/drafts" { (settings::as_estimated(ask)) button.primary #start { "Start" } }
                    }
                    Err(problems) => (parts::problems(&app.tidy(problems))),
                }
            }
        }
    };
    layout::page(app, title, main)
}

pub fn start(app: &App, ask: &PageRequest) -> PageResult {
    let (subject, (work, title, _)) = (ServedSkill::find(app, ask)?, work(ask)?);
    let request = settings::apply(ask, subject.request(app))?;
    let skill = (subject.skill.name.clone(), subject.href());
    let draft = Draft {
        title: title.to_owned(),
        skill,
        cancel: Cancel::default(),
        progress: Default::default(),
    };
    redirect(&format!(
        "/drafts/{}",
        app.drafts
            .start(draft, work, request, Arc::clone(app.jobs.host()))
    ))
}

fn find(app: &App, number: &str) -> Result<Arc<Draft>, PageError> {
    number
        .parse()
        .ok()
        .and_then(|number| app.drafts.get(number))
        .ok_or_else(|| PageError::not_found("draft"))
}

pub fn cancel(app: &App, number: &str) -> PageResult {
    find(app, number)?.cancel.cancel();
    redirect(&format!("/drafts/{number}"))
}

pub fn apply(app: &App, number: &str) -> PageResult {
    let draft = find(app, number)?;
    let (_writing, mut progress) = (lock(&app.writing), lock(&draft.progress));
    if !progress.is_applied {
        let proposal = progress
            .ended
            .iter()
            .flatten()
            .find_map(|outcome| outcome.proposal.as_ref());
        proposal
            .ok_or_else(|| PageError::not_found("proposal"))?
            .apply()?;
        progress.is_applied = true;
    }
    redirect(&draft.skill.1)
}

pub fn page(app: &App, number: &str) -> PageResult {
    let draft = find(app, number)?;
    let progress = lock(&draft.progress);
    let main = html! {
        (layout::crumbs(&[("Skills", "/"), (&draft.skill.0, &draft.skill.1)]))
        @if let Some(ended) = &progress.ended {
            div.head { h1 { (draft.title) } }
            @match ended {
                Ok(outcome) => (result(outcome, number, &draft, progress.is_applied)),
                Err(problems) => div.card { (parts::problems(&app.tidy(problems.clone()))) },
            }
        } @else {
            (job::head(&draft.title, &format!("/drafts/{number}/cancel"), draft.cancel.is_cancelled()))
            div #live .card {
                ol { @for step in &progress.steps { li { (parts::sentence(step)) } } }
                @match &progress.headway { Some(headway) => (job::progress(headway)), None => progress {} }
            }
        }
    };
    drop(progress);
    layout::page(app, &draft.title, main)
}

fn result(outcome: &Outcome, number: &str, draft: &Draft, is_applied: bool) -> Markup {
    let is_good = outcome.verdict.is_worth_saving();
    html! {
        div.card.verdict.pass[is_good].open[!is_good] {
            h2 { (parts::sentence(&outcome.headline)) }
            (parts::block(&outcome.text()))
            (parts::problems(&outcome.problems))
        }
        @if let Some(proposal) = &outcome.proposal {
            section {
                h2 { "Proposed change" }
                form #proposal .card method="post" action={ "/drafts/" (number) "/apply" } {
                    (parts::diff(&proposal.diff()))
                    div.feedback {}
                    div.actions {
                        @if is_applied { span.tag.pass { "applied" } } @else {
                            button #apply .primary[is_good] { @if is_good { "Apply" } @else { "Apply anyway" } }
                            a.button href=(draft.skill.1) { "Leave the files as they are" }
                        }
                    }
                }
            }
        }
    }
}
