//! A suite with its arms.

use std::path::PathBuf;
use std::sync::Arc;

use skilltrial_core::{
    Case, Check, ConfigSection, Install, SetupNeeds, Skill, Suite, SuiteKind, SuiteSettings, User,
};

use super::Arm;
use crate::judges::JudgeConfig;

#[derive(Clone)]
pub(crate) struct SuitePlan {
    pub kind: SuiteKind,
    /// The one skill that the suite is about, if it singles one out.
    pub skill: Option<Arc<Skill>>,
    /// That skill, or else all that the suite installs. They are the same for every arm.
    pub under_test: Vec<Arc<Skill>>,
    pub answer_key: Vec<PathBuf>,
    pub settings: SuiteSettings,
    /// It is present when something in the suite needs a judge or a simulated user.
    pub judge: Option<JudgeConfig>,
    pub arms: Vec<Arm>,
}

impl SuitePlan {
    pub fn tests(&self, skill: &Skill) -> bool {
        self.under_test
            .iter()
            .any(|tested| tested.name == skill.name)
    }

    /// The skills under test that the arm is meant to do without.
    pub fn withheld_from<'a>(&'a self, arm: &'a Arm) -> impl Iterator<Item = &'a Arc<Skill>> {
        self.under_test
            .iter()
            .filter(|skill| arm.lacks(&skill.name))
    }

    /// Names the agent and model that would play this case's user, if a model plays it.
    pub fn simulated_user(&self, arm: &Arm, case: &Case) -> Option<String> {
        let User::Simulated(persona) = arm.user_of(case)? else {
            return None;
        };
        let judge = self.judge.as_ref()?;
        let model = judge.model_name(persona.model.as_deref());
        let version = judge.agent.version();
        Some(format!("{version} {}", model.unwrap_or("default")))
    }

    /// Whether the model must be told of the skill from the start of this case.
    pub fn must_be_offered(&self, skill: &Skill, case: &Case) -> bool {
        self.depends_on(skill, case) && !skill.path_gated && case.explicit_skill().is_none()
    }

    /// Whether the case is about this skill.
    pub fn depends_on(&self, skill: &Skill, case: &Case) -> bool {
        let is_about_it = |check: &Check| {
            let checked = check.rule.needs().skill;
            checked.is_some_and(|name| skill.answers_to(name))
        };
        // Some of a whole plugin's skills may be meant for `/name` alone.
        let is_tested = self.tests(skill) && (self.skill.is_some() || skill.model_invocable);
        is_tested || case.checks.iter().any(is_about_it)
    }

    /// Whether any trial of the arm needs the model to be told of the skill.
    pub fn needs_offer(&self, skill: &Skill, arm: &Arm) -> bool {
        !arm.lacks(&skill.name)
            && arm.forced.is_none()
            && arm
                .cases
                .iter()
                .any(|case| self.must_be_offered(skill, case))
    }
}

/// What the suite's workspaces need. It is the same for every arm.
pub(crate) fn setup_needs(config: &ConfigSection, under_test: &[Arc<Skill>]) -> SetupNeeds {
    // Such a skill fails to load outside a repository, and its users are always in one.
    let loads_with_git =
        |skill: &Arc<Skill>| skill.has_inline_commands() && skill.text.contains("git ");
    SetupNeeds {
        repository: under_test.iter().any(loads_with_git),
        ..config.needs.clone()
    }
}

/// The skill that the suite singles out, or else all that it or its variants install.
pub(crate) fn skills_under_test(suite: &Suite) -> Vec<Arc<Skill>> {
    if let Some(skill) = &suite.skill {
        return vec![Arc::clone(skill)];
    }
    let variants = suite.variants.iter().map(|variant| &variant.suite);
    let installs = [suite]
        .into_iter()
        .chain(variants)
        .flat_map(|suite| &suite.installs);
    let mut skills: Vec<_> = installs.flat_map(Install::skills).cloned().collect();
    skills.sort_by(|a, b| a.name.cmp(&b.name));
    skills.dedup_by(|a, b| a.name == b.name);
    skills
}
