//! Links and paths in `SKILL.md` that lead to no file.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use skilltrial_core::{Code, WorkspacePath};

use super::file::SkillFile;
use super::references::{FileReference, ReferenceKind, references};
use crate::findings::Findings;
use crate::paths::{enclosing_folders, entries_under};

pub fn lint(file: &SkillFile<'_>, findings: &mut Findings) {
    let dir = &file.skill.dir;
    let body = &file.front.body;
    let files = LazyCell::new(|| entries_under(dir));
    let line_ends = LazyCell::new(|| {
        body.match_indices('\n')
            .map(|(offset, _)| offset)
            .collect::<Vec<_>>()
    });
    let mut seen = HashSet::new();
    let mut references = references(body, dir);
    // A path that is both linked and mentioned is reported once, as the link.
    references.sort_by_key(|reference| reference.kind);
    for reference in &references {
        let FileReference {
            path, kind, offset, ..
        } = reference;
        if !seen.insert(path) || dir.join(path).exists() {
            continue;
        }
        let is_link = *kind == ReferenceKind::Link;
        // Authors also write paths from the root of their plugin or repository.
        let levels_up = enclosing_folders(dir).position(|root| root.join(path).exists());
        if !is_link && (levels_up.is_some() || is_of_named_neighbour(reference, dir)) {
            continue;
        }
        let code = if is_link && WorkspacePath::new(path).is_some() {
            Code::BrokenLink
        } else {
            Code::BrokenMention
        };
        let remedy = match (namesake(path, &files), levels_up) {
            (Some(found), _) => format!("Write {} instead.", found.display()),
            (None, Some(levels)) => format!("Write {}{path} instead.", "../".repeat(levels)),
            (None, None) => {
                "Add the file, or correct the path; it starts from the skill's folder.".to_owned()
            }
        };
        let line = file.front.body_line + line_ends.partition_point(|end| end < offset) as u32;
        findings.add_if(
            *kind != ReferenceKind::PossibleMention,
            code,
            &file.line(line),
            format!("there is no {path} for the agent to open"),
            remedy,
        );
    }
}

/// Whether the text around the path names a skill beside this one that has the file.
fn is_of_named_neighbour(reference: &FileReference<'_>, dir: &Path) -> bool {
    let is_separator = |c: char| !c.is_alphanumeric() && c != '-' && c != '_';
    let mut words = reference.context.split(is_separator);
    words.any(|word| dir.with_file_name(word).join(&reference.path).exists())
}

/// A file of the same name in another folder or letter case.
fn namesake<'a>(path: &str, files: &'a [PathBuf]) -> Option<&'a PathBuf> {
    let name = path
        .rsplit(['/', '\\'])
        .next()
        .filter(|name| *name != "SKILL.md")?;
    files.iter().find(|file| {
        file.file_name()
            .is_some_and(|other| other.eq_ignore_ascii_case(name))
    })
}
