//! A folder of skills and plugins, among which a skill is tested.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skilltrial_core::{Code, Install, Problem, Severity, Skill, Source};
use skilltrial_files::skip;

use super::catalog::Catalog;
use super::installed;
use super::plugin::has_manifest;
use crate::paths;
use crate::problems::quote;

/// Deep enough for `plugins/<group>/<plugin>/skills/<skill>`.
const DEPTH: usize = 5;
const AGENT_HOMES: [&str; 2] = [".claude", ".agents"];
const UNREADABLE: Code = Code::UnreadableNeighbour;

/// Stands for the user's own skills in a list of libraries.
pub const INSTALLED: &str = "installed";

#[derive(Debug, Default)]
pub struct Library {
    pub installs: Vec<Install>,
    /// The folders that were searched.
    pub roots: Vec<PathBuf>,
    pub problems: Vec<Problem>,
}

/// The skills and plugins in these folders, or in `installed`. One that cannot be read is left out.
pub fn read_library(
    places: &[String],
    cwd: &Path,
    variables: &BTreeMap<String, String>,
) -> Library {
    let (mut search, mut roots, mut problems) = (LibrarySearch::default(), Vec::new(), Vec::new());
    let remedy = "Give a folder of skills, a plugin, or `installed`.";
    for place in places.iter().filter(|place| *place != INSTALLED) {
        let Some(root) = paths::real(&cwd.join(place)).filter(|root| root.is_dir()) else {
            let message = format!("the library {} is no folder", quote(place));
            problems.push(Problem::error(Code::NoSuchPath, message).remedy(remedy));
            continue;
        };
        search.visit(&root, 0);
        roots.push(root);
    }
    let named = search.installs.len();
    if places.iter().any(|place| place == INSTALLED) {
        let found = installed::find(cwd, variables, &search.catalog.problems);
        found
            .folders
            .iter()
            .for_each(|folder| search.visit(folder, 0));
        found
            .plugins
            .iter()
            .for_each(|root| search.add_plugin(root));
        roots.extend(found.folders.into_iter().chain(found.plugins));
    }
    let LibrarySearch {
        catalog,
        mut installs,
        ..
    } = search;
    // A neighbour's fault is not the tested skill's.
    let soften = |problem: Problem| match problem.severity {
        Severity::Error => Problem {
            severity: Severity::Warning,
            code: UNREADABLE.to_owned(),
            message: format!("this is left out of the library: {}", problem.message),
            ..problem
        },
        _ => problem,
    };
    problems.extend(catalog.problems.take().into_iter().map(soften));
    problems.extend(drop_repeated_names(&mut installs, named));
    if installs.is_empty() && !problems.iter().any(Problem::is_error) {
        let message = format!("the library {} holds no skill", quote(&places.join(", ")));
        problems.push(Problem::warning(Code::NoSkill, message).remedy(remedy));
    }
    Library {
        installs,
        roots,
        problems,
    }
}

#[derive(Default)]
struct LibrarySearch {
    catalog: Catalog,
    installs: Vec<Install>,
    visited: HashSet<PathBuf>,
}

impl LibrarySearch {
    fn visit(&mut self, folder: &Path, depth: usize) {
        if !self.visited.insert(folder.to_owned()) {
            return;
        }
        if has_manifest(folder) {
            return self.add_plugin(folder);
        }
        if folder.join(paths::SKILL_FILE).is_file() {
            return self
                .installs
                .extend(self.catalog.skill(folder).map(Install::Skill));
        }
        if let Err(error) = fs::read_dir(folder) {
            return self.unreadable(folder, &error.to_string());
        }
        if folder.join(paths::SKILL_FILE).symlink_metadata().is_ok() {
            return self.unreadable(&folder.join(paths::SKILL_FILE), "it is not a file");
        }
        for child in paths::children(folder)
            .iter()
            .filter(|child| depth < DEPTH && may_hold_skills(child))
        {
            match fs::canonicalize(child) {
                Ok(real) if real.is_dir() && !folder.starts_with(&real) => {
                    self.visit(&real, depth + 1)
                }
                Ok(_) => {}
                Err(error) => self.unreadable(child, &format!("the link leads nowhere ({error})")),
            }
        }
    }

    fn add_plugin(&mut self, root: &Path) {
        let (plugin, faults) = self.catalog.problems.apart(|| self.catalog.plugin(root));
        // An agent loads nothing of a plugin whose manifest is broken.
        let is_fatal = |fault: &Problem| {
            fault.is_error()
                && fault
                    .file
                    .as_deref()
                    .is_some_and(|file| paths::name(file) != paths::SKILL_FILE)
        };
        let is_there = self.installs.iter().any(|it| it.root() == root);
        if !faults.iter().any(is_fatal) && !is_there {
            self.visited.extend(plugin.skill_dirs.iter().cloned());
            self.installs.push(Install::Plugin(plugin));
        }
        faults
            .into_iter()
            .for_each(|fault| self.catalog.problems.add(fault));
    }

    fn unreadable(&self, path: &Path, why: &str) {
        let problem = Problem::error(UNREADABLE, why).at(&Source::file(path));
        self.catalog
            .problems
            .add(problem.remedy("Mend it or remove it."));
    }
}

fn may_hold_skills(folder: &Path) -> bool {
    let name = paths::name(folder);
    let is_hidden = name.starts_with('.') && !AGENT_HOMES.contains(&name);
    let is_other = skip::contains(skip::NOT_SEARCHED_IN_LIBRARY, name)
        || matches!(name, "evals" | "test" | "tests");
    !is_hidden && (!is_other || paths::is_skill(folder))
}

/// A trial records only the name of what fired, so two of one name could not be told apart. That is an error
/// among the first `named` installs. The rest are the user's installed ones, which may not be theirs to rename.
fn drop_repeated_names(installs: &mut Vec<Install>, named: usize) -> Vec<Problem> {
    let (mut taken, mut problems) = (HashMap::<String, Arc<Skill>>::new(), Vec::new());
    let mut positions = 0..;
    installs.retain_mut(|install| {
        let is_named = positions.next().is_some_and(|position| position < named);
        let is_loose = matches!(install, Install::Skill(_));
        let mut keeps = |skill: &Arc<Skill>| {
            // Loose skills share one folder, and an agent lists them by their folders' names.
            let names = [
                Some(skill.name.as_str()),
                is_loose.then(|| skill.folder_name()),
            ];
            let Some((name, first)) = names
                .iter()
                .flatten()
                .find_map(|name| taken.get_key_value(*name))
            else {
                taken.extend(
                    names
                        .into_iter()
                        .flatten()
                        .map(|name| (name.to_owned(), Arc::clone(skill))),
                );
                return true;
            };
            // Installers leave a copy for each agent.
            if first.text != skill.text {
                let (name, one, two) = (quote(name), first.dir.display(), skill.dir.display());
                let message = format!("{name} is the name of both {one} and {two}");
                let problem = match is_named {
                    true => Problem::error(Code::DuplicateSkill, message),
                    false => Problem::warning(
                        Code::DuplicateSkill,
                        format!("{message}; the second is left out"),
                    ),
                };
                problems.push(
                    problem
                        .at(&skill.source)
                        .remedy("Rename one, or take it out of the library."),
                );
            }
            false
        };
        match install {
            Install::Skill(skill) => keeps(skill),
            Install::Plugin(plugin) => {
                Arc::make_mut(plugin).skills.retain(keeps);
                true
            }
        }
    });
    problems
}
