//! The audit of the project's skills, with a button for each piece of advice.

use maud::{Markup, html};
use skilltrial_audit::{Advice, Audit, Choice, Reason, Row};
use skilltrial_report::html::audit::section;

use crate::app::App;
use crate::layout;
use crate::served_skill::skill_href;
use crate::web::{PageRequest, PageResult, url};

pub fn page(app: &App, _: &PageRequest) -> PageResult {
    let mut audit = Audit::of(&app.project(), &app.environment, Choice::default());
    audit.problems = app.tidy(audit.problems);
    layout::page(app, "Audit", section(&audit, &next_step))
}

fn next_step(row: &Row) -> Markup {
    let draft = |work| url("/drafts", &[("path", &row.path), ("work", work)]);
    let run = |fresh| {
        url(
            "/plan",
            &[
                ("path", &row.path),
                ("against", "without-skill"),
                ("fresh", fresh),
            ],
        )
    };
    let step = match (row.reason, row.reason.advice()) {
        (_, Advice::Keep) => None,
        (Reason::TooFewTasks | Reason::FiringInDoubt, _) | (_, Advice::WriteTests) => {
            Some(("Draft tests…", draft("design")))
        }
        (_, Advice::Retune) if row.tests.triggers == 0 => Some(("Draft tests…", draft("design"))),
        (_, Advice::Retune | Advice::Merge) => Some(("Optimise description…", draft("optimize"))),
        (_, Advice::Revise) => Some(("Improve the body…", draft("improve"))),
        (_, Advice::Retire) => Some(("Measure the parts…", draft("ablate"))),
        (Reason::AddsNothingUnconfirmed, _) => Some(("Run afresh…", run("on"))),
        (_, Advice::Measure) => Some(("Run tests…", run(""))),
    };
    html! {
        div.actions {
            @if let Some((label, href)) = step { a.button href=(href) { (label) } }
            a.button href=(skill_href(&row.path)) { "Open the skill" }
        }
    }
}
