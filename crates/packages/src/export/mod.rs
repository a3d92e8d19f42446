//! A skill with its tests as one folder that needs nothing around it.

mod common_format;
pub(crate) mod read_back;

use std::path::{Path, PathBuf};

use skilltrial_core::{Code, Form, Problem, Severity, Source};

use crate::files::{self, File, Files, io_problem};
use crate::snapshot::{Links, Snapshot};
use crate::{Subject, TestCounts, archive};

/// What becomes of the tests in a package.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tests {
    /// As `evals/evals.json` and `evals/triggers.json`, wherever that changes no test.
    Converted,
    AsWritten,
    LeftOut,
}

pub struct Package {
    /// Of the skill's folder, or of the sub-agent's file.
    pub name: String,
    pub form: Form,
    pub tests: TestCounts,
    /// What was converted or left out.
    pub problems: Vec<Problem>,
    pub(crate) files: Files,
    origin: PathBuf,
}

/// Where tests from outside the skill's folder go.
#[derive(Clone, Copy)]
enum Layout {
    /// Straight into `evals/`.
    Near,
    /// Under `evals/project/` as they lay in the project, for those that name their inputs from its top.
    Mirror,
}

impl Package {
    pub fn of(subject: &Subject, tests: Tests) -> Result<Self, Problem> {
        let (snapshot, skill) = (subject.snapshot(Links::WithinProject)?, &subject.skill);
        let name = skill
            .dir
            .file_name()
            .map_or("skill".into(), |name| name.to_string_lossy().into_owned());
        let mut package = Self {
            name,
            form: skill.form,
            tests: TestCounts::default(),
            problems: snapshot.problems.clone(),
            files: Files::new(),
            origin: skill.dir.clone(),
        };
        let has_tests =
            !subject.suites.is_empty() || subject.problems.iter().any(Problem::is_error);
        let is_wanted = match tests {
            Tests::Converted => has_tests,
            Tests::AsWritten => true,
            Tests::LeftOut => false,
        };
        if is_wanted && skill.form == Form::Skill {
            package.add_with_tests(subject, &snapshot, tests)?;
            // A faulty test file goes along as it is.
            let faults = subject.problems.iter().filter(|problem| problem.is_error());
            package.problems.extend(faults.map(|it| Problem {
                severity: Severity::Warning,
                ..it.clone()
            }));
        } else {
            package.files = snapshot
                .files
                .into_iter()
                .filter(|(_, file)| !file.is_test)
                .collect();
        }
        if skill.form == Form::Subagent && has_tests {
            let message = "a sub-agent is one file, so its tests stay in the project";
            package
                .problems
                .push(Problem::note(Code::TestsStay, message));
        }
        package.problems.extend(link_to_tests(subject));
        Ok(package)
    }

    /// Takes the first arrangement from which every test reads back the same, or else the one that loses least.
    fn add_with_tests(
        &mut self,
        subject: &Subject,
        snapshot: &Snapshot,
        tests: Tests,
    ) -> Result<(), Problem> {
        let has_outside = snapshot.files.keys().any(|path| path.starts_with("../"));
        let layouts = if has_outside {
            &[Layout::Near, Layout::Mirror][..]
        } else {
            &[Layout::Near]
        };
        let conversions = if tests == Tests::Converted {
            &[true, false][..]
        } else {
            &[false]
        };
        let mut best: Option<(read_back::Outcome, Files, Vec<Problem>)> = None;
        for (&converts, &layout) in conversions
            .iter()
            .flat_map(|it| layouts.iter().map(move |layout| (it, layout)))
        {
            let moved = places(snapshot, layout);
            let mut files = Files::new();
            for (path, file) in &snapshot.files {
                let path = moved(&files::absolute(&snapshot.base, path)).unwrap_or_default();
                files.insert(path, file.clone());
            }
            if files.len() < snapshot.files.len() {
                continue;
            }
            let notes = if converts {
                common_format::convert(subject, &mut files, &moved)
            } else {
                Vec::new()
            };
            let outcome = read_back::compare(subject, &self.name, &files)?;
            let is_whole = outcome.losses.is_empty();
            // A conversion that loses anything is never better than the author's own files.
            let is_better = best
                .as_ref()
                .is_none_or(|(best, ..)| outcome.losses.len() < best.losses.len());
            if is_whole || (is_better && !converts) {
                best = Some((outcome, files, notes));
            }
            if is_whole {
                break;
            }
        }
        let (outcome, files, notes) = best.ok_or_else(|| {
            Problem::error(
                Code::TestsCollide,
                "tests inside and outside the skill's folder have the same names",
            )
            .remedy("rename the skill's `evals/project` folder")
        })?;
        (self.files, self.tests) = (files, outcome.tests);
        self.problems
            .extend(notes.into_iter().chain(outcome.losses));
        Ok(())
    }

    pub fn file_count(&self) -> usize {
        self.files.len()
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    /// The name without the `.md` of a sub-agent.
    pub fn stem(&self) -> &str {
        self.name
            .strip_suffix(".md")
            .filter(|_| self.form == Form::Subagent)
            .unwrap_or(&self.name)
    }

    /// A `.skill` file is the same.
    pub fn zip(&self) -> Result<Vec<u8>, Problem> {
        let prefix = if self.form == Form::Skill {
            format!("{}/", self.name)
        } else {
            String::new()
        };
        archive::write(&self.files, &prefix)
    }

    pub fn write_zip(&self, file: &Path, overwrite: bool) -> Result<(), Problem> {
        if !overwrite && file.symlink_metadata().is_ok() {
            return Err(
                exists(file).remedy("pass --force to overwrite it, or choose another with -o")
            );
        }
        File::plain(self.zip()?).write(file).map_err(io_problem)
    }

    /// Writes it into `parent` under its own name, where nothing may be yet.
    pub fn write_into(&self, parent: &Path) -> Result<PathBuf, Problem> {
        let path = files::absolute(parent, &self.name);
        if files::is_taken(&path) {
            return Err(exists(&path).remedy("delete it first, or choose another folder"));
        }
        if path.starts_with(&self.origin) {
            let problem = Problem::error(
                Code::InsideTheSkill,
                "the copy would lie inside the skill itself",
            );
            return Err(problem
                .at(&Source::file(&path))
                .remedy("choose a folder outside it"));
        }
        match self.form {
            Form::Skill => files::create_folder(&self.files, &path)?,
            Form::Subagent => {
                self.files
                    .values()
                    .try_for_each(|file| file.write(&path))
                    .map_err(io_problem)?;
            }
        }
        Ok(path)
    }
}

fn exists(path: &Path) -> Problem {
    Problem::error(Code::AlreadyExists, "this already exists").at(&Source::file(path))
}

/// Where each file of the project lies in the package, under one layout.
fn places(snapshot: &Snapshot, layout: Layout) -> impl Fn(&Path) -> Option<String> {
    let outside = snapshot.files.keys().filter(|path| path.starts_with("../"));
    let folders =
        Vec::from_iter(outside.map(|path| files::absolute(&snapshot.base, format!("{path}/.."))));
    let folders = Vec::from_iter(folders.iter().map(PathBuf::as_path));
    let (top, home) = match (layout, folders.first()) {
        (Layout::Near, Some(first)) => (files::common_folder(first, &folders).to_owned(), "evals"),
        _ => (snapshot.project.clone(), "evals/project"),
    };
    move |path| match path.starts_with(&snapshot.base) {
        true => files::relative(&snapshot.base, path),
        false => Some(format!(
            "{home}/{}",
            path.strip_prefix(&top).ok()?.to_str()?
        )),
    }
}

/// We add no such link, and the author's text is not ours to change.
fn link_to_tests(subject: &Subject) -> Option<Problem> {
    let mut lines = (1..).zip(subject.skill.text.lines());
    let (line, _) =
        lines.find(|(_, text)| text.contains("](evals/") || text.contains("](./evals/"))?;
    let problem = Problem::warning(
        Code::LinksToTests,
        "the skill links to its tests, so agents may load them",
    );
    Some(
        problem
            .at(&subject.skill.source.at_line(line))
            .remedy("remove the link"),
    )
}
