//! The tasks that a suite lists, by glob or as the rows of a table, and the suite that lists a task.

use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use skilltrial_core::Code;

use crate::document::{self, Node};
use crate::fields::{Field, Fields};
use crate::problems::{Problems, quote};
use crate::reader::Reader;
use crate::{dataset, paths, project_files};

/// How many folders above a task its suite is looked for.
const SUITE_LEVELS: usize = 4;

/// Other tools call their file `eval.yaml` too. Only waza's `tasks` are paths of YAML files.
pub fn is_suite(root: &Node) -> bool {
    let config = root.find("config");
    let has_own_setting = config.is_some_and(|it| it.has_any(&["trials_per_task", "executor"]));
    let Some(tasks) = root.find("tasks").filter(|tasks| !tasks.is_blank()) else {
        return has_own_setting
            && root.has_any(&["tasks", "tasks_from", "skill"])
            && !root.has_any(&["stimuli"]);
    };
    let is_glob = |node: &Node| {
        node.as_str()
            .is_some_and(|it| it.contains('*') || it.ends_with(".yaml") || it.ends_with(".yml"))
    };
    tasks.one_or_many().iter().any(is_glob)
        && (has_own_setting || root.has_any(&["skill", "graders"]))
}

/// The task files, in the order of their globs and then of their names.
pub fn files(suite: &Fields) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for glob in suite.get("tasks").into_iter().flat_map(Field::items) {
        let Some(written) = glob.nonblank() else {
            continue;
        };
        let mut found = matching(glob.folder(), written);
        found.retain(|file| {
            **file != *glob.source().file && project_files::is_in_project(file, glob)
        });
        if found.is_empty() {
            let message = format!("no task file matches {}", quote(written));
            glob.warn(
                Code::MissingFile,
                message,
                "Give the pattern from this file's folder.",
            );
        }
        found.retain(|file| !files.contains(file));
        files.extend(found);
    }
    files
}

/// As in Go, each part of the glob stands for one level, so `**` is the same as `*`.
fn matching(folder: &Path, glob: &str) -> Vec<PathBuf> {
    let mut found = vec![folder.to_owned()];
    for part in glob.trim().split(['/', '\\']) {
        let matcher = GlobBuilder::new(part)
            .build()
            .map(|it| it.compile_matcher());
        found = match matcher {
            Ok(matcher) if part.contains(['*', '?', '[']) => {
                let children = found.iter().flat_map(|folder| paths::children(folder));
                children
                    .filter(|path| matcher.is_match(paths::name(path)))
                    .collect()
            }
            _ => found.iter().map(|path| path.join(part)).collect(),
        };
    }
    found.retain(|path| path.is_file());
    found.iter().filter_map(|path| paths::real(path)).collect()
}

/// The table that `tasks_from` names, and its rows within `range`, each with its number.
pub fn rows(suite: &Fields) -> Option<(PathBuf, Vec<(usize, Node)>)> {
    let range = suite.get("range");
    let table = suite.read("tasks_from", |it| project_files::find(it, &[it.folder()]))?;
    let rows = dataset::read_rows(
        &table,
        &["prompt", "id", "name"],
        &suite.field.reader.problems,
    )?;
    let mut rows = Vec::from_iter((1..).zip(rows));
    if let Some(range) = range {
        match Vec::from_iter(range.items().filter_map(|it| it.whole(1_usize)))[..] {
            [first, last] if first <= last => {
                rows.retain(|(number, _)| (first..=last).contains(number))
            }
            _ => range.expected("the numbers of the first and last row, as in `[1, 10]`")?,
        }
    }
    Some((table, rows))
}

/// The suites in a folder, parsed. Faults in them are reported when they are read for themselves.
pub fn suites_in(folder: &Path) -> Vec<(PathBuf, Node)> {
    let mut files = paths::children(folder);
    files.retain(|file| {
        matches!(paths::extension(file).as_str(), "yaml" | "yml")
            && paths::stem(file).contains("eval")
    });
    files.sort_by_key(|file| paths::stem(file) != "eval");
    let load = |file: PathBuf| {
        let root = document::load(&file, &Problems::default())?;
        is_suite(&root).then_some((file, root))
    };
    files.into_iter().filter_map(load).collect()
}

/// The nearest suite that lists this task file.
pub fn owner(task: &Path, reader: &Reader) -> Option<(PathBuf, Node)> {
    let folders = reader.neighbourhood.project_ancestors(paths::parent(task));
    let mut suites = folders.into_iter().take(SUITE_LEVELS).flat_map(suites_in);
    suites.find(|(file, root)| {
        let globs = root
            .find("tasks")
            .map(Node::one_or_many)
            .unwrap_or_default();
        let mut globs = globs.iter().filter_map(Node::as_str);
        globs.any(|glob| {
            matching(paths::parent(file), glob)
                .iter()
                .any(|it| it == task)
        })
    })
}
