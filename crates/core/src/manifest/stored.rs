//! The layout of a manifest in `run.json`, where it differs from the types that the program uses.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{
    ArmRole, DrawRule, Isolation, Manifest, ModelSource, PlannedArm, PlannedSuite, Rehearsal,
    RunOutcome, RunPlan,
};
use crate::{AgentKind, ArmId, Code, Part, Preference, Problem, Spend, Unmeasured};

/// The plan and the outcome share one object. Reading it with `flatten` would buffer every case.
#[derive(Deserialize)]
pub(super) struct StoredManifest {
    id: String,
    plan_hash: String,
    started_at: String,
    duration_ms: Option<u64>,
    paths: Vec<String>,
    #[serde(default)]
    flags: serde_json::Map<String, serde_json::Value>,
    isolation: Isolation,
    realism: ModelSource,
    suites: Vec<PlannedSuite>,
    min_pass_rate: Option<f64>,
    draw_seed: Option<u64>,
    #[serde(default)]
    draw_rule: DrawRule,
    rehearsals: Vec<Rehearsal>,
    other_spend: Spend,
    stopped: Option<Unmeasured>,
    problems: Vec<Problem>,
    #[serde(default)]
    preferences: Vec<Preference>,
    part: Option<Part>,
    #[serde(default)]
    silenced: Vec<Code>,
}

impl From<StoredManifest> for Manifest {
    fn from(stored: StoredManifest) -> Self {
        Self {
            plan: RunPlan {
                id: stored.id,
                plan_hash: stored.plan_hash,
                started_at: stored.started_at,
                paths: stored.paths,
                flags: stored.flags,
                isolation: stored.isolation,
                model_source: stored.realism,
                suites: stored.suites,
                min_pass_rate: stored.min_pass_rate,
                draw_seed: stored.draw_seed,
                draw_rule: stored.draw_rule,
                rehearsals: stored.rehearsals,
                part: stored.part,
                silenced: stored.silenced,
            },
            outcome: RunOutcome {
                is_in_progress: false,
                duration_ms: stored.duration_ms,
                other_spend: stored.other_spend,
                stopped: stored.stopped,
                preferences: stored.preferences,
            },
            problems: stored.problems,
        }
    }
}

#[derive(Serialize, Deserialize)]
struct StoredArm {
    name: String,
    /// Absent from runs of the first release, which stored only the name.
    id: Option<ArmId>,
    role: ArmRole,
    /// The name of another arm of the suite.
    against: Option<String>,
    agent: AgentKind,
    agent_version: String,
    model: Option<String>,
    skills_hash: String,
    repeats: u32,
}

impl StoredArm {
    fn id(&self) -> ArmId {
        match &self.id {
            Some(id) => id.clone(),
            None => ArmId::from_stored_name(&self.name, self.agent, self.model.as_deref()),
        }
    }
}

impl Serialize for PlannedArm {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let stored = StoredArm {
            name: self.id.to_string(),
            id: Some(self.id.clone()),
            role: self.role,
            against: self.against.as_ref().map(ArmId::to_string),
            agent: self.agent,
            agent_version: self.agent_version.clone(),
            model: self.model.clone(),
            skills_hash: self.skills_hash.clone(),
            repeats: self.repeats,
        };
        stored.serialize(serializer)
    }
}

/// A suite's arms are read together, because each names its baseline.
pub(super) fn read_arms<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<PlannedArm>, D::Error> {
    let stored = Vec::<StoredArm>::deserialize(deserializer)?;
    let baseline_of = |arm: &StoredArm| {
        let name = arm.against.as_deref()?;
        Some(match stored.iter().find(|other| other.name == name) {
            Some(baseline) => baseline.id(),
            // A variant with a model of its own can name a baseline that the suite does not have.
            None => ArmId::from_stored_name(name, arm.agent, arm.model.as_deref()),
        })
    };
    let mut arms = Vec::new();
    for arm in &stored {
        arms.push(PlannedArm {
            id: arm.id(),
            role: arm.role,
            against: baseline_of(arm),
            agent: arm.agent,
            agent_version: arm.agent_version.clone(),
            model: arm.model.clone(),
            skills_hash: arm.skills_hash.clone(),
            repeats: arm.repeats,
        });
    }
    Ok(arms)
}
