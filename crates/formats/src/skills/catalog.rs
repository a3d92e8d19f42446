//! Reads each skill and plugin once, and decides what is installed with a skill.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skilltrial_core::{Code, Form, Install, Plugin, Problem, Skill, Source};

use super::installs::{bare_name, offered};
use super::plugin::has_manifest;
use super::skill::skills_in;
use super::subagent::is_subagent;
use super::{marketplace, plugin, skill, subagent};
use crate::paths;
use crate::paths::is_skill;
use crate::problems::Problems;

/// A cache of skills and plugins. It takes paths with their links resolved, so that one folder is
/// one skill however it was reached.
#[derive(Default)]
pub struct Catalog {
    /// Faults in skills and manifests, which belong to no test file.
    pub problems: Problems,
    skills: RefCell<HashMap<PathBuf, Option<Arc<Skill>>>>,
    plugins: RefCell<HashMap<PathBuf, Arc<Plugin>>>,
    installs: RefCell<HashMap<PathBuf, Result<Vec<Install>, Problem>>>,
    /// Plugins that the user asked for as a whole.
    whole: RefCell<HashSet<PathBuf>>,
}

impl Catalog {
    /// The skill in this folder, or the sub-agent in this file.
    pub fn skill(&self, folder: &Path) -> Option<Arc<Skill>> {
        let read = || {
            if folder.is_file() {
                subagent::read(folder, &self.problems)
            } else {
                skill::read(folder, &self.problems)
            }
        };
        let mut skills = self.skills.borrow_mut();
        skills
            .entry(folder.to_owned())
            .or_insert_with(|| read().map(Arc::new))
            .clone()
    }

    /// The plugin with all its skills offered.
    pub fn plugin(&self, root: &Path) -> Arc<Plugin> {
        let read = || {
            let mut plugin = plugin::read_without_skills(root, &self.problems);
            let folders = plugin.skill_dirs.iter();
            plugin.skills = folders.filter_map(|folder| self.skill(folder)).collect();
            Arc::new(plugin)
        };
        let mut plugins = self.plugins.borrow_mut();
        Arc::clone(plugins.entry(root.to_owned()).or_insert_with(read))
    }

    /// Notes that the tests of this plugin's skills are to install all of the plugin.
    pub fn offer_whole(&self, root: &Path) {
        self.whole.borrow_mut().insert(root.to_owned());
    }

    /// What a skill, a plugin or a bare folder of skills installs.
    pub fn installs(&self, path: &Path) -> Result<Vec<Install>, Problem> {
        self.installs
            .borrow_mut()
            .entry(path.to_owned())
            .or_insert_with(|| self.read_installs(path))
            .clone()
    }

    fn read_installs(&self, path: &Path) -> Result<Vec<Install>, Problem> {
        if is_subagent(path) {
            return Ok(self.installs_for(self.skill(path).as_slice()));
        }
        let folder = if paths::name(path) == paths::SKILL_FILE {
            paths::parent(path)
        } else {
            path
        };
        let is_plugin = || !skills_in(&folder.join("skills")).is_empty();
        if has_manifest(folder) || (!is_skill(folder) && is_plugin()) {
            return Ok(vec![Install::Plugin(self.plugin(folder))]);
        }
        let homes = ["", ".claude/skills", ".agents/skills"];
        let folders = homes
            .iter()
            .map(|home| skills_in(&folder.join(home)))
            .find(|found| !found.is_empty());
        let folders = folders.ok_or_else(|| {
            Problem::error(
                Code::NoSkill,
                format!("{} holds no skill", folder.display()),
            )
            .at(&Source::file(folder))
            .remedy(
                "Name a folder with SKILL.md (in capitals), a folder of such folders, or a plugin.",
            )
        })?;
        Ok(folders
            .iter()
            .filter_map(|folder| self.skill(folder))
            .map(Install::Skill)
            .collect())
    }

    /// What these skills' own tests install: the skills alone, each inside its plugin if it has one.
    pub fn installs_for(&self, skills: &[Arc<Skill>]) -> Vec<Install> {
        let (subagents, skills): (Vec<_>, Vec<_>) = skills
            .iter()
            .cloned()
            .partition(|skill| skill.form == Form::Subagent);
        let mut installs = Vec::new();
        for skill in &skills {
            let Some(root) = plugin_root_of(skill) else {
                self.add_without_manifest(skill, &mut installs);
                continue;
            };
            let is_installed = installs
                .iter()
                .any(|it| matches!(it, Install::Plugin(plugin) if plugin.root == root));
            if !is_installed {
                installs.push(Install::Plugin(self.plugin_offering(root, &skills)));
            }
        }
        for subagent in subagents {
            self.add_subagent(subagent, &mut installs);
        }
        installs
    }

    /// Adds a skill that no manifest lists. A marketplace may still make it part of a plugin.
    fn add_without_manifest(&self, skill: &Arc<Skill>, installs: &mut Vec<Install>) {
        let Some(mut plugin) = marketplace::plugin_of(skill, &self.problems) else {
            installs.push(Install::Skill(Arc::clone(skill)));
            return;
        };
        for install in installs.iter_mut() {
            if let Install::Plugin(earlier) = install
                && earlier.root == plugin.root
                && earlier.name == plugin.name
            {
                Arc::make_mut(earlier).skills.push(Arc::clone(skill));
                return;
            }
        }
        plugin.skills.push(Arc::clone(skill));
        installs.push(Install::Plugin(Arc::new(plugin)));
    }

    /// The plugin with only these skills offered, unless the user asked for all of it.
    fn plugin_offering(&self, root: &Path, skills: &[Arc<Skill>]) -> Arc<Plugin> {
        if self.whole.borrow().contains(root) {
            return self.plugin(root);
        }
        let mut plugin = plugin::read_without_skills(root, &self.problems);
        for skill in skills {
            if plugin.skill_dirs.contains(&skill.dir) {
                plugin.skills.push(Arc::clone(skill));
            }
        }
        Arc::new(plugin)
    }

    /// A plugin's sub-agent is installed with its plugin, since it may rely on the plugin's skills.
    fn add_subagent(&self, subagent: Arc<Skill>, installs: &mut Vec<Install>) {
        let root = subagent.dir.ancestors().nth(2);
        let Some(root) = root.filter(|root| has_manifest(root)) else {
            installs.push(Install::Skill(subagent));
            return;
        };
        if installs.iter().all(|install| install.root() != root) {
            installs.push(Install::Plugin(self.plugin(root)));
        }
        match installs.iter_mut().find(|install| install.root() == root) {
            Some(Install::Plugin(plugin)) => offer_subagent(subagent, plugin),
            _ => installs.push(Install::Skill(subagent)),
        }
    }

    /// Adds the plugins' sub-agents that have one of these names to the skills under test.
    pub fn with_subagents(&self, mut installs: Vec<Install>, names: &[&str]) -> Vec<Install> {
        let is_unknown = |name: &&str| !offered(&installs).any(|skill| skill.answers_to(name));
        let names: Vec<_> = names
            .iter()
            .map(|name| bare_name(name))
            .filter(is_unknown)
            .collect();
        if names.is_empty() {
            return installs;
        }
        for install in &mut installs {
            let Install::Plugin(plugin) = install else {
                continue;
            };
            for file in subagent::files_in(&plugin.root.join("agents")) {
                // Faults in a sub-agent that no check names are not reported.
                let candidate = subagent::read(&file, &Problems::default());
                if candidate.is_some_and(|it| names.contains(&it.name.as_str()))
                    && let Some(subagent) = self.skill(&file)
                {
                    offer_subagent(subagent, plugin);
                }
            }
        }
        installs
    }
}

/// The root of the plugin that lists this skill.
fn plugin_root_of(skill: &Skill) -> Option<&Path> {
    let mut roots = skill.dir.ancestors().filter(|folder| has_manifest(folder));
    roots.find(|root| plugin::skill_folders(root).contains(&skill.dir))
}

/// Makes a sub-agent one of the plugin's offered skills, so that a baseline can leave it out. Any
/// other sub-agent is copied with the plugin in every arm.
fn offer_subagent(subagent: Arc<Skill>, plugin: &mut Arc<Plugin>) {
    let plugin = Arc::make_mut(plugin);
    plugin.skill_dirs.push(subagent.dir.clone());
    plugin.skills.push(subagent);
}

/// What a skill, a plugin or a bare folder of skills installs.
pub fn read_installs(path: &Path) -> (Vec<Install>, Vec<Problem>) {
    let catalog = Catalog::default();
    let real = paths::real(path).ok_or_else(|| {
        Problem::error(
            Code::NoSuchPath,
            format!("{} does not exist", path.display()),
        )
        .remedy("Give the folder of a skill, of a plugin, or of several skills.")
    });
    let installs = catalog
        .problems
        .ok(real.and_then(|path| catalog.installs(&path)));
    (installs.unwrap_or_default(), catalog.problems.take())
}
