//! A folder of skills and plugins, among which a skill is tested.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use skilltrial_core::{Install, Problem, Severity, Source};

use super::{Catalog, has_manifest, skill};
use crate::paths;
use crate::problems::quote;

/// Deep enough for `plugins/<group>/<plugin>/skills/<skill>`.
const DEPTH: usize = 5;
const AGENT_HOMES: [&str; 2] = [".claude", ".agents"];
const LEFT_OUT: [&str; 4] = ["node_modules", "target", "venv", "fixtures"];
const UNREADABLE: &str = "unreadable-neighbour";

pub fn read_library(dir: &Path) -> (Vec<Install>, Vec<Problem>) {
    let Some(root) = paths::real(dir).filter(|root| root.is_dir()) else {
        let problem = Problem::error("no-such-path", format!("the library {} is no folder", dir.display()));
        return (Vec::new(), vec![problem.remedy("Give a folder of skills, or a plugin.")]);
    };
    let mut search = Search::default();
    search.visit(&root, 0);
    let Search { catalog, installs, .. } = search;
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
    let mut problems: Vec<_> = catalog.problems.take().into_iter().map(soften).collect();
    problems.extend(repeated_names(&installs));
    if installs.is_empty() {
        let problem = Problem::warning("no-skill", "the library holds no skill").at(&Source::file(root));
        problems.push(problem.remedy("Give a folder of skills, or a plugin."));
    }
    (installs, problems)
}

#[derive(Default)]
struct Search {
    catalog: Catalog,
    installs: Vec<Install>,
    visited: HashSet<PathBuf>,
}

impl Search {
    fn visit(&mut self, folder: &Path, depth: usize) {
        if !self.visited.insert(folder.to_owned()) {
            return;
        }
        if has_manifest(folder) {
            return self.add_plugin(folder);
        }
        if folder.join(skill::FILE).is_file() {
            return self.installs.extend(self.catalog.skill(folder).map(Install::Skill));
        }
        if let Err(error) = fs::read_dir(folder) {
            return self.unreadable(folder, &error.to_string());
        }
        if folder.join(skill::FILE).symlink_metadata().is_ok() {
            return self.unreadable(&folder.join(skill::FILE), "it is not a file");
        }
        for child in paths::children(folder).iter().filter(|child| depth < DEPTH && may_hold_skills(child)) {
            match fs::canonicalize(child) {
                Ok(real) if real.is_dir() && !folder.starts_with(&real) => self.visit(&real, depth + 1),
                Ok(_) => {}
                Err(error) => self.unreadable(child, &format!("the link leads nowhere ({error})")),
            }
        }
    }

    fn add_plugin(&mut self, root: &Path) {
        let (plugin, faults) = self.catalog.problems.apart(|| self.catalog.plugin(root));
        // An agent loads nothing of a plugin whose manifest is broken.
        let is_fatal = |fault: &Problem| {
            fault.is_error() && fault.file.as_deref().is_some_and(|file| paths::name(file) != skill::FILE)
        };
        if !faults.iter().any(is_fatal) {
            self.visited.extend(plugin.skill_dirs.iter().cloned());
            self.installs.push(Install::Plugin(plugin));
        }
        faults.into_iter().for_each(|fault| self.catalog.problems.add(fault));
    }

    fn unreadable(&self, path: &Path, why: &str) {
        let problem = Problem::error(UNREADABLE, why).at(&Source::file(path));
        self.catalog.problems.add(problem.remedy("Mend it or remove it."));
    }
}

fn may_hold_skills(folder: &Path) -> bool {
    let name = paths::name(folder);
    let is_hidden = name.starts_with('.') && !AGENT_HOMES.contains(&name);
    let is_other = LEFT_OUT.contains(&name) || matches!(name, "evals" | "test" | "tests");
    !is_hidden && (!is_other || skill::is_skill(folder))
}

/// A trial records only the name of what fired, so two of one name could not be told apart.
fn repeated_names(installs: &[Install]) -> Vec<Problem> {
    let mut first = HashMap::new();
    let mut problems = Vec::new();
    for skill in super::offered(installs) {
        let other = *first.entry(&skill.name).or_insert(&skill.dir);
        if *other != skill.dir {
            let (name, one, two) = (quote(&skill.name), other.display(), skill.dir.display());
            let problem =
                Problem::error("duplicate-skill", format!("{name} is the name of both {one} and {two}"));
            problems.push(problem.at(&skill.source).remedy("Rename one, or take it out of the library."));
        }
    }
    problems
}
