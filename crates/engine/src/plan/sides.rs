//! Which arms a suite runs on, and which of them is the baseline.

use std::sync::Arc;

use skilltrial_agents::first_installed;
use skilltrial_core::{
    AgentKind, ArmId, ArmMethod, ArmRole, Code, Install, MatrixLabel, Options, Problem, Skill,
    Suite, SuiteKind,
};

use super::Arm;
use super::builder::Builder;

/// How an arm's skills differ from its suite's.
#[derive(Clone)]
pub(super) enum Skills {
    AsTheyAre,
    Without,
    /// These take the place of the skills of the same name, or else of the skills under test.
    Replaced(Vec<Arc<Skill>>),
}

/// An arm before it is given an agent and a model.
#[derive(Clone)]
pub(super) struct ArmVariant<'s> {
    pub name: String,
    pub role: ArmRole,
    pub suite: &'s Suite,
    pub skills: Skills,
    pub is_simulated: bool,
}

impl ArmVariant<'_> {
    pub fn id(&self, label: MatrixLabel) -> ArmId {
        let method = if self.is_simulated {
            ArmMethod::Simulated
        } else {
            ArmMethod::Real
        };
        ArmId::new(&self.name, method, label)
    }
}

impl<'s> Builder<'s, '_> {
    pub(super) fn sides(
        &mut self,
        suite: &'s Suite,
        subjects: &[Arc<Skill>],
        options: &Options,
    ) -> Result<Vec<ArmVariant<'s>>, Problem> {
        let side = |name: &str, role, suite, skills| ArmVariant {
            name: name.to_owned(),
            role,
            suite,
            skills,
            is_simulated: false,
        };
        let has_skills = !subjects.is_empty();
        let mut sides: Vec<_> = suite
            .variants
            .iter()
            .map(|it| side(&it.name, ArmRole::Candidate, &it.suite, Skills::AsTheyAre))
            .collect();
        if sides.is_empty() {
            sides.push(side(
                if has_skills { "with_skill" } else { "default" },
                ArmRole::Candidate,
                suite,
                Skills::AsTheyAre,
            ));
        }
        // Without the skill nothing can fire, so a trigger suite has nothing to learn from that arm.
        let does_work = suite.kind == SuiteKind::Task && has_skills && !suite.agent.absent;
        let default = if suite.format.compares_by_default() && suite.variants.is_empty() {
            "without-skill"
        } else {
            "none"
        };
        match options.against.as_deref().unwrap_or(default) {
            name if self.names_an_arm(name, suite, options) => {}
            "none" => {}
            "without-skill" | "without_skill" => {
                sides.extend(does_work.then(|| {
                    side(
                        "without_skill",
                        ArmRole::WithoutSkill,
                        suite,
                        Skills::Without,
                    )
                }));
            }
            _ if !has_skills => {}
            place => {
                let others = self.others.find(place, subjects)?;
                let is_older = others
                    .iter()
                    .any(|other| subjects.iter().any(|it| it.name == other.name));
                let (name, role) = if is_older {
                    ("old_skill", ArmRole::OlderVersion)
                } else {
                    ("other_skill", ArmRole::Baseline)
                };
                sides.extend(
                    (is_older || does_work)
                        .then(|| side(name, role, suite, Skills::Replaced(others))),
                );
            }
        }
        if options.force_skill == Some(true) && does_work {
            if suite.skill.is_none() {
                let problem = Problem::error(
                    Code::ForceWhichSkill,
                    "--force-skill needs one skill, and this task offers several",
                );
                return Err(problem
                    .at(&suite.source)
                    .remedy("name the skill with --skill DIR"));
            }
            sides.push(side(
                "forced_skill",
                ArmRole::Forced,
                suite,
                Skills::AsTheyAre,
            ));
        }
        Ok(sides)
    }

    /// Whether `--against` names a variant, or an agent or model of the matrix.
    fn names_an_arm(&self, name: &str, suite: &Suite, options: &Options) -> bool {
        let cells = self.cells(suite, options);
        suite.variants.iter().any(|variant| variant.name == name)
            || (cells.len() > 1
                && cells
                    .iter()
                    .any(|cell| cell.label(&cells).to_string() == name))
    }

    /// Among variants and models the baseline is the one that `--against` names, or the one without skills.
    pub(super) fn name_baseline(&mut self, arms: &mut [Arm], suite: &Suite, options: &Options) {
        if arms.len() < 2
            || arms.iter().any(|arm| arm.planned.against.is_some())
            || options.against.as_deref() == Some("none")
        {
            return;
        }
        let any_has_skills = arms.iter().any(|arm| arm.has_own_skills);
        let is_bare = |arm: &Arm| any_has_skills && !arm.has_own_skills;
        let named = options.against.as_deref();
        let is_baseline = |arm: &Arm| {
            arm.is_candidate()
                && named.map_or_else(
                    || is_bare(arm),
                    |name| {
                        arm.planned.id.variant() == name
                            || arm.planned.id.label().to_string() == name
                    },
                )
        };
        let baselines: Vec<ArmId> = arms
            .iter()
            .filter(|arm| is_baseline(arm))
            .map(|arm| arm.planned.id.clone())
            .collect();
        if baselines.is_empty() && named.is_none() {
            let problem = Problem::note(
                Code::NoBaseline,
                "the arms are shown side by side, but none is the baseline",
            );
            let what = if suite.variants.is_empty() {
                "model or agent"
            } else {
                "variant"
            };
            self.problems.push(problem.remedy(format!(
                "pass --against with the name of a {what} to test the others against it"
            )));
        }
        for arm in arms {
            if baselines.contains(&arm.planned.id) {
                arm.planned.role = if is_bare(arm) {
                    ArmRole::WithoutSkill
                } else {
                    ArmRole::Baseline
                };
            } else {
                // In a matrix of variants and models, an arm meets the baseline that differs in one thing only.
                let shares_a_part = |other: &&ArmId| {
                    other.variant() == arm.planned.id.variant()
                        || other.label() == arm.planned.id.label()
                };
                arm.planned.against = baselines
                    .iter()
                    .find(shares_a_part)
                    .or(baselines.first())
                    .cloned();
            }
        }
    }

    pub(super) fn cells(&self, suite: &Suite, options: &Options) -> Vec<AgentAndModel> {
        let flags = &self.selection.request.flags;
        let agents = flags
            .agent
            .clone()
            .or(suite.agent.kind.map(|kind| vec![kind]))
            .or(options.agent.clone());
        let agents = agents.unwrap_or_else(|| vec![first_installed(self.roster.host)]);
        let models_of = |agent: AgentKind| {
            // A model that the suite names for one agent program means nothing to another.
            let fits =
                agent == AgentKind::Builtin || suite.agent.kind.is_none_or(|kind| kind == agent);
            let suites = suite
                .agent
                .model
                .as_ref()
                .filter(|_| fits)
                .map(std::slice::from_ref);
            let levels = [flags.model.as_deref(), suites, options.model.as_deref()]
                .into_iter()
                .flatten();
            let chosen = levels
                .map(|models| models_for(agent, models))
                .find(|models| !models.is_empty());
            chosen
                .unwrap_or_else(|| vec![None])
                .into_iter()
                .map(move |model| AgentAndModel { agent, model })
        };
        let mut cells = Vec::new();
        for cell in agents.into_iter().flat_map(models_of) {
            if !cells.contains(&cell) {
                cells.push(cell);
            }
        }
        cells
    }
}

/// `AGENT=MODEL` is for that agent alone, and any other entry for all.
fn models_for(agent: AgentKind, models: &[String]) -> Vec<Option<String>> {
    let own = models
        .iter()
        .filter_map(|entry| match entry.split_once('=') {
            Some((name, model)) => (name == agent.to_string()).then_some(model),
            None => Some(entry.as_str()),
        });
    own.map(|model| Some(model.to_owned())).collect()
}

/// One agent with one model.
#[derive(PartialEq)]
pub(super) struct AgentAndModel {
    pub agent: AgentKind,
    pub model: Option<String>,
}

impl AgentAndModel {
    /// What sets it apart from the others.
    pub fn label(&self, all: &[Self]) -> MatrixLabel {
        let agent = all
            .iter()
            .any(|other| other.agent != self.agent)
            .then_some(self.agent);
        let has_rival = all
            .iter()
            .any(|other| other.agent == self.agent && other.model != self.model);
        let model = self.model.clone().filter(|_| has_rival);
        MatrixLabel { agent, model }
    }
}

/// The skill that the suite singles out, else all that it or its variants install.
pub(crate) fn subjects(suite: &Suite) -> Vec<Arc<Skill>> {
    if let Some(skill) = &suite.skill {
        return vec![Arc::clone(skill)];
    }
    let suites = [suite]
        .into_iter()
        .chain(suite.variants.iter().map(|variant| &variant.suite));
    let mut skills: Vec<_> = suites
        .flat_map(|suite| &suite.installs)
        .flat_map(Install::skills)
        .cloned()
        .collect();
    skills.sort_by(|a, b| a.name.cmp(&b.name));
    skills.dedup_by(|a, b| a.name == b.name);
    skills
}
