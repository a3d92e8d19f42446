//! Reads all that a request names, and settles what concerns several files at once.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skilltrial_core::{Config, Format, Input, Problem, Skill, Suite};

use crate::discover::FoundFile;
use crate::ids::duplicate_id;
use crate::reader::Reader;
use crate::request::ReadRequest;
use crate::{config, discover, experiment, mcp, paths, registry, skills};

/// All that could be read, with every problem that was met.
#[derive(Debug)]
pub struct ReadResult {
    /// The skills under the paths, and those that the suites test.
    pub skills: Vec<Arc<Skill>>,
    pub suites: Vec<Suite>,
    pub config: Config,
    pub problems: Vec<Problem>,
}

/// What one test file gave.
struct FileSuites {
    file: FoundFile,
    suites: Vec<Suite>,
    problems: Vec<Problem>,
}

pub fn read(request: &ReadRequest) -> ReadResult {
    let reader = Reader::new(request);
    let layers = experiment::read(&reader);
    let found = discover::discover(&reader);
    let mut readings = Vec::new();
    let mut material = TestMaterial::default();
    let mut seen = HashSet::new();
    let mut read_all = |mut files: Vec<FoundFile>, readings: &mut Vec<FileSuites>| {
        // Tasks go first, so that their datasets are never also read as trigger files.
        files.sort_by_cached_key(|file| {
            !matches!(paths::extension(&file.path).as_str(), "yaml" | "yml")
        });
        for file in files
            .into_iter()
            .filter(|file| seen.insert(file.path.clone()))
        {
            if !file.named && material.holds(&file.path) {
                continue;
            }
            if let (Some(suites), problems) = reader
                .problems
                .apart(|| registry::read(&file.path, file.named, &layers, &reader))
            {
                material.add(&file.path, &suites);
                readings.push(FileSuites {
                    file,
                    suites,
                    problems,
                });
            }
        }
    };
    read_all(found.files, &mut readings);
    for skill in &found.named_skills {
        let is_its_own = |suite: &Suite| {
            suite
                .skill
                .as_ref()
                .is_some_and(|tested| tested.dir == *skill)
        };
        let has_tests = readings
            .iter()
            .any(|reading| reading.file.path.starts_with(skill));
        let mut elsewhere = Vec::new();
        read_all(
            discover::tests_elsewhere(skill, !has_tests, &reader),
            &mut elsewhere,
        );
        // A file that could not be read is this skill's only if it is named for it.
        let is_named_for_it = |file: &Path| {
            file.ancestors()
                .any(|path| paths::stem(path) == paths::name(skill))
        };
        readings.extend(
            elsewhere
                .into_iter()
                .filter(|reading| match &reading.suites[..] {
                    [] => is_named_for_it(&reading.file.path),
                    suites => suites.iter().any(is_its_own),
                }),
        );
    }
    readings.retain(|reading| reading.file.named || !material.holds(&reading.file.path));

    let (mut suites, mut problems) = (Vec::new(), Vec::new());
    for mut reading in readings {
        reading
            .problems
            .sort_by(|one, other| (&one.file, one.line).cmp(&(&other.file, other.line)));
        problems.extend(reading.problems);
        suites.extend(reading.suites);
    }
    settle_ids(&mut suites, &reader);
    layers.report_if_unused(&suites, &reader);
    let walked = found
        .skills
        .iter()
        .filter(|folder| found.named_skills.contains(folder) || !material.holds(folder));
    let skills = all_skills(
        walked.filter_map(|folder| reader.catalog.skill(folder)),
        &suites,
        &reader,
    );
    let config = config::read(&found.roots, &skills, &reader);
    suites
        .iter_mut()
        .for_each(|suite| mcp::add_configured(suite, &config));

    let mut distinct = HashSet::new();
    let all = [
        reader.problems.take(),
        reader.catalog.problems.take(),
        problems,
    ]
    .into_iter()
    .flatten();
    let problems = all
        .map(experiment::blame_override)
        .filter(|problem| distinct.insert(problem.clone()))
        .collect();
    ReadResult {
        skills,
        suites,
        config,
        problems,
    }
}

/// Datasets, references and starting files. They may look like tests or skills, but are not run.
#[derive(Default)]
struct TestMaterial(HashSet<PathBuf>);

impl TestMaterial {
    fn add(&mut self, test_file: &Path, suites: &[Suite]) {
        for suite in suites {
            let inputs = suite.cases.iter().flat_map(|case| &case.workspace.inputs);
            let copied = inputs.filter_map(|input| match input {
                Input::Copy { from, .. } => Some(from),
                _ => None,
            });
            for path in copied.chain(&suite.answer_key) {
                if !self.0.contains(path) && !test_file.starts_with(path) {
                    self.0.insert(path.clone());
                }
            }
        }
    }

    fn holds(&self, path: &Path) -> bool {
        path.ancestors().any(|path| self.0.contains(path))
    }
}

/// A task's id is the author's, so a clash is an error. Other ids are ours, and get a number.
fn settle_ids(suites: &mut [Suite], reader: &Reader) {
    let (mut taken, mut numbers) = (HashMap::new(), HashMap::new());
    let (tasks, others): (Vec<_>, Vec<_>) = suites
        .iter_mut()
        .partition(|suite| suite.format == Format::TaskYaml);
    for suite in tasks.into_iter().chain(others) {
        if let Some(first) = taken.get(&suite.id) {
            if suite.format == Format::TaskYaml {
                reader
                    .problems
                    .add(duplicate_id("task", &suite.id, first, &suite.source));
            }
            let by_folder = format!(
                "{}-{}",
                suite.id,
                paths::name(paths::parent(&suite.source.file))
            );
            let numbered = std::iter::repeat_with(|| {
                let last = numbers.entry(suite.id.clone()).or_insert(1);
                *last += 1;
                format!("{}-{last}", suite.id)
            });
            suite.id = [by_folder]
                .into_iter()
                .chain(numbered)
                .find(|id| !taken.contains_key(id))
                .unwrap_or_default();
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
