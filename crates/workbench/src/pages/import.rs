//! Brings in skills with their tests from an upload or a repository.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE;
use maud::{Markup, html};
use skilltrial_core::{Code, Problem};
use skilltrial_packages::{Choice, Offer};
use skilltrial_report::html::parts;

use crate::app::{App, lock};
use crate::layout;
use crate::web::{PageRequest, PageResult, url};

pub fn page(app: &App) -> PageResult {
    let upload = html! {
        label { "A .zip or .skill file, or a sub-agent's .md" input #archive type="file" accept=".zip,.skill,.md"; }
        label { "Or a skill's folder" input #folder type="file" webkitdirectory; }
        // The script puts each file here as two fields.
        div.uploads hidden {}
    };
    let address = html! {
        label {
            "A GitHub page or a git URL"
            input name="url" required placeholder="https://github.com/owner/repo/tree/main/skills/name";
        }
    };
    let main = html! {
        (layout::crumbs(&[("Skills", "/")]))
        div.head { h1 { "Import" } p.faint { "The skill's tests come with it. Importing runs nothing. Read a stranger’s skill before you run its tests." } }
        div.sides { (form("upload", upload)) (form("address", address)) }
        script src="/import.js" defer {}
    };
    layout::page(app, "Import", main)
}

fn form(id: &str, source: Markup) -> Markup {
    html! {
        form.card.editor id=(id) method="post" action="/import" {
            (source)
            label { "Which skills " small { "if it holds several" } input name="skills" placeholder="names, or * for all"; }
            label { input type="checkbox" name="replace"; " Replace one that is here " small { "it is saved first" } }
            div.feedback aria-live="polite" {}
            div.actions { button.primary { "Import" } }
        }
    }
}

pub fn import(app: &App, ask: &PageRequest) -> PageResult {
    let context = app.context();
    let offer = match ask.field("url") {
        "" => Offer::upload(&context, uploads(ask)?)?,
        address => Offer::fetch(&context, address, &app.cancel)?,
    };
    let names = ask
        .field("skills")
        .split([',', ' '])
        .filter(|name| !name.is_empty() && *name != "*");
    let choice = Choice {
        skills: names.map(str::to_owned).collect(),
        all: ask.field("skills").trim() == "*",
        into: None,
        replace: !ask.field("replace").is_empty(),
    };
    let _writing = lock(&app.writing);
    let imported = offer.install(&context, &choice).map_err(in_this_form)?;
    let served = Vec::from_iter(
        app.project()
            .skills
            .iter()
            .map(|skill| app.relative(&skill.dir)),
    );
    layout::notice(html! {
        @for skill in imported {
            p {
                (parts::sentence(&skill.to_string())) " "
                @if served.contains(&skill.path) { a href=(url("/skill", &[("path", &skill.path)])) { "Open it" } }
                @else { "It lies outside what this workbench was started on." }
            }
            (parts::problems(&app.tidy(skill.problems)))
        }
    })
}

fn uploads(ask: &PageRequest) -> Result<Vec<(String, Vec<u8>)>, Problem> {
    let all = |wanted| {
        ask.fields
            .iter()
            .filter(move |(name, _)| name == wanted)
            .map(|(_, value)| value)
    };
    let files = all("file")
        .zip(all("content"))
        .map(|(name, content)| Some((name.clone(), URL_SAFE.decode(content).ok()?)));
    files
        .collect::<Option<Vec<_>>>()
        .filter(|files| !files.is_empty())
        .ok_or_else(|| {
            Problem::error(Code::NoSuchSource, "no file arrived")
                .remedy("choose a file or a folder first")
        })
}

/// Some remedies name flags of the command line.
fn in_this_form(problem: Problem) -> Problem {
    match problem.code {
        Code::AlreadyExists => {
            problem.remedy("tick “Replace” to save it as a version and replace it")
        }
        Code::WhichSkill => problem.remedy("give names or paths under “Which skills”"),
        _ => problem,
    }
}
