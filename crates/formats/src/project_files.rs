//! The author's files that a suite names: starting files, snapshots and scripts.

use std::path::{Path, PathBuf};

use skilltrial_core::{Code, Input, WorkspacePath};

use crate::fields::Field;
use crate::paths;
use crate::problems::quote;

/// The file or folder that the value names, from the first of `bases` that has it. It must lie in
/// the project, so that someone else's suite cannot send the user's own files to a model.
pub fn find(field: Field, bases: &[&Path]) -> Option<PathBuf> {
    let written = field.nonblank()?;
    let path = match bases.iter().find_map(|base| paths::existing(base, written)) {
        Some(path) => path,
        None => field.existing(bases.first()?, written)?,
    };
    if is_in_project(&path, field) {
        return Some(path);
    }
    field.reject(
        Code::PathEscapes,
        format!("{} lies outside the project", quote(written)),
        "Copy it to a place beside the test file.",
    )
}

/// Whether the path, with its links resolved, is in the project of the file that holds `field`.
pub fn is_in_project(path: &Path, field: Field) -> bool {
    let project = field.reader.neighbourhood.project_ancestors(field.folder());
    let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    project.iter().any(|folder| real.starts_with(folder))
}

/// A copy of a file or a folder, without the `answers` that lie in it. A file that is sent to the
/// workspace itself keeps its name.
pub fn copy(from: PathBuf, mut to: WorkspacePath, answers: &[PathBuf]) -> Input {
    if from.is_file() && to.as_str().is_empty() {
        to = WorkspacePath::new(paths::name(&from)).unwrap_or_default();
    }
    let mut input = Input::Copy {
        to,
        from,
        ignore: vec![".DS_Store".to_owned(), ".skilltrial".to_owned()],
        include: Vec::new(),
    };
    withhold(&mut input, answers);
    input
}

/// Leaves the `answers` out of a copied folder. Other files of the same name stay.
pub fn withhold(input: &mut Input, answers: &[PathBuf]) {
    let Input::Copy { from, ignore, .. } = input else {
        return;
    };
    for answer in answers {
        if let Ok(path) = answer.strip_prefix(&*from)
            && answer != from
        {
            ignore.push(format!("./{}", globset::escape(&path.to_string_lossy())));
        }
    }
}

/// The text as one word of a shell command.
pub fn shell_word(text: &str) -> String {
    let text = text.replace('\0', "");
    shlex::try_quote(&text).unwrap_or_default().into_owned()
}

/// The word by which a suite's command reaches a file of the author's. `folder` is `$TASK_DIR`.
pub fn task_dir_word(file: &Path, folder: &Path) -> String {
    let mut relative = PathBuf::new();
    for above in folder.ancestors() {
        if let Ok(rest) = file.strip_prefix(above) {
            relative.push(rest);
            break;
        }
        relative.push("..");
    }
    format!("\"$TASK_DIR\"/{}", shell_word(&relative.to_string_lossy()))
}
