//! A case's label: whether the skill should fire, or which skill should.

use super::label_words::verdict;
use super::shape::{FLAG_KEYS, SKILL_KEY, VERDICT_KEYS};
use crate::fields::{Field, Fields};
use crate::skills::bare_name;

/// The verbs that may well be a skill's name, under a key that asks for one.
const NAME_LIKE_VERBS: [&str; 5] = ["invoke", "load", "match", "use", "select"];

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

/// `has_work` says that the case has checks or an expected output, so that `expect` is no label.
pub fn read<'a>(fields: &Fields<'a>, has_work: bool) -> Option<TriggerLabel<'a>> {
    let flag = FLAG_KEYS.iter().find_map(|key| fields.written(key));
    let skill = fields.written(SKILL_KEY);
    let may_be_blank = has_work || skill.is_some();
    if let Some(flag) = flag
        && !(flag.node.is_blank() && may_be_blank)
    {
        return Some(TriggerLabel::Fires(read_flag(flag).unwrap_or(false)));
    }
    if let Some(flag) = fields.get("should_not_trigger") {
        return Some(TriggerLabel::Fires(flag.flag() == Some(false)));
    }
    let field = skill.or_else(|| verdict_field(fields, has_work))?;
    let word = field.str_or_empty()?;
    let is_name = skill.is_some()
        && NAME_LIKE_VERBS
            .iter()
            .any(|verb| verb.eq_ignore_ascii_case(word));
    match verdict(word) {
        Some(fires) if !is_name => Some(TriggerLabel::Fires(fires)),
        _ => Some(TriggerLabel::Skill(bare_name(word), field)),
    }
}

fn read_flag(flag: Field) -> Option<bool> {
    let word = flag.node.as_nonblank_str();
    word.and_then(verdict)
        .or_else(|| flag.expected("true or false"))
}

/// The first of the [`VERDICT_KEYS`] that holds a label, as opposed to an expected answer.
fn verdict_field<'a>(fields: &Fields<'a>, has_work: bool) -> Option<Field<'a>> {
    for key in VERDICT_KEYS {
        if has_work && key != "trigger" {
            continue;
        }
        let Some(node) = fields.field.node.find(key) else {
            continue;
        };
        let word = match node.as_str() {
            Some(word) => word,
            None if node.is_null() => "",
            None => continue,
        };
        let is_name = key == "expect" && !word.trim().contains(' ');
        if is_name || verdict(word).is_some() {
            return fields.written(key);
        }
    }
    None
}
