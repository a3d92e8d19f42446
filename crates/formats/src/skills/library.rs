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
    let mut search = LibrarySearch::default();
    let mut roots = Vec::new();
    let mut problems = Vec::new();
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
        for folder in &found.folders {
            search.visit(folder, 0);
        }
        for root in &found.plugins {
            search.add_plugin(root);
        }
        roots.extend(found.folders.into_iter().chain(found.plugins));
    }
    let LibrarySearch {
        catalog,
        mut installs,
        ..
    } = search;
    // A fault in a neighbour must not stop the tested skill's run.
    let soften = |problem: Problem| match problem.severity {
        Severity::Error => Problem {
            severity: Severity::Warning,
            code: Code::UnreadableNeighbour,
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
            self.add_plugin(folder);
        } else if paths::is_skill(folder) {
            let skill = self.catalog.skill(folder);
            self.installs.extend(skill.map(Install::Skill));
        } else if let Err(error) = fs::read_dir(folder) {
            self.report_unreadable(folder, &error.to_string());
        } else if folder.join(paths::SKILL_FILE).symlink_metadata().is_ok() {
            self.report_unreadable(&folder.join(paths::SKILL_FILE), "it is not a file");
        } else if depth < DEPTH {
            self.visit_children(folder, depth);
        }
    }

    fn visit_children(&mut self, folder: &Path, depth: usize) {
        for child in paths::children(folder)
            .iter()
            .filter(|child| may_hold_skills(child))
        {
            match fs::canonicalize(child) {
                Ok(real) if real.is_dir() && !folder.starts_with(&real) => {
                    self.visit(&real, depth + 1)
                }
                Ok(_) => {}
                Err(error) => {
                    self.report_unreadable(child, &format!("the link leads nowhere ({error})"))
                }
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
        self.catalog.problems.extend(faults);
    }

    fn report_unreadable(&self, path: &Path, why: &str) {
        let problem = Problem::error(Code::UnreadableNeighbour, why).at(&Source::file(path));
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

/// Keeps the first skill of each name, since a trial records only the name of what fired.
///
/// A clash is an error among the first `named` installs. It is a warning among the rest, which are
/// the user's installed skills and may not be theirs to rename.
fn drop_repeated_names(installs: &mut Vec<Install>, named: usize) -> Vec<Problem> {
    let mut names = TakenNames::default();
    for (position, mut install) in std::mem::take(installs).into_iter().enumerate() {
        let severity = if position < named {
            Severity::Error
        } else {
            Severity::Warning
        };
        match &mut install {
            // Loose skills share one folder, and an agent lists them by their folders' names.
            Install::Skill(skill) => {
                if !names.take(&[&skill.name, skill.folder_name()], skill, severity) {
                    continue;
                }
            }
            Install::Plugin(plugin) => {
                let skills = &mut Arc::make_mut(plugin).skills;
                skills.retain(|skill| names.take(&[&skill.name], skill, severity));
            }
        }
        installs.push(install);
    }
    names.problems
}

#[derive(Default)]
struct TakenNames {
    owners: HashMap<String, Arc<Skill>>,
    problems: Vec<Problem>,
}

impl TakenNames {
    /// Gives these names to the skill if they are all free, and says whether they were.
    fn take(&mut self, names: &[&str], skill: &Arc<Skill>, severity: Severity) -> bool {
        let clash = names
            .iter()
            .find_map(|name| self.owners.get_key_value(*name));
        let Some((name, first)) = clash else {
            for name in names {
                self.owners.insert((*name).to_owned(), Arc::clone(skill));
            }
            return true;
        };
        // Installers leave a copy for each agent, so an identical skill is no fault.
        if first.text != skill.text {
            let mut message = format!(
                "{} is the name of both {} and {}",
                quote(name),
                first.dir.display(),
                skill.dir.display()
            );
            if severity != Severity::Error {
                message += "; the second is left out";
            }
            let problem = Problem::new(severity, Code::DuplicateSkill, message)
                .at(&skill.source)
                .remedy("Rename one, or take it out of the library.");
            self.problems.push(problem);
        }
        false
    }
}
