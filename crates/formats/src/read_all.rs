//! Reads all that a request names, and settles what concerns several files at once.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skilltrial_core::{Config, Input, Problem, Skill, Suite};

use crate::discover::FoundFile;
use crate::experiment::Layers;
use crate::ids::duplicate_id;
use crate::reader::Reader;
use crate::request::ReadRequest;
use crate::{config, discover, experiment, mcp, paths, registry, skills, task};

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

    let mut files = TestFiles {
        reader: &reader,
        layers: &layers,
        seen: HashSet::new(),
        material: TestMaterial::default(),
    };
    let mut suites = Vec::new();
    let mut file_problems = Vec::new();
    for mut file in files.read_all(found.files, &found.named_skills) {
        file.problems
            .sort_by(|one, other| (&one.file, one.line).cmp(&(&other.file, other.line)));
        file_problems.extend(file.problems);
        suites.extend(file.suites);
    }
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

/// Reads the test files of a request, each once.
struct TestFiles<'a> {
    reader: &'a Reader<'a>,
    layers: &'a Layers,
    seen: HashSet<PathBuf>,
    material: TestMaterial,
}

impl TestFiles<'_> {
    /// Reads the files that were found, and the tests that the named skills have elsewhere.
    fn read_all(&mut self, found: Vec<FoundFile>, named_skills: &[PathBuf]) -> Vec<FileSuites> {
        let mut all = self.read(found);
        for skill in named_skills {
            let has_own_tests = all.iter().any(|it| it.file.path.starts_with(skill));
            let elsewhere = self.read(discover::tests_elsewhere(skill, has_own_tests, self.reader));
            all.extend(elsewhere.into_iter().filter(|it| it.belongs_to(skill)));
        }
        // A file may have been read before the test that uses it as material.
        all.retain(|it| it.file.named || !self.material.holds(&it.file.path));
        all
    }

    fn read(&mut self, mut files: Vec<FoundFile>) -> Vec<FileSuites> {
        // Tasks go first, so that their datasets are never also read as trigger files.
        files.sort_by_cached_key(|file| {
            !matches!(paths::extension(&file.path).as_str(), "yaml" | "yml")
        });
        let mut results = Vec::new();
        for file in files {
            if !self.seen.insert(file.path.clone()) {
                continue;
            }
            if !file.named && self.material.holds(&file.path) {
                continue;
            }
            let read = || registry::read(&file.path, file.named, self.layers, self.reader);
            let (suites, problems) = self.reader.problems.apart(read);
            if let Some(suites) = suites {
                self.material.add(&file.path, &suites);
                results.push(FileSuites {
                    file,
                    suites,
                    problems,
                });
            }
        }
        results
    }
}

impl FileSuites {
    /// A file that could not be read belongs to a skill only if it is named for it.
    fn belongs_to(&self, skill: &Path) -> bool {
        if self.suites.is_empty() {
            let mut ancestors = self.file.path.ancestors();
            return ancestors.any(|path| paths::stem(path) == paths::name(skill));
        }
        let mut tested = self.suites.iter().filter_map(|suite| suite.skill.as_ref());
        tested.any(|tested| tested.dir == skill)
    }
}

/// The problems of the request, of its skills and of its test files, each once.
fn all_problems(reader: &Reader, of_files: Vec<Problem>) -> Vec<Problem> {
    let mut problems = reader.problems.take();
    problems.extend(reader.catalog.problems.take());
    problems.extend(of_files);
    let mut seen = HashSet::new();
    problems
        .into_iter()
        .map(experiment::blame_override)
        .filter(|problem| seen.insert(problem.clone()))
        .collect()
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
                let is_material =
                    !test_file.starts_with(path) && !is_skill_beside_tests(path, test_file);
                if is_material && !self.0.contains(path) {
                    self.0.insert(path.clone());
                }
            }
        }
    }

    fn holds(&self, path: &Path) -> bool {
        path.ancestors().any(|path| self.0.contains(path))
    }
}

/// Whether this is `skills/NAME` of the repository in whose folder of tests the file lies. Such a
/// skill is no fixture, even if a task starts with a copy of it.
fn is_skill_beside_tests(path: &Path, test_file: &Path) -> bool {
    let skills = paths::parent(path);
    let below_root = test_file.strip_prefix(paths::parent(skills)).ok();
    let top_folder = below_root.and_then(|rest| rest.parent()?.iter().next()?.to_str());
    paths::name(skills) == "skills" && top_folder.is_some_and(paths::speaks_of_tests)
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
