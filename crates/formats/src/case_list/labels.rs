//! A case's label: whether the skill should fire, or which skill should.

use super::shape::{FLAG_KEYS, SKILL_KEY, VERDICT_KEYS};
use crate::document::truth;
use crate::fields::{Field, Fields};
use crate::skills::bare_name;

const VERBS: [&str; 8] = [
    "trigger", "fire", "activate", "invoke", "load", "match", "use", "select",
];
const NEGATIONS: [&str; 7] = [
    "shouldnot",
    "mustnot",
    "doesnot",
    "donot",
    "dont",
    "not",
    "no",
];
const QUIET: [&str; 7] = ["negative", "none", "null", "quiet", "skip", "ignore", ""];

pub enum TriggerLabel<'a> {
    Fires(bool),
    /// The skill of this name should win.
    Skill(&'a str, Field<'a>),
}

impl TriggerLabel<'_> {
    pub fn is_negative(&self) -> bool {
        matches!(self, Self::Fires(false))
    }
}

/// `has_work` says that the case has other checks, beside which `expect` is no label.
pub fn read<'a>(fields: &Fields<'a>, has_work: bool) -> Option<TriggerLabel<'a>> {
    let written = |keys: &[&'static str]| keys.iter().find_map(|key| fields.written(key));
    let (flag, skill) = (written(&FLAG_KEYS), written(&[SKILL_KEY]));
    if let Some(flag) = flag.filter(|flag| !(flag.node.is_blank() && (has_work || skill.is_some())))
    {
        let fires = flag
            .node
            .as_str()
            .filter(|word| !word.trim().is_empty())
            .and_then(verdict);
        return Some(TriggerLabel::Fires(
            fires
                .or_else(|| flag.expected("true or false"))
                .unwrap_or_default(),
        ));
    }
    if let Some(flag) = fields.get("should_not_trigger") {
        return Some(TriggerLabel::Fires(flag.flag() == Some(false)));
    }
    let is_label = |key: &&'static str| {
        let Some(node) = fields.field.node.find(key) else {
            return false;
        };
        let Some(word) = node.as_str().or(node.is_null().then_some("")) else {
            return false;
        };
        let is_name = *key == "expect" && !word.trim().contains(' ');
        (verdict(word).is_some() || is_name) && (*key == "trigger" || !has_work)
    };
    let field = skill.or_else(|| fields.written(VERDICT_KEYS.into_iter().find(is_label)?))?;
    let word = if field.node.is_null() {
        ""
    } else {
        field.str()?
    };
    // Under a key that asks for a skill, `load` or `match` may well be one's name.
    let is_name = skill.is_some()
        && VERBS
            .iter()
            .skip(3)
            .any(|verb| verb.eq_ignore_ascii_case(word));
    Some(verdict(word).filter(|_| !is_name).map_or_else(
        || TriggerLabel::Skill(bare_name(word), field),
        TriggerLabel::Fires,
    ))
}

/// Reads words such as `trigger`, `should_fire`, `not-invoked` and `none`.
fn verdict(word: &str) -> Option<bool> {
    let letters: String = word.to_lowercase().matches(char::is_alphanumeric).collect();
    let is_verb = |word: &str| {
        let word = word
            .strip_prefix("should")
            .or(word.strip_prefix("must"))
            .unwrap_or(word);
        let endings = VERBS.iter().filter_map(|verb| word.strip_prefix(verb));
        endings
            .into_iter()
            .any(|ending| ["", "s", "es", "d", "ed"].contains(&ending))
    };
    let is_negated = NEGATIONS
        .iter()
        .any(|negation| letters.strip_prefix(negation).is_some_and(is_verb));
    let is_quiet = is_negated || QUIET.contains(&letters.as_str());
    truth(word)
        .or((is_verb(&letters) || letters == "positive").then_some(true))
        .or(is_quiet.then_some(false))
}
