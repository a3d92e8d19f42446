//! Finds the files that a case starts with.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use skilltrial_core::{Code, Input, Skill, Workspace, WorkspacePath};

use super::destinations::{keep_apart, landing};
use crate::document::Node;
use crate::fields::{Field, Fields};
use crate::paths;
use crate::problems::quote;
use crate::reader::Reader;

pub const FILE_KEYS: [&str; 4] = ["files", "input_files", "attachments", "fixtures"];
pub const FILE_NAME_KEYS: [&str; 4] = ["path", "name", "source", "src"];
/// These name a folder whose contents are the workspace.
const SCAFFOLD_KEYS: [&str; 2] = ["fixture", "scaffold"];
/// Where authors keep inputs that they name without a folder.
const USUAL_FOLDERS: [&str; 5] = ["files", "fixtures", "scaffolds", "assets", "inputs"];

pub struct InputFinder {
    test_file: PathBuf,
    /// The folders that an input's path may start from, in the order tried.
    bases: Vec<PathBuf>,
    /// Inputs come from under these. A suite from elsewhere must not send the user's own files to a model.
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
        let rings = reader.around.rings(folder);
        let near = skill
            .map(|skill| skill.dir.as_path())
            .into_iter()
            .chain(rings.iter().copied());
        let mut bases: Vec<PathBuf> = near.map(Path::to_owned).collect();
        let project = bases.clone();
        let root = head.and_then(|head| head.read("fixture_root", Field::str));
        let root = root.and_then(|root| bases.iter().find_map(|base| paths::existing(base, root)));
        bases.splice(..0, root);
        let above = paths::parent(folder);
        bases.extend(
            [folder, above]
                .iter()
                .flat_map(|folder| USUAL_FOLDERS.map(|name| folder.join(name))),
        );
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
                landing(&from, prompt)
            };
            inputs.push(self.copy(from, to));
        }
        for entry in given(&FILE_KEYS).into_iter().flat_map(Field::items) {
            match entry.node.as_map() {
                None => inputs.extend(
                    self.find(entry)
                        .map(|from| self.copy(from.clone(), landing(&from, prompt))),
                ),
                Some(_)
                    if FILE_NAME_KEYS
                        .iter()
                        .any(|key| entry.node.find(key).is_some()) =>
                {
                    inputs.extend(self.described(entry, prompt));
                }
                Some(_) => inputs.extend(entry.entries().filter_map(by_name)),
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

    /// `{path, content}`, `{source, dest}`, or `{path}` alone.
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
            None => landing(&from, prompt),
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
        let answers = self
            .test_file
            .starts_with(&from)
            .then(|| globset::escape(paths::name(&self.test_file)));
        let ignore = [".DS_Store".to_owned(), ".skilltrial".to_owned()]
            .into_iter()
            .chain(answers)
            .collect();
        Input::Copy {
            to,
            from,
            ignore,
            include: Vec::new(),
        }
    }
}

/// An entry of a map from path to content.
fn by_name(entry: Field) -> Option<Input> {
    let path = Node::text(entry.name, entry.source().clone());
    let to = entry.reader.field("files", &path).workspace_path()?;
    Some(Input::Inline {
        to,
        content: entry.text()?,
        protected: false,
    })
}
