//! Puts a suite's skills among those of a library.

use std::collections::HashSet;
use std::sync::Arc;

use skilltrial_core::{Code, Install, Problem, Skill, Suite, SuiteKind};

use super::builder::Builder;

impl Builder<'_, '_> {
    /// `own` and the suite's library together. The library's copy of a skill under test stays out in every
    /// arm, or the baseline would have it.
    pub(super) fn among_neighbours(
        &mut self,
        mut own: Vec<Install>,
        suite: &Suite,
        subjects: &[Arc<Skill>],
    ) -> Vec<Install> {
        let Some(library) = self.selection.library(suite) else {
            return own;
        };
        let ours: Vec<_> = subjects
            .iter()
            .chain(own.iter().flat_map(Install::skills))
            .cloned()
            .collect();
        let mut stays = |neighbour: &Arc<Skill>, is_loose: bool| {
            let shares_a_name = |it: &&Arc<Skill>| {
                it.name == neighbour.name
                    || (is_loose && it.folder_name() == neighbour.folder_name())
            };
            let Some(ours) = ours.iter().find(shares_a_name) else {
                return true;
            };
            if ours.text != neighbour.text {
                let message = format!(
                    "the library has another {}; the one under test takes its place",
                    ours.name
                );
                self.problems
                    .push(Problem::note(Code::NeighbourReplaced, message).at(&neighbour.source));
            }
            false
        };
        for install in &library.installs {
            let Install::Plugin(theirs) = install else {
                own.extend(
                    install
                        .skills()
                        .iter()
                        .all(|skill| stays(skill, true))
                        .then(|| install.clone()),
                );
                continue;
            };
            let skills: Vec<_> = theirs
                .skills
                .iter()
                .filter(|skill| stays(skill, false))
                .cloned()
                .collect();
            let namesake = own.iter_mut().find_map(|install| match install {
                Install::Plugin(plugin) if plugin.name == theirs.name => {
                    Some(Arc::make_mut(plugin))
                }
                _ => None,
            });
            match namesake {
                Some(plugin) => {
                    plugin.skills.extend(skills);
                    plugin.skills.sort_by(|a, b| a.name.cmp(&b.name));
                }
                None => {
                    let mut plugin = Arc::clone(theirs);
                    Arc::make_mut(&mut plugin).skills = skills;
                    own.push(Install::Plugin(plugin));
                }
            }
        }
        // In one order whichever skill is under test, so that the suites of a library share one set.
        own.sort_by(|a, b| install_name(a).cmp(install_name(b)));
        own
    }

    /// Whether the suite's trials also count for skills that its checks do not name: those of a library, or
    /// the others of a plugin whose trigger tests are in the same run.
    pub(super) fn scores_every_skill(&self, suite: &Suite) -> bool {
        let is_trigger = |suite: &&Suite| suite.kind == SuiteKind::Trigger;
        let has_tested_sibling = || {
            let mut siblings: HashSet<_> = suite
                .installs
                .iter()
                .flat_map(Install::skills)
                .map(|it| &it.dir)
                .collect();
            suite
                .skill
                .iter()
                .for_each(|own| _ = siblings.remove(&own.dir));
            let mut tested = self
                .selection
                .suites
                .iter()
                .filter(is_trigger)
                .flat_map(|other| &other.skill);
            !siblings.is_empty() && tested.any(|skill| siblings.contains(&skill.dir))
        };
        is_trigger(&suite) && (self.selection.library(suite).is_some() || has_tested_sibling())
    }
}

fn install_name(install: &Install) -> &str {
    match install {
        Install::Skill(skill) => &skill.name,
        Install::Plugin(plugin) => &plugin.name,
    }
}
