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
use super::{plugin, skill, subagent};
use crate::paths;
use crate::paths::is_skill;
use crate::problems::Problems;

/// Takes real paths, so that one folder is one skill however it was reached.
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
        let mut installs = Vec::new();
        let (subagents, skills): (Vec<_>, Vec<_>) = skills
            .iter()
            .cloned()
            .partition(|it| it.form == Form::Subagent);
        for skill in &skills {
            let mut manifests = skill.dir.ancestors().filter(|folder| has_manifest(folder));
            let owner = manifests.find(|root| plugin::skill_folders(root).contains(&skill.dir));
            match owner {
                None => installs.push(Install::Skill(Arc::clone(skill))),
                Some(root)
                    if installs
                        .iter()
                        .any(|i| matches!(i, Install::Plugin(p) if p.root == root)) => {}
                Some(root) if self.whole.borrow().contains(root) => {
                    installs.push(Install::Plugin(self.plugin(root)))
                }
                Some(root) => {
                    let mut plugin = plugin::read_without_skills(root, &self.problems);
                    plugin.skills = skills
                        .iter()
                        .filter(|s| plugin.skill_dirs.contains(&s.dir))
                        .cloned()
                        .collect();
                    installs.push(Install::Plugin(Arc::new(plugin)));
                }
            }
        }
        for subagent in subagents {
            let root = subagent
                .dir
                .ancestors()
                .nth(2)
                .filter(|root| has_manifest(root));
            // A plugin's sub-agent may rely on the plugin's skills.
            let is_new = |root: &&Path| installs.iter().all(|it| it.root() != *root);
            installs.extend(
                root.filter(is_new)
                    .map(|root| Install::Plugin(self.plugin(root))),
            );
            match installs.iter_mut().find(|it| Some(it.root()) == root) {
                Some(Install::Plugin(plugin)) => put_on_trial(subagent, plugin),
                _ => installs.push(Install::Skill(subagent)),
            }
        }
        installs
    }

    /// Puts those of the plugins' sub-agents on trial that have one of these names.
    pub fn with_subagents(&self, mut installs: Vec<Install>, names: &[&str]) -> Vec<Install> {
        let is_unknown = |name: &&str| !offered(&installs).any(|skill| skill.answers_to(name));
        let names: Vec<_> = names
            .iter()
            .map(|name| bare_name(name))
            .filter(is_unknown)
            .collect();
        for install in installs.iter_mut().filter(|_| !names.is_empty()) {
            let Install::Plugin(plugin) = install else {
                continue;
            };
            let files = subagent::files_in(&plugin.root.join("agents"));
            let all = files
                .iter()
                .filter_map(|file| subagent::read(file, &Problems::default()));
            let named = all
                .filter(|it| names.contains(&it.name.as_str()))
                .filter_map(|it| self.skill(&it.dir));
            named.for_each(|subagent| put_on_trial(subagent, plugin));
        }
        installs
    }
}

/// Any other sub-agent of a plugin is copied with it, in every arm.
fn put_on_trial(subagent: Arc<Skill>, plugin: &mut Arc<Plugin>) {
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
