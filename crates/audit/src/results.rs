//! Finds each skill's newest results among the stored runs, and tells whether they still hold.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;
use std::thread;

use serde::Serialize;
use skilltrial_core::{AgentKind, Metric, ModelSource, Options, Problem, Skill, Suite, SuiteKind};
use skilltrial_engine::test_hashes;
use skilltrial_history::{OpenRun, RunCache, SkillHistory, StoredRun, changed_files};
use skilltrial_project::Project;
use skilltrial_summary::skill_figures::{
    RateChange, SuiteArms, TaskFigures, TriggerFigures, drop_skipped, floor_on,
};
use skilltrial_summary::trials::{ArmTrials, MarkedTrial, by_suite, line_up};

use crate::Choice;
use crate::model_change::{ModelChange, TestedChange};

/// The share of trials that must go right, for a suite that sets no floor of its own.
const USUAL_FLOOR: f64 = 0.8;

/// A skill's search for a whole result ends after this many of its runs.
const MOST_RUNS_SEARCHED: usize = 10;

/// The run that some figures come from.
#[derive(Clone, Debug, Serialize)]
pub struct Basis {
    pub run: String,
    pub started_at: String,
    pub agent: AgentKind,
    pub models: Vec<String>,
    #[serde(rename = "realism")]
    pub model_source: ModelSource,
    /// The skill's files that have changed since.
    pub changed_files: Vec<String>,
    /// A test that it ran has been changed or removed since.
    pub tests_changed: bool,
    /// `skilltrial.yaml` now names another agent or model.
    pub settings_changed: bool,
    /// The `--library` that it ran with.
    pub library: Vec<String>,
    /// Some tests are new, some trials have no result, or the tasks did not run without the skill.
    pub incomplete: bool,
    /// Some trials were taken over from an earlier run.
    pub reused: bool,
}

pub(crate) struct Triggers {
    pub basis: Basis,
    pub figures: TriggerFigures,
    pub least_recall: f64,
    pub most_false_firing: f64,
}

pub(crate) struct Tasks {
    pub basis: Basis,
    pub figures: TaskFigures,
}

/// A skill with its tests, and what has been found of its results.
pub(crate) struct Results<'a> {
    pub skill: &'a Skill,
    pub suites: Vec<&'a Suite>,
    /// Its section of `skilltrial.yaml`.
    pub settings: &'a Options,
    pub triggers: Option<Triggers>,
    pub tasks: Option<Tasks>,
    pub change: ModelChange,
}

impl Basis {
    pub fn is_out_of_date(&self) -> bool {
        self.tests_changed || self.settings_changed || !self.changed_files.is_empty()
    }

    /// Whether it says something about the skill as it is now, on a real model.
    pub(crate) fn holds(&self) -> bool {
        !self.is_out_of_date() && self.model_source == ModelSource::Model
    }

    /// Whether this older result says more than the `newer` one.
    fn is_better_than(&self, newer: &Self) -> bool {
        if !newer.holds() {
            let is_only_real =
                self.model_source == ModelSource::Model && newer.model_source != ModelSource::Model;
            let is_only_whole = self.models == newer.models && newer.incomplete && !self.incomplete;
            return self.holds() || is_only_real || is_only_whole;
        }
        let is_same_setup = (self.agent, &self.models, &self.library)
            == (newer.agent, &newer.models, &newer.library);
        self.holds() && is_same_setup && newer.incomplete && !self.incomplete
    }
}

/// Goes through the runs, newest first, until every skill has a whole and current result.
pub(crate) fn find_newest(
    all: &mut [Results],
    project: &Project,
    cache: &RunCache,
    cwd: &Path,
    choice: &Choice,
) -> Vec<Problem> {
    let histories = Vec::from_iter(
        all.iter()
            .map(|it| SkillHistory::in_project(cache, project, it.skill, &it.suites)),
    );
    let mut open = Vec::new();
    for (position, results) in all.iter().enumerate() {
        for kind in [SuiteKind::Trigger, SuiteKind::Task] {
            if results.suites.iter().any(|suite| suite.kind == kind) {
                open.push((position, kind, 0));
            }
        }
    }
    let mut problems = Vec::new();
    for run in cache.latest_first() {
        let mut opened = OpenRun::new(&run);
        let mut excerpts = Excerpts::new();
        for &(position, kind, _) in &open {
            let suites = histories[position].suites_of_kind_in(&run, kind);
            if !suites.is_empty()
                && let Some(stored) = opened.load_suites(&suites)
            {
                problems.extend_from_slice(&stored.manifest.problems);
                excerpts.entry(position).or_default().push((kind, stored));
            }
        }
        consider_all(all, &excerpts, choice, cwd);
        open.retain_mut(|&mut (position, kind, ref mut searched)| {
            let mut own = excerpts.get(&position).into_iter().flatten();
            if own.all(|(ran, _)| *ran != kind) {
                return true;
            }
            let results = &all[position];
            let Some(basis) = results.basis(kind) else {
                return true;
            };
            *searched += 1;
            // Runs from before the skill changed are all out of date, and slow to read.
            let has_changed =
                basis.model_source == ModelSource::Model && !basis.changed_files.is_empty();
            let is_whole = basis.holds() && !basis.incomplete;
            !is_whole && !has_changed && *searched < MOST_RUNS_SEARCHED
        });
        if open.is_empty() {
            break;
        }
    }
    problems
}

/// What one run has of each skill's tests, by the skill's position.
type Excerpts = HashMap<usize, Vec<(SuiteKind, Arc<StoredRun>)>>;

/// A run of a whole library is shared out among the cores, since the workbench's first page waits for it.
fn consider_all(all: &mut [Results], excerpts: &Excerpts, choice: &Choice, cwd: &Path) {
    let with_excerpts = |(position, results)| Some((results, excerpts.get(&position)?));
    let mut due: Vec<(&mut Results, _)> = all
        .iter_mut()
        .enumerate()
        .filter_map(with_excerpts)
        .collect();
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let skills_per_thread = due.len().div_ceil(cores).max(1);
    thread::scope(|scope| {
        for share in due.chunks_mut(skills_per_thread) {
            scope.spawn(move || {
                for (results, excerpts) in share {
                    for (kind, stored) in *excerpts {
                        results.consider(stored, *kind, choice, cwd);
                    }
                }
            });
        }
    });
}

impl Results<'_> {
    pub fn basis(&self, kind: SuiteKind) -> Option<&Basis> {
        match kind {
            SuiteKind::Trigger => self.triggers.as_ref().map(|it| &it.basis),
            SuiteKind::Task => self.tasks.as_ref().map(|it| &it.basis),
        }
    }

    /// Takes the run's results if it measured something, and says more than any newer one.
    fn consider(&mut self, run: &StoredRun, kind: SuiteKind, choice: &Choice, cwd: &Path) {
        let mut arms = line_up(&run.manifest, &run.results);
        arms.iter_mut().for_each(drop_skipped);
        let (mut new, mut old) = (Vec::new(), Vec::new());
        for suite in by_suite(&arms) {
            let on_old_model = choice.arms(suite, choice.old_model.as_ref());
            match (choice.arms(suite, choice.model.as_ref()), on_old_model) {
                (Some(arms), _) if choice.old_model.is_none() => new.push(arms),
                (Some(arms), Some(old_arms)) if !std::ptr::eq(arms.0, old_arms.0) => {
                    new.push(arms);
                    old.push(old_arms);
                }
                _ => {}
            }
        }
        let Some(basis) = self.basis_of(run, kind, [&new, &old], choice, cwd) else {
            return;
        };
        if self
            .basis(kind)
            .is_some_and(|newer| !basis.is_better_than(newer))
        {
            return;
        }
        match kind {
            SuiteKind::Trigger => self.take_triggers(basis, &new, &old),
            SuiteKind::Task => self.take_tasks(basis, &new, &old),
        }
    }

    fn take_triggers(&mut self, basis: Basis, new: &[SuiteArms], old: &[SuiteArms]) {
        let new = Vec::from_iter(new.iter().map(|(with, _)| *with));
        let old = Vec::from_iter(old.iter().map(|(with, _)| *with));
        let firing = |should_fire| RateChange::of_firing(self.skill, should_fire, &old, &new);
        self.change.recall = firing(true).map(TestedChange::fall);
        self.change.false_firing = firing(false).map(TestedChange::rise);
        let floor = |metric| floor_on(&metric, &new).unwrap_or(USUAL_FLOOR);
        self.triggers = Some(Triggers {
            basis,
            figures: TriggerFigures::of(self.skill, &new),
            least_recall: floor(Metric::recall_yes()),
            most_false_firing: 1.0 - floor(Metric::recall_no()),
        });
    }

    fn take_tasks(&mut self, basis: Basis, new: &[SuiteArms], old: &[SuiteArms]) {
        self.change.gain = RateChange::of_gain(old, new).map(TestedChange::fall);
        self.change.bare_pass_rate = RateChange::of_bare_model(old, new).map(TestedChange::rise);
        self.tasks = Some(Tasks {
            basis,
            figures: TaskFigures::of(self.skill, new),
        });
    }

    /// There is none for arms without a measured trial.
    fn basis_of(
        &self,
        run: &StoredRun,
        kind: SuiteKind,
        [new, old]: [&[SuiteArms]; 2],
        choice: &Choice,
        cwd: &Path,
    ) -> Option<Basis> {
        let mut with_skill = new.iter().map(|(with, _)| *with);
        let first = with_skill.find(|arm| arm.trials().any(MarkedTrial::is_measured))?;
        let pairs = new.iter().chain(old);
        let arms = Vec::from_iter(pairs.flat_map(|(with, without)| without.iter().chain([with])));
        let lacks_trials = |arm: &ArmTrials| {
            let measured = arm.trials().filter(|trial| trial.is_measured()).count();
            measured < arm.cases.len() * arm.arm.repeats as usize
        };

        let own_suites = self.suites.iter().filter(|suite| suite.kind == kind);
        let now = Vec::from_iter(own_suites.flat_map(|suite| test_hashes(suite, cwd)));
        let now: HashSet<&String> = now.iter().collect();
        let stored_cases = new.iter().flat_map(|(with, _)| &with.suite.cases);
        let then: HashSet<&String> = stored_cases.map(|case| &case.hash).collect();

        let plan = &run.manifest.plan;
        let mut results = arms
            .iter()
            .flat_map(|arm| arm.trials())
            .flat_map(|it| it.result);
        let hashes = &first.suite.skill_hashes;
        let libraries = plan
            .flags
            .get("library")
            .and_then(|it| it.as_array())
            .into_iter()
            .flatten();
        let can_be_compared = kind == SuiteKind::Task && first.suite.skill.is_some();
        let lacks_baseline = can_be_compared && new.iter().all(|(_, without)| without.is_none());
        Some(Basis {
            run: plan.id.clone(),
            started_at: plan.started_at.clone(),
            agent: first.arm.agent,
            models: first.models(),
            model_source: plan.model_source,
            changed_files: changed_files(hashes, self.skill, self.suites.iter().copied()),
            tests_changed: !then.is_subset(&now),
            settings_changed: choice.has_moved_on(self.settings, first),
            library: libraries
                .filter_map(|it| it.as_str())
                .map(str::to_owned)
                .collect(),
            incomplete: lacks_baseline
                || !now.is_subset(&then)
                || arms.iter().any(|arm| lacks_trials(arm)),
            reused: results.any(|result| result.reused),
        })
    }
}
