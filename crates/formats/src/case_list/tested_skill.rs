//! Which skill a list of cases is about, and the checks that its labels turn into.

use std::sync::Arc;

use skilltrial_core::rule::yes_or_no;
use skilltrial_core::{Check, Code, Install, Problem, Rule, Skill, Source};

use super::labels::TriggerLabel;
use super::shape::SKILL_KEY;
use crate::document::same_key;
use crate::fields::Field;
use crate::paths;
use crate::problems::{nearest, quote};
use crate::reader::Reader;
use crate::skills::{bare_name, offered};
use crate::test_file::TestFile;

/// The skill under test, or the several skills among which a file routes.
pub struct TestedSkill {
    pub skill: Option<Arc<Skill>>,
    /// The skill's name, else the best that the file offers.
    pub name: String,
    pub installs: Vec<Install>,
    /// Without a skill under test: those that the labels name.
    routed: Vec<String>,
    /// What the file calls its skill, which may be an old name.
    stated: Option<String>,
}

impl TestedSkill {
    pub fn find(file: &TestFile, stated: Option<Field>, reader: &Reader) -> Self {
        let stated_name = stated
            .and_then(|field| field.node.as_str())
            .map(bare_name)
            .filter(|name| !name.is_empty());
        let skill = paired_skill(file, stated_name, reader);
        if let (Some(skill), Some(field), Some(name)) = (&skill, stated, stated_name)
            && !skill.answers_to(name)
        {
            let message = format!(
                "the file names the skill {}, but runs with `{}`",
                quote(name),
                skill.name
            );
            field.warn(
                Code::SkillNameDiffers,
                message,
                "Correct the name, or choose a skill with `--skill`.",
            );
        }
        let folders = file.path.ancestors().skip(1).map(paths::name);
        let folder = folders
            .take(3)
            .find(|name| !paths::speaks_of_tests(name))
            .unwrap_or("tests");
        Self {
            name: skill
                .as_ref()
                .map_or(stated_name.unwrap_or(folder), |skill| &skill.name)
                .to_owned(),
            installs: reader.catalog.installs_for(skill.as_slice()),
            routed: Vec::new(),
            stated: stated_name.map(str::to_owned),
            skill,
        }
    }

    /// Finds the skills that the labels name where the file's place singles none out, or says that there is none.
    pub fn settle<'a>(
        &mut self,
        labels: impl Iterator<Item = &'a TriggerLabel<'a>>,
        file: &TestFile,
        reader: &Reader,
    ) {
        let mut named = labels.filter_map(|label| match label {
            TriggerLabel::Skill(name, field) => Some((*name, *field)),
            TriggerLabel::Fires(_) => None,
        });
        if self.skill.is_some() {
            let named: Vec<_> = named.collect();
            let routes_by_name = named.iter().any(|(name, _)| self.is_meant(name));
            for (name, field) in named {
                // Taken for another skill, a word such as `pass` would make every case a negative one.
                if routes_by_name
                    || same_key(field.name, SKILL_KEY)
                    || reader.around.named(file.path, name).is_some()
                {
                    self.report_slip(name, field);
                } else {
                    field.expected::<()>(
                        "`trigger`, `no-trigger` or the name of a skill near this file",
                    );
                }
            }
            return;
        }
        let mut skills = Vec::new();
        let mut seen = std::collections::HashSet::new();
        for (name, field) in named.by_ref().filter(|(name, _)| seen.insert(*name)) {
            let given = offered(&reader.given)
                .find(|skill| skill.answers_to(name))
                .cloned();
            let skill =
                given.or_else(|| reader.catalog.skill(&reader.around.named(file.path, name)?));
            if skill.is_none() {
                let remedy = "Correct the name, or give the folder of the skills with `--skill`.";
                field.error(
                    Code::NoSkill,
                    format!("no skill called {} is near this file", quote(name)),
                    remedy,
                );
            }
            self.routed
                .push(skill.as_ref().map_or(name, |skill| &skill.name).to_owned());
            skills.extend(skill);
        }
        self.installs = reader.catalog.installs_for(&skills);
        if let ([only], [_]) = (&skills[..], &self.routed[..]) {
            (self.name, self.skill) = (only.name.clone(), Some(Arc::clone(only)));
        }
        if self.routed.is_empty() {
            let message = match &self.stated {
                Some(name) => format!("no skill called {} is near this file", quote(name)),
                None => "it is not clear which skill these cases test".to_owned(),
            };
            let remedy = "Name the skill with `--skill DIR`, or move the file into the skill's `evals` folder.";
            reader.problems.add(
                Problem::error(Code::NoSkill, message)
                    .at(&Source::file(file.path).at_line(1))
                    .remedy(remedy),
            );
        }
    }

    fn is_meant(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
            || self.stated.as_deref() == Some(name)
            || self
                .skill
                .as_ref()
                .is_some_and(|skill| skill.answers_to(name))
    }

    /// A slip in the name would turn a positive case into a negative one.
    fn report_slip(&self, name: &str, field: Field) {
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
        let check = |skill: &str, expected| {
            let description = format!("{skill} {}", if expected { "fires" } else { "stays quiet" });
            Check::new(
                description,
                Rule::SkillTriggered {
                    skill: skill.to_owned(),
                    expected,
                },
                source.clone(),
            )
        };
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

/// By `--skill`, by the name that the file states, by lying inside it, by a folder's name, or by being alone.
fn paired_skill(file: &TestFile, stated: Option<&str>, reader: &Reader) -> Option<Arc<Skill>> {
    let load = |folder: Option<std::path::PathBuf>| reader.catalog.skill(&folder?);
    let around = &reader.around;
    let given = || {
        offered(&reader.given)
            .find(|s| stated.is_some_and(|name| s.answers_to(name)))
            .cloned()
    };
    let given = || reader.given_skill().or_else(given);
    if let Some(skill) = given().filter(|_| file.named) {
        return Some(skill);
    }
    if let Some(enclosing) = load(around.enclosing(file.path)) {
        // A repository may be one skill and hold others.
        let other = stated.filter(|name| !enclosing.answers_to(name));
        let inner =
            other.and_then(|name| around.named_under(&enclosing.dir, name).into_iter().next());
        return load(inner).or(Some(enclosing));
    }
    let by_name = || load(stated.and_then(|name| around.named(file.path, name)));
    given()
        .or_else(by_name)
        .or_else(|| load(around.namesake(file.path)))
        .or_else(|| {
            let skill = load(around.only_one_near(file.path))?;
            let note = Problem::note(
                Code::GuessedSkill,
                format!(
                    "these cases test `{}`, the only skill near them",
                    skill.name
                ),
            );
            reader.problems.add(
                note.at(&Source::file(file.path).at_line(1))
                    .remedy("For another, pass `--skill DIR`."),
            );
            Some(skill)
        })
}
