//! Holds each agent to one model for a whole run, so that arms and trials can be compared.

use std::collections::HashMap;

use parking_lot::Mutex;
use skilltrial_agents::AgentOutput;
use skilltrial_core::model_id::base_name;
use skilltrial_core::{AgentKind, Cause, SlashCommand, Unmeasured};

use crate::arm::{AgentAndModel, Arm};

#[derive(Default)]
pub(super) struct RunModels {
    first_answers: Mutex<HashMap<AgentAndModel, FirstAnswer>>,
}

/// What the first trial of an agent and model showed.
struct FirstAnswer {
    /// The model that answered, as its provider names it.
    model: String,
    /// The name by which to ask for exactly that model, if the agent has one.
    pinned: Option<String>,
}

impl RunModels {
    /// The model to ask for, unless the agent is left to choose.
    pub fn to_ask_for(&self, arm: &Arm) -> Option<String> {
        let first_answers = self.first_answers.lock();
        let first = first_answers.get(&arm.agent_and_model());
        let pinned = first.and_then(|first| first.pinned.clone());
        pinned.or_else(|| arm.planned.model.clone())
    }

    /// The first reply for an agent and model decides which model the whole run has.
    pub fn note_first_reply(&self, arm: &Arm, prompt: &str, so_far: &AgentOutput) {
        if let Some(model) = &so_far.first_model
            && !may_bring_its_own_model(prompt)
        {
            let mut first_answers = self.first_answers.lock();
            first_answers
                .entry(arm.agent_and_model())
                .or_insert_with(|| FirstAnswer {
                    model: model.clone(),
                    pinned: so_far.pinned_model.clone(),
                });
        }
    }

    /// The fault of a trial that another model answered, as when a gateway falls back to one.
    pub fn check(&self, arm: &Arm, prompt: &str, output: &AgentOutput) -> Option<Unmeasured> {
        // Some agents name their model only as they end.
        self.note_first_reply(arm, prompt, output);
        let first_answers = self.first_answers.lock();
        let first = first_answers.get(&arm.agent_and_model())?;
        let opening_model = output.first_model.as_ref()?;
        if is_routed(arm) || may_bring_its_own_model(prompt) {
            return None;
        }
        let mut answered = vec![opening_model];
        // A skill that has loaded may also change the model.
        if output.transcript.activations.is_empty() {
            answered.extend(&output.transcript.model);
        }
        let is_another = |model: &&String| base_name(model) != base_name(&first.model);
        let other = answered.into_iter().find(is_another)?;
        let detail = format!("{other} answered, where the run began with {}", first.model);
        Some(Unmeasured::new(Cause::OtherModel, detail))
    }
}

/// A skill or command that is called by name can have a `model:`.
fn may_bring_its_own_model(prompt: &str) -> bool {
    SlashCommand::parse(prompt).is_some()
}

/// Whether something is meant to pick a model for each prompt.
fn is_routed(arm: &Arm) -> bool {
    match &arm.planned.model {
        Some(model) => base_name(model).starts_with("auto"),
        None => matches!(
            arm.planned.agent,
            AgentKind::Gemini | AgentKind::Copilot | AgentKind::Command
        ),
    }
}
