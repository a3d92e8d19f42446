//! Reads the files that were found, each once, and keeps the tests' own material apart from them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use skilltrial_core::{Input, Problem, Suite};

use crate::discover::FoundFile;
use crate::experiment::Layers;
use crate::reader::Reader;
use crate::{paths, registry};

pub struct TestFiles<'a> {
    reader: &'a Reader<'a>,
    layers: &'a Layers,
    seen: HashSet<PathBuf>,
    /// The files that are meant as test files.
    pub read: Vec<FileSuites>,
    /// The files that no format recognised.
    pub passed_over: Vec<PathBuf>,
    pub material: TestMaterial,
}

/// What one test file gave.
pub struct FileSuites {
    pub file: FoundFile,
    pub suites: Vec<Suite>,
    pub problems: Vec<Problem>,
}

impl<'a> TestFiles<'a> {
    pub fn new(reader: &'a Reader<'a>, layers: &'a Layers) -> Self {
        Self {
            reader,
            layers,
            seen: HashSet::new(),
            read: Vec::new(),
            passed_over: Vec::new(),
            material: TestMaterial::default(),
        }
    }

    pub fn has_seen(&self, path: &Path) -> bool {
        self.seen.contains(path)
    }

    pub fn suites(&self) -> impl Iterator<Item = &Suite> {
        self.read.iter().flat_map(|file| &file.suites)
    }

    pub fn read(&mut self, mut files: Vec<FoundFile>) {
        // Tasks go first, so that their datasets are never also read as trigger files.
        files.sort_by_cached_key(|file| {
            !matches!(paths::extension(&file.path).as_str(), "yaml" | "yml")
        });
        for file in files {
            let is_new = self.seen.insert(file.path.clone());
            if is_new && (file.named || !self.material.holds(&file.path)) {
                self.read_one(file);
            }
        }
        // A file may have been read before the test that uses it as material.
        let material = &self.material;
        self.read
            .retain(|it| it.file.named || !material.holds(&it.file.path));
        let read: HashSet<_> = self.read.iter().map(|it| &it.file.path).collect();
        self.passed_over
            .retain(|path| !material.holds(path) && !read.contains(path));
    }

    fn read_one(&mut self, file: FoundFile) {
        let read = || registry::read(&file.path, file.named, self.layers, self.reader);
        let (suites, problems) = self.reader.problems.apart(read);
        let Some(suites) = suites else {
            self.passed_over.push(file.path);
            return;
        };
        self.material.add(&file.path, &suites);
        self.read.push(FileSuites {
            file,
            suites,
            problems,
        });
    }
}

/// Datasets, references and starting files. They may look like tests or skills, but are not run.
#[derive(Default)]
pub struct TestMaterial(HashSet<PathBuf>);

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

    pub fn holds(&self, path: &Path) -> bool {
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
