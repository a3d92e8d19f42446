//! A skill with its tests as one folder that needs nothing around it.

mod arrange;
mod common_format;
mod read_back;

use std::path::{Path, PathBuf};

use skilltrial_core::{Code, Form, Problem, Severity, Source, TestCounts};
use skilltrial_files::{SkillFile, SkillFiles, io_problem, paths, write_all};
use skilltrial_project::SkillUnderTest;

use crate::archive;
use crate::collect::{CollectedFiles, FollowLinks};
pub(crate) use read_back::has_tests_of;

pub struct Package {
    /// The name of the skill's folder, or of the sub-agent's file.
    pub name: String,
    pub form: Form,
    pub tests: TestCounts,
    /// These say what was converted or left out.
    pub problems: Vec<Problem>,
    pub(crate) files: SkillFiles,
    /// Where the skill itself lies.
    origin: PathBuf,
}

/// What becomes of the tests in a package.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PackagedTests {
    /// They become `evals/evals.json` and `evals/triggers.json`, wherever that changes no test.
    Converted,
    AsWritten,
    LeftOut,
}

impl Package {
    pub fn of(tested: &SkillUnderTest, tests: PackagedTests) -> Result<Self, Problem> {
        let mut package = Self::with_all_problems(tested, tests)?;
        tested.silence.apply(&mut package.problems);
        Ok(package)
    }

    /// It ignores `silence`, so that a source cannot hide what its import leaves out.
    pub(crate) fn with_all_problems(
        tested: &SkillUnderTest,
        tests: PackagedTests,
    ) -> Result<Self, Problem> {
        let skill = &tested.skill;
        let collected = CollectedFiles::of(tested, FollowLinks::WithinProject)?;
        let name = skill.dir.file_name().unwrap_or("skill".as_ref());
        let mut package = Self {
            name: name.to_string_lossy().into_owned(),
            form: skill.form,
            tests: TestCounts::default(),
            problems: collected.problems.clone(),
            files: SkillFiles::new(),
            origin: skill.dir.clone(),
        };
        let errors = || tested.problems.iter().filter(|problem| problem.is_error());
        let has_tests = !tested.suites.is_empty() || errors().next().is_some();
        let wants_tests = match tests {
            PackagedTests::Converted => has_tests,
            PackagedTests::AsWritten => true,
            PackagedTests::LeftOut => false,
        };
        if wants_tests && skill.form == Form::Skill {
            let arranged = arrange::best(tested, &collected, &package.name, tests)?;
            package.files = arranged.files;
            package.tests = arranged.read_back.tests;
            package.problems.extend(arranged.notes);
            package.problems.extend(arranged.read_back.losses);
            // A faulty test file goes along as it is, so its errors are only warnings here.
            package.problems.extend(errors().map(|error| Problem {
                severity: Severity::Warning,
                ..error.clone()
            }));
        } else {
            package.files = collected.files;
            package.files.retain(|_, file| !file.is_test);
        }
        if skill.form == Form::Subagent && has_tests {
            let message = "a sub-agent is one file, so its tests stay in the project";
            let note = Problem::note(Code::TestsStay, message);
            package.problems.push(note);
        }
        package.problems.extend(warn_of_link_to_tests(tested));
        Ok(package)
    }

    pub fn file_count(&self) -> usize {
        self.files.len()
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    /// The name without the `.md` of a sub-agent.
    pub fn stem(&self) -> &str {
        match self.form {
            Form::Skill => &self.name,
            Form::Subagent => self.name.strip_suffix(".md").unwrap_or(&self.name),
        }
    }

    /// The package as a `.zip` file. A `.skill` file is the same.
    pub fn zip(&self) -> Result<Vec<u8>, Problem> {
        match self.form {
            Form::Skill => archive::write(&self.files, &format!("{}/", self.name)),
            Form::Subagent => archive::write(&self.files, ""),
        }
    }

    /// Writes the zip file, where nothing may be yet.
    pub fn create_zip(&self, file: &Path) -> Result<(), Problem> {
        if file.symlink_metadata().is_ok() {
            let remedy = "pass --force to overwrite it, or choose another with -o";
            return Err(already_exists(file).remedy(remedy));
        }
        self.overwrite_zip(file)
    }

    pub fn overwrite_zip(&self, file: &Path) -> Result<(), Problem> {
        let zip = SkillFile::plain(self.zip()?);
        zip.write(file).map_err(io_problem)
    }

    /// Writes the package into `parent` under its own name, where nothing may be yet.
    pub fn write_into(&self, parent: &Path) -> Result<PathBuf, Problem> {
        let path = paths::absolute(parent, &self.name);
        if is_occupied(&path) {
            return Err(already_exists(&path).remedy("delete it first, or choose another folder"));
        }
        if path.starts_with(&self.origin) {
            let message = "the copy would lie inside the skill itself";
            return Err(Problem::error(Code::InsideTheSkill, message)
                .at(&Source::file(&path))
                .remedy("choose a folder outside it"));
        }
        match self.form {
            Form::Skill => create_folder(&self.files, &path)?,
            Form::Subagent => {
                for file in self.files.values() {
                    file.write(&path).map_err(io_problem)?;
                }
            }
        }
        Ok(path)
    }
}

/// Whether a file is there, or a folder that is not empty.
pub(crate) fn is_occupied(path: &Path) -> bool {
    let entries = path.read_dir();
    path.is_file() || entries.is_ok_and(|mut entries| entries.next().is_some())
}

/// Makes `folder` appear whole or not at all. Fails if it holds anything.
fn create_folder(files: &SkillFiles, folder: &Path) -> Result<(), Problem> {
    let parent = folder.parent().unwrap_or(folder);
    fs_err::create_dir_all(parent).map_err(io_problem)?;
    let staging = tempfile::tempdir_in(parent).map_err(io_problem)?;
    let staged = staging.path().join("new");
    write_all(files, &staged)?;
    fs_err::rename(staged, folder).map_err(io_problem)
}

fn already_exists(path: &Path) -> Problem {
    Problem::error(Code::AlreadyExists, "this already exists").at(&Source::file(path))
}

/// The link is only pointed out, since the author's text is not ours to change.
fn warn_of_link_to_tests(tested: &SkillUnderTest) -> Option<Problem> {
    let (line, _) = (1..)
        .zip(tested.skill.text.lines())
        .find(|(_, text)| text.contains("](evals/") || text.contains("](./evals/"))?;
    let message = "the skill links to its tests, so agents may load them";
    let warning = Problem::warning(Code::LinksToTests, message)
        .at(&tested.skill.source.at_line(line))
        .remedy("remove the link");
    Some(warning)
}
