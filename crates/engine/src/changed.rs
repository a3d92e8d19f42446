//! `--changed-since`: keeps the suites whose result a change can move. In doubt, a suite is kept.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use skilltrial_core::text::count;
use skilltrial_core::{
    Code, Container, ImageSource, Input, Install, Problem, Rule, Skill, Suite, SuiteKind,
};
use skilltrial_store::{FLOORS_FILE, RunDir};
use walkdir::WalkDir;

use crate::Selection;

/// The code of the error that says that no suite is left.
pub const NOTHING_CHANGED: Code = Code::NothingChanged;
const SKILL_FILE: &str = "SKILL.md";
const SETTINGS: [&str; 3] = ["skilltrial.yaml", "skilltrial.yml", FLOORS_FILE];
/// Entries of a plugin's root, without their extension, that are meant for its maintainers.
const FOR_PEOPLE: [&str; 11] = [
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

pub(crate) fn keep_touched(selection: &mut Selection) {
    let Some(reference) = selection.options.changed_since.clone() else {
        return;
    };
    if selection.request.unsampled || selection.suites.is_empty() {
        return;
    }
    let change = match Change::since(&reference, selection) {
        Ok(change) => change,
        Err(detail) => {
            let problem = Problem::error(
                Code::ChangedSince,
                format!("cannot tell what changed since {reference}: {detail}"),
            );
            let remedy = "name a commit or branch of this repository; in CI, fetch it first (fetch-depth: 0)";
            return selection.problems.push(problem.remedy(remedy));
        }
    };
    let suites = std::mem::take(&mut selection.suites);
    let (all, mut unplaced) = (suites.len(), Vec::new());
    let skills = known_skills(&selection.skills, &suites);
    let touched: HashSet<_> = skills
        .iter()
        .filter(|it| change.touches_skill(it))
        .map(|it| it.dir.clone())
        .collect();
    let is_kept = |suite: &Suite| {
        let owners = owners(suite, &skills, &change.repository);
        unplaced.extend(owners.is_empty().then(|| suite.id.clone()));
        let is_touched = |skill: &Arc<Skill>| touched.contains(&skill.dir);
        let has_new_neighbours = || {
            installs(suite).flat_map(Install::skills).any(is_touched)
                || change.touches_library(suite, selection)
        };
        owners.is_empty()
            || owners.into_iter().any(is_touched)
            || change.touches_settings(selection)
            || change.touches_tests(suite)
            || change.touches_plugin(suite)
            || (suite.kind == SuiteKind::Trigger && has_new_neighbours())
    };
    selection.suites = suites.into_iter().filter(is_kept).collect();

    selection.problems.push(match selection.suites.len() {
        0 => Problem::error(
            NOTHING_CHANGED,
            format!("no tested skill and no test has changed since {reference}"),
        )
        .remedy("pass --allow-unchanged to exit 0 when that is so"),
        kept => Problem::note(
            Code::ChangedSince,
            format!(
                "the changes since {reference} call for {kept} of {}",
                count(all, "suite")
            ),
        ),
    });
    if let Some(first) = unplaced.first() {
        let message = format!(
            "kept {} of no known skill, starting with {first}",
            count(unplaced.len(), "suite")
        );
        let remedy = "tag each with its skill's name, or move it to a folder of that name";
        selection
            .problems
            .push(Problem::note(Code::UnplacedSuite, message).remedy(remedy));
    }
}

/// The suite, and its experiment's variants of it.
fn versions(suite: &Suite) -> impl Iterator<Item = &Suite> {
    [suite]
        .into_iter()
        .chain(suite.variants.iter().map(|variant| &variant.suite))
}

fn installs(suite: &Suite) -> impl Iterator<Item = &Install> {
    versions(suite).flat_map(|suite| &suite.installs)
}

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

/// The skills that a suite belongs to: by what it tests, by its checks, by a folder above it, or by a tag.
fn owners<'a>(suite: &Suite, skills: &'a [Arc<Skill>], repository: &Path) -> Vec<&'a Arc<Skill>> {
    let checked = suite
        .cases
        .iter()
        .flat_map(|case| &case.checks)
        .filter_map(|check| match &check.rule {
            Rule::SkillTriggered { skill, .. } => Some(skill.as_str()),
            _ => None,
        });
    let folder = suite
        .source
        .file
        .parent()
        .and_then(|folder| folder.strip_prefix(repository).ok());
    let folders = folder.into_iter().flatten().filter_map(OsStr::to_str);
    let tags = suite
        .tags
        .iter()
        .map(|tag| tag.strip_prefix("skill:").unwrap_or(tag));
    let tested = suite.skill.iter().map(|skill| skill.name.as_str());
    let names: HashSet<_> = checked.chain(folders).chain(tags).chain(tested).collect();
    skills
        .iter()
        .filter(|skill| names.contains(skill.name.as_str()) || names.contains(skill.folder_name()))
        .collect()
}

/// All paths are absolute.
struct Change {
    repository: PathBuf,
    files: Vec<PathBuf>,
    /// Those of the files that are no suite's test file, dataset or reference.
    besides_tests: Vec<PathBuf>,
}

impl Change {
    /// From where the branch left `reference` to the working tree, untracked files included.
    fn since(reference: &str, selection: &Selection) -> Result<Self, String> {
        let top = git(&selection.request.cwd, &["rev-parse", "--show-toplevel"])?;
        let repository = PathBuf::from(OsStr::from_bytes(top.strip_suffix(b"\n").unwrap_or(&top)));
        let repository = repository
            .canonicalize()
            .map_err(|error| error.to_string())?;
        let commit = |arguments: &[&str]| {
            git(&repository, arguments).map(|id| String::from_utf8_lossy(&id).trim().to_owned())
        };
        let named = commit(&[
            "rev-parse",
            "--verify",
            "--end-of-options",
            &format!("{reference}^{{commit}}"),
        ])
        .map_err(|_| "git knows no such commit")?;
        // A shallow clone may lack the fork point. Comparing with the commit itself then finds more, not less.
        let base = commit(&["merge-base", &named, "HEAD"]).unwrap_or(named);
        let listed = [
            git(
                &repository,
                &[
                    "diff",
                    "--name-only",
                    "--no-renames",
                    "--no-ext-diff",
                    "-z",
                    &base,
                    "--",
                ],
            )?,
            git(
                &repository,
                &["ls-files", "--others", "--exclude-standard", "-z"],
            )?,
        ];
        let names = listed
            .iter()
            .flat_map(|list| list.split(|&byte| byte == 0))
            .filter(|name| !name.is_empty());
        let mut files: Vec<_> = names
            .map(|name| repository.join(OsStr::from_bytes(name)))
            .collect();
        // Stored runs are no change, and must not make the shards of one plan differ.
        let folders: HashSet<_> = files
            .iter()
            .flat_map(|file| file.ancestors().skip(1))
            .collect();
        let is_run =
            |folder: &&Path| folder.starts_with(&repository) && RunDir::open(folder).is_ok();
        let runs: Vec<_> = folders
            .into_iter()
            .filter(is_run)
            .map(Path::to_owned)
            .collect();
        files.retain(|file| !runs.iter().any(|run| file.starts_with(run)));
        let tests: HashSet<_> = selection.answer_key.iter().map(PathBuf::as_path).collect();
        let besides_tests = files
            .iter()
            .filter(|file| !tests.contains(file.as_path()))
            .cloned()
            .collect();
        Ok(Self {
            repository,
            files,
            besides_tests,
        })
    }

    /// Git cannot speak for what lies outside the repository. A changed submodule is one path above its files.
    fn overlaps(&self, files: &[PathBuf], place: &Path) -> bool {
        !place.starts_with(&self.repository)
            || files
                .iter()
                .any(|file| file.starts_with(place) || place.starts_with(file))
    }

    fn touches_skill(&self, skill: &Skill) -> bool {
        let links = WalkDir::new(&skill.dir)
            .into_iter()
            .flatten()
            .filter(|entry| entry.path_is_symlink());
        let targets = links.filter_map(|link| link.path().canonicalize().ok());
        [skill.dir.clone()]
            .into_iter()
            .chain(targets)
            .any(|place| self.overlaps(&self.besides_tests, &place))
            || self.is_named_in(&skill.text, &skill.dir)
    }

    /// Whether a text names a changed file by a path from `folder`, as in a link or a `*_file` key.
    fn is_named_in(&self, text: &str, folder: &Path) -> bool {
        let words =
            text.split(|letter: char| letter.is_whitespace() || "\"'`()[]<>,#".contains(letter));
        let mut paths = words
            .filter(|word| word.contains(['.', '/']))
            .filter_map(|word| {
                // A variable at the start may stand for the folder or for any above it.
                let rest = word
                    .strip_prefix('$')
                    .and_then(|word| word.split_once('/'))
                    .map(|(_, rest)| rest);
                let bases = folder
                    .ancestors()
                    .take(if rest.is_some() { usize::MAX } else { 1 });
                bases
                    .into_iter()
                    .find_map(|base| base.join(rest.unwrap_or(word)).canonicalize().ok())
            });
        paths.any(|path| self.besides_tests.contains(&path))
    }

    fn touches_settings(&self, selection: &Selection) -> bool {
        let request = &selection.request;
        let experiment = request
            .experiment
            .as_ref()
            .and_then(|file| request.cwd.join(file).canonicalize().ok());
        let is_setting = |file: &PathBuf| SETTINGS.iter().any(|name| file.ends_with(name));
        self.files
            .iter()
            .any(|file| is_setting(file) || Some(file) == experiment.as_ref())
    }

    fn touches_tests(&self, suite: &Suite) -> bool {
        versions(suite).any(|suite| {
            let workspaces = || suite.cases.iter().map(|case| &case.workspace);
            let copied = workspaces()
                .flat_map(|workspace| &workspace.inputs)
                .filter_map(|input| match input {
                    Input::Copy { from, .. } => Some(from),
                    _ => None,
                });
            let read = suite.agent.history.iter().chain(&suite.agent.readable_dirs);
            let mut own: HashSet<_> = copied
                .chain(read)
                .chain(&suite.answer_key)
                .map(PathBuf::as_path)
                .collect();
            if let Some(Container {
                image: Some(ImageSource::Dockerfile { path, .. }),
                ..
            }) = &suite.agent.container
            {
                own.extend(path.parent());
            }
            let names_a_changed_file = |folder: &PathBuf| {
                fs_err::read_to_string(&*suite.source.file)
                    .is_ok_and(|text| self.is_named_in(&text, folder))
            };
            // Checkers lie beside the task file, and its commands reach them through this variable.
            let uses_its_folder =
                || serde_json::to_string(&suite.cases).is_ok_and(|text| text.contains("TASK_DIR"));
            let folder = workspaces().find_map(|workspace| workspace.task_dir.as_ref());
            own.into_iter()
                .chain([&*suite.source.file])
                .any(|place| self.overlaps(&self.files, place))
                || folder.is_some_and(names_a_changed_file)
                || folder.is_some_and(|folder| {
                    self.overlaps(&self.besides_tests, folder) && uses_its_folder()
                })
        })
    }

    /// Its manifest, hooks and shared files reach every skill in it.
    fn touches_plugin(&self, suite: &Suite) -> bool {
        installs(suite).any(|install| {
            let Install::Plugin(plugin) = install else {
                return false;
            };
            self.besides_tests.iter().any(|file| {
                let Some(entry) = file
                    .strip_prefix(&plugin.root)
                    .ok()
                    .and_then(|inner| inner.iter().next())
                else {
                    return false;
                };
                let stem = Path::new(entry).file_stem().unwrap_or(entry);
                !FOR_PEOPLE.iter().any(|name| stem == *name)
                    && !plugin.skill_dirs.iter().any(|dir| file.starts_with(dir))
            })
        })
    }

    /// Whether a skill of the suite's `--library` changed, or one was added to or removed from those it is
    /// installed with.
    fn touches_library(&self, suite: &Suite, selection: &Selection) -> bool {
        let cwd = &selection.request.cwd;
        let named = selection.options_for(suite).library.unwrap_or_default();
        let folders = named.iter().flat_map(|name| match name.as_str() {
            "installed" => vec![cwd.join(".claude"), cwd.join(".agents")],
            folder => vec![cwd.join(folder)],
        });
        let libraries: Vec<_> = folders
            .filter_map(|folder| folder.canonicalize().ok())
            .collect();
        self.besides_tests.iter().any(|file| {
            let is_gone = file.ends_with(SKILL_FILE) && !file.exists();
            let is_in = |library: &PathBuf| {
                let mut folders = file
                    .ancestors()
                    .take_while(|folder| folder.starts_with(library));
                folders.any(|folder| is_gone || folder.join(SKILL_FILE).is_file())
            };
            let was_beside = |install: &Install| install.root().parent() == file.ancestors().nth(2);
            libraries.iter().any(is_in) || (is_gone && installs(suite).any(was_beside))
        })
    }
}

/// What git printed, or the first line of its complaint.
fn git(folder: &Path, arguments: &[&str]) -> Result<Vec<u8>, String> {
    let mut command = Command::new("git");
    command
        .arg("-C")
        .arg(folder)
        .args(["--no-optional-locks", "-c", "core.fsmonitor=false"])
        .args(arguments);
    let output = command
        .stdin(Stdio::null())
        .output()
        .map_err(|error| format!("git: {error}"))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    Err(String::from_utf8_lossy(&output.stderr)
        .lines()
        .next()
        .unwrap_or_default()
        .to_owned())
}
