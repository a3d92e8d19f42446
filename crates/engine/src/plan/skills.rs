//! The copy of the skills that an arm's trials get. Arms with the same skills share one.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use skilltrial_agents::SkillSet;
use skilltrial_core::{ArmRole, Code, Format, Install, Problem, Skill};

use super::builder::Builder;
use super::sides::{ArmVariant, Skills};

impl Builder<'_, '_> {
    pub(super) fn skill_set(
        &mut self,
        side: &ArmVariant<'_>,
        subjects: &[Arc<Skill>],
    ) -> Result<Arc<SkillSet>, Problem> {
        let is_subject = |skill: &Skill| subjects.iter().any(|it| it.name == skill.name);
        let replacements = match &side.skills {
            Skills::Replaced(others) => others.as_slice(),
            _ => &[],
        };
        let choose = |skill: &Arc<Skill>| match (
            &side.skills,
            replacements.iter().find(|it| it.name == skill.name),
        ) {
            (_, Some(version)) => Some(Arc::clone(version)),
            (Skills::AsTheyAre, _) => Some(Arc::clone(skill)),
            _ => (!is_subject(skill)).then(|| Arc::clone(skill)),
        };
        // With no one skill singled out, it is the whole plugin that is on trial.
        let drops_all = side.role == ArmRole::WithoutSkill
            && (side.suite.skill.is_none() || side.suite.format == Format::PluginEval);
        let mut installs = if drops_all {
            Vec::new()
        } else {
            side.suite.installs.clone()
        };
        if side.role == ArmRole::Baseline {
            installs.extend(replacements.iter().cloned().map(Install::Skill));
        }
        let installs = self.among_neighbours(installs, side.suite, subjects);
        let chosen = |install: &Install| {
            Vec::from_iter(
                install
                    .skills()
                    .iter()
                    .filter_map(choose)
                    .map(|it| it.dir.clone()),
            )
        };
        let key = Vec::from_iter(
            installs
                .iter()
                .map(|install| (install.root().to_owned(), chosen(install))),
        );
        if let Some(set) = self.skill_sets.get(&key) {
            return Ok(Arc::clone(set));
        }

        let secrets = self.selection.answer_key.iter().chain(&self.own_folders);
        let mut withheld: Vec<_> = secrets
            .filter(|path| installs.iter().any(|it| path.starts_with(it.root())))
            .cloned()
            .collect();
        // What lies in a skill's `tests` folder beside a test file is likely to be tests and answers too.
        let is_for_tests = |folder: &&Path| {
            subjects
                .iter()
                .any(|skill| folder.starts_with(&skill.dir) && **folder != *skill.dir)
                && skilltrial_formats::speaks_of_tests(
                    &folder.file_name().unwrap_or_default().to_string_lossy(),
                )
        };
        let folders = withheld
            .iter()
            .flat_map(|path| path.ancestors().skip(1).filter(is_for_tests));
        withheld.extend(BTreeSet::from_iter(folders.map(Path::to_owned)));
        // Another version of a skill keeps its tests where this one does.
        let inside_subjects = Vec::from_iter(withheld.iter().filter_map(|path| {
            subjects
                .iter()
                .find_map(|it| path.strip_prefix(&it.dir).ok())
        }));
        let in_versions = Vec::from_iter(
            replacements
                .iter()
                .flat_map(|it| inside_subjects.iter().map(|path| it.dir.join(path))),
        );
        withheld.extend(in_versions);
        let dir = self
            .scratch
            .join(format!("skills-{}", self.skill_sets.len()));
        let set = SkillSet::snapshot(dir, &installs, &choose, &withheld).map_err(|error| {
            Problem::error(
                Code::SkillUnreadable,
                format!("a skill cannot be copied for its trials: {error}"),
            )
            .at(&side.suite.source)
            .remedy("keep only what the agent needs in the skill's folder, and make it readable")
        })?;
        Ok(Arc::clone(
            self.skill_sets.entry(key).or_insert(Arc::new(set)),
        ))
    }
}
