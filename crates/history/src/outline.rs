//! What is known of a run from its plan alone, before any of its trials is read.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use skilltrial_core::{RunPlan, SuiteKind};

/// An outline of a run's plan. It is small enough to keep for every run of a project.
pub struct PlanOutline {
    pub id: String,
    pub started_at: String,
    pub(crate) folder: PathBuf,
    /// These are in the order of the plan.
    pub(crate) suites: Vec<SuiteOutline>,
    /// For each skill's name, the positions of its suites.
    suites_by_skill: HashMap<String, Vec<usize>>,
}

pub(crate) struct SuiteOutline {
    pub id: String,
    pub kind: SuiteKind,
    /// The name of the skill under test.
    pub skill: Option<String>,
    /// The full path of the test file.
    pub file: PathBuf,
    pub tests_hash: String,
    pub skill_hashes: BTreeMap<String, String>,
}

impl PlanOutline {
    /// `folder` is that of the run, and `cwd` that of its project.
    pub(crate) fn new(folder: &Path, plan: &RunPlan, cwd: &Path) -> Self {
        let mut suites = Vec::new();
        let mut suites_by_skill: HashMap<String, Vec<usize>> = HashMap::new();
        for (position, suite) in plan.suites.iter().enumerate() {
            if let Some(name) = &suite.skill {
                let positions = suites_by_skill.entry(name.clone()).or_default();
                positions.push(position);
            }
            suites.push(SuiteOutline {
                id: suite.id.clone(),
                kind: suite.kind,
                skill: suite.skill.clone(),
                file: cwd.join(&suite.source.file),
                tests_hash: suite.tests_hash.clone(),
                skill_hashes: suite.skill_hashes.clone(),
            });
        }
        Self {
            id: plan.id.clone(),
            started_at: plan.started_at.clone(),
            folder: folder.to_owned(),
            suites,
            suites_by_skill,
        }
    }

    /// The suites that tested a skill of this name, with their positions.
    pub(crate) fn suites_named(&self, name: &str) -> impl Iterator<Item = (usize, &SuiteOutline)> {
        let positions = self.suites_by_skill.get(name).into_iter().flatten();
        positions.filter_map(|&position| Some((position, self.suites.get(position)?)))
    }
}
