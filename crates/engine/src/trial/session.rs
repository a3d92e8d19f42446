//! The agent's part of a trial, with the user who answers it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use skilltrial_agents::{Agent, AgentOutput, AgentRequest, Area, Flow, Installed, Respondent};
use skilltrial_core::text::count;
use skilltrial_core::{Case, Code, Ending, Problem, Spend, Transcript, TrialKey, Unmeasured, User};

use super::early_stop::EarlyStop;
use super::{Runner, review};
use crate::conversation::{Conversation, Memory, SimulatedUser};
use crate::hash;
use crate::plan::Slot;
use crate::schedule::lock;
use crate::workspace::{Snapshot, TrialWorkspace};

/// What the conversations of a run share.
#[derive(Default)]
pub(crate) struct Conversations {
    memories: Mutex<HashMap<MemoryKey, Arc<Mutex<Memory>>>>,
    /// The trials that each limit ended.
    cut_off: Mutex<BTreeMap<&'static str, BTreeSet<TrialKey>>>,
}

/// The positions of suite and case, and a hash of the user.
type MemoryKey = (usize, usize, String);

impl Conversations {
    pub fn problems(&self) -> Vec<Problem> {
        let warn = |(limit, trials): (&&str, &BTreeSet<TrialKey>)| {
            let TrialKey { suite, case, .. } = trials.first()?;
            let cut = count(trials.len(), "conversation");
            let message =
                format!("the user's `{limit}` ended {cut}, starting with case {case} of {suite}");
            let remedy = "the work was graded as it stood; read a transcript, and raise the limit if it needed more";
            Some(Problem::warning(Code::ConversationLimit, message).remedy(remedy))
        };
        lock(&self.cut_off).iter().filter_map(warn).collect()
    }
}

/// A trial's workspace, ready for the agent.
pub(super) struct Stage<'a> {
    pub slot: Slot,
    pub bench: &'a TrialWorkspace<'a>,
    pub installed: &'a [Installed],
    pub before: &'a Snapshot,
    pub budget: Option<f64>,
}

impl Runner<'_> {
    /// Sets `user_spend` to what the simulated user took.
    pub(super) fn hold_session(&self, stage: &Stage<'_>, user_spend: &mut Spend) -> AgentOutput {
        let arm = self.plan.arm(stage.slot);
        let case = &arm.cases[stage.slot.case];
        let Some(agent) = arm.agent.as_deref() else {
            return AgentOutput::new(Transcript::empty(Ending::Completed));
        };
        if self.cancel.is_cancelled() {
            return AgentOutput::failed(Unmeasured::interrupted());
        }
        let Some(user) = arm.user_of(case) else {
            return self.ask_agent(agent, stage, &case.prompt, None);
        };
        let has_passed = |so_far: &Transcript| self.has_passed(stage, case, so_far);
        let (voice, memory) = (self.voice(stage.slot, user), self.memory(stage.slot, user));
        let mut conversation = Conversation::new(user, &case.prompt, voice, memory, &has_passed);
        let mut ran = match conversation.open() {
            Ok(()) => self.ask_agent(agent, stage, &conversation.opening, Some(&conversation)),
            Err(fault) => AgentOutput::failed(fault),
        };
        if let Some(limit) = conversation.limit() {
            lock(&self.conversations.cut_off)
                .entry(limit)
                .or_default()
                .insert(self.plan.key(stage.slot));
        }
        *user_spend = conversation.close(&mut ran);
        ran
    }

    fn ask_agent(
        &self,
        agent: &dyn Agent,
        stage: &Stage<'_>,
        prompt: &str,
        user: Option<&dyn Respondent>,
    ) -> AgentOutput {
        let arm = self.plan.arm(stage.slot);
        let pair = (arm.planned.agent, arm.planned.model.clone());
        let model = lock(&self.pinned)
            .get(&pair)
            .cloned()
            .or(arm.planned.model.clone());
        let early_stop = EarlyStop::new(&arm.cases[stage.slot.case], arm);
        let forced = stage
            .installed
            .iter()
            .find(|it| Some(&it.skill.name) == arm.forced.as_ref());
        let forcing = forced.map(|skill| format!("/{} {prompt}", skill.listed_names()[0]));
        let brief = AgentRequest {
            prompt: forcing.as_deref().unwrap_or(prompt),
            model: model.as_deref(),
            stop_after: early_stop.after_skill(),
            budget: stage.budget,
            user,
            ..arm.brief(stage.installed, self.cancel)
        };
        let mut watch = |so_far: &Transcript| match review::mock_breach(so_far) {
            Some(_) => Flow::Stop,
            None => early_stop.watch(so_far),
        };
        let mut ran = agent.run(&brief, &stage.bench.sandbox, &mut watch);
        if ran.was_throttled {
            self.pace.slow_down();
        }
        if let Some(exact) = ran
            .pinned_model
            .clone()
            .filter(|_| ran.transcript.turns > 0)
        {
            lock(&self.pinned).entry(pair).or_insert(exact);
        }
        let used_window = arm
            .window
            .is_some_and(|window| ran.transcript.turns >= window);
        if used_window && ran.transcript.ending == Ending::LimitReached {
            ran.transcript.ending = Ending::WindowClosed;
        }
        ran
    }

    fn voice(&self, slot: Slot, user: &User) -> Option<SimulatedUser<'_>> {
        let User::Simulated(persona) = user else {
            return None;
        };
        let seat = self.plan.suites[slot.suite].seat.as_ref()?;
        Some(SimulatedUser::new(
            seat.model(persona.model.as_deref(), self.plan.host, self.cancel),
            &self.plan.roster,
        ))
    }

    /// It starts with what the user said in the case's stored trials, since those stand beside the new ones.
    fn memory(&self, slot: Slot, user: &User) -> Arc<Mutex<Memory>> {
        let start = || {
            let mut memory = Memory::default();
            let arms = self.plan.suites[slot.suite].arms.iter().enumerate();
            let alike = arms.filter(|(_, arm)| {
                arm.cases.get(slot.case).and_then(|it| arm.user_of(it)) == Some(user)
            });
            let slots = alike.flat_map(|(arm, it)| {
                (0..it.planned.repeats).map(move |repeat| Slot {
                    arm,
                    repeat,
                    ..slot
                })
            });
            let stored = slots.filter_map(|slot| self.plan.recalled.source(slot)?.load().ok()?);
            stored.for_each(|trial| memory.learn(&trial.transcript));
            Arc::new(Mutex::new(memory))
        };
        Arc::clone(
            lock(&self.conversations.memories)
                .entry((slot.suite, slot.case, hash::of(user)))
                .or_insert_with(start),
        )
    }

    /// Grades the workspace as it stands. No judge is asked, so a case with a judged check never has.
    fn has_passed(&self, stage: &Stage<'_>, case: &Case, so_far: &Transcript) -> bool {
        let (sandbox, shell) = (&stage.bench.sandbox, stage.bench.shell());
        let graded = skilltrial_grade::grade(&skilltrial_grade::Trial {
            case,
            transcript: so_far,
            workspace: &sandbox.outside(Area::Workspace),
            artifacts: &Snapshot::take(sandbox).since(stage.before).artifacts,
            skills: &self.plan.suites[stage.slot.suite].subjects,
            skill_dirs: &[],
            shell: &shell,
            judge: None,
        });
        let mut counted = case
            .checks
            .iter()
            .zip(graded.grades)
            .filter(|(check, _)| check.weight > 0.0);
        counted.all(|(check, grade)| {
            grade
                .outcome
                .score()
                .is_some_and(|score| score >= check.pass_threshold)
        })
    }
}
