//! Starts each arm's real agent against the stand-in, to prove that a paid trial could measure
//! something. It costs nothing.

mod attempt;
mod findings;
mod listing;
mod script;
mod tool_names;

use std::collections::{BTreeMap, HashMap};
use std::thread;

use skilltrial_agents::Host;
use skilltrial_core::{Cancel, Persona, Price, Problem, Rehearsal, Slot, SuiteKind, User};

use crate::arm::{Arm, SuitePlan};
use crate::inputs::{AgentSetup, stored_hashes};
use crate::judges::judges_models;
use crate::parallel::parallel_map;
use crate::pricing::PricedModel;
pub(crate) use tool_names::unknown_tools;

/// What the rehearsals of a plan showed.
#[derive(Default)]
pub(crate) struct Rehearsals {
    /// The distinct accounts, as they are stored with the run.
    pub records: Vec<Rehearsal>,
    pub problems: Vec<Problem>,
    /// The key is the position of the suite and that of the arm.
    first_requests: HashMap<(usize, usize), FirstRequest>,
    /// It has an entry for each suite.
    judges_models: Vec<Option<PricedModel>>,
    /// The key is the position of the suite, and the name that one of its personas gives.
    personas_models: HashMap<(usize, String), PricedModel>,
}

/// The request with which each trial of an arm begins.
#[derive(Clone)]
pub(crate) struct FirstRequest {
    pub model: PricedModel,
    pub tokens: u64,
}

#[derive(Default)]
struct ArmRehearsal {
    /// It is `None` when the agent did not get as far as a request.
    record: Option<Rehearsal>,
    first_request: Option<FirstRequest>,
    problems: Vec<Problem>,
}

/// Arms with the same key would send the same requests, so they share one rehearsal.
#[derive(PartialEq, Eq, Hash)]
struct RehearsalKey<'a> {
    setup_hash: String,
    skills_hash: &'a str,
    is_task: bool,
    /// Each skill under test, and whether the model must be told of it.
    offers_needed: Vec<(&'a str, bool)>,
}

pub(crate) fn rehearse(
    suites: &[SuitePlan],
    jobs: usize,
    host: &Host,
    cancel: &Cancel,
) -> Rehearsals {
    let mut distinct = Vec::new();
    let mut numbers = HashMap::new();
    let mut number_of_arm = Vec::new();
    for (suite_position, suite) in suites.iter().enumerate() {
        for (arm_position, arm) in suite.arms.iter().enumerate() {
            let number = *numbers
                .entry(RehearsalKey::new(suite, arm))
                .or_insert_with(|| {
                    distinct.push((suite, arm));
                    distinct.len() - 1
                });
            number_of_arm.push(((suite_position, arm_position), number));
        }
    }
    let judges = suites.iter().map(|suite| suite.judge.as_ref());
    let (results, judges_models) = thread::scope(|scope| {
        let of_judges = scope.spawn(|| judges_models(judges, host, cancel));
        let of_arms = parallel_map(&distinct, jobs, |(suite, arm)| {
            rehearse_arm(suite, arm, host, cancel)
        });
        (of_arms, of_judges.join().unwrap_or_default())
    });

    let mut rehearsals = Rehearsals {
        judges_models,
        personas_models: personas_models(suites, host, cancel),
        ..Rehearsals::default()
    };
    for (position, number) in number_of_arm {
        if let Some(first_request) = results[number].first_request.clone() {
            rehearsals.first_requests.insert(position, first_request);
        }
    }
    for result in results {
        rehearsals.problems.extend(result.problems);
        if let Some(record) = result.record
            && !rehearsals.records.contains(&record)
        {
            rehearsals.records.push(record);
        }
    }
    rehearsals
}

impl Rehearsals {
    pub fn first_request(&self, suite: usize, arm: usize) -> Option<&FirstRequest> {
        self.first_requests.get(&(suite, arm))
    }

    pub fn price(&self, slot: Slot) -> Option<Price> {
        self.first_request(slot.suite, slot.arm)?.model.price
    }

    pub fn judges_model(&self, suite: usize) -> Option<&PricedModel> {
        self.judges_models.get(suite)?.as_ref()
    }

    /// The model that plays this persona of the suite.
    pub fn personas_model(&self, suite: usize, persona: &Persona) -> Option<&PricedModel> {
        match &persona.model {
            Some(named) => self.personas_models.get(&(suite, named.clone())),
            None => self.judges_model(suite),
        }
    }
}

fn personas_models(
    suites: &[SuitePlan],
    host: &Host,
    cancel: &Cancel,
) -> HashMap<(usize, String), PricedModel> {
    let mut judges = BTreeMap::new();
    for (position, suite) in suites.iter().enumerate() {
        for case in suite.arms.iter().flat_map(|arm| arm.cases.iter()) {
            if let Some(User::Simulated(persona)) = case.user.as_deref()
                && let (Some(named), Some(judge)) = (&persona.model, &suite.judge)
            {
                judges.insert((position, named.clone()), judge.serving(named));
            }
        }
    }
    let models = judges_models(judges.values().map(Some), host, cancel);
    judges
        .into_keys()
        .zip(models.into_iter().flatten())
        .collect()
}

fn rehearse_arm(suite: &SuitePlan, arm: &Arm, host: &Host, cancel: &Cancel) -> ArmRehearsal {
    let Some(agent) = &arm.agent else {
        return ArmRehearsal::default();
    };
    if cancel.is_cancelled() {
        return ArmRehearsal::default();
    }
    tracing::debug!(arm = %arm.planned.id, agent = %arm.planned.agent, "rehearsing");
    match attempt::run(suite, arm, &**agent, host, cancel) {
        Ok(run) => {
            let (record, problems) = findings::read(suite, arm, &run);
            let first_request = FirstRequest {
                model: PricedModel::new(
                    &record.model,
                    &**agent,
                    run.output.transcript.spend,
                    &arm.prices,
                ),
                tokens: record.request_tokens,
            };
            ArmRehearsal {
                record: Some(record),
                first_request: Some(first_request),
                problems,
            }
        }
        Err(problem) => ArmRehearsal {
            problems: vec![problem],
            ..ArmRehearsal::default()
        },
    }
}

impl<'a> RehearsalKey<'a> {
    fn new(suite: &'a SuitePlan, arm: &'a Arm) -> Self {
        let under_test = suite.under_test.iter();
        let offers_needed =
            under_test.map(|skill| (skill.name.as_str(), suite.needs_offer(skill, arm)));
        Self {
            setup_hash: stored_hashes::setup_hash(&AgentSetup::of(arm)),
            skills_hash: &arm.planned.skills_hash,
            is_task: suite.kind == SuiteKind::Task,
            offers_needed: offers_needed.collect(),
        }
    }
}
