//! One attempt at a trial: a fresh workspace, and the agent at work in it.

use std::sync::atomic::{AtomicBool, Ordering};

use skilltrial_agents::{Agent, AgentOutput, AgentRequest, Area, Flow, Installed, Respondent};
use skilltrial_core::{Cancel, Ending, Slot, Spend, Transcript, Unmeasured, User};

use super::conversations::Conversations;
use super::models::RunModels;
use super::progress::WorkSoFar;
use super::{premises, validity};
use crate::conversation::{Conversation, SimulatedUser};
use crate::plan::Plan;
use crate::reuse::ReusedTrials;
use crate::schedule::{Allowance, RateLimiter};
use crate::workspace::{Changes, Snapshot, TrialWorkspace, lack_of_room};

pub(super) struct AgentRunner<'a> {
    plan: &'a Plan<'a>,
    limiter: &'a RateLimiter<'a>,
    cancel: &'a Cancel,
    models: RunModels,
    pub conversations: Conversations<'a>,
    pub paid_overage: AtomicBool,
}

/// An attempt that has ended, with its workspace still standing for the checks.
pub(super) struct LiveAttempt<'a> {
    /// It is `None` if it could not be made.
    pub workspace: Option<TrialWorkspace<'a>>,
    pub installed: Vec<Installed>,
    pub output: AgentOutput,
    /// What the model that played the user cost.
    pub user_spend: Spend,
    /// What the agent did to the workspace. It is `None` if the agent was never started.
    pub changes: Option<Changes>,
}

/// A workspace that is ready for the agent.
struct ReadyTrial<'a> {
    slot: Slot,
    workspace: &'a TrialWorkspace<'a>,
    installed: &'a [Installed],
    before: &'a Snapshot,
    allowance: Allowance<'a>,
}

impl<'a> AgentRunner<'a> {
    pub fn new(
        plan: &'a Plan<'a>,
        reused: &'a ReusedTrials,
        limiter: &'a RateLimiter<'a>,
        cancel: &'a Cancel,
    ) -> Self {
        Self {
            plan,
            limiter,
            cancel,
            models: RunModels::default(),
            conversations: Conversations::new(plan, reused),
            paid_overage: AtomicBool::new(false),
        }
    }

    pub fn attempt(&self, slot: Slot, allowance: Allowance<'_>) -> LiveAttempt<'_> {
        let arm = self.plan.arm(slot);
        let starting_state = &self.plan.case(slot).workspace;
        let workspace =
            match TrialWorkspace::new(self.plan.host, &arm.policy, starting_state, self.cancel) {
                Ok(workspace) => workspace,
                Err(fault) => return self.failed_set_up(None, fault),
            };
        let set_up = workspace.set_up(&arm.needs);
        let installed = match set_up.and_then(|()| arm.install_skills(&workspace)) {
            Ok(installed) => installed,
            Err(fault) => return self.failed_set_up(Some(workspace), fault),
        };
        let folder = workspace.sandbox.outside(Area::Workspace);
        if let Some(fault) = premises::copy_in_workspace(self.plan.suite(slot), arm, &folder) {
            return self.failed_set_up(Some(workspace), fault);
        }
        let before = Snapshot::take(&workspace.sandbox);
        let trial = ReadyTrial {
            slot,
            workspace: &workspace,
            installed: &installed,
            before: &before,
            allowance,
        };
        let mut user_spend = Spend::NOTHING;
        let mut output = self.limiter.call(|| self.converse(&trial, &mut user_spend));
        if let Some(fault) = workspace.lack_of_room() {
            output.transcript.ending = Ending::Fault(fault);
        }
        LiveAttempt {
            changes: Some(Snapshot::take(&workspace.sandbox).since(&before)),
            workspace: Some(workspace),
            installed,
            output,
            user_spend,
        }
    }

    fn failed_set_up<'w>(
        &self,
        workspace: Option<TrialWorkspace<'w>>,
        fault: Unmeasured,
    ) -> LiveAttempt<'w> {
        // A full disk shows as all sorts of other errors.
        let fault = lack_of_room(&self.plan.host.temp_dir()).unwrap_or(fault);
        LiveAttempt {
            workspace,
            installed: Vec::new(),
            output: AgentOutput::failed(fault),
            user_spend: Spend::NOTHING,
            changes: None,
        }
    }

    /// Runs the agent, with the case's user if it has one, and sets what that user cost.
    fn converse(&self, trial: &ReadyTrial<'_>, user_spend: &mut Spend) -> AgentOutput {
        let slot = trial.slot;
        let arm = self.plan.arm(slot);
        let case = self.plan.case(slot);
        let Some(agent) = arm.agent.as_deref() else {
            return AgentOutput::new(Transcript::empty(Ending::Completed));
        };
        if self.cancel.is_cancelled() {
            return AgentOutput::failed(Unmeasured::interrupted());
        }
        let Some(user) = arm.user_of(case) else {
            return self.run_agent(agent, trial, &case.prompt, None);
        };
        let work = WorkSoFar {
            case,
            skills: &self.plan.suite(slot).under_test,
            workspace: trial.workspace,
            before: trial.before,
        };
        let simulated_user = self.simulated_user(slot, user);
        let memory = self.conversations.memory(slot, user);
        let mut conversation = Conversation::new(user, &case.prompt, simulated_user, memory, &work);
        let mut output = match conversation.open() {
            Ok(()) => self.run_agent(agent, trial, &conversation.opening, Some(&conversation)),
            Err(fault) => AgentOutput::failed(fault),
        };
        if let Some(limit) = conversation.limit() {
            self.conversations.note_cut_off(slot, limit);
        }
        *user_spend = conversation.close(&mut output);
        output
    }

    fn run_agent(
        &self,
        agent: &dyn Agent,
        trial: &ReadyTrial<'_>,
        prompt: &str,
        user: Option<&dyn Respondent>,
    ) -> AgentOutput {
        let arm = self.plan.arm(trial.slot);
        let model = self.models.to_ask_for(arm);
        let early_stop = arm.early_stop(self.plan.case(trial.slot));
        let forced = trial
            .installed
            .iter()
            .find(|it| Some(&it.skill.name) == arm.forced.as_ref());
        let prompt = match forced {
            Some(skill) => format!("/{} {prompt}", skill.listed_names()[0]),
            None => prompt.to_owned(),
        };
        let on_first_reply = |so_far: &AgentOutput| {
            self.models.note_first_reply(arm, &prompt, so_far);
            (trial.allowance.let_others_start)();
        };
        let request = AgentRequest {
            prompt: &prompt,
            model: model.as_deref(),
            stop_after: early_stop.after_skill(),
            cost_limit: trial.allowance.cost_limit,
            on_first_reply: Some(&on_first_reply),
            user,
            ..arm.request(trial.installed, self.cancel)
        };
        let mut watch = |so_far: &Transcript| match validity::mock_breach(so_far) {
            Some(_) => Flow::Stop,
            None => early_stop.watch(so_far),
        };
        let mut output = agent.run(&request, &trial.workspace.sandbox, &mut watch);

        self.paid_overage
            .fetch_or(output.paid_overage, Ordering::Relaxed);
        if output.was_throttled {
            self.limiter.slow_down();
        }
        let other_model = self.models.check(arm, &prompt, &output);
        let transcript = &mut output.transcript;
        if let Some(fault) = other_model
            && transcript.ending.fault().is_none()
        {
            transcript.ending = Ending::Fault(fault);
        }
        let used_its_window = arm.window.is_some_and(|window| transcript.turns >= window);
        if used_its_window && transcript.ending == Ending::LimitReached {
            transcript.ending = Ending::WindowClosed;
        }
        output
    }

    /// The suite's judge also plays its simulated users.
    fn simulated_user(&self, slot: Slot, user: &User) -> Option<SimulatedUser<'_>> {
        let User::Simulated(persona) = user else {
            return None;
        };
        let judge = self.plan.suite(slot).judge.as_ref()?;
        let model = judge.model(persona.model.as_deref(), self.plan.host, self.cancel);
        Some(SimulatedUser::new(model, &self.plan.agents))
    }
}

impl LiveAttempt<'_> {
    /// Runs the case's tear-down commands, and gives what they add to the log.
    pub fn tear_down(&self) -> String {
        self.workspace
            .as_ref()
            .map(TrialWorkspace::tear_down)
            .unwrap_or_default()
    }
}
