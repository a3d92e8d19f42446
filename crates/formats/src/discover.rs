//! Turns each PATH into skills and the files that may hold their tests.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use skilltrial_core::{Code, Problem, Severity, Source};

use crate::paths::is_skill;
use crate::problems::quote;
use crate::reader::Reader;
use crate::skills::{has_manifest, is_subagent};
use crate::{paths, registry, walk};

const GLOB_SIGNS: [char; 4] = ['*', '?', '[', '{'];

#[derive(Default)]
pub struct Discovered {
    /// What each PATH stood for.
    pub roots: Vec<PathBuf>,
    pub skills: Vec<PathBuf>,
    pub files: Vec<FoundFile>,
    /// These are not read, though their names suggest tests.
    pub fixtures: Vec<PathBuf>,
    /// Skills that were asked for one by one, whose tests may lie elsewhere.
    pub named_skills: Vec<PathBuf>,
}

pub struct FoundFile {
    pub path: PathBuf,
    /// The user named this very file, so it must be a test file.
    pub named: bool,
}

pub fn discover(reader: &Reader) -> Discovered {
    let mut found = Discovered::default();
    if reader.request.paths.is_empty() {
        found.add_argument(".", reader);
    }
    for written in &reader.request.paths {
        found.add_argument(written, reader);
    }
    found.drop_repeated_files();
    found
}

/// How a path came to be read.
#[derive(Clone, Copy, PartialEq, Eq)]
enum PathOrigin {
    Named,
    Glob,
}

impl Discovered {
    /// Adds what a PATH stands for. It is tried as a path, as a glob, and as a skill's name.
    fn add_argument(&mut self, written: &str, reader: &Reader) {
        let expanded = reader.expand_home(written);
        if let Some(path) = paths::existing(&reader.cwd, &expanded) {
            self.add(path, PathOrigin::Named, reader);
        } else if expanded.contains(GLOB_SIGNS) {
            let matches = reader.problems.ok(matching(&expanded, reader));
            for path in matches.unwrap_or_default() {
                self.add(path, PathOrigin::Glob, reader);
            }
        } else if let Some(folder) = reader
            .problems
            .ok(reader.neighbourhood.skill_by_name(written))
        {
            self.add(folder, PathOrigin::Named, reader);
        }
    }

    /// Keeps each file once, as a named file if any PATH named it.
    fn drop_repeated_files(&mut self) {
        let named_files = self.files.iter().filter(|file| file.named);
        let named: HashSet<_> = named_files.map(|file| file.path.clone()).collect();
        let mut seen = HashSet::new();
        self.files.retain(|file| {
            file.named == named.contains(&file.path) && seen.insert(file.path.clone())
        });
    }

    fn add(&mut self, path: PathBuf, origin: PathOrigin, reader: &Reader) {
        let path = if paths::name(&path) == paths::SKILL_FILE {
            paths::parent(&path).to_owned()
        } else {
            path
        };
        if is_subagent(&path) {
            self.skills.push(path.clone());
            self.named_skills.push(path.clone());
            self.roots.push(path);
            return;
        }
        if !path.is_dir() {
            self.files.push(FoundFile {
                path: registry::main_file(&path),
                named: origin == PathOrigin::Named,
            });
            self.roots.push(path);
            return;
        }
        if has_manifest(&path) {
            reader.catalog.offer_whole(&path);
        }
        if is_skill(&path) {
            self.named_skills.push(path.clone());
        }
        let tree = walk::everything(&path, &reader.problems);
        for file in &tree.files {
            let name = paths::name(file);
            if name == paths::SKILL_FILE {
                self.skills.push(paths::parent(file).to_owned());
            } else if name.eq_ignore_ascii_case(paths::SKILL_FILE)
                && !self.skills.iter().any(|s| file.starts_with(s))
            {
                reader.problems.add(misnamed_skill(file, &path));
            }
        }
        self.files
            .extend(tree.files.iter().map(|file| FoundFile::unnamed(file)));
        self.fixtures.extend(tree.fixtures);
        self.roots.push(path);
    }
}

impl FoundFile {
    pub fn unnamed(path: &Path) -> Self {
        Self {
            path: registry::main_file(path),
            named: false,
        }
    }
}

/// The problem is an error if the file's own folder is the `root` that was asked for.
fn misnamed_skill(file: &Path, root: &Path) -> Problem {
    let severity = if paths::parent(file) == root {
        Severity::Error
    } else {
        Severity::Warning
    };
    let message = format!("no agent loads a skill from `{}`", paths::name(file));
    Problem::new(severity, Code::MisnamedSkillFile, message)
        .at(&Source::file(file))
        .remedy("Rename it to SKILL.md.")
}

fn matching(glob: &str, reader: &Reader) -> Result<Vec<PathBuf>, Problem> {
    let fail = |message: String| {
        Problem::error(Code::NoSuchPath, message)
            .remedy("Check the pattern and the working directory.")
    };
    let fixed = glob
        .find(GLOB_SIGNS)
        .and_then(|at| glob.get(..at)?.rfind('/'))
        .map_or(0, |at| at + 1);
    let (base, pattern) = glob.split_at(fixed);
    let matcher = GlobBuilder::new(pattern.trim_end_matches('/'))
        .literal_separator(true)
        .build();
    let matcher = matcher
        .map_err(|error| fail(error.to_string()))?
        .compile_matcher();
    let mut matches = Vec::new();
    if let Some(base) = paths::existing(&reader.cwd, base) {
        let tree = walk::everything(&base, &reader.problems);
        let is_match = |path: &PathBuf| {
            path.strip_prefix(&base)
                .is_ok_and(|p| *path != base && matcher.is_match(p))
        };
        matches.extend(tree.folders.into_iter().chain(tree.files).filter(is_match));
    }
    matches.sort();
    matches.dedup_by(|inner, outer| inner.starts_with(outer));
    if matches.is_empty() {
        Err(fail(format!("nothing matches {}", quote(glob))))
    } else {
        Ok(matches)
    }
}
