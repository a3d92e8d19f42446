//! Finds the files that a case starts with.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use skilltrial_core::{Code, Input, Skill, Workspace, WorkspacePath};

use super::destinations::{destination_for, destinations_for, keep_apart};
use crate::document::Node;
use crate::fields::{Field, Fields};
use crate::paths;
use crate::problems::quote;
use crate::reader::Reader;

pub const FILE_KEYS: [&str; 4] = ["files", "input_files", "attachments", "fixtures"];
pub const FILE_NAME_KEYS: [&str; 4] = ["path", "name", "source", "src"];
/// Keys that name a folder whose contents are the workspace.
const SCAFFOLD_KEYS: [&str; 2] = ["fixture", "scaffold"];
/// Where authors keep inputs that they name without a folder.
const USUAL_FOLDERS: [&str; 5] = ["files", "fixtures", "scaffolds", "assets", "inputs"];

pub struct InputFinder {
    test_file: PathBuf,
    /// The folders that an input's path may start from, in the order tried.
    bases: Vec<PathBuf>,
    /// The folders that inputs must lie in, so that someone else's suite cannot send the user's
    /// own files to a model.
    project: Vec<PathBuf>,
    empty: Arc<Workspace>,
}

impl InputFinder {
    pub fn new(
        test_file: &Path,
        skill: Option<&Skill>,
        head: Option<&Fields>,
        reader: &Reader,
    ) -> Self {
        let folder = paths::parent(test_file);
        let mut project = Vec::new();
        if let Some(skill) = skill {
            project.push(skill.dir.clone());
        }
        let around = reader.neighbourhood.project_ancestors(folder);
        project.extend(around.into_iter().map(Path::to_owned));

        let mut bases = Vec::new();
        if let Some(root) = head.and_then(|head| head.read("fixture_root", Field::str)) {
            bases.extend(project.iter().find_map(|base| paths::existing(base, root)));
        }
        bases.extend(project.iter().cloned());
        for parent in [folder, paths::parent(folder)] {
            bases.extend(USUAL_FOLDERS.map(|name| parent.join(name)));
        }
        Self {
            test_file: test_file.to_owned(),
            bases,
            project,
            empty: Arc::default(),
        }
    }

    pub fn empty_workspace(&self) -> Arc<Workspace> {
        Arc::clone(&self.empty)
    }

    pub fn workspace(&self, case: &Fields, prompt: &str) -> Arc<Workspace> {
        let given = |keys: &[&'static str]| {
            keys.iter()
                .filter_map(|key| case.get(key))
                .filter(|field| !field.node.is_blank())
                .collect::<Vec<_>>()
        };
        let mut inputs = Vec::new();
        for scaffold in given(&SCAFFOLD_KEYS) {
            let Some(from) = self.find(scaffold) else {
                continue;
            };
            let to = if from.is_dir() {
                WorkspacePath::default()
            } else {
                destination_for(&from, prompt)
            };
            inputs.push(self.copy(from, to));
        }
        let mut listed = Vec::new();
        let mut listed_at = Vec::new();
        for entry in given(&FILE_KEYS).into_iter().flat_map(Field::items) {
            if entry.node.has_any(&FILE_NAME_KEYS) {
                inputs.extend(self.described(entry, prompt));
            } else if entry.node.as_map().is_some() {
                inputs.extend(entry.entries().filter_map(inline_file));
            } else if let Some(from) = self.find(entry) {
                listed.push(from.clone());
                listed_at.push(inputs.len());
                inputs.push(self.copy(from, WorkspacePath::default()));
            }
        }
        for (position, destination) in listed_at.into_iter().zip(destinations_for(&listed, prompt))
        {
            if let Input::Copy { to, .. } = &mut inputs[position] {
                *to = destination;
            }
        }
        keep_apart(&mut inputs);
        if inputs.is_empty() {
            self.empty_workspace()
        } else {
            Arc::new(Workspace {
                inputs,
                ..Workspace::default()
            })
        }
    }

    /// Reads an entry of the form `{path, content}`, `{source, dest}` or `{path}`.
    fn described(&self, entry: Field, prompt: &str) -> Option<Input> {
        let fields = entry.fields()?;
        let path = fields.any(&["path", "name"]);
        let destination = fields.any(&["dest", "destination", "target", "to"]);
        if let Some(content) = fields.any(&["content", "contents"]) {
            let to = destination
                .or(path)
                .or_else(|| fields.missing("path"))?
                .workspace_path()?;
            return Some(Input::Inline {
                to,
                content: content.text()?,
                protected: fields.flag("protected", false),
            });
        }
        let source = fields.any(&["source", "src"]);
        let from = self.find(source.or(path)?)?;
        let to = match destination.or(source.and(path)) {
            Some(to) => to.workspace_path()?,
            None => destination_for(&from, prompt),
        };
        Some(self.copy(from, to))
    }

    fn find(&self, entry: Field) -> Option<PathBuf> {
        let written = entry.nonblank()?;
        let Some(path) = self
            .bases
            .iter()
            .find_map(|base| paths::existing(base, written))
        else {
            let remedy = if written.starts_with('<') {
                "Replace the placeholder with the path of a real file."
            } else {
                "Add it, or give its path from the skill's folder or from this file's."
            };
            return entry.reject(
                Code::MissingFile,
                format!("the input {} does not exist", quote(written)),
                remedy,
            );
        };
        let real = std::fs::canonicalize(&path).unwrap_or_else(|_| path.clone());
        if !self.project.iter().any(|folder| real.starts_with(folder)) {
            let message = format!("the input {} lies outside the project", quote(written));
            return entry.reject(
                Code::PathEscapes,
                message,
                "Copy it to a place beside the test file.",
            );
        }
        if real == self.test_file {
            return entry.reject(
                Code::BadValue,
                "the test file is its own input, which gives the answers away",
                "Use a copy.",
            );
        }
        Some(path)
    }

    fn copy(&self, from: PathBuf, to: WorkspacePath) -> Input {
        let mut ignore = vec![".DS_Store".to_owned(), ".skilltrial".to_owned()];
        // The test file holds the answers.
        if self.test_file.starts_with(&from) {
            ignore.push(globset::escape(paths::name(&self.test_file)));
        }
        Input::Copy {
            to,
            from,
            ignore,
            include: Vec::new(),
        }
    }
}

/// An entry of a map from path to content.
fn inline_file(entry: Field) -> Option<Input> {
    let path = Node::text(entry.name, entry.source().clone());
    let to = entry.reader.field("files", &path).workspace_path()?;
    Some(Input::Inline {
        to,
        content: entry.text()?,
        protected: false,
    })
}
