//! An arm: one configuration under test, resolved down to what its trials are started with.

mod copies;
mod early_stop;
mod mcp_files;
mod suite_plan;

use std::sync::Arc;
use std::time::Duration;

use skilltrial_agents::{Agent, AgentRequest, Grants, Installed, Policy, SkillSet};
use skilltrial_core::{
    AgentKind, AgentSettings, Cancel, Case, Limits, PlannedArm, Prices, SetupNeeds, Unmeasured,
    User,
};

use crate::workspace::{TrialWorkspace, setup_failed};
pub(crate) use copies::copies_of;
pub(crate) use early_stop::EarlyStop;
pub(crate) use mcp_files::{server_files_to_reveal, server_sources};
pub(crate) use suite_plan::{SuitePlan, setup_needs, skills_under_test};

#[derive(Clone)]
pub(crate) struct Arm {
    /// What is stored of the arm.
    pub planned: PlannedArm,
    pub prices: Arc<Prices>,
    /// It is `None` when the agent is not installed, or when the task asks for none.
    pub agent: Option<Arc<dyn Agent>>,
    /// Every arm of a suite has the same case ids. An experiment may vary the prompts and files.
    pub cases: Arc<[Case]>,
    pub skills: Arc<SkillSet>,
    pub agent_settings: AgentSettings,
    pub limits: Limits,
    pub needs: SetupNeeds,
    pub grants: Grants,
    pub policy: Policy,
    pub timeout: Duration,
    /// The skill that every prompt loads by force.
    pub forced: Option<String>,
    /// The model turns after which a trigger trial ends.
    pub window: Option<u32>,
    /// Its trigger trials also count for skills that their checks do not name, so no one skill's
    /// loading ends them.
    pub scores_every_skill: bool,
    /// The user who answers the agent in a case that names none.
    pub default_user: Option<User>,
}

/// An agent with the model that it is asked for. `None` is the agent's default model.
pub(crate) type AgentAndModel = (AgentKind, Option<String>);

impl Arm {
    /// What the agent is told in all the arm's trials. The prompt is still empty.
    pub fn request<'a>(&'a self, skills: &'a [Installed], cancel: &'a Cancel) -> AgentRequest<'a> {
        AgentRequest {
            prompt: "",
            images: &[],
            model: self.planned.model.as_deref(),
            settings: &self.agent_settings,
            grants: &self.grants,
            skills,
            max_turns: self.most_turns(),
            timeout: self.timeout,
            cost_limit: None,
            prices: &self.prices,
            on_first_reply: None,
            stop_after: None,
            answer_schema: None,
            user: None,
            cancel,
        }
    }

    pub fn most_turns(&self) -> Option<u32> {
        self.window.into_iter().chain(self.limits.max_turns).min()
    }

    /// Puts the arm's skills where its agent looks for them.
    pub fn install_skills(
        &self,
        workspace: &TrialWorkspace<'_>,
    ) -> Result<Vec<Installed>, Unmeasured> {
        let Some(agent) = &self.agent else {
            return Ok(Vec::new());
        };
        let mut installed = self
            .skills
            .install(&workspace.sandbox, agent.skills_folder())
            .map_err(setup_failed)?;
        if !agent.names_plugins() {
            for skill in &mut installed {
                skill.plugin = None;
            }
        }
        Ok(installed)
    }

    pub fn agent_and_model(&self) -> AgentAndModel {
        (self.planned.agent, self.planned.model.clone())
    }

    /// Whether the arm is meant to do without this skill.
    pub fn lacks(&self, skill: &str) -> bool {
        self.skills.hash_of(skill).is_none()
    }

    /// Simulated selection holds no conversation, so it has no user.
    pub fn user_of<'a>(&'a self, case: &'a Case) -> Option<&'a User> {
        if self.planned.id.is_simulated() {
            return None;
        }
        case.user.as_deref().or(self.default_user.as_ref())
    }

    pub fn simulates_a_user(&self) -> bool {
        let is_simulated = |case| matches!(self.user_of(case), Some(User::Simulated(_)));
        self.agent.is_some() && self.cases.iter().any(is_simulated)
    }

    /// The rule by which this case's trials end before the agent does.
    pub fn early_stop<'a>(&'a self, case: &'a Case) -> EarlyStop<'a> {
        EarlyStop::new(case, &self.limits, &self.skills, self.scores_every_skill)
    }
}
