//! Collects the files that make up a skill with its tests, without results, build output or secrets.

use std::collections::BTreeSet;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use skilltrial_core::secret::is_ordinary_text;
use skilltrial_core::{Code, Form, Problem, Severity, Source, Suite};
use skilltrial_files::{RunOwner, SkillFile, SkillFiles, io_problem, paths, skip, stored_run};
use skilltrial_project::{Environment, Secret, SkillUnderTest, secrets};
use skilltrial_store::{FLOORS_FILE, holds_secret};
use walkdir::WalkDir;

use crate::limits::SizeLimit;

/// Directly inside `evals`, these folders hold what a run wrote.
const RESULT_FOLDERS: [&str; 2] = ["results", "runs"];
/// In a skill's folder, whatever has one of these names belongs to the tests.
const TEST_NAMES: [&str; 3] = ["evals", "skilltrial.yaml", FLOORS_FILE];

/// Which symbolic links are read through.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FollowLinks {
    /// All of them, as in a trial.
    Anywhere,
    /// Only those that stay in the project. This is for what leaves the machine or came from
    /// elsewhere.
    WithinProject,
}

/// The files of a skill and its tests, as they were on disk.
pub(crate) struct CollectedFiles {
    pub files: SkillFiles,
    /// Warnings about what was left out that the user might miss, and about possible secrets.
    pub problems: Vec<Problem>,
    /// The paths of `files` start here: at the skill's folder, or at the one that holds the
    /// sub-agent's file.
    pub base: PathBuf,
    /// The skill's folder, or the sub-agent's file.
    pub skill_path: PathBuf,
    /// No test material is taken from outside this folder.
    pub project: PathBuf,
    answer_key: Vec<PathBuf>,
    links: FollowLinks,
    secrets: Vec<Secret>,
    limit: SizeLimit,
}

impl CollectedFiles {
    pub fn of(tested: &SkillUnderTest, links: FollowLinks) -> Result<Self, Problem> {
        let skill = &tested.skill;
        let environment = &tested.environment;
        Self::empty(&skill.dir, skill.form, &tested.suites, environment, links)
            .with_skill_and_tests(&tested.suites, &tested.problems)
    }

    /// Prepares to collect whatever lies at `skill_path`, which need not be a readable skill.
    pub fn empty(
        skill_path: &Path,
        form: Form,
        suites: &[Suite],
        environment: &Environment,
        links: FollowLinks,
    ) -> Self {
        let base = match form {
            Form::Skill => skill_path,
            Form::Subagent => skill_path.parent().unwrap_or(skill_path),
        };
        let answer_key = suites.iter().flat_map(|suite| &suite.answer_key);
        Self {
            files: SkillFiles::new(),
            problems: Vec::new(),
            base: base.to_owned(),
            skill_path: skill_path.to_owned(),
            project: project_around(base, suites, environment),
            answer_key: answer_key.cloned().collect(),
            links,
            secrets: secrets(&environment.variables),
            limit: SizeLimit::default(),
        }
    }

    /// `read_problems` name the test files that gave no suite, which are collected too.
    pub fn with_skill_and_tests(
        mut self,
        suites: &[Suite],
        read_problems: &[Problem],
    ) -> Result<Self, Problem> {
        self.add(&self.skill_path.clone())?;
        self.require_main_file()?;
        let mut material = BTreeSet::from_iter(suites.iter().flat_map(test_material));
        material.extend(read_problems.iter().filter_map(broken_test_file));
        for path in material {
            // A test that starts from the whole project is no reason to take it all.
            if !self.base.starts_with(path) {
                self.add_test_material(path)?;
            }
        }
        Ok(self)
    }

    /// Where one of the `files` lies on disk.
    pub fn path_of(&self, name: &str) -> PathBuf {
        paths::absolute(&self.base, name)
    }

    pub fn add_test_material(&mut self, path: &Path) -> Result<(), Problem> {
        if path.starts_with(&self.project) {
            return self.add(path);
        }
        let why = "it lies outside the project";
        self.leave_out(path, why, "move it beside the tests");
        Ok(())
    }

    /// Fails if `SKILL.md` or the sub-agent's file was left out.
    fn require_main_file(&self) -> Result<(), Problem> {
        let main = if self.skill_path == self.base {
            self.skill_path.join("SKILL.md")
        } else {
            self.skill_path.clone()
        };
        for problem in &self.problems {
            if problem.code == Code::LeftOut && problem.file.as_ref() == Some(&main) {
                return Err(Problem {
                    severity: Severity::Error,
                    ..problem.clone()
                });
            }
        }
        Ok(())
    }

    fn add(&mut self, root: &Path) -> Result<(), Problem> {
        if root.symlink_metadata().is_err() {
            return Ok(());
        }
        let mut entries = WalkDir::new(root)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter();
        while let Some(entry) = entries.next() {
            let entry = match entry {
                Ok(entry) => entry,
                // A dangling or circular link holds nothing.
                Err(error) if error.path().is_some_and(Path::is_symlink) => continue,
                Err(error) => return Err(io_problem(error)),
            };
            let path = entry.path();
            let is_folder = entry.file_type().is_dir();
            let is_clutter = entry.depth() > 0 && self.is_clutter(path, is_folder);
            let leads_away = !is_clutter && self.is_forbidden_link(path);
            if leads_away {
                let why = "it is a link that leads out of the project";
                self.leave_out(path, why, "put a copy in its place");
            }
            if is_clutter || leads_away {
                if is_folder {
                    entries.skip_current_dir();
                }
            } else if entry.file_type().is_file() {
                self.add_file(path)?;
            }
        }
        Ok(())
    }

    fn is_forbidden_link(&self, path: &Path) -> bool {
        let is_in_project = |real: PathBuf| {
            real.starts_with(&self.project) && real.iter().all(|part| part != ".git")
        };
        self.links == FollowLinks::WithinProject
            && path.is_symlink()
            && !path.canonicalize().is_ok_and(is_in_project)
    }

    fn add_file(&mut self, path: &Path) -> Result<(), Problem> {
        let Some(name) = paths::relative(&self.base, path) else {
            self.leave_out(path, "its name is not UTF-8", "rename it");
            return Ok(());
        };
        if self.files.contains_key(&name) {
            return Ok(());
        }
        let is_test = self.is_test(path);
        if !is_test && (path.ends_with(".env") || path.ends_with(".env.local")) {
            let why = "such a file usually holds secrets";
            self.leave_out(path, why, "call a template .env.example");
            return Ok(());
        }
        let metadata = fs_err::metadata(path).map_err(io_problem)?;
        self.limit.count(metadata.len(), &name)?;
        let mut bytes = Vec::new();
        fs_err::File::open(path)
            .and_then(|file| file.take(metadata.len()).read_to_end(&mut bytes))
            .map_err(io_problem)?;
        if self.passes_secret_check(path, &bytes) {
            let file = SkillFile {
                bytes,
                executable: metadata.permissions().mode() & 0o100 != 0,
                is_test,
            };
            self.files.insert(name, file);
        }
        Ok(())
    }

    /// Warns of a file that holds a secret, and says whether it may be kept. It may if the secret is
    /// ordinary text, or else `DB_PASSWORD=password` would keep out every file with that word.
    fn passes_secret_check(&mut self, path: &Path, content: &[u8]) -> bool {
        let mut ordinary = BTreeSet::new();
        let mut distinctive = BTreeSet::new();
        for secret in &self.secrets {
            if !holds_secret(content, &secret.value) {
                continue;
            }
            if is_ordinary_text(&secret.value) {
                ordinary.insert(secret.variable.as_str());
            } else {
                distinctive.insert(secret.variable.as_str());
            }
        }
        if !distinctive.is_empty() {
            let variables = Vec::from_iter(distinctive).join(" and ");
            let why = format!("it holds the value of a secret variable, {variables}");
            let remedy = "take the secret out of it; if it is no secret, unset the variable";
            self.leave_out(path, &why, remedy);
            return false;
        }
        if !ordinary.is_empty() {
            let variables = Vec::from_iter(ordinary).join(" and ");
            let message = format!(
                "this file holds the value of {variables}, and was kept since that looks like \
                 ordinary text"
            );
            let warning = Problem::warning(Code::PossibleSecret, message)
                .at(&Source::file(path))
                .remedy("if it is a secret, take it out of the file");
            self.problems.push(warning);
        }
        true
    }

    fn is_test(&self, path: &Path) -> bool {
        let Ok(in_skill) = path.strip_prefix(&self.skill_path) else {
            return true;
        };
        let is_under = |key: &PathBuf| path.starts_with(key) && !self.skill_path.starts_with(key);
        in_skill
            .iter()
            .any(|name| skip::contains(&TEST_NAMES, name))
            || self.answer_key.iter().any(is_under)
    }

    /// Whether an entry is left out without a warning.
    fn is_clutter(&self, path: &Path, is_folder: bool) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let mut never_packaged = skip::NOT_PACKAGED.iter();
        if never_packaged.any(|listed| name.eq_ignore_ascii_case(listed)) {
            return true;
        }
        if is_folder {
            return holds_results(path, &name) || skip::is_cache(path);
        }
        let is_own_export = path.parent() == Some(&self.skill_path)
            && path.file_stem() == self.skill_path.file_name()
            && (name.ends_with(".zip") || name.ends_with(".skill"));
        is_own_export || name.ends_with(".pyc")
    }

    fn leave_out(&mut self, path: &Path, why: &str, remedy: &str) {
        let warning = Problem::warning(Code::LeftOut, format!("this file was left out: {why}"))
            .at(&Source::file(path))
            .remedy(remedy);
        self.problems.push(warning);
    }
}

/// Whether a folder holds what a run of ours or of skill-creator's wrote.
fn holds_results(folder: &Path, name: &str) -> bool {
    let parent = folder.parent().unwrap_or(folder);
    let in_evals = parent.ends_with("evals");
    // skill-creator's workspace lies in `evals`, or in a folder such as `pdf-workspace`.
    let in_workspace = in_evals || parent.to_string_lossy().ends_with("workspace");
    let is_iteration = name
        .strip_prefix("iteration-")
        .is_some_and(|number| number.parse::<u32>().is_ok());
    (in_evals && RESULT_FOLDERS.contains(&name))
        || (in_workspace && (is_iteration || name == "skill-snapshot"))
        || stored_run(folder) == Some(RunOwner::Skilltrial)
}

/// The files and folders that a suite reads.
fn test_material(suite: &Suite) -> Vec<&Path> {
    let mut material = suite.named_paths();
    if suite.defaults.uses_own_folder {
        material.extend(suite.source.file.parent());
    }
    material
}

/// The JSON test file that an error is about, if it is about one.
fn broken_test_file(problem: &Problem) -> Option<&Path> {
    let file = problem.file.as_deref()?;
    let is_test_file = file.extension() == Some("json".as_ref()) && !file.ends_with("plugin.json");
    (problem.is_error() && is_test_file).then_some(file)
}

/// The repository that holds the skill, else the working directory if that does, else the skill's
/// own folder. It is widened to hold the test files.
fn project_around(base: &Path, suites: &[Suite], environment: &Environment) -> PathBuf {
    let home = environment.variables.get("HOME").map(Path::new);
    // The home folder and those above it hold much that must not end up in a package.
    let may_be_project = |folder: &Path| {
        folder.parent().is_some() && !home.is_some_and(|home| home.starts_with(folder))
    };
    let repository = base
        .ancestors()
        .take_while(|folder| may_be_project(folder))
        .find(|folder| folder.join(".git").exists());
    let cwd = environment.cwd.as_path();
    let top = match repository {
        Some(repository) => repository,
        None if base.starts_with(cwd) && may_be_project(cwd) => cwd,
        None => base,
    };
    let test_files = Vec::from_iter(suites.iter().map(|suite| &*suite.source.file));
    paths::common_folder(top, &test_files).to_owned()
}
