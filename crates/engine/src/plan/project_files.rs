//! Warns of files that a project's skill reads from its working folder, where a trial has only the
//! case's files.

use std::path::Path;
use std::sync::Arc;

use skilltrial_core::text::words_like_paths;
use skilltrial_core::{Case, Code, Form, Problem, Skill};
use skilltrial_files::paths::{absolute, is_hidden};

use crate::arm::Arm;

/// How many files one warning names.
const MOST_NAMED: usize = 3;

/// A suite that sets up any files is taken to know which it needs.
pub(super) fn lacking(arm: &Arm, under_test: &[Arc<Skill>]) -> Vec<Problem> {
    let has_files =
        |case: &Case| !case.workspace.inputs.is_empty() || !case.workspace.setup.is_empty();
    if !arm.needs.setup.is_empty() || arm.cases.iter().any(has_files) {
        return Vec::new();
    }
    let installed = under_test.iter().filter(|skill| !arm.lacks(&skill.name));
    installed.filter_map(|skill| warning(skill)).collect()
}

fn warning(skill: &Skill) -> Option<Problem> {
    let place = skill.source_folder();
    let project = project_of(skill)?;
    let is_of_the_project = |word: &&str| {
        let file = absolute(project, word);
        file.is_file()
            && file.starts_with(project)
            && !file.starts_with(place)
            && !place.join(word).exists()
    };
    let words = words_like_paths(&skill.text).into_iter();
    let files = Vec::from_iter(words.filter(is_of_the_project).take(MOST_NAMED));
    if files.is_empty() {
        return None;
    }
    let message = format!(
        "{} refers to its project's {}, which its trials lack: they start in an empty folder",
        skill.name,
        files.join(", ")
    );
    let remedy = "give the cases the `files` that the skill needs";
    Some(
        Problem::warning(Code::FileNotInstalled, message)
            .at(&skill.source)
            .remedy(remedy),
    )
}

/// The project of a skill that lies in a folder such as `.claude/skills`.
fn project_of(skill: &Skill) -> Option<&Path> {
    let skills_folder = skill.source_folder().parent()?;
    let agents_folder = skills_folder.parent()?;
    let is_installed = skill.form == Form::Skill
        && skills_folder.ends_with("skills")
        && is_hidden(Path::new(agents_folder.file_name()?));
    if is_installed {
        agents_folder.parent()
    } else {
        None
    }
}
