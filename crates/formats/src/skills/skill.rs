//! Reads a skill from its `SKILL.md`.

use std::path::{Path, PathBuf};

use skilltrial_core::{Form, Skill, Source};

use crate::document::{Node, split_list, truth};
use crate::frontmatter::Frontmatter;
use crate::paths::is_skill;
use crate::problems::Problems;
use crate::{encoding, limits, paths};

/// Reads as leniently as Claude Code does. Finding fault with the frontmatter is left to lint.
pub fn read(folder: &Path, problems: &Problems) -> Option<Skill> {
    let path = folder.join(paths::SKILL_FILE);
    let text = encoding::decode(
        problems.ok(encoding::read_bytes(&path, limits::FILE_BYTES))?,
        &path,
        problems,
    )?;
    let file = Source::file(&path).at_line(1);
    let (_, keys) = Frontmatter::with_tree(&text, &file);
    let text_of = |key| {
        keys.get(key)
            .and_then(Node::as_str)
            .map(str::trim)
            .filter(|text| !text.is_empty())
    };
    let has = |key| keys.get(key).is_some_and(|node| !node.is_blank());
    let tools_of = |key| match text_of(key) {
        Some(tools) => split_list(tools, |c| c == ',' || c.is_whitespace()),
        None => {
            let tools = keys.get(key).map(Node::items).unwrap_or_default();
            tools
                .iter()
                .filter_map(Node::as_str)
                .map(str::to_owned)
                .collect()
        }
    };
    Some(Skill {
        name: text_of("name").unwrap_or(paths::name(folder)).to_owned(),
        description: text_of("description").unwrap_or_default().to_owned(),
        form: Form::Skill,
        dir: folder.to_owned(),
        model_invocable: text_of("disable-model-invocation").and_then(truth) != Some(true),
        path_gated: has("paths"),
        allowed_tools: tools_of("allowed-tools"),
        disallowed_tools: tools_of("disallowed-tools"),
        has_hooks: has("hooks"),
        source: keys
            .get("description")
            .map_or(file, |node| node.source.clone()),
        text,
    })
}

/// The folder itself if it is a skill, else those of its children that are.
pub fn skills_in(folder: &Path) -> Vec<PathBuf> {
    let folders = if is_skill(folder) {
        vec![folder.to_owned()]
    } else {
        paths::children(folder)
    };
    folders
        .iter()
        .filter(|folder| is_skill(folder))
        .filter_map(|folder| paths::real(folder))
        .collect()
}
