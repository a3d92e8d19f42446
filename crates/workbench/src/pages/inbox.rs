//! Real requests from the agents' logs, which a person labels to make tests of them.

use maud::{Markup, html};
use skilltrial_project::Project;
use skilltrial_report::html::parts::sentence;
use skilltrial_report::words;
use skilltrial_usage::{Added, RealRequest, TestAdder, UsageOptions};

use crate::app::App;
use crate::layout::{self, text_area};
use crate::served_skill::ServedSkill;
use crate::web::{PageError, PageRequest, PageResult, hidden_fields, url};

const MOST_REQUESTS: usize = 50;
const TITLE: &str = "Real requests";

pub fn page(app: &App, request: &PageRequest) -> PageResult {
    let served = ServedSkill::find(app, request)?;
    let options = UsageOptions {
        all_projects: !request.field("all").is_empty(),
        ..UsageOptions::default()
    };
    let project = project_of(app, &served);
    let mut usage =
        skilltrial_usage::read(&project, &app.environment.cwd, &options, app.jobs.host());
    for problem in &mut usage.problems {
        problem.remedy = None;
    }
    let mut candidates = usage.candidates();
    candidates.retain(|it| it.skill == served.name());
    let main = html! {
        (served.crumbs())
        div.head {
            h1 { (TITLE) " " small { (candidates.len()) } }
            div.actions {
                @if !options.all_projects {
                    a.button href=(url("/inbox", &[("path", &served.path), ("all", "on")])) { "Read all projects’ logs" }
                }
                a.button href=(url("/plan", &[("path", &served.path), ("only", "triggers")])) { "Run the trigger tests…" }
            }
            p.faint {
                "From your agents’ logs, the likeliest misses first. Should the skill fire on them? "
                "Only what you label is stored. Secrets and addresses are masked, but names are not."
            }
        }
        @if candidates.is_empty() {
            div.card.empty { p { "There is no new request to label." } }
        } @else {
            ul.card.checks.inbox {
                @for candidate in candidates.iter().take(MOST_REQUESTS) { (item(&served, candidate)) }
            }
        }
        (layout::problems(app, usage.problems.clone()))
        p.keys {
            span { kbd { "j" } kbd { "k" } " choose a request" }
            span { kbd { "y" } " should fire" }
            span { kbd { "n" } " should not" }
            span { kbd { "e" } " edit" }
            span { kbd { "Esc" } " leave the text" }
        }
    };
    layout::page(app, TITLE, main)
}

fn item(served: &ServedSkill, request: &RealRequest) -> Markup {
    html! {
        li tabindex="0" {
            form method="post" action="/inbox" autocomplete="off" data-once {
                (hidden_fields(&[("path", &served.path)]))
                (text_area("prompt", "Request", "", &request.prompt))
                div.faint.small { (sentence(&words::usage::circumstances(request))) }
                div.choice {
                    button name="label" value="yes" data-item-key="y" tabindex="-1" { "Should fire" }
                    button name="label" value="no" data-item-key="n" tabindex="-1" { "Should not" }
                }
                div.feedback aria-live="polite" {}
            }
        }
    }
}

pub fn label(app: &App, request: &PageRequest) -> PageResult {
    let _writing = app.writing.lock();
    let served = ServedSkill::find(app, request)?;
    let should_fire = match request.field("label") {
        "yes" => true,
        "no" => false,
        _ => return Err(PageError::not_found("label")),
    };
    served.check_tests_stay_in_project(app)?;
    let project = project_of(app, &served);
    let prompt = request.field("prompt").trim();
    let outcome = match TestAdder::new(&project).add(served.skill(), prompt, should_fire)? {
        Added::To(_) => format!("Added: {}", words::hint::label(should_fire)),
        Added::Duplicate => "The skill has this test already".to_owned(),
    };
    layout::notice(html! { small { (outcome) } })
}

fn project_of(app: &App, served: &ServedSkill) -> Project {
    Project::open(&served.tested.target(), &app.environment)
}
