//! Turns each PATH into skills and the files that may hold their tests.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use skilltrial_core::{Code, Problem, Source};

use crate::paths::is_skill;
use crate::problems::quote;
use crate::reader::Reader;
use crate::skills::{has_manifest, is_subagent};
use crate::{paths, registry, walk};

#[derive(Default)]
pub struct Discovered {
    /// What each PATH stood for.
    pub roots: Vec<PathBuf>,
    pub skills: Vec<PathBuf>,
    pub files: Vec<FoundFile>,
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
    let here = [".".to_owned()];
    for written in if reader.request.paths.is_empty() {
        &here[..]
    } else {
        &reader.request.paths
    } {
        let expanded = reader.expand_home(written);
        if let Some(path) = paths::existing(&reader.cwd, &expanded) {
            found.add(path, true, reader);
        } else if expanded.contains(['*', '?', '[', '{']) {
            for path in reader
                .problems
                .ok(matching(&expanded, reader))
                .unwrap_or_default()
            {
                found.add(path, false, reader);
            }
        } else if let Some(folder) = reader.problems.ok(reader.around.skill_by_name(written)) {
            found.add(folder, true, reader);
        }
    }
    let named: HashSet<_> = found
        .files
        .iter()
        .filter(|f| f.named)
        .map(|file| file.path.clone())
        .collect();
    let mut seen = HashSet::new();
    found
        .files
        .retain(|file| file.named == named.contains(&file.path) && seen.insert(file.path.clone()));
    found
}

impl Discovered {
    fn add(&mut self, path: PathBuf, named: bool, reader: &Reader) {
        let path = if paths::name(&path) == paths::SKILL_FILE {
            paths::parent(&path).to_owned()
        } else {
            path
        };
        if is_subagent(&path) {
            self.skills.push(path.clone());
            self.named_skills.push(path.clone());
            return self.roots.push(path);
        }
        if !path.is_dir() {
            self.files.push(FoundFile {
                path: registry::main_file(&path),
                named,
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
                reader
                    .problems
                    .add(misnamed_skill(file, paths::parent(file) == path));
            }
        }
        self.files
            .extend(tree.files.iter().map(|file| FoundFile::passed_by(file)));
        self.roots.push(path);
    }
}

impl FoundFile {
    fn passed_by(path: &Path) -> Self {
        Self {
            path: registry::main_file(path),
            named: false,
        }
    }
}

/// Files elsewhere in the project that are named for the skill, as in `evals/<name>/`.
/// With `loose`, also the JSON files directly in such an `evals` folder, or beside it.
pub fn tests_elsewhere(skill: &Path, loose: bool, reader: &Reader) -> Vec<FoundFile> {
    let name = if skill.is_file() {
        paths::stem(skill)
    } else {
        paths::name(skill)
    };
    let is_for_tests =
        |path: &PathBuf| paths::speaks_of_tests(paths::name(path)) && !skill.starts_with(path);
    let mut files = Vec::new();
    for ring in reader.around.rings(skill).into_iter().skip(1) {
        let (near, others): (Vec<_>, Vec<_>) =
            paths::children(ring).into_iter().partition(is_for_tests);
        // `misc/evals/<name>` is as deep as authors put them.
        let deeper = others
            .iter()
            .chain(&near)
            .flat_map(|child| [child.join("evals"), child.join("tasks")]);
        let homes = near
            .iter()
            .cloned()
            .chain(deeper)
            .filter(|home| !home.starts_with(skill) && home.is_dir());
        for home in homes {
            if let Some(folder) =
                paths::existing(&home, name).filter(|path| path.is_dir() && !is_skill(path))
            {
                files.extend(walk::everything(&folder, &reader.problems).files);
            }
            files.extend(paths::existing(&home, &format!("{name}.json")));
        }
        let beside = near
            .iter()
            .filter(|_| loose)
            .flat_map(|path| [vec![path.clone()], paths::children(path)]);
        files.extend(
            beside
                .flatten()
                .filter(|path| paths::extension(path) == "json"),
        );
    }
    files
        .iter()
        .map(|file| FoundFile::passed_by(file))
        .collect()
}

fn misnamed_skill(file: &Path, asked_for: bool) -> Problem {
    let problem = if asked_for {
        Problem::error
    } else {
        Problem::warning
    };
    problem(
        Code::MisnamedSkillFile,
        format!("no agent loads a skill from `{}`", paths::name(file)),
    )
    .at(&Source::file(file))
    .remedy("Rename it to SKILL.md.")
}

fn matching(glob: &str, reader: &Reader) -> Result<Vec<PathBuf>, Problem> {
    let fail = |message: String| {
        Problem::error(Code::NoSuchPath, message)
            .remedy("Check the pattern and the working directory.")
    };
    let fixed = glob
        .find(['*', '?', '[', '{'])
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
