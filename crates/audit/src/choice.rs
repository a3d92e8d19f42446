//! Whose results an audit is asked for.

use skilltrial_core::{AgentKind, ArmRole, Code, Options, Problem};
use skilltrial_engine::RunRequest;
use skilltrial_summary::skill_figures::SuiteArms;
use skilltrial_summary::trials::ArmTrials;

/// What is not named may be any.
#[derive(Clone, Debug, Default)]
pub struct Choice {
    /// The paths as the user typed them.
    pub paths: Vec<String>,
    pub agent: Option<AgentKind>,
    pub model: Option<String>,
    /// The model to compare `model` with.
    pub old_model: Option<String>,
    pub library: Vec<String>,
}

impl Choice {
    /// An audit has one figure in each cell, so it refuses a matrix.
    pub fn of(request: &RunRequest) -> Result<Self, Problem> {
        let flags = &request.flags;
        let refuse = |message: &str| {
            Err(Problem::error(Code::AuditWhichModel, message)
                .remedy("compare two models with --model NEW --against OLD"))
        };
        let agents = flags.agent.as_deref().unwrap_or_default();
        let models = flags.model.as_deref().unwrap_or_default();
        if agents.len() > 1 || models.len() > 1 {
            return refuse("an audit shows one agent and one model");
        }
        let model = models.first().map(|entry| without_agent(entry));
        let old_model = flags.against.as_deref().map(without_agent);
        if let Some(old) = old_model
            && (model.is_none_or(|new| new == old) || is_baseline_of_run(old))
        {
            return refuse("in an audit, --against names an older model than --model does");
        }
        Ok(Self {
            paths: request.paths.clone(),
            agent: agents.first().copied(),
            model: model.map(str::to_owned),
            old_model: old_model.map(str::to_owned),
            library: flags.library.clone().unwrap_or_default(),
        })
    }

    /// Whether a run would now use another agent or model than this arm did, by `skilltrial.yaml`.
    pub(crate) fn has_moved_on(&self, settings: &Options, arm: &ArmTrials) -> bool {
        let agents = settings.agent.as_ref().filter(|_| self.agent.is_none());
        let models = settings.model.as_ref().filter(|_| self.model.is_none());
        agents.is_some_and(|agents| !agents.contains(&arm.arm.agent))
            || models.is_some_and(|models| !models.iter().any(|it| ran_on(arm, without_agent(it))))
    }

    /// One suite's arm with the skill on this model, and its arm without the skill.
    pub(crate) fn arms<'t, 'a>(
        &self,
        arms: &'t [ArmTrials<'a>],
        model: Option<&String>,
    ) -> Option<SuiteArms<'t, 'a>> {
        let fits = |it: &&ArmTrials| {
            it.arm.role == ArmRole::Candidate
                && self.agent.is_none_or(|agent| agent == it.arm.agent)
                && model.is_none_or(|model| ran_on(it, model))
        };
        let with = arms.iter().find(fits)?;
        let without = arms.iter().find(|it| {
            it.arm.role == ArmRole::WithoutSkill && it.arm.id.label() == with.arm.id.label()
        });
        Some((with, without))
    }
}

fn ran_on(arm: &ArmTrials, model: &str) -> bool {
    arm.arm.model.as_deref() == Some(model) || arm.models().iter().any(|it| it == model)
}

/// The model of an entry that may be written `AGENT=MODEL`.
fn without_agent(entry: &str) -> &str {
    entry.rsplit('=').next().unwrap_or(entry)
}

/// These mean something to `run`, and here they would be paid for as a model's name.
fn is_baseline_of_run(name: &str) -> bool {
    matches!(name, "none" | "without-skill" | "without_skill")
        || ["git:", "version:", "./", "../"]
            .iter()
            .any(|start| name.starts_with(start))
}
