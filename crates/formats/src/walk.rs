//! Walks folders, leaving out what is generated, vendored or a fixture.

use std::collections::{HashSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use skilltrial_core::{AGENT_HOMES, Code, Problem, Source};
use skilltrial_files::{skip, stored_run};

use crate::paths;
use crate::paths::is_skill;
use crate::problems::Problems;

/// Under a folder of tests, folders of these names hold a test's material or an earlier run's output.
const MATERIAL: [&str; 8] = [
    "fixtures",
    "files",
    "testdata",
    "results",
    "runs",
    "outputs",
    "artifacts",
    "mocks",
];
/// Inside a skill, folders with these words in their names hold what the agent reads or copies.
const SAMPLES: [&str; 9] = [
    "assets",
    "template",
    "templates",
    "example",
    "examples",
    "references",
    "resources",
    "scaffold",
    "boilerplate",
];
/// These bound the search for skills near a test file, which the user did not ask for by path.
const NEARBY_DEPTH: usize = 6;
const NEARBY_FOLDERS: usize = 5_000;

#[derive(Default)]
pub struct FolderListing {
    pub folders: Vec<PathBuf>,
    pub files: Vec<PathBuf>,
    /// Files that are named for tests, and lie directly in a folder of fixtures, which is left out.
    pub fixtures: Vec<PathBuf>,
}

/// Everything under `root`, which is a real path, in the order of names.
pub fn everything(root: &Path, problems: &Problems) -> FolderListing {
    let mut tree = walk(root, usize::MAX, usize::MAX, problems);
    tree.folders.sort();
    tree.files.sort();
    tree
}

/// What lies close under `root`, nearest first.
pub fn nearby(root: &Path) -> FolderListing {
    walk(root, NEARBY_DEPTH, NEARBY_FOLDERS, &Problems::default())
}

#[derive(Clone, Copy, Default)]
struct WalkState {
    depth: usize,
    in_skill: bool,
    in_tests: bool,
    /// It is among a skill's templates or examples.
    in_samples: bool,
}

fn walk(root: &Path, max_depth: usize, max_folders: usize, problems: &Problems) -> FolderListing {
    let mut tree = FolderListing::default();
    let mut visited = HashSet::from([root.to_owned()]);
    let mut queue = VecDeque::from([(root.to_owned(), WalkState::default())]);
    while let Some((folder, state)) = queue.pop_front() {
        let entries = entries(&folder, problems);
        let has = |name: &str| entries.iter().any(|(path, _)| paths::name(path) == name);
        let holds_skill = has(paths::SKILL_FILE);
        let in_samples =
            state.in_samples || (state.in_skill && paths::has_word(paths::name(&folder), &SAMPLES));
        // A skill among another's tests is their material. One among its samples is text for the
        // agent to copy, unless it has tests of its own.
        let is_sample = in_samples
            && !has("evals")
            && (state.in_samples || paths::name(paths::parent(&folder)) != "skills");
        if (holds_skill && ((state.in_skill && state.in_tests) || is_sample))
            || (has("run.json") && stored_run(&folder).is_some())
        {
            continue;
        }
        let inside = WalkState {
            depth: state.depth + 1,
            in_skill: state.in_skill || holds_skill,
            in_samples: in_samples && !holds_skill,
            in_tests: !holds_skill
                && (state.in_tests || paths::speaks_of_tests(paths::name(&folder))),
        };
        for (path, kind) in entries {
            if kind.is_file() || (kind.is_symlink() && path.is_file()) {
                tree.files.push(path);
            } else if inside.depth <= max_depth
                && visited.len() < max_folders
                && !is_left_out(&path, inside)
            {
                let folder = if kind.is_dir() {
                    Some(path)
                } else {
                    follow_link(&path)
                };
                if let Some(folder) = folder
                    && visited.insert(folder.clone())
                {
                    queue.push_back((folder, inside));
                }
            } else if inside.in_tests && holds_fixtures(&path) {
                let is_named_for_tests =
                    |file: &PathBuf| file.is_file() && paths::speaks_of_tests(paths::name(file));
                tree.fixtures.extend(
                    paths::children(&path)
                        .into_iter()
                        .filter(is_named_for_tests),
                );
            }
        }
        tree.folders.push(folder);
    }
    tree
}

fn entries(folder: &Path, problems: &Problems) -> Vec<(PathBuf, fs::FileType)> {
    let listing = fs::read_dir(folder).map_err(|error| {
        Problem::warning(
            Code::UnreadableFile,
            format!("cannot look into the folder: {error}"),
        )
        .at(&Source::file(folder))
        .remedy("If it holds tests, check its permissions.")
    });
    let listing = problems.ok(listing).into_iter().flatten().flatten();
    let mut entries: Vec<_> = listing
        .filter_map(|entry| Some((entry.path(), entry.file_type().ok()?)))
        .collect();
    entries.sort_by(|one, other| one.0.as_os_str().cmp(other.0.as_os_str()));
    entries
}

pub fn holds_fixtures(folder: &Path) -> bool {
    paths::name(folder) == "fixtures"
}

fn is_left_out(folder: &Path, state: WalkState) -> bool {
    let name = paths::name(folder);
    let is_iteration = name
        .strip_prefix("iteration-")
        .is_some_and(|number| number.parse::<u32>().is_ok());
    let is_output = skip::contains(skip::NOT_SEARCHED_FOR_TESTS, name)
        || (state.in_tests && MATERIAL.contains(&name));
    // A skill or a case may well be called `build`.
    let is_wanted = || {
        is_skill(folder) || folder.join("graders").is_dir() || folder.join("case.yaml").is_file()
    };
    // Catalogues sort their skills into `skills/.curated` and the like.
    let is_category = matches!(name, ".curated" | ".experimental" | ".system")
        && paths::name(paths::parent(folder)) == "skills";
    (name.starts_with('.')
        && !AGENT_HOMES.contains(&name)
        && !paths::speaks_of_tests(name)
        && !is_category)
        || is_iteration
        || name == "skill-snapshot"
        || (is_output && !is_wanted())
}

/// Links are followed to skills and their tests only, since others may lead anywhere.
fn follow_link(link: &Path) -> Option<PathBuf> {
    let name = paths::name(link);
    let is_wanted = is_skill(link) || name == "skills" || paths::speaks_of_tests(name);
    paths::real(link).filter(|target| is_wanted && target.is_dir() && !link.starts_with(target))
}
