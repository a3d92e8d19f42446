//! Grades a trial that is still going, to tell whether its user has any more to do.

use std::sync::Arc;

use skilltrial_agents::Area;
use skilltrial_core::{Artifact, Case, Skill, Transcript};
use skilltrial_models::Shell;

use crate::conversation::Progress;
use crate::grading::NoShell;
use crate::workspace::{Snapshot, TrialWorkspace};

pub(super) struct WorkSoFar<'a> {
    pub case: &'a Case,
    pub skills: &'a [Arc<Skill>],
    pub workspace: &'a TrialWorkspace<'a>,
    pub before: &'a Snapshot,
}

impl Progress for WorkSoFar<'_> {
    fn has_passed(&self, so_far: &Transcript) -> bool {
        let held = self.checks_held(so_far, &self.artifacts(), &self.workspace.shell());
        held.iter().all(|held| *held == Some(true))
    }

    fn looks_finished(&self, so_far: &Transcript) -> bool {
        let artifacts = self.artifacts();
        // A check's command could change the workspace under the agent.
        let held = self.checks_held(so_far, &artifacts, &NoShell);
        let has_a_result = !artifacts.is_empty() || !held.contains(&None);
        has_a_result && !held.contains(&Some(false))
    }
}

impl WorkSoFar<'_> {
    fn artifacts(&self) -> Vec<Artifact> {
        Snapshot::take(&self.workspace.sandbox)
            .since(self.before)
            .artifacts
    }

    /// Whether each counted check holds. No judge is asked, so a judged check is left open.
    fn checks_held(
        &self,
        so_far: &Transcript,
        artifacts: &[Artifact],
        shell: &dyn Shell,
    ) -> Vec<Option<bool>> {
        let graded = skilltrial_grade::grade(&skilltrial_grade::Trial {
            case: self.case,
            transcript: so_far,
            workspace: &self.workspace.sandbox.outside(Area::Workspace),
            artifacts,
            skills: self.skills,
            skill_dirs: &[],
            shell,
            renderer: &skilltrial_grade::NoRenderer,
            judge: None,
        });
        let graded = self.case.checks.iter().zip(graded.grades);
        let counted = graded.filter(|(check, _)| check.weight > 0.0);
        counted
            .map(|(check, grade)| check.held(&grade.outcome))
            .collect()
    }
}
