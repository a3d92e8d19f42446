//! Simulated selection: a model picks from names and descriptions alone, in one small request.

use std::sync::Arc;

use serde_json::{Value, json};
use skilltrial_core::text::shorten;
use skilltrial_core::{
    Activation, AgentSettings, Cause, Ending, ModelSource, Problem, Transcript, Unmeasured,
};
use skilltrial_models::render_listing;

use crate::role::ANSWER_TURNS;
use crate::{
    Agent, AgentOutput, AgentRequest, AgentSpec, Flow, Grants, Installed, RequiredCapabilities,
    Sandbox, SignIn, skill_set,
};

/// Asks through another agent, so that whatever signs that one in is enough.
pub struct Selector(Arc<dyn Agent>);

impl Selector {
    pub fn new(agent: Arc<dyn Agent>) -> Self {
        Self(agent)
    }

    /// The answer that picks these skills.
    pub fn answer(skills: &[&str]) -> Value {
        json!({ "skills": skills })
    }
}

impl Agent for Selector {
    fn spec(&self) -> &'static AgentSpec {
        self.0.spec()
    }

    fn version(&self) -> &str {
        self.0.version()
    }

    fn sign_in(&self) -> SignIn {
        self.0.sign_in()
    }

    fn model_source(&self) -> ModelSource {
        ModelSource::Simulated
    }

    fn has_own_sandbox(&self) -> bool {
        self.0.has_own_sandbox()
    }

    fn skills_folder(&self) -> &'static str {
        // No agent looks here, so the model is told of the skills once.
        "unlisted/skills"
    }

    /// The listing is ours, whichever agent is asked.
    fn names_plugins(&self) -> bool {
        true
    }

    /// The agent only answers one question, so it needs none of what the suite asks for.
    fn objections(&self, _: &RequiredCapabilities<'_>) -> Vec<Problem> {
        Vec::new()
    }

    fn against_stand_in(&self, url: &str) -> Result<Arc<dyn Agent>, Problem> {
        Ok(Arc::new(Self(self.0.against_stand_in(url)?)))
    }

    fn run(
        &self,
        request: &AgentRequest<'_>,
        sandbox: &Sandbox<'_>,
        _: &mut dyn FnMut(&Transcript) -> Flow,
    ) -> AgentOutput {
        let mut listing = skill_set::listing(request.skills);
        listing.sort();
        let settings = AgentSettings {
            system_prompt: Some(format!(
                "{}\n{}",
                include_str!("system.txt"),
                render_listing(&listing)
            )),
            replace_system_prompt: true,
            ..AgentSettings::default()
        };
        let schema = json!({
            "type": "object",
            "properties": {"skills": {"type": "array", "items": {"type": "string"}}},
            "required": ["skills"],
            "additionalProperties": false,
        });
        let question = AgentRequest {
            prompt: &format!("The request:\n\n{}", request.prompt),
            settings: &settings,
            grants: &Grants::only(&[]),
            skills: &[],
            max_turns: Some(ANSWER_TURNS),
            stop_after: None,
            answer_schema: Some(&schema),
            user: None,
            ..*request
        };
        let mut output = self.0.run(&question, sandbox, &mut |_| Flow::Continue);
        if output.transcript.ending.is_whole() {
            record_picks(
                &mut output.transcript,
                output.answer.as_ref(),
                request.skills,
            );
        }
        output.listing = Some(listing.into_iter().collect());
        output
    }
}

/// The model's picks are the trial's activations.
fn record_picks(transcript: &mut Transcript, answer: Option<&Value>, skills: &[Installed]) {
    match picks(answer, skills) {
        Ok(picks) => {
            transcript.activations = picks;
            transcript.ending = Ending::Completed;
        }
        Err(detail) => {
            transcript.ending = Ending::Fault(Unmeasured::new(Cause::SimulatorFailed, detail));
        }
    }
}

fn picks(answer: Option<&Value>, skills: &[Installed]) -> Result<Vec<Activation>, String> {
    let names = answer
        .and_then(|answer| answer["skills"].as_array())
        .ok_or("the model gave no list of skills")?;
    let mut picks = Vec::new();
    for name in names {
        let Some(listed) = name.as_str().and_then(|name| listed_as(name, skills)) else {
            let name = shorten(&name.to_string(), 80);
            return Err(format!("the model picked {name}, which is not listed"));
        };
        let pick = Activation {
            skill: listed.skill.name.as_str().into(),
            turn: 1,
            explicit: false,
        };
        if !picks.contains(&pick) {
            picks.push(pick);
        }
    }
    Ok(picks)
}

fn listed_as<'a>(name: &str, skills: &'a [Installed]) -> Option<&'a Installed> {
    let bare = name.trim().rsplit(':').next()?;
    skills
        .iter()
        .find(|it| it.skill.model_invocable && it.skill.name == bare)
}
