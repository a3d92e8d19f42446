//! One skill's results among the stored runs: the newest, and whether it is out of date.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use skilltrial_core::{Skill, Suite, SuiteKind};
use skilltrial_project::{Project, SkillUnderTest};
use skilltrial_summary::{Status, TestTally};

use crate::digest::{overall_status, total_tally};
use crate::outline::SuiteOutline;
use crate::timeline::timeline;
use crate::{CachedRun, PastRun, PlanOutline, RunCache, TestedOn};

/// Picks one skill's results out of the stored runs.
pub struct SkillHistory<'a> {
    cache: &'a RunCache,
    skill: &'a Skill,
    suites: Vec<&'a Suite>,
    /// Whether another skill of the project has the same name. Finding out can take a reading of
    /// the whole project, so it is put off until it matters.
    has_namesake: LazyCell<bool, Box<dyn FnOnce() -> bool + 'a>>,
}

/// A skill's part of the newest run in which one of its trials was started.
pub struct LatestResult {
    pub run: Arc<CachedRun>,
    /// The positions of the skill's suites in that run.
    pub suites: Vec<usize>,
    pub status: Status,
    pub tally: TestTally,
    pub tested_on: TestedOn,
    /// The skill's files that have changed since the run.
    pub changed_files: Vec<String>,
}

impl LatestResult {
    pub fn is_out_of_date(&self) -> bool {
        !self.changed_files.is_empty()
    }
}

impl<'a> SkillHistory<'a> {
    pub fn new(cache: &'a RunCache, tested: &'a SkillUnderTest) -> Self {
        Self {
            cache,
            skill: &tested.skill,
            suites: tested.suites.iter().collect(),
            has_namesake: LazyCell::new(Box::new(|| tested.has_namesake())),
        }
    }

    /// For a caller that goes through all the skills of a project, each with its suites.
    pub fn in_project(
        cache: &'a RunCache,
        project: &'a Project,
        skill: &'a Skill,
        suites: &[&'a Suite],
    ) -> Self {
        Self {
            cache,
            skill,
            suites: suites.to_vec(),
            has_namesake: LazyCell::new(Box::new(|| project.has_namesake(skill))),
        }
    }

    /// The newest result of the skill's tests, or only of those of one `kind`. `runs` must come
    /// newest first.
    pub fn latest_result(
        &self,
        kind: Option<SuiteKind>,
        runs: impl IntoIterator<Item = Arc<CachedRun>>,
    ) -> Option<LatestResult> {
        runs.into_iter().find_map(|run| self.result_in(&run, kind))
    }

    /// The skill's last few runs. `runs` must come newest first.
    pub fn timeline(&self, runs: impl IntoIterator<Item = Arc<CachedRun>>) -> Vec<PastRun> {
        timeline(self.cache, runs, |plan| self.positions_in(plan, None))
    }

    /// The positions of the skill's suites in this run.
    pub fn suites_in(&self, run: &CachedRun) -> Vec<usize> {
        self.positions_in(&run.plan, None)
    }

    /// The positions of its suites of one kind, and of those that it shares with other skills.
    pub fn suites_of_kind_in(&self, run: &CachedRun, kind: SuiteKind) -> Vec<usize> {
        let mut positions = self.positions_in(&run.plan, Some(kind));
        for shared in self
            .suites
            .iter()
            .filter(|it| it.skill.is_none() && it.kind == kind)
        {
            let mut stored = run.plan.suites.iter();
            positions.extend(
                stored.position(|it| it.id == shared.id && *it.file == *shared.source.file),
            );
        }
        positions
    }

    /// The skill's files that have changed since this run. There are none if it did not test the
    /// skill.
    pub fn changed_since(&self, run: &CachedRun) -> Vec<String> {
        let mut suites = run.plan.suites_named(&self.skill.name);
        match suites.find(|(_, suite)| self.owns(suite)) {
            Some((_, suite)) => {
                changed_files(&suite.skill_hashes, self.skill, self.suites.iter().copied())
            }
            None => Vec::new(),
        }
    }

    fn result_in(&self, run: &Arc<CachedRun>, kind: Option<SuiteKind>) -> Option<LatestResult> {
        let positions = self.positions_in(&run.plan, kind);
        let suites = self.cache.started_suites(run, &positions);
        Some(LatestResult {
            tested_on: suites.first()?.digest.tested_on.clone(),
            tally: total_tally(&suites, kind)?,
            status: overall_status(&suites),
            suites: suites.iter().map(|suite| suite.position).collect(),
            changed_files: self.changed_since(run),
            run: Arc::clone(run),
        })
    }

    fn positions_in(&self, plan: &PlanOutline, kind: Option<SuiteKind>) -> Vec<usize> {
        plan.suites_named(&self.skill.name)
            .filter(|(_, suite)| kind.is_none_or(|kind| suite.kind == kind) && self.owns(suite))
            .map(|(position, _)| position)
            .collect()
    }

    /// Whether a stored suite that bears the skill's name tested this skill and not a namesake. A
    /// skill without a namesake keeps its results when it or its test files are moved.
    fn owns(&self, stored: &SuiteOutline) -> bool {
        if self
            .suites
            .iter()
            .any(|own| *own.source.file == *stored.file)
        {
            return true;
        }
        match stored.skill_folder() {
            Some(folder) => self.skill.dir.canonicalize().is_ok_and(|own| own == folder),
            None => !*self.has_namesake,
        }
    }
}

/// The skill's files that were added, changed or removed since a result recorded their hashes. With
/// any, that result is out of date. The test files of `suites` do not count, and a result that
/// recorded no hashes is never out of date.
pub fn changed_files<'a>(
    recorded: &BTreeMap<String, String>,
    skill: &Skill,
    suites: impl IntoIterator<Item = &'a Suite>,
) -> Vec<String> {
    if recorded.is_empty() {
        return Vec::new();
    }
    skilltrial_files::changed_since(recorded, skill, suites)
}
