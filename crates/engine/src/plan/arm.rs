//! One configuration under test, resolved down to what its trials are started with.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use skilltrial_agents::{Agent, AgentRequest, Grants, Installed, Policy, SkillSet};
use skilltrial_core::{AgentSettings, ArmRole, Cancel, Case, Limits, Needs, PlannedArm, User};

use crate::hash;

pub(crate) struct Arm {
    pub planned: PlannedArm,
    /// `None` when the agent is not installed, or the task asks for none.
    pub agent: Option<Arc<dyn Agent>>,
    /// The same ids in every arm of a suite; an experiment may vary the prompts and files.
    pub cases: Arc<[Case]>,
    pub skills: Arc<SkillSet>,
    pub settings: AgentSettings,
    pub limits: Limits,
    pub needs: Needs,
    pub grants: Grants,
    pub policy: Policy,
    pub timeout: Duration,
    /// The skill that every prompt loads by force.
    pub forced: Option<String>,
    /// Model turns after which a trigger trial ends.
    pub window: Option<u32>,
    /// Its trigger trials count for skills that their checks do not name, so no one skill's loading ends them.
    pub scores_every_skill: bool,
    /// Whether its suite or variant installs any skill, a library's aside.
    pub has_own_skills: bool,
    /// Answers the agent in a case that names nobody.
    pub default_user: Option<User>,
    /// Its agent only picks from names and descriptions.
    pub is_simulated: bool,
    /// The model that the agent asked the stand-in for.
    pub rehearsed_model: Option<String>,
    /// What the rehearsal's first request would have cost, in US dollars.
    pub first_request_usd: Option<f64>,
    pub first_request_tokens: Option<u64>,
}

impl Arm {
    /// What all its trials are told, with no prompt yet.
    pub fn brief<'a>(&'a self, skills: &'a [Installed], cancel: &'a Cancel) -> AgentRequest<'a> {
        AgentRequest {
            prompt: "",
            images: &[],
            model: self.planned.model.as_deref(),
            settings: &self.settings,
            grants: &self.grants,
            skills,
            max_turns: [self.window, self.limits.max_turns]
                .into_iter()
                .flatten()
                .min(),
            timeout: self.timeout,
            budget: None,
            stop_after: None,
            answer_schema: None,
            user: None,
            cancel,
        }
    }

    /// Whether the skill under test is meant to be missing.
    pub fn lacks(&self, skill: &str) -> bool {
        self.skills.hash_of(skill).is_none()
    }

    pub fn user_of<'a>(&'a self, case: &'a Case) -> Option<&'a User> {
        case.user
            .as_deref()
            .or(self.default_user.as_ref())
            .filter(|_| !self.is_simulated)
    }

    pub fn is_candidate(&self) -> bool {
        self.planned.role == ArmRole::Candidate
    }

    pub fn identity(&self) -> serde_json::Value {
        let mut stored = json!(self.planned);
        if let Some(fields) = stored.as_object_mut() {
            fields.shift_remove("id");
        }
        stored
    }

    /// Of all that decides how the agent is started, apart from the case and the skills.
    pub fn setup_hash(&self) -> String {
        let sign_in = self
            .agent
            .as_ref()
            .map(|agent| agent.sign_in())
            .map(|it| (it.method, it.endpoint));
        let Policy {
            isolation,
            image,
            network,
            env,
            ..
        } = &self.policy;
        hash::of(&json!([
            [
                self.planned.agent,
                self.planned.agent_version,
                self.planned.model,
                sign_in
            ],
            [
                self.settings,
                self.grants,
                self.needs,
                isolation,
                image.as_ref().map(|it| &it.id),
                network,
                env
            ],
            [self.forced, self.is_simulated, self.default_user],
        ]))
    }
}
