//! Which problems of reading are faults of the files.
//!
//! The readers speak of what a run would do. Some of that is no reason to change a file.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use skilltrial_core::text::count;
use skilltrial_core::{Code, Format, Problem, Severity, Source};
use skilltrial_formats::ReadResult;

use crate::paths::enclosing_folders;

/// These are about keys that another runner of the same files acts on.
const OTHER_RUNNERS_KEYS: [Code; 2] = [Code::UnreadCheck, Code::NotApplied];

/// The problems of reading, with those that are no fault of the files as notes.
pub fn problems_of_reading(project: &ReadResult, has_experiment: bool) -> Vec<Problem> {
    let mut problems = project.problems.clone();
    let tasks = project
        .suites
        .iter()
        .filter(|it| it.format == Format::TaskYaml);
    let task_files: HashSet<&Path> = tasks.map(|it| &*it.source.file).collect();
    for problem in &mut problems {
        // In a task file, a misspelt key is an error, and only a leftover one is a warning.
        let is_leftover = problem.code == Code::UnknownKey
            && problem
                .file
                .as_deref()
                .is_some_and(|it| task_files.contains(it));
        if !problem.is_error() && (is_leftover || OTHER_RUNNERS_KEYS.contains(&problem.code)) {
            problem.severity = Severity::Note;
        }
    }
    if !has_experiment {
        excuse_tasks_of_experiments(project, &mut problems);
    }
    problems
}

/// Tasks often leave it to an experiment to install the skills. Then the missing flag is the one
/// thing to mend.
fn excuse_tasks_of_experiments(project: &ReadResult, problems: &mut Vec<Problem>) {
    let bare_suites = project.suites.iter().filter(|it| it.installs.is_empty());
    let bare_tasks: HashSet<&Path> = bare_suites.map(|suite| &*suite.source.file).collect();
    let mut tasks_by_folder: BTreeMap<PathBuf, BTreeSet<PathBuf>> = BTreeMap::new();
    for problem in problems.iter_mut() {
        let lacks_skill = problem.code == Code::SkillNotInstalled
            || (problem.code == Code::NoSkill && !problem.is_error());
        if lacks_skill
            && let Some(file) = &problem.file
            && bare_tasks.contains(file.as_path())
            && let Some(folder) = experiments_near(file)
        {
            let tasks = tasks_by_folder.entry(folder).or_default();
            tasks.insert(file.clone());
            problem.severity = Severity::Note;
        }
    }
    for (folder, tasks) in tasks_by_folder {
        let message = format!(
            "no experiment was named, so no skill is installed for {}",
            count(tasks.len(), "task")
        );
        let remedy = "Name one of this folder's with `--experiment FILE`, or pass `--skill DIR`.";
        let problem = Problem::warning(Code::NoSkill, message).remedy(remedy);
        problems.push(problem.at(&Source::file(folder)));
    }
}

/// The nearest `experiments` folder that holds YAML files, unless the task is one of them.
fn experiments_near(task: &Path) -> Option<PathBuf> {
    let is_yaml = |path: PathBuf| {
        path.extension()
            .is_some_and(|it| it == "yaml" || it == "yml")
    };
    enclosing_folders(task.parent()?)
        .map(|folder| folder.join("experiments"))
        .filter(|folder| !task.starts_with(folder))
        .find(|folder| {
            let entries = folder.read_dir().into_iter().flatten().flatten();
            entries.map(|entry| entry.path()).any(is_yaml)
        })
}
