//! Whether a check is judged blind, or with the skill in view.

use std::sync::{Arc, LazyLock};

use regex::Regex;
use skilltrial_core::{Category, Check, Skill, Unmeasured, WorkspacePath};

use super::mask::Mask;
use crate::trial::Trial;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Blinding {
    /// The loading of the skill is masked.
    Blind,
    /// Nothing is masked, and the judge gets `SKILL.md` in every arm.
    Informed,
}

/// Phrases about the use of the skill. The word "skill" alone is not enough, since "the skill writes
/// a table" only means the agent.
static SKILL_IN_USE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let pattern = r"(?ix)
        \b(us(e|es|ed|ing)|(load|read|follow|call|consult|trigger)(s|ed|ing)?|(invok|activat)(e|es|ed|ing)
            |appl(y|ies|ied)|per|according\ to|(in|from|by|of)\ the)\ (\S+\ ){0,2}skill\b
        | \bskill\ (\S+\ ){0,3}(used|loaded|invoked|activat(es|ed)|trigger(s|ed)|fire[sd]|consulted|followed)\b
        | \bskill(['’]s|\.md|\ tool|\ instructions|\ workflow)\b";
    Regex::new(pattern).ok()
});

impl Blinding {
    pub fn of(check: &Check, wording: &str, skills: &[Arc<Skill>]) -> Self {
        let is_informed = match check.category {
            Some(category) => category != Category::Outcome,
            None => {
                SKILL_IN_USE
                    .as_ref()
                    .is_some_and(|phrase| phrase.is_match(wording))
                    || skills
                        .iter()
                        .any(|skill| names(skill, wording) || names_a_file_of(skill, wording))
            }
        };
        if is_informed {
            Self::Informed
        } else {
            Self::Blind
        }
    }

    pub fn mask(self, trial: &Trial<'_>) -> Result<Mask, Unmeasured> {
        match self {
            Self::Blind => Mask::new(trial.case, trial.skills, trial.skill_dirs),
            Self::Informed => Ok(Mask::default()),
        }
    }
}

/// Whether the judge is shown `SKILL.md` for this check, so that its verdict depends on that text.
pub fn reads_skill(check: &Check, skills: &[Arc<Skill>]) -> bool {
    let wording = check.rule.needs().judge_text;
    wording.is_some_and(|wording| Blinding::of(check, wording, skills) == Blinding::Informed)
}

/// Whether the wording names the skill. The mask would remove the very words that it asks about.
fn names(skill: &Skill, wording: &str) -> bool {
    let wording = wording.to_lowercase().replace(['`', '"', '\'', '*'], "");
    [skill.name.as_str(), skill.folder_name()]
        .iter()
        .any(|name| wording.contains(&format!("{} skill", name.to_lowercase())))
}

/// A bare `README.md` or `report.html` is more likely the agent's than the skill's, so only scripts and
/// references are known by their name alone.
fn names_a_file_of(skill: &Skill, wording: &str) -> bool {
    let words = wording.split(|sign: char| !sign.is_alphanumeric() && !"_-./".contains(sign));
    let paths = words
        .map(|word| word.trim_end_matches('.'))
        .filter(|word| word.contains('.'));
    paths
        .filter_map(WorkspacePath::new)
        .any(|path| match path.as_str() {
            test_input if test_input.starts_with("evals/") => false,
            nested if nested.contains('/') => skill.dir.join(nested).is_file(),
            bare => ["scripts", "references"]
                .iter()
                .any(|folder| skill.dir.join(folder).join(bare).is_file()),
        })
}
