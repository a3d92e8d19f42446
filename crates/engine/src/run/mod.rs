//! The stages of a run: [`prepare`] does all that is free, and only an approved plan can spend.

mod blind;
mod execute;
mod preview;
mod tampering;

use std::borrow::Cow;
use std::collections::HashMap;

use skilltrial_agents::Host;
use skilltrial_core::{Cancel, Problem, RunPlan, RunSettings, SuiteKind, User};
use skilltrial_summary::PlanSummary;

use crate::judges::judge_requests;
use crate::ordinary_words;
use crate::plan::{Plan, tidy_problems};
use crate::rehearsal::{Rehearsals, rehearse, unknown_tools};
use crate::reuse::{Fingerprints, ResumedRun, ReusedTrials};
use crate::select::Selection;
use crate::workload::{Approved, Approver, TrialWork, Workload, approve};

/// A plan that knows what its agents would send, and which of its trials are stored already.
pub struct RehearsedPlan<'a> {
    plan: Plan<'a>,
    rehearsals: Rehearsals,
    reused: ReusedTrials,
    resumed: Option<ResumedRun>,
}

/// Plans and rehearses. What is wrong with the plan is among its problems, so this fails only when
/// no plan can be made at all. A plan with errors is not rehearsed.
pub fn prepare<'a>(
    selection: &Selection,
    host: &'a Host,
    cancel: &Cancel,
) -> Result<RehearsedPlan<'a>, Problem> {
    let mut prepared = RehearsedPlan::new(selection, host)?;
    if !prepared.plan.has_errors() {
        prepared.rehearse(selection, cancel);
        if cancel.is_cancelled() {
            // Ctrl-C is what broke the rehearsal. The run is stored, with every trial still to do.
            prepared.plan.problems.retain(|problem| !problem.is_error());
        }
        prepared.find_stored_trials(selection);
    }
    Ok(prepared.tidied(selection))
}

/// Like [`prepare`], but it rehearses whatever can be, to find every problem at once.
pub fn prepare_despite_errors<'a>(
    selection: &Selection,
    host: &'a Host,
    cancel: &Cancel,
) -> Result<RehearsedPlan<'a>, Problem> {
    let mut prepared = RehearsedPlan::new(selection, host)?;
    prepared.rehearse(selection, cancel);
    prepared.find_stored_trials(selection);
    Ok(prepared.tidied(selection))
}

impl<'a> RehearsedPlan<'a> {
    /// The plan as it will be stored.
    pub fn record(&self) -> &RunPlan {
        &self.plan.record
    }

    pub fn problems(&self) -> &[Problem] {
        &self.plan.problems
    }

    pub fn settings(&self) -> &RunSettings {
        &self.plan.settings
    }

    /// What the plan would run and cost. It reads earlier runs for the estimate.
    pub fn summary(&self) -> PlanSummary {
        self.workload()
            .summary(&self.plan.store, &self.plan.problems)
    }

    /// The run will not become the store's `latest`.
    pub fn leave_latest_alone(&mut self) {
        self.plan.store.leave_latest_alone();
    }

    pub fn approve(self, approver: Approver<'_>) -> Result<Approved<Self>, Vec<Problem>> {
        self.approve_first_of(1, approver)
    }

    /// Asks once for this run and those like it that are to follow.
    pub fn approve_first_of(
        self,
        runs: usize,
        approver: Approver<'_>,
    ) -> Result<Approved<Self>, Vec<Problem>> {
        approve(
            self.summary(),
            self.settings(),
            runs,
            approver,
            &self.plan.agents,
        )?;
        Ok(Approved(self))
    }

    fn new(selection: &Selection, host: &'a Host) -> Result<Self, Problem> {
        let plan = Plan::new(selection, host)?;
        let arms = plan.suites.iter().flat_map(|suite| &suite.arms);
        let policies = arms.map(|arm| &arm.policy);
        ordinary_words::spare(&plan.agents, selection, plan.record.isolation, policies);
        Ok(Self {
            plan,
            rehearsals: Rehearsals::default(),
            reused: ReusedTrials::default(),
            resumed: None,
        })
    }

    fn rehearse(&mut self, selection: &Selection, cancel: &Cancel) {
        let plan = &mut self.plan;
        let mut suites = Cow::Borrowed(&plan.suites);
        if selection.request.is_preview {
            let (safe, notes) = preview::safe_to_rehearse(&plan.suites, selection, plan.host);
            suites = Cow::Owned(safe);
            plan.problems.extend(notes);
        }
        self.rehearsals = rehearse(&suites, plan.settings.jobs, plan.host, cancel);
        plan.problems
            .extend(unknown_tools(&plan.suites, &self.rehearsals.records));
        plan.record.rehearsals = std::mem::take(&mut self.rehearsals.records);
        plan.problems.append(&mut self.rehearsals.problems);
    }

    fn find_stored_trials(&mut self, selection: &Selection) {
        if let Err(problem) = self.choose_run_folder(selection.request.resume) {
            self.plan.problems.push(problem);
            return;
        }
        let fingerprints = Fingerprints::new(&self.plan, &self.rehearsals);
        self.reused
            .add_unchanged(&self.plan, &fingerprints, self.resumed.as_ref());
    }

    /// A run that is not resumed needs a `--run-dir` to be empty.
    fn choose_run_folder(&mut self, resume: bool) -> Result<(), Problem> {
        if resume {
            self.resumed = ResumedRun::take_up(&mut self.plan, &self.rehearsals, &mut self.reused)?;
        }
        if self.resumed.is_none()
            && let Some(folder) = &self.plan.settings.run_dir
        {
            self.plan.store.check_free(folder)?;
        }
        Ok(())
    }

    fn tidied(mut self, selection: &Selection) -> Self {
        let unworkable_cap = self.workload().unworkable_cap();
        let plan = &mut self.plan;
        plan.problems.extend(unworkable_cap);
        tidy_problems(&mut plan.problems, &plan.silence, &plan.cwd);
        // This comes after the silencing, since the files must not hide what they lift.
        plan.problems.extend(selection.lifted(plan.host));
        plan.record.make_paths_relative(&plan.cwd);
        self
    }

    fn workload(&self) -> Workload<'_> {
        let plan = &self.plan;
        let mut trials = HashMap::new();
        for slot in plan.record.slots() {
            let (suite, arm, case) = (plan.suite(slot), plan.arm(slot), plan.case(slot));
            let simulated_user = match arm.user_of(case) {
                Some(User::Simulated(persona)) => Some(persona),
                _ => None,
            };
            let trial = TrialWork {
                work: self.reused.work_for(slot),
                has_agent: !arm.agent_settings.absent,
                most_turns: arm.most_turns(),
                judge: self.rehearsals.judges_model(slot.suite),
                judge_requests: judge_requests(case, &suite.under_test, suite.judge.as_ref()),
                simulated_user,
                users_model: simulated_user
                    .and_then(|persona| self.rehearsals.personas_model(slot.suite, persona)),
                is_compared_blind: suite.settings.blind
                    && suite.kind == SuiteKind::Task
                    && arm.planned.against.is_some(),
                first_request: self.rehearsals.first_request(slot.suite, slot.arm),
                already_paid: self
                    .resumed
                    .as_ref()
                    .map_or(0.0, |resumed| resumed.paid_for(slot)),
            };
            trials.insert(slot, trial);
        }
        Workload {
            plan: &plan.record,
            settings: &plan.settings,
            alternates_skills: plan.alternates_skills,
            trials,
        }
    }
}
