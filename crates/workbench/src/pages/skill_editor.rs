//! The form for a skill's description and body, and what saving it does.

use maud::{Markup, html};
use skilltrial_core::{Code, Problem};
use skilltrial_formats::edit::TextFile;
use skilltrial_formats::{Frontmatter, with_description};

use super::source;
use crate::app::App;
use crate::layout::{self, text_area};
use crate::served_skill::ServedSkill;
use crate::web::{PageError, PageRequest, PageResult, fingerprint, hidden_fields};

/// The form with lint's `problems` under it, or why the skill's file cannot be edited.
pub fn section(app: &App, served: &ServedSkill, problems: Vec<Problem>) -> Markup {
    html! {
        section {
            @match open_skill_file(app, served) {
                Ok(file) => {
                    h2 { "Skill " small { (source::link(app, served, file.path())) } }
                    (form(app, served, &file, problems))
                }
                Err(error) => {
                    h2 { "Skill" }
                    div.card { (layout::problems(app, error.problems)) }
                }
            }
        }
    }
}

fn form(app: &App, served: &ServedSkill, file: &TextFile, problems: Vec<Problem>) -> Markup {
    let frontmatter = Frontmatter::parse(&file.text());
    let placeholder = "What it does, and when to use it";
    html! {
        form #skill .card.editor method="post" action="/skill" autocomplete="off" data-lint {
            (hidden_fields(&[
                ("path", &served.path),
                ("revision", &file.revision()),
                ("description-was", &fingerprint(&description(&frontmatter))),
                ("body-was", &fingerprint(&frontmatter.body)),
            ]))
            label {
                "Description " small { "decides when it fires" }
                (text_area("description", "Description", placeholder, &description(&frontmatter)))
            }
            label.code {
                "Body " small { "decides what it does" }
                (text_area("body", "Body", "", &frontmatter.body))
            }
            div.feedback aria-live="polite" { (source::lint_findings(app, problems)) }
            (layout::save_button())
        }
    }
}

pub fn save(app: &App, request: &PageRequest) -> PageResult {
    let served = ServedSkill::find(app, request)?;
    let _writing = app.writing.lock();
    let file = open_skill_file(app, &served)?;
    let on_disk = Frontmatter::parse(&file.text());
    let written = tidy_description(request.field("description"));
    let description = merge(
        written,
        description(&on_disk),
        request.field("description-was"),
    );
    let body = merge(
        request.field("body").to_owned(),
        on_disk.body,
        request.field("body-was"),
    );
    let text = edited_text(&file.text(), &description.text, &body.text)?;
    let is_merged = !description.conflicts && !body.conflicts;
    source::lint_or_save(app, request, &served, file, &text, is_merged)
}

/// What a field should hold, given that the file may have been edited elsewhere too.
struct MergedField {
    text: String,
    /// Both sides changed it, in different ways. `text` is then the form's.
    conflicts: bool,
}

/// `was` is the fingerprint of the field as the form first showed it.
fn merge(in_form: String, on_disk: String, was: &str) -> MergedField {
    if fingerprint(&in_form) == was {
        return MergedField {
            text: on_disk,
            conflicts: false,
        };
    }
    MergedField {
        conflicts: fingerprint(&on_disk) != was && on_disk != in_form,
        text: in_form,
    }
}

/// The skill's text with this description and body. The rest of the frontmatter stays as it is,
/// byte for byte.
fn edited_text(old_text: &str, new_description: &str, body: &str) -> Result<String, Problem> {
    let frontmatter = Frontmatter::parse(old_text);
    let head = old_text.strip_suffix(&frontmatter.body).unwrap_or_default();

    let mut text = head.to_owned();
    // A file with no body may end right after its frontmatter, without a line break.
    if !head.is_empty() && !head.ends_with('\n') && !body.is_empty() {
        text.push('\n');
    }
    text.push_str(body);

    if new_description == description(&frontmatter) {
        return Ok(text);
    }
    with_description(&text, new_description).map_err(|why| {
        let message = format!("the description cannot be saved: {why}");
        Problem::error(Code::BadDescription, message)
            .remedy("give it one, or edit the whole file as text")
    })
}

fn open_skill_file(app: &App, served: &ServedSkill) -> Result<TextFile, PageError> {
    let name = app.relative(&served.skill().source.file);
    Ok(TextFile::open(&served.editable_file(app, &name)?)?)
}

fn description(frontmatter: &Frontmatter) -> String {
    let key = frontmatter.key("description");
    let written = key.and_then(|key| key.value.as_ref()?.as_str());
    tidy_description(written.unwrap_or_default())
}

fn tidy_description(written: &str) -> String {
    Vec::from_iter(written.trim().lines().map(str::trim_end)).join("\n")
}
