//! The copy of the skills that an arm's trials get. Arms with the same skills share one.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skilltrial_agents::{AgentSpec, Host, SkillSet};
use skilltrial_core::{ArmRole, Code, Install, Plugin, Problem, Skill};

use super::layout::{ArmLayout, ArmSkills};
use super::neighbours::among_neighbours;
use super::referenced::ReferenceSearch;
use crate::arm::{copies_of, skills_under_test};
use crate::select::Selection;

#[derive(PartialEq, Eq, Hash)]
struct SkillSetKey {
    /// The root of each install, with the folders of the skills that are taken from it.
    installs: Vec<(PathBuf, Vec<PathBuf>)>,
    /// Where the agent keeps loose skills, which decides what can be put beside them.
    skills_folder: &'static str,
}

pub(super) struct SkillSets<'a> {
    selection: &'a Selection,
    scratch: &'a Path,
    /// No trial may see these: every suite's answer key, the store and the run's folder.
    secret_paths: Vec<PathBuf>,
    /// The files of the skills that any selected suite tests.
    tested: HashSet<Arc<Path>>,
    host: &'a Host,
    copied: HashMap<SkillSetKey, Arc<SkillSet>>,
}

impl<'a> SkillSets<'a> {
    pub fn new(
        selection: &'a Selection,
        scratch: &'a Path,
        own_folders: &[PathBuf],
        host: &'a Host,
    ) -> Self {
        let tested = selection.suites.iter().flat_map(skills_under_test);
        Self {
            selection,
            scratch,
            secret_paths: [&selection.answer_key, own_folders].concat(),
            tested: tested.map(|skill| skill.source.file.clone()).collect(),
            host,
            copied: HashMap::new(),
        }
    }

    pub fn for_arm(
        &mut self,
        arm: &ArmLayout<'_>,
        under_test: &[Arc<Skill>],
        problems: &mut Vec<Problem>,
    ) -> Result<Arc<SkillSet>, Problem> {
        let replacements = arm.skills.replacements();
        let choose = |skill: &Arc<Skill>| arm.skills.version_of(skill, under_test);
        let mut installs = own_installs(arm, replacements);
        if let Some(library) = self.selection.library(arm.suite) {
            installs = among_neighbours(installs, library, under_test, problems);
        }

        let mut hook_files = Vec::new();
        if matches!(arm.skills, ArmSkills::WithoutThoseUnderTest) {
            hook_files = leave_out_hooks(&mut installs, under_test, problems);
        }

        let chosen = Vec::from_iter(installs.iter().map(|install| {
            let chosen = install.skills().iter().filter_map(choose);
            (
                install.root().to_owned(),
                chosen.map(|skill| skill.dir.clone()).collect(),
            )
        }));
        let key = SkillSetKey {
            installs: chosen,
            skills_folder: AgentSpec::of(arm.agent).skills_folder,
        };
        if let Some(set) = self.copied.get(&key) {
            return Ok(Arc::clone(set));
        }
        let mut withheld = self.withheld(&installs, under_test, replacements);
        withheld.append(&mut hook_files);
        let referenced = self.referenced(arm, &installs, under_test, &withheld, problems);
        // A folder that a skill refers to may hold other skills' tests.
        if referenced.values().any(|paths| !paths.is_empty()) {
            withheld.extend_from_slice(&self.secret_paths);
        }
        let dir = self.scratch.join(format!("skills-{}", self.copied.len()));
        let set = SkillSet::snapshot(dir, &installs, &choose, &withheld, &referenced).map_err(
            |error| {
                let message = format!("a skill cannot be copied for its trials: {error}");
                Problem::error(Code::SkillUnreadable, message)
                .at(&arm.suite.source)
                .remedy(
                    "keep only what the agent needs in the skill's folder, and make it readable",
                )
            },
        )?;
        Ok(Arc::clone(self.copied.entry(key).or_insert(Arc::new(set))))
    }

    /// What each tested skill refers to and its own copy lacks, by the skill's folder.
    fn referenced(
        &self,
        arm: &ArmLayout<'_>,
        installs: &[Install],
        under_test: &[Arc<Skill>],
        withheld: &[PathBuf],
        problems: &mut Vec<Problem>,
    ) -> HashMap<PathBuf, Vec<PathBuf>> {
        let originals = installs.iter().flat_map(Install::skills);
        let settled_skills = Vec::from_iter(originals.chain(under_test).map(|skill| &*skill.dir));
        let mut referenced = HashMap::new();
        for install in installs {
            let is_tested = |skill: &&Arc<Skill>| self.tested.contains(&skill.source.file);
            for original in install.skills().iter().filter(is_tested) {
                let Some(skill) = arm.skills.version_of(original, under_test) else {
                    continue;
                };
                let search = ReferenceSearch {
                    skill: &skill,
                    place: original.source_folder(),
                    plugin: install.plugin(),
                    agent: AgentSpec::of(arm.agent),
                    answer_key: &self.secret_paths,
                    withheld,
                    settled_skills: &settled_skills,
                    home: self.host.home(),
                };
                referenced.insert(original.dir.clone(), search.run(problems));
            }
        }
        referenced
    }

    /// The files and folders inside the installs that are left out of the copy.
    fn withheld(
        &self,
        installs: &[Install],
        under_test: &[Arc<Skill>],
        replacements: &[Arc<Skill>],
    ) -> Vec<PathBuf> {
        let is_installed = |path: &&PathBuf| {
            installs
                .iter()
                .any(|install| path.starts_with(install.root()))
        };
        let mut withheld = Vec::from_iter(self.secret_paths.iter().filter(is_installed).cloned());

        // What lies beside a test file in the `tests` folder of a skill or plugin is likely to be answers too.
        let is_for_tests = |folder: &&Path| {
            let is_inside = |root: &Path| folder.starts_with(root) && **folder != *root;
            let holds_a_skill = under_test.iter().any(|skill| skill.dir.starts_with(folder));
            let name = folder.file_name().unwrap_or_default().to_string_lossy();
            installs.iter().any(|install| is_inside(install.root()))
                && !holds_a_skill
                && skilltrial_formats::speaks_of_tests(&name)
        };
        let folders = withheld.iter().flat_map(|path| path.ancestors().skip(1));
        withheld.extend(BTreeSet::from_iter(
            folders.filter(is_for_tests).map(Path::to_owned),
        ));

        for plugin in installs.iter().filter_map(Install::plugin) {
            withheld.extend(leftovers_in(plugin, under_test));
        }

        // Another version of a skill keeps its tests where this one does.
        let mut in_versions = Vec::new();
        for path in &withheld {
            if let Some(inner) = under_test
                .iter()
                .find_map(|skill| path.strip_prefix(&skill.dir).ok())
            {
                in_versions.extend(replacements.iter().map(|version| version.dir.join(inner)));
            }
        }
        withheld.append(&mut in_versions);
        withheld
    }
}

/// What a plugin's repository holds besides the plugin, and would give a trial the answers or a
/// baseline the skill: its own tests, skill-creator's outputs, and copies for other agents.
fn leftovers_in(plugin: &Plugin, under_test: &[Arc<Skill>]) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for skill in under_test {
        if !plugin.skill_dirs.contains(&skill.dir) || skill.dir == plugin.root {
            continue;
        }
        paths.extend(["test", "tests"].map(|name| plugin.root.join(name)));
        paths.push(
            skill
                .dir
                .with_file_name(format!("{}-workspace", skill.folder_name())),
        );
        // A command stays, since the plugin's users have it too.
        let copies = copies_of(skill, &plugin.root).into_iter();
        paths.extend(copies.filter(|copy| copy.is_dir()));
    }
    paths.retain(|path| !plugin.skill_dirs.iter().any(|dir| dir.starts_with(path)));
    paths
}

/// A hook can put the skill's text into any session, so a baseline gets the skill's plugin without
/// its hooks. It gives the files of those hooks.
fn leave_out_hooks(
    installs: &mut [Install],
    under_test: &[Arc<Skill>],
    problems: &mut Vec<Problem>,
) -> Vec<PathBuf> {
    let mut hook_files = Vec::new();
    for install in installs {
        let Install::Plugin(plugin) = install else {
            continue;
        };
        let has_the_skill = under_test
            .iter()
            .any(|skill| plugin.skill_dirs.contains(&skill.dir));
        if !plugin.has_hooks || !has_the_skill {
            continue;
        }
        let plugin = Arc::make_mut(plugin);
        plugin.has_hooks = false;
        plugin.manifest = manifest_without_hooks(plugin);
        hook_files.push(plugin.root.join(Plugin::HOOKS_FILE));
        let message = format!(
            "the baseline runs without the hooks of {}, so the comparison measures them with the skill",
            plugin.name
        );
        problems.push(
            Problem::warning(Code::HooksLeftOut, message)
                .remedy("compare with an older version to measure a change of the skill alone"),
        );
    }
    hook_files
}

fn manifest_without_hooks(plugin: &Plugin) -> Option<serde_json::Value> {
    let mut manifest = skilltrial_formats::installed_manifest(plugin)?;
    manifest.as_object_mut()?.shift_remove("hooks");
    Some(manifest)
}

/// What the arm installs, before any library is added.
fn own_installs(arm: &ArmLayout<'_>, replacements: &[Arc<Skill>]) -> Vec<Install> {
    let suite = arm.suite;
    // With no one skill singled out, it is the whole plugin that is under test.
    let tests_all_installs = suite.skill.is_none() || suite.defaults.baseline_installs_nothing;
    if arm.role == ArmRole::WithoutSkill && tests_all_installs {
        return Vec::new();
    }
    let mut installs = suite.installs.clone();
    if arm.role == ArmRole::Baseline {
        installs.extend(replacements.iter().cloned().map(Install::Skill));
    }
    installs
}
