//! The lists of skills that name each skill's file: Codex's bullets, and the XML of the Agent
//! Skills standard.

/// One listed skill.
pub struct Entry {
    pub name: String,
    /// Empty when the agent leaves it out.
    pub description: String,
    /// Copilot CLI gives only the kind of place, such as `project`.
    pub file: String,
}

pub fn entries(text: &str) -> Vec<Entry> {
    let mut entries = Vec::new();
    for list in between(text, "<available_skills>", "</available_skills>") {
        for skill in between(list, "<skill>", "</skill>") {
            entries.push(Entry {
                name: element(skill, "name"),
                description: element(skill, "description"),
                file: element(skill, "location"),
            });
        }
        entries.extend(names_only(list));
    }
    for section in between(text, "<skills_instructions>", "</skills_instructions>") {
        entries.extend(bullets(section));
    }
    entries
}

/// Once its listing is over budget, Copilot CLI ends it with a line that names the other skills.
fn names_only(list: &str) -> Vec<Entry> {
    let after_entries = list.rsplit("</skill>").next().unwrap_or_default().trim();
    let Some(names) = after_entries.strip_prefix("Additional skills available (invoke by name): ")
    else {
        return Vec::new();
    };
    let entry = |name: &str| Entry {
        name: name.to_owned(),
        description: String::new(),
        file: String::new(),
    };
    names.split(", ").map(entry).collect()
}

/// The trimmed text of the first element with this tag. It is empty if there is none.
fn element(xml: &str, tag: &str) -> String {
    let open = format!("<{tag}>");
    let close = format!("</{tag}>");
    let text = between(xml, &open, &close).next().unwrap_or_default();
    text.trim().to_owned()
}

/// `- name: description (file: r0/name/SKILL.md)`, after a table of roots such as
/// ``- `r0` = `/path` ``.
fn bullets(section: &str) -> Vec<Entry> {
    let roots: Vec<_> = (section.lines())
        .filter_map(|line| {
            line.strip_prefix("- `")?
                .strip_suffix('`')?
                .split_once("` = `")
        })
        .collect();
    let entry = |line: &str| {
        let (head, file) = line
            .strip_prefix("- ")?
            .strip_suffix(')')?
            .rsplit_once("(file: ")?;
        let (name, description) = head.split_once(": ")?;
        let below = |(alias, root): &(&str, &str)| {
            Some(format!(
                "{root}/{}",
                file.strip_prefix(alias)?.strip_prefix('/')?
            ))
        };
        let file = roots
            .iter()
            .find_map(below)
            .unwrap_or_else(|| file.to_owned());
        Some(Entry {
            name: name.to_owned(),
            description: description.trim().to_owned(),
            file,
        })
    };
    section.lines().filter_map(entry).collect()
}

fn between<'a>(text: &'a str, open: &str, close: &str) -> impl Iterator<Item = &'a str> {
    text.split(open)
        .skip(1)
        .filter_map(move |rest| Some(rest.split_once(close)?.0))
}
