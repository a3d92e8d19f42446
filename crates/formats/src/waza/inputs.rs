//! What a task gives the agent: its prompt, its starting files and its instructions.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use skilltrial_core::{Code, Input, WorkspacePath};

use crate::fields::{Field, Fields};
use crate::problems::quote;
use crate::{encoding, limits, project_files};

/// The folder that a task's files come from: its `context_dir`, or `fixtures` beside the suite.
pub fn fixtures(task: &Fields, suite_folder: &Path) -> PathBuf {
    let project = task
        .field
        .reader
        .neighbourhood
        .project_ancestors(suite_folder);
    let own = task.read("context_dir", |folder| {
        project_files::find(folder, &project)
    });
    own.unwrap_or_else(|| suite_folder.join("fixtures"))
}

pub fn prompt(
    inputs: &Fields,
    variables: &BTreeMap<String, String>,
    answers: &mut Vec<PathBuf>,
) -> Option<String> {
    let field = inputs
        .at_most_one(&["prompt", "prompt_file"])
        .or_else(|| inputs.missing("prompt"))?;
    if field.name == "prompt" {
        return filled_in(field.nonblank()?, variables, field);
    }
    let file = project_files::find(field, &[field.folder()])?;
    let text = read_text(&file, field);
    answers.push(file);
    filled_in(&text?, variables, field)
}

pub fn read_text(file: &Path, named_by: Field) -> Option<String> {
    let text = encoding::read_text(file, limits::FILE_BYTES, &named_by.reader.problems)?;
    Some(text.replace("\r\n", "\n"))
}

/// Fills in each `{{.Vars.name}}`. Any other braces are the prompt's own.
pub fn filled_in(text: &str, variables: &BTreeMap<String, String>, field: Field) -> Option<String> {
    let mut pieces = text.split("{{");
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (inside, rest) = piece.split_once("}}").unwrap_or_default();
        let Some(name) = inside.trim().strip_prefix(".Vars.") else {
            filled.extend(["{{", piece]);
            continue;
        };
        let Some(value) = variables.get(name) else {
            let message = format!("the prompt uses {}, which has no value", quote(name));
            return field.reject(Code::MissingKey, message, "Add it to the suite's `inputs`.");
        };
        filled.extend([value, rest]);
    }
    Some(filled)
}

pub fn files(inputs: &Fields, fixtures: &Path, suite_folder: &Path) -> Vec<Input> {
    let mut files = Vec::new();
    // The rest of `context` is the author's own, and waza shows it to no model.
    if let Some(context) = inputs.get("context")
        && let Some(node) = context.node.get("fixture")
        && let Some(from) =
            project_files::find(context.reader.field("fixture", node), &[suite_folder])
    {
        files.push(project_files::copy(from, WorkspacePath::default(), &[]));
    }
    files.extend(inputs.each("files", |entry| {
        if entry.node.as_map().is_none() {
            return copied(entry, fixtures, suite_folder);
        }
        entry.strictly(|file| match (file.get("content"), file.require("path")?) {
            (Some(content), path) => Some(Input::Inline {
                to: path.workspace_path()?,
                content: content.text()?,
                protected: false,
            }),
            (None, path) => copied(path, fixtures, suite_folder),
        })
    }));
    files
}

/// waza can be told on its command line to take the files from the suite's folder instead.
pub fn copied(path: Field, fixtures: &Path, suite_folder: &Path) -> Option<Input> {
    let to = path.workspace_path()?;
    let from = project_files::find(path, &[fixtures, suite_folder])?;
    Some(project_files::copy(from, to, &[]))
}
