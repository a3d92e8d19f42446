//! The label of a trigger case.

use skilltrial_core::{Case, Rule, Skill};

/// Whether the skill should fire of its own accord. It is `None` if the case does not say, or
/// invokes a skill by name.
pub fn should_fire(case: &Case, skill: &Skill) -> Option<bool> {
    if case.explicit_skill().is_some() {
        return None;
    }
    case.checks.iter().find_map(|check| match &check.rule {
        Rule::SkillTriggered {
            skill: name,
            expected,
        } if skill.answers_to(name.rsplit(':').next()?) => Some(*expected),
        _ => None,
    })
}
