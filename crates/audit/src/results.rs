//! Finds each skill's newest results among the stored runs, and tells whether they still hold.

use std::collections::HashSet;
use std::path::Path;

use serde::Serialize;
use skilltrial_core::{
    AgentKind, ArmRole, Code, Metric, ModelSource, Options, Problem, Skill, Suite, SuiteKind,
};
use skilltrial_engine::test_hashes;
use skilltrial_history::{OpenRun, RunCache, SkillHistory, StoredRun, changed_files};
use skilltrial_project::Project;
use skilltrial_summary::skill_figures::{
    RateChange, TaskArms, TaskFigures, TriggerFigures, drop_skipped, floor_on,
};
use skilltrial_summary::trials::{ArmTrials, MarkedTrial, by_suite, line_up};

use crate::model_change::{ModelChange, TestedChange};

/// The share of trials that must go right, for a suite that sets no floor of its own.
const USUAL_FLOOR: f64 = 0.8;

/// Whose results are wanted. What is not named may be any.
#[derive(Clone, Debug, Default)]
pub struct Choice {
    pub agent: Option<AgentKind>,
    pub model: Option<String>,
    /// The model to compare `model` with.
    pub old_model: Option<String>,
}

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
    /// Some tests are new, or some trials have no result.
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
    pub triggers: Option<Triggers>,
    pub tasks: Option<Tasks>,
    pub change: ModelChange,
}

impl Choice {
    /// An audit has one figure in each cell, so it refuses a matrix.
    pub fn of(flags: &Options) -> Result<Self, Problem> {
        let refuse = |message: &str, remedy: &str| {
            Err(Problem::error(Code::AuditWhichModel, message).remedy(remedy))
        };
        let agents = flags.agent.as_deref().unwrap_or_default();
        let models = flags.model.as_deref().unwrap_or_default();
        if agents.len() > 1 || models.len() > 1 {
            return refuse(
                "an audit shows one agent and one model",
                "compare two models with --model NEW --against OLD",
            );
        }
        let model = models.first().and_then(|entry| entry.rsplit('=').next());
        if let Some(old) = flags.against.as_deref()
            && model.is_none_or(|new| new == old)
        {
            return refuse(
                "--against names the model to compare another one with",
                "write --model NEW --against OLD",
            );
        }
        Ok(Self {
            agent: agents.first().copied(),
            model: model.map(str::to_owned),
            old_model: flags.against.clone(),
        })
    }

    /// One suite's arm with the skill on this model, and its arm without the skill.
    fn arms<'t, 'a>(
        &self,
        arms: &'t [ArmTrials<'a>],
        model: Option<&String>,
    ) -> Option<TaskArms<'t, 'a>> {
        let fits = |it: &&ArmTrials| {
            it.arm.role == ArmRole::Candidate
                && self.agent.is_none_or(|agent| agent == it.arm.agent)
                && model.is_none_or(|model| {
                    it.arm.model.as_ref() == Some(model) || it.models().contains(model)
                })
        };
        let with = arms.iter().find(fits)?;
        let without = arms.iter().find(|it| {
            it.arm.role == ArmRole::WithoutSkill && it.arm.id.label() == with.arm.id.label()
        });
        Some((with, without))
    }
}

impl Basis {
    pub fn is_out_of_date(&self) -> bool {
        self.tests_changed || !self.changed_files.is_empty()
    }

    /// Whether it says something about the skill as it is now, on a real model.
    pub(crate) fn holds(&self) -> bool {
        !self.is_out_of_date() && self.model_source == ModelSource::Model
    }
}

/// Goes through the runs, newest first, until every skill has the results of a real model.
pub(crate) fn find_newest(
    all: &mut [Results],
    project: &Project,
    cwd: &Path,
    choice: &Choice,
) -> Vec<Problem> {
    let cache = RunCache::new(cwd);
    let histories = Vec::from_iter(
        all.iter()
            .map(|it| SkillHistory::in_project(&cache, project, it.skill, &it.suites)),
    );
    let mut open = Vec::new();
    for (position, results) in all.iter().enumerate() {
        for kind in [SuiteKind::Trigger, SuiteKind::Task] {
            if results.suites.iter().any(|suite| suite.kind == kind) {
                open.push((position, kind));
            }
        }
    }
    let mut problems = Vec::new();
    for run in cache.latest_first() {
        let mut opened = None;
        open.retain(|&(position, kind)| {
            let suites = histories[position].suites_of_kind_in(&run, kind);
            if suites.is_empty() {
                return true;
            }
            let Ok(opened) = opened.get_or_insert_with(|| OpenRun::open(&run)) else {
                return true;
            };
            let mut stored = opened.load_suites(&suites);
            problems.append(&mut stored.manifest.problems);
            let results = &mut all[position];
            results.consider(&stored, kind, choice, cwd);
            let basis = results.basis(kind);
            basis.is_none_or(|basis| basis.model_source != ModelSource::Model)
        });
        if open.is_empty() {
            break;
        }
    }
    problems
}

impl Results<'_> {
    pub fn basis(&self, kind: SuiteKind) -> Option<&Basis> {
        match kind {
            SuiteKind::Trigger => self.triggers.as_ref().map(|it| &it.basis),
            SuiteKind::Task => self.tasks.as_ref().map(|it| &it.basis),
        }
    }

    /// Takes the run's results if it measured something. An estimate gives way to an older run of
    /// a real model.
    fn consider(&mut self, run: &StoredRun, kind: SuiteKind, choice: &Choice, cwd: &Path) {
        if self.basis(kind).is_some() && run.manifest.plan.model_source != ModelSource::Model {
            return;
        }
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
        let Some(basis) = self.basis_of(run, kind, &new, &old, cwd) else {
            return;
        };
        match kind {
            SuiteKind::Trigger => self.take_triggers(basis, &new, &old),
            SuiteKind::Task => self.take_tasks(basis, &new, &old),
        }
    }

    fn take_triggers(&mut self, basis: Basis, new: &[TaskArms], old: &[TaskArms]) {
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

    fn take_tasks(&mut self, basis: Basis, new: &[TaskArms], old: &[TaskArms]) {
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
        new: &[TaskArms],
        old: &[TaskArms],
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
        Some(Basis {
            run: plan.id.clone(),
            started_at: plan.started_at.clone(),
            agent: first.arm.agent,
            models: first.models(),
            model_source: plan.model_source,
            changed_files: changed_files(hashes, self.skill, self.suites.iter().copied()),
            tests_changed: !then.is_subset(&now),
            incomplete: !now.is_subset(&then) || arms.iter().any(|arm| lacks_trials(arm)),
            reused: results.any(|result| result.reused),
        })
    }
}
