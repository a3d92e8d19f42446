//! The copy of the skills that an arm's trials get. Arms with the same skills share one.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skilltrial_agents::SkillSet;
use skilltrial_core::{ArmRole, Code, Install, Problem, Skill};

use super::layout::{ArmLayout, ArmSkills};
use super::neighbours::among_neighbours;
use crate::select::Selection;

/// The root of each install, with the folders of the skills that are taken from it.
type SkillSetKey = Vec<(PathBuf, Vec<PathBuf>)>;

pub(super) struct SkillSets<'a> {
    selection: &'a Selection,
    scratch: &'a Path,
    /// No trial may see these: every suite's answer key, the store and the run's folder.
    secret_paths: Vec<PathBuf>,
    copied: HashMap<SkillSetKey, Arc<SkillSet>>,
}

impl<'a> SkillSets<'a> {
    pub fn new(selection: &'a Selection, scratch: &'a Path, own_folders: &[PathBuf]) -> Self {
        Self {
            selection,
            scratch,
            secret_paths: [&selection.answer_key, own_folders].concat(),
            copied: HashMap::new(),
        }
    }

    pub fn for_arm(
        &mut self,
        arm: &ArmLayout<'_>,
        under_test: &[Arc<Skill>],
        problems: &mut Vec<Problem>,
    ) -> Result<Arc<SkillSet>, Problem> {
        let replacements = match &arm.skills {
            ArmSkills::Replaced(others) => others.as_slice(),
            ArmSkills::Unchanged | ArmSkills::WithoutThoseUnderTest => &[],
        };
        // Gives the version of a skill that the arm has, if it has one.
        let choose = |skill: &Arc<Skill>| {
            let has_its_name = |other: &Arc<Skill>| other.name == skill.name;
            if let Some(version) = replacements.iter().find(|other| has_its_name(other)) {
                return Some(Arc::clone(version));
            }
            let is_kept =
                matches!(arm.skills, ArmSkills::Unchanged) || !under_test.iter().any(has_its_name);
            is_kept.then(|| Arc::clone(skill))
        };
        let mut installs = own_installs(arm, replacements);
        if let Some(library) = self.selection.library(arm.suite) {
            installs = among_neighbours(installs, library, under_test, problems);
        }

        let key = Vec::from_iter(installs.iter().map(|install| {
            let chosen = install.skills().iter().filter_map(choose);
            (
                install.root().to_owned(),
                chosen.map(|skill| skill.dir.clone()).collect(),
            )
        }));
        if let Some(set) = self.copied.get(&key) {
            return Ok(Arc::clone(set));
        }
        let withheld = self.withheld(&installs, under_test, replacements);
        let dir = self.scratch.join(format!("skills-{}", self.copied.len()));
        let set = SkillSet::snapshot(dir, &installs, &choose, &withheld).map_err(|error| {
            let message = format!("a skill cannot be copied for its trials: {error}");
            Problem::error(Code::SkillUnreadable, message)
                .at(&arm.suite.source)
                .remedy(
                    "keep only what the agent needs in the skill's folder, and make it readable",
                )
        })?;
        Ok(Arc::clone(self.copied.entry(key).or_insert(Arc::new(set))))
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

        // What lies beside a test file in a skill's `tests` folder is likely to be answers too.
        let is_for_tests = |folder: &&Path| {
            let is_inside =
                |skill: &Arc<Skill>| folder.starts_with(&skill.dir) && **folder != *skill.dir;
            let name = folder.file_name().unwrap_or_default().to_string_lossy();
            under_test.iter().any(is_inside) && skilltrial_formats::speaks_of_tests(&name)
        };
        let folders = withheld.iter().flat_map(|path| path.ancestors().skip(1));
        withheld.extend(BTreeSet::from_iter(
            folders.filter(is_for_tests).map(Path::to_owned),
        ));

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
