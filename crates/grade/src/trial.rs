//! Grades every check of one trial.

use std::path::Path;
use std::sync::Arc;

use skilltrial_core::{Artifact, Case, Grade, Grader, Skill, Spend, Transcript};
use skilltrial_models::Shell;

use crate::checks;
use crate::judge::{Judge, Panel};

/// A trial that has ended, with the means to grade it.
pub struct Trial<'a> {
    pub case: &'a Case,
    pub transcript: &'a Transcript,
    /// On the host.
    pub workspace: &'a Path,
    pub artifacts: &'a [Artifact],
    /// The skills under test, the same in every arm.
    pub skills: &'a [Arc<Skill>],
    /// The folder prefixes under which the agent saw installed skills.
    pub skill_dirs: &'a [String],
    pub shell: &'a dyn Shell,
    pub judge: Option<Judge<'a>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Graded {
    /// One for each check, in order.
    pub grades: Vec<Grade>,
    pub judge_spend: Spend,
}

/// Checks run in their file's order, since a command may prepare a file for a later check.
pub fn grade(trial: &Trial<'_>) -> Graded {
    let mut panel = trial
        .judge
        .filter(|_| trial.transcript.ending.is_whole())
        .map(Panel::new);
    // Statements go first, so that no check's command can alter what the judge reads.
    let mut statements = panel
        .as_mut()
        .map(|panel| panel.statements(trial))
        .unwrap_or_default();
    let grades = trial
        .case
        .checks
        .iter()
        .enumerate()
        .map(|(position, check)| {
            let judged = statements
                .remove(&position)
                .or_else(|| panel.as_mut()?.rubric(check, trial));
            let (by, outcome) =
                judged.unwrap_or_else(|| (Grader::Code, checks::outcome(check, trial)));
            Grade {
                check: position,
                by,
                outcome,
            }
        });
    Graded {
        grades: grades.collect(),
        judge_spend: panel.map_or(Spend::NOTHING, |panel| panel.spend),
    }
}
