//! A `SKILL.md` as the rules see it.

use skilltrial_core::{Skill, Source};
use skilltrial_formats::Frontmatter;

pub struct SkillFile<'a> {
    pub skill: &'a Skill,
    pub front: Frontmatter,
}

impl SkillFile<'_> {
    pub fn line(&self, line: u32) -> Source {
        self.skill.source.at_line(line)
    }

    /// The line of this key, or the first line if the key is absent.
    pub fn line_of(&self, key: &str) -> Source {
        self.line(self.front.key(key).map_or(1, |key| key.line))
    }

    pub fn value(&self, key: &str) -> Option<&serde_json::Value> {
        self.front.key(key)?.value.as_ref()
    }
}
