//! A `SKILL.md` as the rules see it.

use skilltrial_core::{Skill, Source};
use skilltrial_formats::Frontmatter;

use super::audience::Audience;

pub struct SkillFile<'a> {
    pub skill: &'a Skill,
    pub front: Frontmatter,
    pub audience: Audience,
}

impl SkillFile<'_> {
    pub fn line(&self, line: u32) -> Source {
        self.skill.source.at_line(line)
    }

    /// The line of this key, or the first line if the key is absent.
    pub fn line_of(&self, key: &str) -> Source {
        self.line(self.front.key(key).map_or(1, |key| key.line))
    }

    /// The key whose value this line is part of.
    pub fn key_on(&self, line: u32) -> Option<&str> {
        let key = self.front.keys.iter().rfind(|key| key.line <= line)?;
        Some(&key.name)
    }

    pub fn value(&self, key: &str) -> Option<&serde_json::Value> {
        self.front.key(key)?.value.as_ref()
    }
}
