//! One skill's part of a stored run, which may have tested other skills too.

use skilltrial_core::{PlannedSuite, RunPlan};
use skilltrial_project::SkillUnderTest;

use super::text::brief;

pub(super) struct SkillInRun<'a> {
    pub tested: &'a SkillUnderTest,
    /// The positions of the skill's suites in the run.
    pub suites: Vec<usize>,
}

impl SkillInRun<'_> {
    /// Whether the suite at this position tested another skill.
    pub fn is_foreign(&self, position: usize, suite: &PlannedSuite) -> bool {
        suite.skill.is_some() && !self.suites.contains(&position)
    }

    /// The id that `get_document` gives this suite, if the stored one is not among those. A suite
    /// gets another id when it runs beside the same suite of a namesake.
    pub fn id_alone(&self, stored: &PlannedSuite) -> Option<&str> {
        let own_suites = &self.tested.suites;
        let file = self.tested.environment.cwd.join(&stored.source.file);
        let mut in_file = own_suites.iter().filter(|own| *own.source.file == *file);
        if in_file.clone().any(|own| own.id == stored.id) {
            return None;
        }
        Some(&in_file.find(|own| own.kind == stored.kind)?.id)
    }

    /// A line that says which of the run's results are this skill's. It is empty if all are.
    pub fn note(&self, plan: &RunPlan) -> String {
        let mut suites = plan.suites.iter().enumerate();
        if !suites.any(|(position, suite)| self.is_foreign(position, suite)) {
            return String::new();
        }
        let skill = self.tested.environment.display_path(&self.tested.skill.dir);
        let own_suites = self.suites.iter().filter_map(|&at| plan.suites.get(at));
        let ids: Vec<_> = own_suites.map(|suite| suite.id.as_str()).collect();
        if ids.is_empty() {
            return format!("\nThis run did not test {skill}.");
        }
        let ids = brief(&ids.join(", "), 400);
        format!("\nThis run tested other skills too. The suites of {skill} are: {ids}.")
    }
}
