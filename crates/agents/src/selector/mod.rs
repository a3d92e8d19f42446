//! Simulated selection: a model picks from names and descriptions alone, in one small request.

use std::sync::Arc;

use serde_json::{Value, json};
use skilltrial_core::text::shorten;
use skilltrial_core::{
    Activation, AgentSettings, Cause, Ending, ModelSource, Problem, Transcript, Unmeasured,
};
use skilltrial_models::render_listing;

use crate::{
    Agent, AgentOutput, AgentRequest, Flow, Grants, Installed, Sandbox, SignIn, skill_set,
};

/// Room for an answer that misses the schema to be put right.
const TURNS: u32 = 4;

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
    fn version(&self) -> &str {
        self.0.version()
    }

    fn sign_in(&self) -> SignIn {
        self.0.sign_in()
    }

    fn realism(&self) -> ModelSource {
        ModelSource::Simulated
    }

    fn has_own_sandbox(&self) -> bool {
        self.0.has_own_sandbox()
    }

    fn skills_folder(&self) -> &'static str {
        // No agent looks here, so the model is told of the skills once.
        "unlisted/skills"
    }

    fn against_stand_in(&self, url: &str) -> Result<Arc<dyn Agent>, Problem> {
        Ok(Arc::new(Self(self.0.against_stand_in(url)?)))
    }

    fn run(
        &self,
        brief: &AgentRequest<'_>,
        sandbox: &Sandbox<'_>,
        _: &mut dyn FnMut(&Transcript) -> Flow,
    ) -> AgentOutput {
        let mut listing = skill_set::listing(brief.skills);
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
            prompt: &format!("The request:\n\n{}", brief.prompt),
            settings: &settings,
            grants: &Grants::only(&[]),
            skills: &[],
            max_turns: Some(TURNS),
            stop_after: None,
            answer_schema: Some(&schema),
            user: None,
            ..*brief
        };
        let mut ran = self.0.run(&question, sandbox, &mut |_| Flow::Continue);
        let transcript = &mut ran.transcript;
        if matches!(transcript.ending, Ending::Completed | Ending::LimitReached) {
            match picks(ran.answer.as_ref(), brief.skills) {
                Ok(picks) => {
                    (transcript.activations, transcript.ending) = (picks, Ending::Completed)
                }
                Err(detail) => {
                    transcript.ending =
                        Ending::Fault(Unmeasured::new(Cause::SimulatorFailed, detail))
                }
            }
        }
        ran.listing = Some(listing.into_iter().collect());
        ran
    }
}

fn picks(answer: Option<&Value>, skills: &[Installed]) -> Result<Vec<Activation>, String> {
    let names = answer
        .and_then(|answer| answer["skills"].as_array())
        .ok_or("the model gave no list of skills")?;
    let mut picks = Vec::new();
    for name in names {
        let bare = name
            .as_str()
            .and_then(|name| name.trim().rsplit(':').next());
        let listed = skills
            .iter()
            .find(|it| it.skill.model_invocable && Some(it.skill.name.as_str()) == bare);
        let unknown = || {
            format!(
                "the model picked {}, which is not listed",
                shorten(&name.to_string(), 80)
            )
        };
        let pick = Activation {
            skill: listed.ok_or_else(unknown)?.skill.name.clone(),
            turn: 1,
            explicit: false,
        };
        picks.extend((!picks.contains(&pick)).then_some(pick));
    }
    Ok(picks)
}
