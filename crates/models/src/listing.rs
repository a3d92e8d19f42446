//! The list of skills that an agent shows its model: one `- name: description` bullet each.

use skilltrial_core::text::one_line;

const OUR_HEADING: &str = "You can load any of these skills with the Skill tool:";
/// Claude Code's heading is the first.
const HEADINGS: [&str; 2] = [
    "The following skills are available for use with the Skill tool:",
    OUR_HEADING,
];

/// Each skill's name as listed, such as `plugin:folder (name)`, and its description, which may be
/// empty.
///
/// The text either holds listings under their headings, or is nothing but the bullets of one.
pub fn parse_listing(text: &str) -> Vec<(String, String)> {
    if text.trim_start().starts_with("- ") && !text.lines().any(is_heading) {
        return read_bullets(text.lines());
    }
    listings_in(text)
}

/// The listing for the builtin agent's system prompt. Empty when there are no skills.
pub fn render_listing(skills: &[(String, String)]) -> String {
    if skills.is_empty() {
        return String::new();
    }
    let bullets = skills
        .iter()
        .map(|(name, description)| match one_line(description).as_str() {
            "" => format!("- {}\n", one_line(name)),
            description => format!("- {}: {description}\n", one_line(name)),
        });
    // The blank line ends the list, whatever text is appended.
    format!("{OUR_HEADING}\n\n{}\n", bullets.collect::<String>())
}

/// The sub-agents that Claude Code lists in a request. A description may hold blank lines and
/// bullets, so each entry is known by the list of tools that ends it.
pub fn subagents_in(text: &str) -> Vec<(String, String)> {
    let mut rest = text
        .split_once("Available agent types for the Agent tool:")
        .map_or("", |(_, list)| list);
    let mut subagents = Vec::new();
    while let Some((entry, after)) = rest
        .trim_start()
        .strip_prefix("- ")
        .and_then(|bullet| bullet.split_once(" (Tools: "))
    {
        let (name, description) = split_bullet(entry);
        subagents.push((name.to_owned(), description.trim().to_owned()));
        rest = after.split_once('\n').map_or("", |(_, next)| next);
    }
    subagents
}

/// Only the bullets under a heading, so that a list in a prompt is not taken for skills.
pub(crate) fn listings_in(text: &str) -> Vec<(String, String)> {
    let mut skills = Vec::new();
    let mut lines = text.lines();
    while lines.any(is_heading) {
        let list = lines.by_ref().skip_while(|line| line.trim().is_empty());
        skills.extend(read_bullets(list.take_while(|line| {
            !line.trim().is_empty() && *line != "</system-reminder>"
        })));
    }
    skills
}

fn is_heading(line: &str) -> bool {
    !line.starts_with("- ")
        && HEADINGS
            .iter()
            .any(|heading| line.trim_end().ends_with(heading))
}

fn read_bullets<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<(String, String)> {
    let mut skills: Vec<(String, String)> = Vec::new();
    for line in lines {
        if let Some(bullet) = line.strip_prefix("- ") {
            let (name, description) = split_bullet(bullet.trim_end());
            skills.push((name.to_owned(), description.to_owned()));
        } else if let Some((_, description)) = skills.last_mut() {
            description.push('\n');
            description.push_str(line);
        }
    }
    for (_, description) in &mut skills {
        *description = description.trim().to_owned();
    }
    skills
}

/// Splits at the first `: `, passing over one inside the brackets of `folder (a name: like this)`.
fn split_bullet(bullet: &str) -> (&str, &str) {
    let Some((name, description)) = bullet.split_once(": ") else {
        return (bullet.strip_suffix(':').unwrap_or(bullet), "");
    };
    if name.contains(" (") && !name.ends_with(')') {
        if let Some(close) = bullet.find("): ") {
            return (&bullet[..=close], &bullet[close + "): ".len()..]);
        }
        if bullet.ends_with(')') {
            return (bullet, "");
        }
    }
    (name, description)
}
