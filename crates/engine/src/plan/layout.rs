//! Which arms a suite runs on, and which arm each is compared with.
//!
//! A suite has variants, such as with and without the skill. Each variant runs on every agent and
//! model that was asked for, and each such combination is an arm.

use std::sync::Arc;

use skilltrial_agents::{Host, first_installed};
use skilltrial_core::{
    AgentKind, ArmId, ArmMethod, ArmRole, Code, MatrixLabel, Problem, Skill, Suite, SuiteKind,
    SuiteSettings,
};

use super::older::BaselineResolver;
use crate::arm::AgentAndModel;
use crate::select::Selection;

/// An arm before its agent is found and its skills are copied.
#[derive(Clone)]
pub(super) struct ArmLayout<'s> {
    pub id: ArmId,
    pub role: ArmRole,
    pub against: Option<ArmId>,
    /// The suite, or one of its experiment's variants.
    pub suite: &'s Suite,
    pub skills: ArmSkills,
    pub agent: AgentKind,
    pub model: Option<String>,
}

/// How an arm's skills differ from its suite's.
#[derive(Clone)]
pub(super) enum ArmSkills {
    Unchanged,
    WithoutThoseUnderTest,
    /// These take the place of the skills of the same name, or else of the skills under test.
    Replaced(Vec<Arc<Skill>>),
}

impl ArmSkills {
    pub fn replacements(&self) -> &[Arc<Skill>] {
        match self {
            Self::Replaced(others) => others,
            Self::Unchanged | Self::WithoutThoseUnderTest => &[],
        }
    }

    /// The version of a suite's skill that the arm has, if it has one.
    pub fn version_of(&self, skill: &Arc<Skill>, under_test: &[Arc<Skill>]) -> Option<Arc<Skill>> {
        let has_its_name = |other: &Arc<Skill>| other.name == skill.name;
        if let Some(version) = self.replacements().iter().find(|other| has_its_name(other)) {
            return Some(Arc::clone(version));
        }
        let is_kept = matches!(self, Self::Unchanged) || !under_test.iter().any(has_its_name);
        is_kept.then(|| Arc::clone(skill))
    }
}

struct ArmVariant<'s> {
    name: &'s str,
    role: ArmRole,
    suite: &'s Suite,
    skills: ArmSkills,
}

pub(super) fn lay_out<'s>(
    suite: &'s Suite,
    under_test: &[Arc<Skill>],
    selection: &Selection,
    host: &Host,
    baselines: &mut BaselineResolver<'_>,
    problems: &mut Vec<Problem>,
) -> Result<Vec<ArmLayout<'s>>, Problem> {
    let settings = selection.settings_for(suite);
    let against = settings.against.as_deref();
    let names_an_arm = against.is_some_and(|name| {
        let matrix = matrix(&settings, host);
        suite.variants.iter().any(|variant| variant.name == name)
            || matrix
                .iter()
                .any(|cell| is_called(&label(cell, &matrix), name))
    });

    let mut variants = candidates(suite, under_test);
    if !names_an_arm {
        variants.extend(baseline(suite, under_test, against, baselines)?);
    }
    if settings.force_skill && does_work(suite, under_test) {
        variants.push(forced(suite)?);
    }
    let method = if selection.settings.is_simulated {
        ArmMethod::Simulated
    } else {
        ArmMethod::Real
    };
    let mut arms = Vec::new();
    for variant in &variants {
        let matrix = matrix(&selection.settings_for(variant.suite), host);
        arms.extend(matrix.iter().map(|cell| ArmLayout {
            id: ArmId::new(variant.name, method, label(cell, &matrix)),
            role: variant.role,
            against: None,
            suite: variant.suite,
            skills: variant.skills.clone(),
            agent: cell.0,
            model: cell.1.clone(),
        }));
    }

    let mut twins = Vec::new();
    if settings.also_simulates && method == ArmMethod::Real {
        twins.extend(arms.iter().filter_map(simulated_twin));
    }
    let has_baseline = arms.iter().any(|arm| is_baseline(arm.role));
    if !has_baseline && arms.len() > 1 && against != Some("none") {
        problems.extend(choose_baselines(&mut arms, against, suite));
    }
    pair_with_baselines(&mut arms);
    arms.append(&mut twins);
    Ok(arms)
}

/// The variants of the suite's experiment, or else the suite as it is.
fn candidates<'s>(suite: &'s Suite, under_test: &[Arc<Skill>]) -> Vec<ArmVariant<'s>> {
    let candidate = |name, suite| ArmVariant {
        name,
        role: ArmRole::Candidate,
        suite,
        skills: ArmSkills::Unchanged,
    };
    if suite.variants.is_empty() {
        let name = if under_test.is_empty() {
            "default"
        } else {
            "with_skill"
        };
        return vec![candidate(name, suite)];
    }
    let variants = suite.variants.iter();
    variants
        .map(|variant| candidate(&variant.name, &variant.suite))
        .collect()
}

/// The variant that `--against` adds, or that the suite's format has by default.
fn baseline<'s>(
    suite: &'s Suite,
    under_test: &[Arc<Skill>],
    against: Option<&str>,
    baselines: &mut BaselineResolver<'_>,
) -> Result<Option<ArmVariant<'s>>, Problem> {
    let variant = |name, role, skills| ArmVariant {
        name,
        role,
        suite,
        skills,
    };
    let does_work = does_work(suite, under_test);
    let without_skill = || {
        variant(
            "without_skill",
            ArmRole::WithoutSkill,
            ArmSkills::WithoutThoseUnderTest,
        )
    };
    let place = match against {
        None if suite.defaults.compares_with_baseline && suite.variants.is_empty() => {
            return Ok(does_work.then(without_skill));
        }
        Some("without-skill" | "without_skill") => return Ok(does_work.then(without_skill)),
        None | Some("none") => return Ok(None),
        Some(_) if under_test.is_empty() => return Ok(None),
        Some(place) => place,
    };
    let others = baselines.find(place, under_test)?;
    let is_older_version = others
        .iter()
        .any(|other| under_test.iter().any(|skill| skill.name == other.name));
    let skills = ArmSkills::Replaced(others);
    if is_older_version {
        Ok(Some(variant("old_skill", ArmRole::OlderVersion, skills)))
    } else {
        Ok(does_work.then(|| variant("other_skill", ArmRole::Baseline, skills)))
    }
}

fn forced(suite: &Suite) -> Result<ArmVariant<'_>, Problem> {
    if suite.skill.is_none() {
        let message = "--force-skill needs one skill, and this task offers several";
        return Err(Problem::error(Code::ForceWhichSkill, message)
            .at(&suite.source)
            .remedy("name the skill with --skill DIR"));
    }
    Ok(ArmVariant {
        name: "forced_skill",
        role: ArmRole::Forced,
        suite,
        skills: ArmSkills::Unchanged,
    })
}

/// Only a task learns anything from an arm without the skill, since there nothing can fire.
fn does_work(suite: &Suite, under_test: &[Arc<Skill>]) -> bool {
    suite.kind == SuiteKind::Task && !under_test.is_empty() && !suite.agent.absent
}

/// Each agent that was asked for, with each of its models.
fn matrix(settings: &SuiteSettings, host: &Host) -> Vec<AgentAndModel> {
    let agents = match &settings.agents {
        Some(agents) => agents.clone(),
        None => vec![first_installed(host)],
    };
    let mut matrix = Vec::new();
    for agent in agents {
        let mut models = Vec::from_iter(settings.models_for(agent).into_iter().map(Some));
        if models.is_empty() {
            models.push(None);
        }
        for model in models {
            let cell = (agent, model);
            if !matrix.contains(&cell) {
                matrix.push(cell);
            }
        }
    }
    matrix
}

/// What sets one agent and model apart from the rest of the matrix.
fn label((agent, model): &AgentAndModel, matrix: &[AgentAndModel]) -> MatrixLabel {
    let has_other_agent = matrix.iter().any(|other| other.0 != *agent);
    let has_other_model = matrix
        .iter()
        .any(|other| other.0 == *agent && other.1 != *model);
    MatrixLabel {
        agent: has_other_agent.then_some(*agent),
        model: if has_other_model { model.clone() } else { None },
    }
}

fn is_called(label: &MatrixLabel, name: &str) -> bool {
    !label.is_empty() && label.to_string() == name
}

fn is_baseline(role: ArmRole) -> bool {
    match role {
        ArmRole::WithoutSkill | ArmRole::OlderVersion | ArmRole::Baseline => true,
        ArmRole::Candidate | ArmRole::Forced | ArmRole::Simulated => false,
    }
}

fn simulated_twin<'s>(arm: &ArmLayout<'s>) -> Option<ArmLayout<'s>> {
    (arm.role == ArmRole::Candidate).then(|| ArmLayout {
        id: arm.id.with_method(ArmMethod::Simulated),
        role: ArmRole::Simulated,
        ..arm.clone()
    })
}

/// Turns some candidates into baselines: those that `--against` names, or else the variants that
/// install no skill. It gives a note if there is nothing to go by.
fn choose_baselines(
    arms: &mut [ArmLayout<'_>],
    against: Option<&str>,
    suite: &Suite,
) -> Option<Problem> {
    let has_skills = |arm: &ArmLayout<'_>| {
        arm.suite
            .installs
            .iter()
            .any(|install| !install.skills().is_empty())
    };
    let any_has_skills = arms.iter().any(has_skills);
    for arm in arms.iter_mut().filter(|arm| arm.role == ArmRole::Candidate) {
        let is_bare = any_has_skills && !has_skills(arm);
        let is_chosen = match against {
            Some(name) => arm.id.variant() == name || is_called(arm.id.label(), name),
            None => is_bare,
        };
        if is_chosen {
            arm.role = if is_bare {
                ArmRole::WithoutSkill
            } else {
                ArmRole::Baseline
            };
        }
    }
    if against.is_some() || arms.iter().any(|arm| is_baseline(arm.role)) {
        return None;
    }
    let what = if suite.variants.is_empty() {
        "model or agent"
    } else {
        "variant"
    };
    let message = "the arms are shown side by side, but none is the baseline";
    let remedy = format!("pass --against with the name of a {what} to test the others against it");
    Some(Problem::note(Code::NoBaseline, message).remedy(remedy))
}

/// Among several baselines, an arm is compared with the one from which it differs in one thing only.
fn pair_with_baselines(arms: &mut [ArmLayout<'_>]) {
    let baselines = arms.iter().filter(|arm| is_baseline(arm.role));
    let baselines = Vec::from_iter(baselines.map(|arm| arm.id.clone()));
    for arm in arms.iter_mut().filter(|arm| !is_baseline(arm.role)) {
        let nearest = baselines.iter().find(|baseline| {
            baseline.variant() == arm.id.variant() || baseline.label() == arm.id.label()
        });
        arm.against = nearest.or(baselines.first()).cloned();
    }
}
