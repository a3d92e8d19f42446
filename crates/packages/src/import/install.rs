//! Writes the chosen skills of a source into the user's project.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;
use skilltrial_core::{Code, Form, Problem, Source, Suite, TestCounts};
use skilltrial_files::{SkillFile, io_problem, paths, real_path};
use skilltrial_project::{Environment, Project, SkillUnderTest, Target};

use super::options::ImportOptions;
use super::source::ImportSource;
use crate::collect::{CollectedFiles, FollowLinks};
use crate::export::{Package, has_tests_of, is_occupied};
use crate::versions::{ReplaceScope, SkillVersions};

#[derive(Debug, Serialize)]
pub struct ImportedSkill {
    pub name: String,
    /// The path is relative to the working directory.
    pub path: String,
    pub tests: TestCounts,
    #[serde(flatten)]
    pub outcome: ImportOutcome,
    /// How many files should have been replaced, and were left as they are.
    #[serde(skip)]
    pub not_replaced: usize,
    #[serde(skip)]
    pub problems: Vec<Problem>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case", tag = "outcome")]
pub enum ImportOutcome {
    New,
    Unchanged,
    Replaced {
        /// The version that holds what was there.
        saved_as: u32,
    },
}

/// A skill that nothing keeps from being written.
struct PlannedImport {
    name: String,
    package: Package,
    destination: PathBuf,
    /// The skill that is at the destination now, and how much of it is replaced.
    existing: Option<(SkillUnderTest, ReplaceScope)>,
}

impl ImportSource {
    /// Writes nothing unless every chosen skill can be written.
    pub fn install(
        &self,
        options: &ImportOptions,
        user: &Environment,
    ) -> Result<Vec<ImportedSkill>, Problem> {
        let locate = |problem| self.locate(problem);
        let mut planned = Vec::<PlannedImport>::new();
        for skill in self.choose(options).map_err(locate)? {
            let (incoming, mut package) = self.package(&skill).map_err(locate)?;
            let parent = match &options.into {
                Some(folder) => user.cwd.join(folder),
                None => default_folder(&user.cwd, skill.form),
            };
            let mut destination = paths::absolute(&user.cwd, parent.join(&package.name));
            let namesake = SkillUnderTest::find(&skill.name, user)
                .ok()
                .filter(|it| it.skill.form == skill.form)
                .map(|it| it.skill.dir.clone());
            let namesake =
                namesake.filter(|dir| dir.starts_with(real_path(&user.cwd)) && *dir != skill.dir);
            if let Some(dir) =
                namesake.filter(|_| options.into.is_none() && !is_occupied(&destination))
            {
                if options.replace {
                    destination = dir;
                } else {
                    package.problems.push(second_copy(&user.display_path(&dir)));
                }
            }
            if planned.iter().any(|other| other.destination == destination) {
                let message = format!("`{}` holds two skills called {}", self.label, package.name);
                return Err(Problem::error(Code::WhichSkill, message)
                    .remedy("choose one by its path, with --skill"));
            }
            let existing = skill_at(&destination, user)?.map(|existing| {
                let scope = if self.is_lone_file {
                    ReplaceScope::GivenFiles
                } else {
                    replace_scope(&existing, &incoming, &package)
                };
                (existing, scope)
            });
            if let Some((existing, scope)) = &existing
                && !options.replace
                && !is_same(existing, &package, *scope)
            {
                return Err(already_here(&skill.name, &destination));
            }
            planned.push(PlannedImport {
                name: skill.name.clone(),
                package,
                destination,
                existing,
            });
        }
        let mut imports = Vec::new();
        for import in planned {
            let mut imported = self.write(import, user)?;
            if !imported.problems.is_empty()
                && let Ok(tested) = SkillUnderTest::find(&imported.path, user)
            {
                tested.silence.apply(&mut imported.problems);
            }
            imports.push(imported);
        }
        Ok(imports)
    }

    fn write(&self, import: PlannedImport, user: &Environment) -> Result<ImportedSkill, Problem> {
        let PlannedImport {
            name,
            package,
            destination,
            existing,
        } = import;
        let problems = package.problems.iter().cloned();
        let mut imported = ImportedSkill {
            name,
            path: user.display_path(&destination),
            tests: package.tests,
            outcome: ImportOutcome::New,
            not_replaced: 0,
            problems: problems.map(|problem| self.locate(problem)).collect(),
        };
        let Some((existing, scope)) = existing else {
            package.write_into(destination.parent().unwrap_or(&destination))?;
            return Ok(imported);
        };
        match scope {
            ReplaceScope::GivenFiles | ReplaceScope::SkillOnly => {
                imported.tests = existing.counts()
            }
            ReplaceScope::Folder | ReplaceScope::FolderAndGivenTests => imported
                .problems
                .extend(test_files_elsewhere(&existing).map(tests_stay_beside)),
            ReplaceScope::FolderAndAllTests => imported
                .problems
                .extend(test_files_elsewhere(&existing).map(tests_replaced)),
        }
        let message = format!("before importing {}", self.label);
        let replaced = SkillVersions::of(existing).replace(package.files, &message, scope)?;
        imported.outcome = match replaced.before {
            Some(saved) => ImportOutcome::Replaced {
                saved_as: saved.version.number,
            },
            None => ImportOutcome::Unchanged,
        };
        imported.not_replaced = replaced.not_restored;
        imported.problems.extend(replaced.problems);
        Ok(imported)
    }
}

impl fmt::Display for ImportedSkill {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            name, path, tests, ..
        } = self;
        match self.outcome {
            ImportOutcome::New => write!(formatter, "imported {name} to {path}, with {tests}"),
            ImportOutcome::Unchanged => {
                write!(formatter, "{name} is already in {path}, and the same")
            }
            ImportOutcome::Replaced { saved_as } => write!(
                formatter,
                "replaced {name} in {path}, with {tests}; what was there is version {saved_as}"
            ),
        }
    }
}

/// This is never an agent's own folder, where a skill would be live before anyone has read it.
fn default_folder(cwd: &Path, form: Form) -> PathBuf {
    match form {
        Form::Subagent => cwd.join("agents"),
        Form::Skill if cwd.join("skills").is_dir() => cwd.join("skills"),
        Form::Skill => cwd.to_owned(),
    }
}

/// The skill at this path, if any. Anything else there is an error, so that it is never replaced,
/// whatever a source calls its skill.
fn skill_at(path: &Path, user: &Environment) -> Result<Option<SkillUnderTest>, Problem> {
    if !is_occupied(path) {
        return Ok(None);
    }
    let real = path.canonicalize().map_err(io_problem)?;
    if let Ok(found) = SkillUnderTest::find(&real.to_string_lossy(), user)
        && found.skill.dir == real
    {
        return Ok(Some(found));
    }
    let message = "the skill would go here, and what is here is no skill";
    Err(Problem::error(Code::InTheWay, message)
        .at(&Source::file(path))
        .remedy("move it away, or import into another folder"))
}

/// The user's tests stay as they are if the source has none, or has the same in another dialect or
/// place. They would otherwise be deleted or doubled.
fn replace_scope(
    existing: &SkillUnderTest,
    incoming: &SkillUnderTest,
    package: &Package,
) -> ReplaceScope {
    if incoming.suites.is_empty() {
        return ReplaceScope::SkillOnly;
    }
    let are_elsewhere = test_files_elsewhere(existing).next().is_some();
    let is_same_set =
        || has_tests_of(incoming, existing) && !changes_test_files(existing, incoming, package);
    if has_tests_of(existing, incoming) && (are_elsewhere || is_same_set()) {
        ReplaceScope::SkillOnly
    } else if are_elsewhere && has_successors_for_all(existing, incoming) {
        ReplaceScope::FolderAndAllTests
    } else {
        ReplaceScope::Folder
    }
}

fn test_files_elsewhere(tested: &SkillUnderTest) -> impl Iterator<Item = &Path> {
    let files = tested.suites.iter().map(|suite| &*suite.source.file);
    BTreeSet::from_iter(files.filter(|file| !file.starts_with(&tested.skill.dir))).into_iter()
}

/// Whether each of its test files elsewhere is plainly its own, and of a kind that the source brings.
fn has_successors_for_all(existing: &SkillUnderTest, incoming: &SkillUnderTest) -> bool {
    let project = Project::open(&Target::default(), &existing.environment);
    let is_succeeded = |suite: &Suite| {
        let is_own = suite
            .skill
            .as_ref()
            .is_some_and(|it| it.dir == existing.skill.dir);
        is_own && incoming.suites.iter().any(|new| new.kind == suite.kind)
    };
    test_files_elsewhere(existing).all(|file| {
        let shown = existing.environment.display_path(file);
        let real = real_path(file);
        let mut suites = project.suites().iter().chain(&existing.suites);
        shown.contains(&existing.skill.name)
            && suites.all(|suite| real_path(&suite.source.file) != real || is_succeeded(suite))
    })
}

/// Whether the package changes, adds or lacks a file among the tests. A list of tests that only one
/// side has does not count, since an export may have renamed it.
fn changes_test_files(
    existing: &SkillUnderTest,
    incoming: &SkillUnderTest,
    package: &Package,
) -> bool {
    let Ok(on_disk) = CollectedFiles::of(existing, FollowLinks::Anywhere) else {
        return true;
    };
    let suites = existing.suites.iter().chain(&incoming.suites);
    let lists = Vec::from_iter(suites.filter_map(|suite| suite.source.file.file_name()));
    let all = package.files.iter().chain(&on_disk.files);
    let mut tests = all.filter(|(_, file)| file.is_test);
    tests.any(
        |(name, _)| match (on_disk.files.get(name), package.files.get(name)) {
            (Some(old), Some(new)) => old.bytes != new.bytes,
            _ => Path::new(name)
                .file_name()
                .is_none_or(|it| !lists.contains(&it)),
        },
    )
}

/// Whether importing the package would change nothing.
fn is_same(existing: &SkillUnderTest, package: &Package, scope: ReplaceScope) -> bool {
    let Ok(on_disk) = CollectedFiles::of(existing, FollowLinks::Anywhere) else {
        return false;
    };
    let is_in_scope = |(name, file): &(&String, &SkillFile)| match scope {
        ReplaceScope::GivenFiles => package.files.contains_key(*name),
        ReplaceScope::SkillOnly => !file.is_test,
        ReplaceScope::Folder
        | ReplaceScope::FolderAndGivenTests
        | ReplaceScope::FolderAndAllTests => true,
    };
    on_disk
        .files
        .iter()
        .filter(|(name, _)| on_disk.path_of(name).starts_with(&on_disk.skill_path))
        .filter(is_in_scope)
        .eq(package.files.iter().filter(is_in_scope))
}

fn already_here(name: &str, path: &Path) -> Problem {
    let message = format!("another {name} is already here");
    Problem::error(Code::AlreadyExists, message)
        .at(&Source::file(path))
        .remedy("--replace saves it as a version and replaces it; --into chooses another folder")
}

fn second_copy(first: &str) -> Problem {
    Problem::warning(
        Code::AlreadyExists,
        format!("a skill of this name is also in {first}, so now there are two"),
    )
    .remedy("remove this one, and import again with --replace to replace the other")
}

fn tests_replaced(file: &Path) -> Problem {
    let message = "the imported tests take the place of these, which are in the saved version";
    Problem::note(Code::TestsReplaced, message)
        .at(&Source::file(file))
        .remedy("`skilltrial version restore` brings them back")
}

fn tests_stay_beside(file: &Path) -> Problem {
    let message = "these tests stay, and will run beside the imported ones";
    Problem::warning(Code::TestsBeside, message)
        .at(&Source::file(file))
        .remedy("remove whichever are the older")
}
