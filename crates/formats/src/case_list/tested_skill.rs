//! Which skill a list of cases is about, and the checks that its labels turn into.

use std::collections::HashSet;
use std::sync::Arc;

use skilltrial_core::rule::yes_or_no;
use skilltrial_core::{Check, Code, Install, Skill, Source};

use super::labels::TriggerLabel;
use super::shape::SKILL_KEY;
use crate::checks::firing_check;
use crate::document::same_key;
use crate::fields::Field;
use crate::paired_skill::{no_skill, not_near, paired_skill, report_other_name, skill_called};
use crate::paths;
use crate::problems::{nearest, quote};
use crate::reader::Reader;
use crate::skills::{bare_name, offered};
use crate::test_file::TestFile;

/// The skill under test, or the several skills among which a file routes.
pub struct TestedSkill {
    pub skill: Option<Arc<Skill>>,
    /// The skill's name. Without a skill, the name that the file states, or that of its folder.
    pub name: String,
    pub installs: Vec<Install>,
    /// The skills that the labels name. It is filled only if no skill under test was found.
    routed: Vec<String>,
    /// What the file calls its skill, which may be an old name.
    stated: Option<String>,
}

impl TestedSkill {
    pub fn of(skill: Arc<Skill>, reader: &Reader) -> Self {
        Self {
            name: skill.name.clone(),
            installs: reader.catalog.installs_for(std::slice::from_ref(&skill)),
            routed: Vec::new(),
            stated: None,
            skill: Some(skill),
        }
    }

    /// `all_stated` are the names of the skills that the file says it tests.
    pub fn find(file: &TestFile, all_stated: &[Field], reader: &Reader) -> Self {
        let stated = match all_stated {
            [only] => Some(*only),
            _ => None,
        };
        let stated_name = stated
            .and_then(|field| field.node.as_str())
            .map(bare_name)
            .filter(|name| !name.is_empty());
        let skill = paired_skill(file, stated_name, reader);
        if let (Some(skill), Some(field)) = (&skill, stated) {
            report_other_name(skill, field);
        }
        let folders = file.path.ancestors().skip(1).map(paths::name);
        let folder = folders
            .take(3)
            .find(|name| !paths::speaks_of_tests(name))
            .unwrap_or("tests");
        // A file that names several skills runs with them all.
        let mut together = Vec::from_iter(skill.clone());
        if together.is_empty() {
            let called =
                |name: &Field| skill_called(bare_name(name.node.as_str()?), file.path, reader);
            together = Option::from_iter(all_stated.iter().map(called)).unwrap_or_default();
        }
        Self {
            name: skill
                .as_ref()
                .map_or(stated_name.unwrap_or(folder), |skill| &skill.name)
                .to_owned(),
            installs: reader.catalog.installs_for(&together),
            routed: Vec::new(),
            stated: stated_name.map(str::to_owned),
            skill,
        }
    }

    /// Looks up the skill names that the labels use, and reports those that make no sense.
    pub fn resolve_labels<'a>(
        &mut self,
        labels: impl Iterator<Item = &'a TriggerLabel<'a>>,
        file: &TestFile,
        reader: &Reader,
    ) {
        let mut named = Vec::new();
        let mut needs_one_skill = self.installs.is_empty();
        for label in labels {
            needs_one_skill = true;
            if let TriggerLabel::Skill(name, field) = label {
                named.push((*name, *field));
            }
        }
        if self.skill.is_some() {
            self.check_names(&named, file, reader);
        } else if !named.is_empty() {
            self.find_routed_skills(&named, file, reader);
        } else if needs_one_skill {
            reader
                .problems
                .add(no_skill(file.path, self.stated.as_deref()));
        }
    }

    fn check_names(&self, named: &[(&str, Field)], file: &TestFile, reader: &Reader) {
        let routes_by_name = named.iter().any(|(name, _)| self.is_meant(name));
        for &(name, field) in named {
            // Taken for another skill, a word such as `pass` would make every case a negative one.
            if routes_by_name
                || same_key(field.name, SKILL_KEY)
                || reader.neighbourhood.named(file.path, name).is_some()
            {
                self.report_misspelling(name, field);
            } else {
                field.expected::<()>(
                    "`trigger`, `no-trigger` or the name of a skill near this file",
                );
            }
        }
    }

    /// Installs each skill that a label names. If there is only one, it is the skill under test.
    fn find_routed_skills(&mut self, named: &[(&str, Field)], file: &TestFile, reader: &Reader) {
        let mut skills = Vec::new();
        let mut seen = HashSet::new();
        for &(name, field) in named {
            if !seen.insert(name) {
                continue;
            }
            if let Some(skill) = skill_called(name, file.path, reader) {
                self.routed.push(skill.name.clone());
                skills.push(skill);
            } else {
                let remedy = "Correct the name, or give the folder of the skills with `--skill`.";
                field.error(Code::NoSkill, not_near(name), remedy);
                self.routed.push(name.to_owned());
            }
        }
        self.installs = reader.catalog.installs_for(&skills);
        if let [only] = &skills[..]
            && self.routed.len() == 1
        {
            self.name = only.name.clone();
            self.skill = Some(Arc::clone(only));
        }
    }

    /// Whether the name stands for the skill under test.
    fn is_meant(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
            || self.stated.as_deref() == Some(name)
            || self
                .skill
                .as_ref()
                .is_some_and(|skill| skill.answers_to(name))
    }

    /// A misspelt name would turn a positive case into a negative one.
    fn report_misspelling(&self, name: &str, field: Field) {
        if !self.is_meant(name) && nearest(name, [self.name.as_str()]).is_some() {
            let message = format!(
                "{} is another skill, so `{}` must stay quiet here",
                quote(name),
                self.name
            );
            field.warn(
                Code::UnknownSkill,
                message,
                format!("Did you mean `{}`?", self.name),
            );
        }
    }

    pub fn checks(&self, label: &TriggerLabel, source: &Source) -> Vec<Check> {
        let check = |skill: &str, expected| firing_check(skill, expected, source);
        match label {
            TriggerLabel::Skill(name, _) if self.skill.is_some() => {
                vec![check(&self.name, self.is_meant(name))]
            }
            TriggerLabel::Skill(name, _) => {
                let skill = offered(&self.installs).find(|skill| skill.answers_to(name));
                vec![check(skill.map_or(name, |skill| &skill.name), true)]
            }
            TriggerLabel::Fires(false) if !self.routed.is_empty() => {
                self.routed.iter().map(|s| check(s, false)).collect()
            }
            TriggerLabel::Fires(expected) => vec![check(&self.name, *expected)],
        }
    }

    pub fn stratum(&self, label: &TriggerLabel) -> String {
        match label {
            TriggerLabel::Skill(name, _) if self.skill.is_none() => name,
            TriggerLabel::Skill(name, _) => yes_or_no(self.is_meant(name)),
            TriggerLabel::Fires(fires) => yes_or_no(*fires),
        }
        .to_owned()
    }
}
