//! A skill's page: its newest results, its description and body, and its tests.

use maud::{Markup, html};
use skilltrial_core::text::one_line;
use skilltrial_core::{Code, Form, Problem, SuiteKind};
use skilltrial_formats::edit::TextFile;
use skilltrial_formats::{Frontmatter, with_description};
use skilltrial_report::html::{history, parts};
use skilltrial_report::words;

use super::{reported, source, test_list};
use crate::app::{App, lock};
use crate::layout::{self, text_area};
use crate::runs::LatestResult;
use crate::served_skill::ServedSkill;
use crate::web::{PageError, PageRequest, PageResult, hidden_fields, url};

pub fn page(app: &App, ask: &PageRequest) -> PageResult {
    let subject = ServedSkill::find(app, ask)?;
    let (skill, owner, runs) = (
        &subject.skill,
        subject.owner(),
        Vec::from_iter(app.runs.newest_first()),
    );
    let standings = [SuiteKind::Trigger, SuiteKind::Task]
        .map(|kind| (kind, app.runs.standing(&owner, kind, &runs)));
    let files = subject.test_files();
    let is_about_tests = |problem: &Problem| {
        problem
            .file
            .as_deref()
            .is_some_and(|file| files.contains(file))
    };
    let (mut of_tests, of_skill): (Vec<_>, Vec<_>) =
        subject.lint().into_iter().partition(is_about_tests);
    let lists = standings.each_ref().map(|(kind, standing)| {
        test_list::section(app, ask, &subject, *kind, standing.as_ref(), &mut of_tests)
    });
    let editor = editor(app, &subject, of_skill).unwrap_or_else(|refusal| {
        html! { h2 { "Skill" } div.card { (parts::problems(&app.tidy(refusal.problems))) } }
    });
    let to = |page, work| url(page, &[("path", &subject.path), ("work", work)]);
    let has_triggers = subject
        .suites
        .iter()
        .any(|suite| suite.kind == SuiteKind::Trigger);
    let main = html! {
        (layout::crumbs(&[("Skills", "/")]))
        div.head {
            h1 {
                (skill.name) " "
                @if skill.form == Form::Subagent { span.tag.none { "sub-agent" } " " }
                @if subject.path != skill.name { small { (subject.path) } }
            }
            div.actions {
                a.button href=(to("/versions", "")) { "Versions" }
                a.button href=(to("/export", "")) { "Export" }
                a.button href=(to("/drafts", "design")) { "Draft tests…" }
                @if has_triggers { a.button href=(to("/drafts", "optimize")) { "Optimise description…" } }
                @if !subject.suites.is_empty() { a.button.primary href=(to("/plan", "")) data-key="r" { "Run tests… " kbd { "r" } } }
            }
        }
        div.sides {
            @for (kind, standing) in &standings { @if let Some(standing) = standing { (result(*kind, standing)) } }
        }
        div.columns {
            div {
                section { (editor) }
                @if !of_tests.is_empty() {
                    section { h2 { "Lint of the tests" } div.card { (parts::problems(&app.tidy(of_tests))) } }
                }
            }
            div {
                @for list in lists { (list) }
                @if !files.is_empty() {
                    p.faint.small.files {
                        "Edit as text: "
                        @for file in files.iter().take(20) { (source::link(app, &subject, file)) " " }
                    }
                }
            }
        }
        (reported::section(app, &subject))
        (history(&app.runs.history_of_skill(&owner, &runs)))
    };
    layout::page(app, &skill.name, main)
}

fn result(kind: SuiteKind, standing: &LatestResult) -> Markup {
    let is_stale = !standing.changed.is_empty();
    html! {
        div.card.standing.alert[is_stale].open[is_stale] {
            div.title {
                h3 { (parts::mark(standing.status)) " " (words::run::kind(kind)) ": " (standing.tally.words()) }
                @if is_stale { span.tag.open { "out of date" } }
            }
            div.faint.small {
                a href=(standing.run.href()) { (parts::time(&standing.run.head.started_at)) } " · " (standing.setting)
                @if is_stale { " · " (words::list(&standing.changed, 3)) " changed since" }
            }
        }
    }
}

fn open(app: &App, subject: &ServedSkill) -> Result<TextFile, PageError> {
    Ok(TextFile::open(
        &subject.file(app, &app.relative(&subject.skill.source.file))?,
    )?)
}

fn description(front: &Frontmatter) -> String {
    one_line(
        front
            .key("description")
            .and_then(|key| key.value.as_ref()?.as_str())
            .unwrap_or_default(),
    )
}

fn editor(app: &App, subject: &ServedSkill, problems: Vec<Problem>) -> Result<Markup, PageError> {
    let file = open(app, subject)?;
    let front = Frontmatter::parse(&file.text());
    Ok(html! {
        h2 { "Skill " small { (source::link(app, subject, file.path())) } }
        form #skill .card.editor method="post" action="/skill" data-lint {
            (hidden_fields(&[("path", &subject.path), ("revision", &file.revision())]))
            label {
                "Description " small { "decides when it fires" }
                (text_area("description", "Description", "What it does, and when to use it", &description(&front)))
            }
            label.code { "Body " small { "decides what it does" } (text_area("body", "Body", "", &front.body)) }
            div.feedback aria-live="polite" { (source::findings(app, problems)) }
            div.actions { button.primary { "Save " kbd { "Ctrl S" } } span.unsaved { "Not saved yet" } }
        }
    })
}

pub fn save(app: &App, ask: &PageRequest) -> PageResult {
    let subject = ServedSkill::find(app, ask)?;
    let _writing = lock(&app.writing);
    let file = open(app, &subject)?;
    let (old, wanted) = (file.text(), one_line(ask.field("description")));
    let front = Frontmatter::parse(&old);
    let head = old.strip_suffix(&front.body).unwrap_or_default();
    let is_cut_short = !head.is_empty() && !head.ends_with('\n') && !ask.field("body").is_empty();
    let mut text = format!(
        "{head}{}{}",
        if is_cut_short { "\n" } else { "" },
        ask.field("body")
    );
    if wanted != description(&front) {
        text = with_description(&text, &wanted).map_err(|why| {
            Problem::error(
                Code::BadDescription,
                format!("the description cannot be saved: {why}"),
            )
            .remedy("give it one, or edit the whole file as text")
        })?;
    }
    source::write(app, ask, &subject, file, &text, &subject.href())
}
