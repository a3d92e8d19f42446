//! Codex has no tool for skills: its model reads `SKILL.md` with a shell command. A skill counts as loaded
//! when the opening of its body is in what a tool gave back to the model.

use serde_json::Value;

use crate::Installed;

/// More than a look at the frontmatter shows, and less than Codex keeps of a long output.
const OPENING_LINES: usize = 10;

/// `request` is the model's calls that led to `output`.
pub(super) fn loads(skill: &Installed, request: &str, output: &str) -> bool {
    let text = skill.skill.text.trim_start_matches('\u{feff}');
    let parts = text
        .strip_prefix("---")
        .and_then(|rest| rest.split_once("\n---"));
    let (frontmatter, body) = parts.unwrap_or(("", text));
    // A script often returns a command's result as JSON.
    let shows = |line: &str| {
        let quoted = Value::from(line).to_string();
        output.contains(line)
            || quoted
                .get(1..quoted.len() - 1)
                .is_some_and(|escaped| output.contains(escaped))
    };
    let shows_opening = |part: &str| lines(part).take(OPENING_LINES).all(shows);
    // Skills made from one template can open alike.
    let is_this_one =
        names(request, &skill.folder) || (!frontmatter.is_empty() && shows_opening(frontmatter));
    is_this_one
        && shows_opening(if lines(body).next().is_some() {
            body
        } else {
            text
        })
}

/// The name of the skill's folder, if this is a skill's file.
pub(super) fn folder_of(file: &str) -> Option<&str> {
    file.strip_suffix("/SKILL.md")?.rsplit('/').next()
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty())
}

fn names(request: &str, folder: &str) -> bool {
    let is_inside_a_name = |it: char| it.is_alphanumeric() || "-_.".contains(it);
    request.contains("SKILL.md")
        && request
            .split(|it| !is_inside_a_name(it))
            .any(|word| word == folder)
}
