//! `--changed-since`: keeps the suites whose result a change can move. In doubt, a suite is kept.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::iter;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skilltrial_core::text::count;
use skilltrial_core::{Code, ImageSource, Install, Problem, Rule, Skill, Suite, SuiteKind};
use skilltrial_files::{RunOwner, stored_run};
use skilltrial_project::{Git, GitError};
use skilltrial_store::FLOORS_FILE;
use walkdir::WalkDir;

const SKILL_FILE: &str = "SKILL.md";
const SETTINGS_FILES: [&str; 3] = ["skilltrial.yaml", "skilltrial.yml", FLOORS_FILE];
/// The entries of a plugin's root, without their extension, that only its maintainers read.
const FOR_MAINTAINERS: [&str; 11] = [
    "README",
    "LICENSE",
    "CHANGELOG",
    "CONTRIBUTING",
    "docs",
    "evals",
    "test",
    "tests",
    ".github",
    ".gitignore",
    ".gitlab-ci",
];

/// What it takes to tell which suites a change concerns.
pub(crate) struct ChangeQuery<'a> {
    /// The commit or branch that `--changed-since` names.
    pub revision: &'a str,
    pub git: Git<'a>,
    pub cwd: &'a Path,
    /// The skills that were found under the run's paths.
    pub skills: &'a [Arc<Skill>],
    /// The test files, datasets and references of every suite that was read, selected or not.
    pub answer_key: &'a [PathBuf],
    /// The experiment file, as the user named it.
    pub experiment: Option<&'a Path>,
    /// Gives the `library` setting that holds for a suite.
    pub libraries_of: &'a dyn Fn(&Suite) -> Vec<String>,
}

/// Returns the suites to run, and what to tell the user. If git fails, every suite is returned,
/// with an error.
pub(crate) fn keep_changed(
    mut suites: Vec<Suite>,
    query: &ChangeQuery<'_>,
) -> (Vec<Suite>, Vec<Problem>) {
    if suites.is_empty() {
        return (suites, Vec::new());
    }
    let changes = match ChangedFiles::find(query) {
        Ok(changes) => changes,
        Err(error) => return (suites, vec![git_problem(query.revision, &error)]),
    };
    let skills = known_skills(query.skills, &suites);
    let changed_skills: HashSet<&Path> = skills
        .iter()
        .filter(|skill| changes.touch_skill(skill))
        .map(|skill| skill.dir.as_path())
        .collect();
    let is_changed = |skill: &Arc<Skill>| changed_skills.contains(skill.dir.as_path());
    let neighbours_changed = |suite: &Suite| {
        installs(suite).flat_map(Install::skills).any(is_changed)
            || changes.touch_library(suite, query)
    };
    let settings_changed = changes.touch_settings(query);

    let total = suites.len();
    let mut ownerless = Vec::new();
    suites.retain(|suite| {
        let owners = owners(suite, &skills, &changes.repository);
        if owners.is_empty() {
            ownerless.push(suite.id.clone());
            return true;
        }
        settings_changed
            || owners.into_iter().any(is_changed)
            || with_variants(suite).any(|suite| changes.touch_tests(suite))
            || installs(suite).any(|install| changes.touch_plugin(install))
            || (suite.kind == SuiteKind::Trigger && neighbours_changed(suite))
    });
    let mut problems = vec![report_kept(query.revision, suites.len(), total)];
    problems.extend(report_ownerless(&ownerless));
    (suites, problems)
}

fn git_problem(revision: &str, error: &GitError) -> Problem {
    let message = format!("cannot tell what changed since {revision}: {error}");
    Problem::error(Code::ChangedSince, message).remedy(
        "name a commit or branch of this repository; in CI, fetch it first (fetch-depth: 0)",
    )
}

fn report_kept(revision: &str, kept: usize, total: usize) -> Problem {
    if kept == 0 {
        let message = format!("no tested skill and no test has changed since {revision}");
        return Problem::error(Code::NothingChanged, message)
            .remedy("pass --allow-unchanged to exit 0 when that is so");
    }
    let total = count(total, "suite");
    let message = format!("the changes since {revision} call for {kept} of {total}");
    Problem::note(Code::ChangedSince, message)
}

fn report_ownerless(ids: &[String]) -> Option<Problem> {
    let first = ids.first()?;
    let suites = count(ids.len(), "suite");
    let message = format!("kept {suites} of no known skill, starting with {first}");
    let remedy = "tag each with its skill's name, or move it to a folder of that name";
    Some(Problem::note(Code::UnplacedSuite, message).remedy(remedy))
}

/// The suite, and its experiment's variants of it.
fn with_variants(suite: &Suite) -> impl Iterator<Item = &Suite> {
    iter::once(suite).chain(suite.variants.iter().map(|variant| &variant.suite))
}

fn installs(suite: &Suite) -> impl Iterator<Item = &Install> {
    with_variants(suite).flat_map(|suite| &suite.installs)
}

/// The skills that were found, and those that the suites install or test, each once.
fn known_skills(found: &[Arc<Skill>], suites: &[Suite]) -> Vec<Arc<Skill>> {
    let installed = suites.iter().flat_map(installs).flat_map(Install::skills);
    let tested = suites.iter().filter_map(|suite| suite.skill.as_ref());
    let mut seen = HashSet::new();
    found
        .iter()
        .chain(installed)
        .chain(tested)
        .filter(|skill| seen.insert(&skill.dir))
        .cloned()
        .collect()
}

/// The skills that a suite belongs to: by what it tests, its checks, a tag or a folder above it.
fn owners<'a>(suite: &Suite, skills: &'a [Arc<Skill>], repository: &Path) -> Vec<&'a Arc<Skill>> {
    let mut names = HashSet::new();
    if let Some(tested) = &suite.skill {
        names.insert(tested.name.as_str());
    }
    for check in suite.cases.iter().flat_map(|case| &case.checks) {
        if let Rule::SkillTriggered { skill, .. } = &check.rule {
            names.insert(skill);
        }
    }
    for tag in &suite.tags {
        names.insert(tag.strip_prefix("skill:").unwrap_or(tag));
    }
    if let Some(folder) = suite.source.file.parent()
        && let Ok(relative) = folder.strip_prefix(repository)
    {
        names.extend(relative.iter().filter_map(OsStr::to_str));
    }
    skills
        .iter()
        .filter(|skill| names.contains(skill.name.as_str()) || names.contains(skill.folder_name()))
        .collect()
}

/// The files that git says have changed. All paths are absolute.
struct ChangedFiles {
    repository: PathBuf,
    all: Vec<PathBuf>,
    /// Those that are no suite's test file, dataset or reference.
    besides_tests: Vec<PathBuf>,
}

impl ChangedFiles {
    fn find(query: &ChangeQuery<'_>) -> Result<Self, GitError> {
        let repository = query.git.repository_of(query.cwd)?;
        let mut all = query.git.changed_files(&repository, query.revision)?;
        // Stored runs are no change, and must not make the shards of one plan differ.
        let folders: HashSet<_> = all.iter().flat_map(|f| f.ancestors().skip(1)).collect();
        let runs: Vec<PathBuf> = folders
            .into_iter()
            .filter(|folder| folder.starts_with(&repository))
            .filter(|folder| stored_run(folder) == Some(RunOwner::Skilltrial))
            .map(Path::to_owned)
            .collect();
        all.retain(|file| !runs.iter().any(|run| file.starts_with(run)));
        tracing::debug!(files = all.len(), query.revision, "found changed files");

        let tests: HashSet<_> = query.answer_key.iter().collect();
        let mut besides_tests = all.clone();
        besides_tests.retain(|file| !tests.contains(file));
        Ok(Self {
            repository,
            all,
            besides_tests,
        })
    }

    /// Whether one of `files` may have changed what is at `path`. Git cannot speak for what lies
    /// outside the repository, and lists a changed submodule as one path above its files.
    fn reach(&self, files: &[PathBuf], path: &Path) -> bool {
        let overlaps = |file: &PathBuf| file.starts_with(path) || path.starts_with(file);
        !path.starts_with(&self.repository) || files.iter().any(overlaps)
    }

    /// Whether a file changed that the skill holds, links to or names.
    fn touch_skill(&self, skill: &Skill) -> bool {
        let link_targets = WalkDir::new(&skill.dir)
            .into_iter()
            .flatten()
            .filter(|entry| entry.path_is_symlink())
            .filter_map(|link| link.path().canonicalize().ok());
        let mut paths = iter::once(skill.dir.clone()).chain(link_targets);
        paths.any(|path| self.reach(&self.besides_tests, &path))
            || self.are_named_in(&skill.text, &skill.dir)
    }

    /// Whether a text names a changed file by a path from `folder`, as a link or `*_file` key does.
    fn are_named_in(&self, text: &str, folder: &Path) -> bool {
        text.split(|letter: char| letter.is_whitespace() || "\"'`()[]<>,#".contains(letter))
            .filter(|word| word.contains(['.', '/']))
            .filter_map(|word| resolve_mention(word, folder))
            .any(|path| self.besides_tests.contains(&path))
    }

    fn touch_settings(&self, query: &ChangeQuery<'_>) -> bool {
        let experiment = query
            .experiment
            .and_then(|file| query.cwd.join(file).canonicalize().ok());
        self.all.iter().any(|file| {
            SETTINGS_FILES.iter().any(|name| file.ends_with(name))
                || experiment.as_ref() == Some(file)
        })
    }

    /// Whether the suite's file changed, or a file that it reads.
    fn touch_tests(&self, suite: &Suite) -> bool {
        let mut read = paths_read_by(suite).into_iter();
        if read.any(|path| self.reach(&self.all, path)) {
            return true;
        }
        let mut cases = suite.cases.iter();
        let Some(task_dir) = cases.find_map(|case| case.workspace.task_dir.as_ref()) else {
            return false;
        };
        let text = fs_err::read_to_string(&*suite.source.file).unwrap_or_default();
        // Checkers lie beside the task file, and its commands reach them through this variable.
        let uses_task_dir =
            || serde_json::to_string(&suite.cases).is_ok_and(|json| json.contains("TASK_DIR"));
        self.are_named_in(&text, task_dir)
            || (self.reach(&self.besides_tests, task_dir) && uses_task_dir())
    }

    /// Whether a plugin's manifest, hooks or shared files changed. They reach every skill in it.
    fn touch_plugin(&self, install: &Install) -> bool {
        let Install::Plugin(plugin) = install else {
            return false;
        };
        self.besides_tests.iter().any(|file| {
            let relative = file.strip_prefix(&plugin.root).ok();
            let Some(top_entry) = relative.and_then(|relative| relative.iter().next()) else {
                return false;
            };
            let stem = Path::new(top_entry).file_stem().unwrap_or(top_entry);
            !FOR_MAINTAINERS.iter().any(|name| stem == *name)
                && !plugin.skill_dirs.iter().any(|dir| file.starts_with(dir))
        })
    }

    /// Whether a skill of the suite's `--library` changed, or one was added to or removed from
    /// those that it is installed with.
    fn touch_library(&self, suite: &Suite, query: &ChangeQuery<'_>) -> bool {
        let libraries = library_folders(&(query.libraries_of)(suite), query.cwd);
        self.besides_tests.iter().any(|file| {
            let is_removed_skill = file.ends_with(SKILL_FILE) && !file.exists();
            let is_in_a_skill_of = |library: &PathBuf| {
                file.ancestors()
                    .take_while(|folder| folder.starts_with(library))
                    .any(|folder| is_removed_skill || folder.join(SKILL_FILE).is_file())
            };
            let lay_beside = |install: &Install| install.root().parent() == file.ancestors().nth(2);
            libraries.iter().any(is_in_a_skill_of)
                || (is_removed_skill && installs(suite).any(lay_beside))
        })
    }
}

/// The real path that a word of a text stands for, if something is there.
fn resolve_mention(word: &str, folder: &Path) -> Option<PathBuf> {
    match word.split_once('/') {
        // A variable at the start may stand for the folder or for any above it.
        Some((variable, rest)) if variable.starts_with('$') => folder
            .ancestors()
            .find_map(|base| base.join(rest).canonicalize().ok()),
        _ => folder.join(word).canonicalize().ok(),
    }
}

/// The suite's own file, and the files and folders that its settings name.
fn paths_read_by(suite: &Suite) -> HashSet<&Path> {
    let mut paths = HashSet::from([&*suite.source.file]);
    paths.extend(suite.named_paths());
    if let Some(container) = &suite.agent.container
        && let Some(ImageSource::Dockerfile { path, .. }) = &container.image
    {
        paths.extend(path.parent());
    }
    paths
}

/// The real folders in the project that a `library` setting names.
fn library_folders(names: &[String], cwd: &Path) -> Vec<PathBuf> {
    names
        .iter()
        .flat_map(|name| match name.as_str() {
            "installed" => vec![".claude", ".agents"],
            folder => vec![folder],
        })
        .filter_map(|folder| cwd.join(folder).canonicalize().ok())
        .collect()
}
