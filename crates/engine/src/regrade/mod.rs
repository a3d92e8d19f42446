//! Applies today's checks, gates and judge to a stored run, without running its agent again. The
//! result is a new run.

mod execute;
mod suite;

use std::collections::HashMap;
use std::path::Path;
use std::time::SystemTime;

use skilltrial_agents::Host;
use skilltrial_core::text::count;
use skilltrial_core::{
    Cancel, Code, Options, Problem, RunOutcome, RunPlan, RunSettings, Slot, Spend,
};
use skilltrial_store::{Floors, Origin, RunDir, RunFile, Store, StoredTrial};
use skilltrial_summary::PlanSummary;

use crate::agent_cache::AgentCache;
use crate::grading::Grading;
use crate::hash::{self, FileHashes};
use crate::inputs::stored_hashes::case_hash;
use crate::judges::{Judges, judge_requests, judges_models};
use crate::ordinary_words;
use crate::plan::{lasting_flags, tidy_problems};
use crate::pricing::PricedModel;
use crate::schedule::Work;
use crate::select::{RunRequest, Selection, select};
use crate::workload::{Approved, Approver, TrialWork, Workload, approve};
use suite::RegradedSuite;

/// The flags of the stored run that hold again, unless the user now says otherwise.
const GRADING_FLAGS: [&str; 5] = [
    "judge_model",
    "judge_votes",
    "min_pass_rate",
    "env",
    "isolation",
];

/// A stored run with today's tests, before anything is spent.
pub struct Regrade<'a> {
    source: RunDir,
    /// The new run. A [`Slot`] is a position both in its suites and in `suites`.
    run: RunFile,
    suites: Vec<RegradedSuite>,
    /// It has an entry for each suite.
    judges_models: Vec<Option<PricedModel>>,
    /// The stored trials whose case is unchanged, and whether each needs the judge.
    trials: HashMap<Slot, Option<Work>>,
    settings: RunSettings,
    lifted: Option<Problem>,
    store: Store,
    agents: AgentCache<'a>,
    hashes: FileHashes,
}

impl<'a> Regrade<'a> {
    /// Reads the run in `folder`, and its tests as they are now.
    pub fn plan(
        folder: &Path,
        flags: Options,
        cwd: &Path,
        host: &'a Host,
    ) -> Result<Self, Vec<Problem>> {
        let (source, mut run) = RunDir::open(folder).map_err(|error| vec![error.into()])?;
        let floors = Floors::load(cwd).map_err(|error| vec![error.into()])?;
        let earlier = &mut run.manifest.plan;
        earlier.flags.extend(lasting_flags(&flags));
        let selection = select(
            request(&run.origin, flags.or(&grading_flags(earlier)), cwd),
            host,
        );
        selection.check_paths().map_err(|problem| vec![problem])?;

        let agents = AgentCache::new(host, &selection.config);
        let hashes = FileHashes::default();
        let mut problems = selection.problems.clone();
        let mut suites = Vec::new();
        for planned in &mut earlier.suites {
            match RegradedSuite::new(
                planned,
                &selection,
                &floors,
                &agents,
                &hashes,
                &mut problems,
            ) {
                Ok(suite) => suites.push(suite),
                Err(problem) => problems.push(problem),
            }
        }
        let policies = suites.iter().map(|suite| &suite.policy);
        ordinary_words::spare(&agents, &selection, earlier.isolation, policies);
        let store = Store::in_folder(cwd);
        if let Some(folder) = &selection.settings.run_dir
            && let Err(error) = store.check_free(folder)
        {
            problems.push(error.into());
        }
        if problems.iter().any(Problem::is_error) {
            return Err(problems);
        }

        let judges = suites.iter().map(|suite| suite.judge.as_ref());
        let mut regrade = Self {
            judges_models: judges_models(judges, host, &Cancel::default()),
            lifted: selection.lifted(host),
            source,
            run,
            suites,
            trials: HashMap::new(),
            settings: selection.settings.clone(),
            store,
            agents,
            hashes,
        };
        problems.extend(regrade.lifted.clone());
        regrade.find_trials(&mut problems);
        regrade.become_new_run(&selection, problems);
        Ok(regrade)
    }

    pub fn settings(&self) -> &RunSettings {
        &self.settings
    }

    /// See [`Selection::lifted`].
    pub fn lifted(&self) -> Option<&Problem> {
        self.lifted.as_ref()
    }

    pub fn approve(self, approver: Approver<'_>) -> Result<Approved<Self>, Vec<Problem>> {
        if let Some(problem) = self.workload().unworkable_cap() {
            return Err(vec![problem]);
        }
        approve(self.summary(), &self.settings, 1, approver, &self.agents)?;
        Ok(Approved(self))
    }

    /// What it would grade and cost.
    pub fn summary(&self) -> PlanSummary {
        self.workload()
            .summary(&self.store, &self.run.manifest.problems)
    }

    pub(crate) fn record(&self) -> &RunPlan {
        &self.run.manifest.plan
    }

    fn find_trials(&mut self, problems: &mut Vec<Problem>) {
        let mut outdated = 0;
        for slot in self.record().slots() {
            let Some(dir) = self.source.trial(&self.record().trial_key(slot)) else {
                continue;
            };
            match dir.load() {
                Ok(None) => {}
                Ok(Some(stored)) if self.has_same_case(slot, &stored) => {
                    let needs_judging = self
                        .grading(slot, None, &Cancel::default())
                        .needs_judging(&stored);
                    self.trials
                        .insert(slot, needs_judging.then_some(Work::Judging));
                }
                Ok(Some(_)) => outdated += 1,
                Err(error) => problems.push(Problem::warning(Code::StoreIo, error.to_string())),
            }
        }
        if outdated > 0 {
            let message = format!(
                "left out {} whose prompt or starting files have changed",
                count(outdated, "trial")
            );
            problems.push(
                Problem::warning(Code::RegradeOutdated, message)
                    .remedy("only a new run can measure them"),
            );
        }
    }

    fn has_same_case(&self, slot: Slot, stored: &StoredTrial) -> bool {
        case_hash(self.suites[slot.suite].case(slot), &self.hashes) == stored.case_hash
    }

    fn become_new_run(&mut self, selection: &Selection, mut problems: Vec<Problem>) {
        let cwd = &selection.request.cwd;
        let manifest = &mut self.run.manifest;
        let plan = &mut manifest.plan;
        let message = format!("these are the trials of run {}, graded again", plan.id);
        problems.push(Problem::note(Code::Regraded, message));
        tidy_problems(&mut problems, &selection.silence, cwd);
        manifest.problems = problems;

        plan.id = Store::new_run_id();
        plan.started_at = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
        // No plan has this hash, so the new run can be neither resumed nor merged as a shard.
        plan.plan_hash = hash::of(&(&plan.plan_hash, &plan.id));
        plan.min_pass_rate = selection.settings.min_pass_rate;
        plan.silenced = selection.silence.codes(None);
        plan.make_paths_relative(cwd);

        let mut preferences = std::mem::take(&mut manifest.outcome.preferences);
        for preference in &mut preferences {
            // The earlier run paid for it.
            preference.spend = Spend::NOTHING;
        }
        manifest.outcome = RunOutcome {
            preferences,
            ..RunOutcome::NOT_STARTED
        };
    }

    fn workload(&self) -> Workload<'_> {
        let trials = self.trials.iter().map(|(slot, work)| {
            let suite = &self.suites[slot.suite];
            let requests =
                judge_requests(suite.case(*slot), &suite.under_test, suite.judge.as_ref());
            let trial = TrialWork {
                work: *work,
                has_agent: false,
                most_turns: None,
                judge: self.judges_models[slot.suite].as_ref(),
                judge_requests: if work.is_some() { requests } else { 0 },
                simulated_user: None,
                users_model: None,
                is_compared_blind: false,
                first_request: None,
                already_paid: 0.0,
            };
            (*slot, trial)
        });
        Workload {
            plan: self.record(),
            settings: &self.settings,
            alternates_skills: false,
            trials: trials.collect(),
        }
    }

    fn grading<'g>(
        &'g self,
        slot: Slot,
        judges: Option<&'g Judges<'g>>,
        cancel: &'g Cancel,
    ) -> Grading<'g> {
        let suite = &self.suites[slot.suite];
        Grading {
            case: suite.case(slot),
            planned: &self.record().suites[slot.suite].cases[slot.case],
            under_test: &suite.under_test,
            judge: suite.judge.as_ref(),
            judges,
            host: self.agents.host,
            policy: &suite.policy,
            needs: &suite.needs,
            hashes: &self.hashes,
            cancel,
        }
    }
}

/// Selects every case of the run's files, since a filter may since have come to leave one out.
fn request(origin: &Origin, flags: Options, cwd: &Path) -> RunRequest {
    RunRequest {
        paths: origin.paths.clone(),
        skill: origin.skill.clone(),
        experiment: origin.experiment.clone(),
        overrides: origin.overrides.clone(),
        flags: Options {
            include_skipped: Some(true),
            ..flags
        },
        cwd: cwd.to_owned(),
        unsampled: true,
        ..RunRequest::default()
    }
}

fn grading_flags(plan: &RunPlan) -> Options {
    let mut flags = plan.flags.clone();
    flags.retain(|name, _| GRADING_FLAGS.contains(&name.as_str()));
    serde_json::from_value(flags.into()).unwrap_or_default()
}
