//! A sub-agent: one Markdown file with a `name` and a `description`.

use std::path::{Path, PathBuf};

use skilltrial_core::{Code, Form, Problem, Skill, Source};

use crate::frontmatter::Frontmatter;
use crate::problems::Problems;
use crate::{encoding, limits, paths};

const FOLDER: &str = "agents";

/// Whether the file is a sub-agent. Outside an `agents` folder, only its frontmatter can tell.
pub fn is_subagent(path: &Path) -> bool {
    let has_keys = || {
        let text =
            encoding::read_text(path, limits::FILE_BYTES, &Problems::default()).unwrap_or_default();
        let frontmatter = Frontmatter::parse(&text);
        ["name", "description"]
            .iter()
            .all(|key| frontmatter.key(key).is_some())
    };
    let is_other = ["skill.md", "prompt.md"].contains(&paths::name(path).to_lowercase().as_str());
    paths::extension(path) == "md"
        && !is_other
        && path.is_file()
        && (paths::name(paths::parent(path)) == FOLDER || has_keys())
}

/// The Markdown files of an `agents` folder. Any other folder has none.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let files = if paths::name(folder) == FOLDER {
        paths::children(folder)
    } else {
        Vec::new()
    };
    files.into_iter().filter(|file| is_subagent(file)).collect()
}

/// The sub-agents that a project or a plugin with this root has, with or without tests.
pub fn subagents_in(root: &Path) -> Vec<Skill> {
    let folders = [
        root.to_owned(),
        root.join(FOLDER),
        root.join(".claude").join(FOLDER),
    ];
    let files = folders.iter().flat_map(|folder| files_in(folder));
    files
        .filter_map(|file| read(&paths::real(&file)?, &Problems::default()))
        .collect()
}

pub fn read(file: &Path, problems: &Problems) -> Option<Skill> {
    let text = encoding::read_text(file, limits::FILE_BYTES, problems)?;
    let source = Source::file(file).at_line(1);
    let (_, keys) = Frontmatter::with_tree(&text, &source);
    let required = |key| {
        let node = keys
            .get(key)
            .filter(|node| node.as_nonblank_str().is_some());
        let missing = || {
            Problem::error(
                Code::MissingKey,
                format!("a sub-agent without a `{key}` is never loaded"),
            )
            .at(&source)
            .remedy(format!("Add `{key}` to its frontmatter."))
        };
        problems.ok(node.ok_or_else(missing))
    };
    let (name, description) = required("name").zip(required("description"))?;
    Some(Skill {
        name: name.as_str()?.trim().to_owned(),
        description: description.as_str()?.trim().to_owned(),
        form: Form::Subagent,
        dir: file.to_owned(),
        model_invocable: true,
        path_gated: false,
        allowed_tools: Vec::new(),
        disallowed_tools: Vec::new(),
        has_hooks: keys.get("hooks").is_some_and(|hooks| !hooks.is_blank()),
        source: description.source.clone(),
        text,
    })
}
