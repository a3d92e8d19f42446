//! The lists of skills that name each skill's file: Codex's bullets, and the XML of the Agent Skills standard.

/// One listed skill.
pub struct Entry {
    pub name: String,
    /// Empty when the agent leaves it out.
    pub description: String,
    pub file: String,
}

pub fn entries(text: &str) -> Vec<Entry> {
    let in_xml = between(text, "<available_skills>", "</available_skills>")
        .flat_map(|list| between(list, "<skill>", "</skill>"))
        .map(|skill| {
            let field = |tag: &str| {
                let (open, close) = (format!("<{tag}>"), format!("</{tag}>"));
                between(skill, &open, &close)
                    .next()
                    .unwrap_or_default()
                    .trim()
                    .to_owned()
            };
            Entry {
                name: field("name"),
                description: field("description"),
                file: field("location"),
            }
        });
    in_xml
        .chain(between(text, "<skills_instructions>", "</skills_instructions>").flat_map(bullets))
        .collect()
}

/// `- name: description (file: r0/name/SKILL.md)`, after a table of roots such as ``- `r0` = `/path` ``.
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
