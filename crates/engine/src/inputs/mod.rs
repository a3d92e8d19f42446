//! What a trial depended on. A stored trial is reused only if all of this is unchanged.
//!
//! [`Arm`], [`Policy`] and [`Case`] are taken apart field by field here, so a new field of theirs
//! does not compile until it is either listed or left out with a reason. Two things are not listed,
//! because only the trial shows whether they matter: the files of the skills that it goes on to
//! use, and the model that plays its user. Those are stored with the trial.

pub(crate) mod stored_hashes;

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;
use skilltrial_agents::{Grants, Policy};
use skilltrial_core::{
    AgentKind, AgentSettings, Case, Check, Isolation, Limits, ModelSource, PlannedArm, SetupNeeds,
    TrialKey, User, Workspace,
};

use crate::arm::{Arm, EarlyStop, server_sources};
use crate::hash::{self, FileHashes};

#[derive(Serialize)]
pub(crate) struct TrialInputs<'a> {
    /// The key holds the repeat's number, so that repeats are never the same trial.
    key: TrialKey,
    arm: &'a ArmInputs<'a>,
    prompt: &'a str,
    user: Option<&'a User>,
    workspace: &'a Workspace,
    /// Hashes of the starting files, and of the author's files that set-up commands name.
    files: Vec<String>,
    early_stop: EarlyStop<'a>,
    /// A conversation that ends once the checks pass depends on the checks too.
    checks_that_end_it: &'a [Check],
}

/// The part that all the trials of an arm share.
#[derive(Serialize)]
pub(crate) struct ArmInputs<'a> {
    setup: AgentSetup<'a>,
    /// The model that the agent asked for in the rehearsal.
    rehearsed_model: Option<&'a str>,
    model_source: ModelSource,
    /// A hash of the names and descriptions that the model is told of.
    skill_listing: String,
    /// Hashes of the author's files that the agent or its MCP servers are given to read.
    files: Vec<String>,
}

/// How an arm's agent is started, apart from the case and the skills.
#[derive(Serialize)]
pub(crate) struct AgentSetup<'a> {
    agent: AgentKind,
    agent_version: &'a str,
    model: Option<&'a str>,
    /// The kind of credential, and the provider's address.
    sign_in: Option<(Option<String>, Option<String>)>,
    /// The user's own settings of the agent that change what its model is asked.
    #[serde(skip_serializing_if = "serde_json::Map::is_empty")]
    tuning: serde_json::Map<String, serde_json::Value>,
    settings: &'a AgentSettings,
    grants: &'a Grants,
    needs: &'a SetupNeeds,
    isolation: Isolation,
    image_id: Option<&'a str>,
    network: bool,
    env: &'a BTreeMap<String, String>,
    forced: Option<&'a str>,
    is_simulated: bool,
    default_user: Option<&'a User>,
    limits: &'a Limits,
    window: Option<u32>,
}

impl<'a> TrialInputs<'a> {
    pub fn new(
        key: TrialKey,
        arm: &'a Arm,
        arm_inputs: &'a ArmInputs<'a>,
        case: &'a Case,
        hashes: &FileHashes,
    ) -> Self {
        let Case {
            prompt,
            user,
            workspace,
            checks,
            // The id is in the key.
            id: _,
            // Only the judge sees this, and grades have hashes of their own.
            expected_output: _,
            // The agent sees neither of these.
            stratum: _,
            source: _,
        } = case;
        let inputs = workspace.inputs.iter();
        let mut files = Vec::from_iter(inputs.filter_map(|input| hashes.exact_input(input)));
        for script in arm.needs.setup.iter().chain(&workspace.setup) {
            let places = workspace.places_named_in(&script.command);
            files.extend(places.into_iter().map(|place| hashes.exact(place)));
        }
        let checks_that_end_it = match user.as_deref() {
            Some(User::Simulated(persona)) if persona.stop_on_pass => checks.as_slice(),
            _ => &[],
        };
        Self {
            key,
            arm: arm_inputs,
            prompt,
            user: user.as_deref(),
            workspace,
            files,
            early_stop: arm.early_stop(case),
            checks_that_end_it,
        }
    }

    pub fn fingerprint(&self) -> String {
        hash::of(self)
    }
}

impl<'a> ArmInputs<'a> {
    pub fn new(
        arm: &'a Arm,
        rehearsed_model: Option<&'a str>,
        model_source: ModelSource,
        hashes: &FileHashes,
    ) -> Self {
        let settings = &arm.agent_settings;
        let lent = settings.history.iter().chain(&settings.readable_dirs);
        let paths = lent
            .map(Path::new)
            .chain(server_sources(settings, &arm.policy));
        Self {
            setup: AgentSetup::of(arm),
            rehearsed_model,
            // `--method simulated` and `--method both` make the same simulated trials.
            model_source: match model_source {
                ModelSource::Simulated => ModelSource::Model,
                other => other,
            },
            skill_listing: arm.skills.listing_hash(),
            files: paths.map(|path| hashes.exact(path)).collect(),
        }
    }
}

impl<'a> AgentSetup<'a> {
    pub fn of(arm: &'a Arm) -> Self {
        let Arm {
            planned,
            agent,
            agent_settings,
            limits,
            needs,
            grants,
            policy,
            forced,
            window,
            default_user,
            // `TrialInputs` has the one case, and the early stop that follows from this flag.
            cases: _,
            scores_every_skill: _,
            // `ArmInputs` has their listing.
            skills: _,
            // A stored trial that ended within the present timeout would end the same way again.
            timeout: _,
            // These change no trial, only what it is said to have cost.
            prices: _,
        } = arm;
        let PlannedArm {
            id,
            agent: kind,
            agent_version,
            model,
            // These say how the trials are counted, and not how they run.
            role: _,
            against: _,
            repeats: _,
            // Only the skills that a trial used matter to it.
            skills_hash: _,
        } = planned;
        let Policy {
            isolation,
            image,
            network,
            env,
            // These follow from where the project lies.
            hidden: _,
            // `ArmInputs` has the hashes of these files.
            readable: _,
            // `needs` has these. They hold programs and packages, which are not hashed anywhere.
            home_paths: _,
            // Each case's workspace sets these.
            path_dirs: _,
        } = policy;
        let sign_in = agent.as_ref().map(|agent| agent.sign_in());
        Self {
            agent: *kind,
            agent_version,
            model: model.as_deref(),
            tuning: sign_in
                .as_ref()
                .map(|it| it.tuning.clone())
                .unwrap_or_default(),
            sign_in: sign_in.map(|sign_in| (sign_in.method, sign_in.endpoint)),
            settings: agent_settings,
            grants,
            needs,
            isolation: *isolation,
            image_id: image.as_ref().map(|image| image.id.as_str()),
            network: *network,
            env,
            forced: forced.as_deref(),
            is_simulated: id.is_simulated(),
            default_user: default_user.as_ref(),
            limits,
            window: *window,
        }
    }
}
