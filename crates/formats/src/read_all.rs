//! Reads all that a request names, and settles what concerns several files at once.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use skilltrial_core::{Config, Problem, Skill, Suite};

use crate::found_files::TestFiles;
use crate::ids::duplicate_id;
use crate::reader::Reader;
use crate::request::ReadRequest;
use crate::{
    config, copilot_suite, discover, elsewhere, experiment, mcp, paths, registry, skills, task,
    unread_files,
};

/// All that could be read, with every problem that was met.
#[derive(Debug)]
pub struct ReadResult {
    /// The skills under the paths, and those that the suites test.
    pub skills: Vec<Arc<Skill>>,
    pub suites: Vec<Suite>,
    pub config: Config,
    pub problems: Vec<Problem>,
}

pub fn read(request: &ReadRequest) -> ReadResult {
    let reader = Reader::new(request);
    let layers = experiment::read(&reader);
    let found = discover::discover(&reader);

    let mut files = TestFiles::new(&reader, &layers);
    files.passed_over = found.fixtures;
    files.read(found.files);
    elsewhere::add_tests_of(&found.named_skills, &mut files, &reader);
    if !found.skills.is_empty() {
        unread_files::set_aside_foreign(&mut files, &reader);
    }
    unread_files::report_passed_over(&files, &reader);

    let mut suites = Vec::new();
    let mut file_problems = Vec::new();
    for mut file in files.read {
        file.problems
            .sort_by(|one, other| (&one.file, one.line).cmp(&(&other.file, other.line)));
        file_problems.extend(file.problems);
        suites.extend(file.suites);
    }
    registry::join_suites(&mut suites);
    make_ids_unique(&mut suites, &reader);
    if let Some(suite) = suites.iter().find(|suite| !task::is_from_task_file(suite)) {
        layers.report_if_unused(suite, &reader);
    }

    let walked = found
        .skills
        .iter()
        .filter(|folder| found.named_skills.contains(folder) || !files.material.holds(folder))
        .filter_map(|folder| reader.catalog.skill(folder));
    let skills = all_skills(walked, &suites, &reader);
    let config = config::read(&found.roots, &skills, &reader);
    for suite in &mut suites {
        mcp::add_configured(suite, &config);
    }
    ReadResult {
        skills,
        suites,
        config,
        problems: all_problems(&reader, file_problems),
    }
}

/// The problems of the request, of its skills and of its test files, each once.
fn all_problems(reader: &Reader, of_files: Vec<Problem>) -> Vec<Problem> {
    let mut problems = reader.problems.take();
    problems.extend(reader.catalog.problems.take());
    problems.extend(of_files);
    copilot_suite::drop_repeated_notes(&mut problems);
    let mut seen = HashSet::new();
    problems
        .into_iter()
        .map(experiment::blame_override)
        .filter(|problem| seen.insert(problem.clone()))
        .collect()
}

/// Renames suites whose id is taken. For a task file that is an error too, since its author chose
/// the id.
fn make_ids_unique(suites: &mut [Suite], reader: &Reader) {
    let mut taken = HashMap::new();
    let mut last_numbers = HashMap::new();
    let (tasks, others): (Vec<_>, Vec<_>) = suites
        .iter_mut()
        .partition(|suite| task::is_from_task_file(suite));
    for suite in tasks.into_iter().chain(others) {
        if let Some(first) = taken.get(&suite.id) {
            if task::is_from_task_file(suite) {
                reader
                    .problems
                    .add(duplicate_id("task", &suite.id, first, &suite.source));
            }
            let folder = paths::name(paths::parent(&suite.source.file));
            let mut id = format!("{}-{folder}", suite.id);
            while taken.contains_key(&id) {
                let number = last_numbers.entry(suite.id.clone()).or_insert(1);
                *number += 1;
                id = format!("{}-{number}", suite.id);
            }
            suite.id = id;
        }
        taken.insert(suite.id.clone(), suite.source.clone());
    }
}

/// The skills under the paths, and those that the suites test.
fn all_skills(
    walked: impl Iterator<Item = Arc<Skill>>,
    suites: &[Suite],
    reader: &Reader,
) -> Vec<Arc<Skill>> {
    let tested = suites.iter().flat_map(|suite| match &suite.skill {
        Some(skill) => vec![skill],
        None => skills::offered(&suite.installs).collect(),
    });
    let mut seen = HashSet::new();
    let all = walked.chain(skills::offered(&reader.given).chain(tested).cloned());
    all.filter(|skill| seen.insert(Arc::as_ptr(skill)))
        .collect()
}
