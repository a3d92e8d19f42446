//! What a piece of authoring work would take, and its start.

use std::sync::Arc;

use maud::html;
use skilltrial_author::{
    AblateOptions, AuthorContext, DesignOptions, ExplainOptions, ImproveOptions, WorkflowOptions,
    prepare,
};
use skilltrial_engine::RunRequest;

use super::settings::{self, Purpose};
use crate::app::App;
use crate::drafts::{self, Draft};
use crate::layout;
use crate::remedies;
use crate::served_skill::ServedSkill;
use crate::web::{PageError, PageRequest, PageResult, redirect};

/// The work that the field `work` asks for, with the words that the pages use for it.
struct DraftKind {
    work: WorkflowOptions,
    title: &'static str,
    description: &'static str,
}

impl DraftKind {
    fn find(app: &App, request: &PageRequest, served: &ServedSkill) -> Result<Self, PageError> {
        let run = match request.field("run") {
            "" => None,
            id => Some(app.runs.open(id)?),
        };
        let (work, title, description) = match (request.field("work"), run) {
            ("design", _) => (
                WorkflowOptions::Design(DesignOptions::default()),
                "Draft tests",
                "A model reads the skill and drafts trigger tests and tasks.",
            ),
            ("untested", _) => (
                WorkflowOptions::Design(DesignOptions {
                    untested: true,
                    ..DesignOptions::default()
                }),
                "Draft tests for the untested parts",
                "A model drafts checks and tasks for the parts that no check speaks to.",
            ),
            ("optimize", _) => (
                WorkflowOptions::Optimize(Default::default()),
                "Optimise the description",
                "A model proposes descriptions. The best is then tried on requests that the search never saw.",
            ),
            ("improve", run) => {
                let wish = Some(request.field("feedback").trim()).filter(|it| !it.is_empty());
                let options = ImproveOptions {
                    run: run.map(|run| run.id().to_owned()),
                    feedback: Vec::from_iter(wish.map(str::to_owned)),
                };
                (
                    WorkflowOptions::Improve(options),
                    "Improve the body",
                    "A model revises the body from the failed checks and your notes. The revision is then measured against the skill as it is.",
                )
            }
            ("ablate", _) => (
                WorkflowOptions::Ablate(AblateOptions::default()),
                "Measure the parts",
                "The tasks are run with parts of the skill left out, to see which they need.",
            ),
            ("trim", _) => (
                WorkflowOptions::Ablate(AblateOptions {
                    trim: true,
                    ..AblateOptions::default()
                }),
                "Trim the skill",
                "The parts that are harmful or show no effect are cut, and the smaller skill is measured against the whole one. Untested parts stay.",
            ),
            ("explain", Some(run)) => (
                WorkflowOptions::Explain(ExplainOptions {
                    run: run.stored.folder.clone(),
                    skill: Some(served.name().to_owned()),
                }),
                "Explain the results",
                "A model reads the run and says what it shows.",
            ),
            _ => return Err(PageError::not_found("kind of work")),
        };
        Ok(Self {
            work,
            title,
            description,
        })
    }
}

pub fn page(app: &App, request: &PageRequest) -> PageResult {
    let served = ServedSkill::find(app, request)?;
    let kind = DraftKind::find(app, request, &served)?;
    let purpose = match kind.work {
        WorkflowOptions::Improve(_) => Purpose::Revision,
        _ => Purpose::Draft,
    };
    let context = AuthorContext {
        host: app.jobs.host(),
        request: RunRequest {
            is_preview: true,
            ..settings::apply(request, served.run_request(app))?
        },
        author_model: settings::author_model(request),
        cancel: &app.cancel,
        listener: &|_| {},
    };
    let estimate = match prepare(kind.work, &context) {
        Ok(prepared) => html! {
            p { (remedies::with_buttons(&prepared.estimate().to_string())) }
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
        (settings::form(request, purpose))
        section.estimate {
            h2 { "Estimate " small { "nothing has been spent" } }
            div.card { (estimate) }
        }
    };
    layout::page(app, kind.title, main)
}

pub fn start(app: &App, request: &PageRequest) -> PageResult {
    let served = ServedSkill::find(app, request)?;
    let kind = DraftKind::find(app, request, &served)?;
    let run_request = settings::apply(request, served.run_request(app))?;
    let skill = (served.name(), served.path.as_str());
    let draft = Draft::new(
        kind.title,
        kind.work.workflow(),
        skill,
        settings::again_href(request),
    );
    let host = Arc::clone(app.jobs.host());
    let number = app.drafts.start(
        draft,
        served.skill(),
        kind.work,
        run_request,
        settings::author_model(request),
        host,
    );
    redirect(&drafts::href(number))
}
