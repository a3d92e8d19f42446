//! Which files make up a skill with its tests. Results, build output and secrets do not.

use std::borrow::Cow;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use skilltrial_core::{Code, Form, Format, Input, Problem, Severity, Source, Suite};
use skilltrial_store::{FLOORS_FILE, Redactor};
use walkdir::WalkDir;

use crate::Context;
use crate::files::{self, Allowance, File, Files, io_problem};

const CLUTTER: [&str; 7] = [
    ".git",
    ".skilltrial",
    "node_modules",
    "__pycache__",
    ".venv",
    ".DS_Store",
    "__MACOSX",
];
/// Directly inside `evals`, these hold what a run wrote.
const RESULTS: [&str; 2] = ["results", "runs"];

/// Which symbolic links are read through.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Links {
    /// As in a trial.
    Anywhere,
    /// For what leaves the machine or came from elsewhere.
    WithinProject,
}

pub(crate) struct Snapshot {
    pub files: Files,
    /// What was left out that the user might miss.
    pub problems: Vec<Problem>,
    /// The paths start here: the skill's folder, or the one that a sub-agent's file lies in.
    pub base: PathBuf,
    /// The skill's folder, or the sub-agent's file.
    pub own: PathBuf,
    /// No test material is taken from outside this folder.
    pub project: PathBuf,
    answer_key: Vec<PathBuf>,
    links: Links,
    secrets: Redactor,
    allowance: Allowance,
}

impl Snapshot {
    /// An empty one.
    pub fn new(own: &Path, form: Form, suites: &[Suite], context: &Context, links: Links) -> Self {
        let base = if form == Form::Skill {
            own
        } else {
            own.parent().unwrap_or(own)
        };
        Self {
            files: Files::new(),
            problems: Vec::new(),
            base: base.to_owned(),
            own: own.to_owned(),
            project: project_around(base, suites, context),
            answer_key: suites
                .iter()
                .flat_map(|suite| &suite.answer_key)
                .cloned()
                .collect(),
            links,
            secrets: context.redactor(),
            allowance: Allowance::default(),
        }
    }

    /// `problems` are those of reading. They name the test files that gave no suite.
    pub fn add_skill_and_tests(
        &mut self,
        suites: &[Suite],
        problems: &[Problem],
    ) -> Result<(), Problem> {
        self.add(&self.own.clone())?;
        let main = if self.own == self.base {
            self.own.join("SKILL.md")
        } else {
            self.own.clone()
        };
        if let Some(why) = self
            .problems
            .iter()
            .find(|problem| problem.file.as_ref() == Some(&main))
        {
            return Err(Problem {
                severity: Severity::Error,
                ..why.clone()
            });
        }
        let broken = problems
            .iter()
            .filter(|problem| problem.is_error())
            .filter_map(|it| it.file.as_deref());
        let broken = broken.filter(|file| {
            file.extension() == Some("json".as_ref()) && !file.ends_with("plugin.json")
        });
        let mut wanted = Vec::from_iter(suites.iter().flat_map(material).chain(broken));
        wanted.sort_unstable();
        wanted.dedup();
        // A test that starts from the whole project is no reason to take it all.
        wanted.retain(|path| !self.base.starts_with(path));
        wanted
            .into_iter()
            .try_for_each(|path| self.add_test_material(path))
    }

    pub fn add_test_material(&mut self, path: &Path) -> Result<(), Problem> {
        if path.starts_with(&self.project) {
            return self.add(path);
        }
        self.leave_out(
            path,
            "it lies outside the project",
            "move it beside the tests",
        );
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
            let (path, kind) = (entry.path(), entry.file_type());
            let is_clutter = entry.depth() > 0 && self.is_clutter(path, kind.is_dir());
            if is_clutter || self.leads_away(path) {
                if kind.is_dir() {
                    entries.skip_current_dir();
                }
            } else if kind.is_file() {
                self.add_file(path)?;
            }
        }
        Ok(())
    }

    fn leads_away(&mut self, path: &Path) -> bool {
        let is_inside =
            |real: PathBuf| real.starts_with(&self.project) && !real.iter().any(|it| it == ".git");
        let leads_away = self.links == Links::WithinProject
            && path.is_symlink()
            && !path.canonicalize().is_ok_and(is_inside);
        if leads_away {
            self.leave_out(
                path,
                "it is a link that leads out of the project",
                "put a copy in its place",
            );
        }
        leads_away
    }

    fn add_file(&mut self, path: &Path) -> Result<(), Problem> {
        let Some(key) = files::relative(&self.base, path) else {
            self.leave_out(path, "its name is not UTF-8", "rename it");
            return Ok(());
        };
        if self.files.contains_key(&key) {
            return Ok(());
        }
        let is_test = self.is_test(path);
        if !is_test && (path.ends_with(".env") || path.ends_with(".env.local")) {
            self.leave_out(
                path,
                "such a file usually holds secrets",
                "call a template .env.example",
            );
            return Ok(());
        }
        let found = fs_err::metadata(path).map_err(io_problem)?;
        self.allowance.take(found.len(), &key)?;
        let mut bytes = Vec::new();
        fs_err::File::open(path)
            .and_then(|file| file.take(found.len()).read_to_end(&mut bytes))
            .map_err(io_problem)?;
        if matches!(self.secrets.bytes(&bytes), Cow::Owned(_)) {
            self.leave_out(
                path,
                "it holds the value of a secret variable",
                "take the secret out of it",
            );
            return Ok(());
        }
        self.files.insert(
            key,
            File {
                bytes,
                executable: found.permissions().mode() & 0o100 != 0,
                is_test,
            },
        );
        Ok(())
    }

    fn is_test(&self, path: &Path) -> bool {
        let Ok(inner) = path.strip_prefix(&self.own) else {
            return true;
        };
        inner.iter().any(|part| {
            ["evals", "skilltrial.yaml", FLOORS_FILE]
                .iter()
                .any(|name| part == *name)
        }) || self
            .answer_key
            .iter()
            .any(|key| path.starts_with(key) && !self.own.starts_with(key))
    }

    fn is_clutter(&self, path: &Path, is_folder: bool) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let parent = path.parent().unwrap_or(path);
        if CLUTTER
            .iter()
            .any(|clutter| name.eq_ignore_ascii_case(clutter))
        {
            return true;
        }
        if !is_folder {
            let is_own_export = parent == self.own
                && path.file_stem() == self.own.file_name()
                && (name.ends_with(".zip") || name.ends_with(".skill"));
            return name.ends_with(".pyc") || is_own_export;
        }
        // skill-creator's workspace, wherever it was put.
        let is_iteration = name
            .strip_prefix("iteration-")
            .is_some_and(|number| number.parse::<u32>().is_ok());
        let in_workspace =
            parent.ends_with("evals") || parent.to_string_lossy().ends_with("workspace");
        (parent.ends_with("evals") && RESULTS.contains(&&*name))
            || (in_workspace && (is_iteration || name == "skill-snapshot"))
            || path.join("CACHEDIR.TAG").exists()
            || is_stored_run(path)
    }

    fn leave_out(&mut self, path: &Path, why: &str, remedy: &str) {
        let problem = Problem::warning(Code::LeftOut, format!("this file was left out: {why}"));
        self.problems
            .push(problem.at(&Source::file(path)).remedy(remedy));
    }
}

/// A folder that `--run-dir` named.
fn is_stored_run(folder: &Path) -> bool {
    folder.join("run.json").is_file() && skilltrial_store::RunDir::open(folder).is_ok()
}

/// The files and folders that a suite reads.
fn material(suite: &Suite) -> Vec<&Path> {
    let workspaces = suite.cases.iter().map(|case| &case.workspace);
    let inputs = workspaces
        .flat_map(|workspace| &workspace.inputs)
        .filter_map(|input| match input {
            Input::Copy { from, .. } => Some(from),
            _ => None,
        });
    let named = inputs
        .chain(&suite.answer_key)
        .chain(&suite.agent.history)
        .chain(&suite.agent.readable_dirs);
    // The commands of these formats may use anything beside the file.
    let beside = suite
        .source
        .file
        .parent()
        .filter(|_| matches!(suite.format, Format::TaskYaml | Format::PluginEval));
    named.map(PathBuf::as_path).chain(beside).collect()
}

/// The repository, else the folder that holds the skill, its test files and, if it is near, the user.
fn project_around(base: &Path, suites: &[Suite], context: &Context) -> PathBuf {
    let home = context.variables.get("HOME").map(Path::new);
    let is_private = |folder: &&Path| {
        folder.parent().is_some() && !home.is_some_and(|it| it.starts_with(folder))
    };
    let repository = base
        .ancestors()
        .take_while(is_private)
        .find(|folder| folder.join(".git").exists());
    let cwd = Some(context.cwd.as_path())
        .filter(|cwd| base.starts_with(cwd))
        .filter(is_private);
    let test_files = Vec::from_iter(suites.iter().map(|suite| &*suite.source.file));
    files::common_folder(repository.or(cwd).unwrap_or(base), &test_files).to_owned()
}
