//! Finds the tests that a named skill has outside its folder.
//!
//! The skill's whole project is read, so these are the very tests that its root gives for the skill.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use skilltrial_core::{Code, Problem, Source, Suite};

use crate::discover::FoundFile;
use crate::found_files::TestFiles;
use crate::problems::Problems;
use crate::reader::Reader;
use crate::request::ReadRequest;
use crate::{experiment, paths, skills, walk};

/// Adds the tests of these skills to the `files` that have been read.
pub fn add_tests_of(skills: &[PathBuf], files: &mut TestFiles, reader: &Reader) {
    let asked_for: HashSet<PathBuf> = files.read.iter().map(|it| it.file.path.clone()).collect();
    files.read(files_with_tests_of(skills, files, reader));
    // A file may also have a list for each of the other skills.
    for file in files
        .read
        .iter_mut()
        .filter(|it| !asked_for.contains(&it.file.path))
    {
        let is_wanted = |suite: &Suite| {
            suite
                .skill
                .as_ref()
                .is_none_or(|it| skills.contains(&it.dir))
        };
        file.suites.retain(is_wanted);
    }
}

fn files_with_tests_of(skills: &[PathBuf], known: &TestFiles, reader: &Reader) -> Vec<FoundFile> {
    let mut by_project: BTreeMap<&Path, Vec<&Path>> = BTreeMap::new();
    for skill in skills {
        let ancestors = reader.neighbourhood.project_ancestors(skill);
        if let [_, .., root] = ancestors[..] {
            by_project.entry(root).or_default().push(skill);
        }
    }
    // A reader of its own keeps the faults of other skills and tests out of the request.
    let request = ReadRequest {
        skill: None,
        ..reader.request.clone()
    };
    let scout = Reader::new(&request);
    let layers = experiment::read(&scout);

    let mut found = Vec::new();
    for (root, skills) in by_project {
        let mut files = files_under(root, &scout);
        files.retain(|file| !known.has_seen(file));
        let mut project = TestFiles::new(&scout, &layers);
        project.read(files.iter().map(|file| FoundFile::unnamed(file)).collect());
        for skill in skills {
            found.extend(files_of(skill, &project, &scout).map(FoundFile::unnamed));
            reader.problems.extend(shared_tests(skill, &project));
        }
    }
    found
}

fn files_under(root: &Path, scout: &Reader) -> Vec<PathBuf> {
    let is_surely_one_project = root.join(".git").exists() || root == scout.cwd;
    if is_surely_one_project {
        return walk::everything(root, &Problems::default()).files;
    }
    let mut files = walk::nearby(root).files;
    files.retain(|file| paths::lies_among_tests(file) || file.iter().any(|part| part == "tasks"));
    files.sort();
    files
}

fn files_of<'a>(
    skill: &'a Path,
    project: &'a TestFiles,
    scout: &'a Reader,
) -> impl Iterator<Item = &'a Path> {
    let read = project.read.iter().filter(|it| {
        let is_unpaired = it.suites.iter().all(|suite| suite.installs.is_empty());
        if it.suites.is_empty() || (is_unpaired && it.problems.iter().any(Problem::is_error)) {
            return is_placed_for(&it.file.path, skill, scout);
        }
        it.suites.iter().any(|suite| tests(suite, skill))
    });
    let passed_over = project.passed_over.iter().filter(|file| {
        scout.neighbourhood.test_folder(file).is_some() && is_placed_for(file, skill, scout)
    });
    let read = read.map(|it| it.file.path.as_path());
    read.chain(passed_over.map(PathBuf::as_path))
}

fn tests(suite: &Suite, skill: &Path) -> bool {
    suite.skill.as_ref().is_some_and(|it| it.dir == skill)
}

/// A file that could not be read belongs to a skill by its place alone.
fn is_placed_for(file: &Path, skill: &Path, scout: &Reader) -> bool {
    let near = &scout.neighbourhood;
    let owner = near.enclosing(file).or_else(|| near.namesake(file));
    owner.or_else(|| near.only_one_near(file)).as_deref() == Some(skill)
}

/// Points to the tests that install the skill together with others, and are about none of them alone.
fn shared_tests(skill: &Path, project: &TestFiles) -> Option<Problem> {
    let mut shared = project.suites().filter(|suite| {
        suite.skill.is_none() && skills::offered(&suite.installs).any(|it| it.dir == skill)
    });
    let first = &shared.next()?.source.file;
    let message = "this tests the skill together with others, so it was left out";
    let note = Problem::note(Code::UnreadTests, message)
        .at(&Source::file(first))
        .remedy("To run such tests, name their folder or the whole project.");
    Some(note)
}
