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

    /// Notes which model answered a trial. It is a fault if that was not the run's model, as when a
    /// gateway or an agent falls back to another.
    pub fn check(&self, arm: &Arm, prompt: &str, output: &AgentOutput) -> Option<Unmeasured> {
        // A skill or command that is called by name may bring a `model:` of its own.
        if SlashCommand::parse(prompt).is_some() {
            return None;
        }
        let opening_model = output.first_model.as_ref()?;
        let mut first_answers = self.first_answers.lock();
        let first = first_answers
            .entry(arm.agent_and_model())
            .or_insert_with(|| FirstAnswer {
                model: opening_model.clone(),
                pinned: output.pinned_model.clone(),
            });
        if is_routed(arm) {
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

/// Whether something is meant to pick a model for each prompt.
fn is_routed(arm: &Arm) -> bool {
    match &arm.planned.model {
        Some(model) => base_name(model).starts_with("auto"),
        None => matches!(arm.planned.agent, AgentKind::Gemini | AgentKind::Command),
    }
}
