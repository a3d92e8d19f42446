//! Which skill a test file is about.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use skilltrial_core::{Code, Problem, Skill, Source};

use crate::fields::Field;
use crate::problems::quote;
use crate::reader::Reader;
use crate::skills::{bare_name, offered};
use crate::test_file::TestFile;

/// The skill that a file tests. In order, it is the one that `--skill` gives for a named file, that
/// holds the file, that the file names, that the file is named after, or that is alone near it.
pub fn paired_skill(file: &TestFile, stated: Option<&str>, reader: &Reader) -> Option<Arc<Skill>> {
    let load = |folder: Option<PathBuf>| reader.catalog.skill(&folder?);
    let neighbourhood = &reader.neighbourhood;
    let given = reader
        .given_skill()
        .or_else(|| given_skill_named(stated?, reader));
    if file.named && given.is_some() {
        return given;
    }
    if let Some(enclosing) = load(neighbourhood.enclosing(file.path)) {
        // A repository may be one skill and hold others.
        if let Some(name) = stated
            && !enclosing.answers_to(name)
            && let Some(inner) = load(neighbourhood.first_named_under(&enclosing.dir, name))
        {
            return Some(inner);
        }
        return Some(enclosing);
    }
    given
        .or_else(|| load(neighbourhood.named(file.path, stated?)))
        .or_else(|| load(neighbourhood.namesake(file.path)))
        .or_else(|| guess_skill(file, reader))
}

/// The skill of this name that `--skill` gives, or else the nearest.
pub fn skill_called(name: &str, file: &Path, reader: &Reader) -> Option<Arc<Skill>> {
    let nearby = || {
        reader
            .catalog
            .skill(&reader.neighbourhood.named(file, name)?)
    };
    given_skill_named(name, reader).or_else(nearby)
}

fn given_skill_named(name: &str, reader: &Reader) -> Option<Arc<Skill>> {
    offered(&reader.given)
        .find(|skill| skill.answers_to(name))
        .cloned()
}

fn guess_skill(file: &TestFile, reader: &Reader) -> Option<Arc<Skill>> {
    let folder = reader.neighbourhood.only_one_near(file.path)?;
    let skill = reader.catalog.skill(&folder)?;
    let message = format!(
        "these cases test `{}`, the only skill near them",
        skill.name
    );
    let note = Problem::note(Code::GuessedSkill, message)
        .at(&Source::file(file.path).at_line(1))
        .remedy("For another, pass `--skill DIR`.");
    reader.problems.add(note);
    Some(skill)
}

pub fn not_near(name: &str) -> String {
    format!("no skill called {} is near this file", quote(name))
}

/// Warns if `stated`, the file's name for its skill, is not a name of the skill that it runs with.
pub fn report_other_name(skill: &Skill, stated: Field) {
    let name = bare_name(stated.node.as_str().unwrap_or_default());
    if name.is_empty() || skill.answers_to(name) {
        return;
    }
    let message = format!(
        "the file names the skill {}, but runs with `{}`",
        quote(name),
        skill.name
    );
    stated.warn(
        Code::SkillNameDiffers,
        message,
        "Correct the name, or choose a skill with `--skill`.",
    );
}

pub fn no_skill(file: &Path, stated: Option<&str>) -> Problem {
    let message = match stated {
        Some(name) => not_near(name),
        None => "it is not clear which skill these cases test".to_owned(),
    };
    let remedy =
        "Name the skill with `--skill DIR`, or move the file into the skill's `evals` folder.";
    Problem::error(Code::NoSkill, message)
        .at(&Source::file(file).at_line(1))
        .remedy(remedy)
}
