//! Gives a stored trial the grades of today's checks. The grades of unchanged checks are kept.

use std::io;
use std::path::Path;

use skilltrial_agents::Area;
use skilltrial_core::{Cause, Check, Grade, Grader, Outcome, Spend, Unmeasured};
use skilltrial_store::{Masked, Redactor, StoredCheck, StoredTrial, TrialDir};

use super::{Grading, leave_unmeasured};
use crate::workspace::{Changes, TrialWorkspace, setup_failed};

impl Grading<'_> {
    /// Whether the trial can be graded without running a check's command again.
    pub fn can_grade_stored(&self, trial: &StoredTrial) -> bool {
        self.checks_without_a_grade(trial).all(|check| {
            let needs = check.rule.needs();
            let has_its_files = !needs.workspace || (trial.restorable && !needs.shell);
            has_its_files && !could_be_misled(check, trial)
        })
    }

    /// Whether grading the trial takes a request to the judge.
    pub fn needs_judging(&self, trial: &StoredTrial) -> bool {
        is_gradable(trial)
            && trial.result.forfeited.is_none()
            && self
                .checks_without_a_grade(trial)
                .any(|check| check.rule.needs().judge)
    }

    /// Grades the checks that are new or changed. It gives whether the trial's record changed.
    pub fn grade_stored(&self, trial: &mut StoredTrial, dir: &TrialDir) -> bool {
        if !is_gradable(trial) {
            return false;
        }
        let earlier_checks = trial.checks.clone();
        let open = self.keep_unchanged_grades(trial);
        let has_changed = !open.is_empty() || earlier_checks != trial.checks;

        let (misled, open): (Vec<_>, Vec<_>) = open
            .into_iter()
            .partition(|&position| could_be_misled(&self.case.checks[position], trial));
        let detail = "a secret was masked in the part of the stored trial that this check reads";
        leave_unmeasured(&misled, &Unmeasured::new(Cause::CutShort, detail), trial);

        let needs = |position: usize| self.case.checks[position].rule.needs();
        let artifacts = &trial.result.artifacts;
        let has_all_files = artifacts.iter().all(|artifact| artifact.not_kept.is_none());
        let (lost, open): (Vec<_>, Vec<_>) = open.into_iter().partition(|&position| {
            (needs(position).workspace && !has_all_files)
                || (needs(position).shell && !trial.restorable)
        });
        let detail =
            "the agent left more than its artifacts hold, such as packages or very large files";
        leave_unmeasured(&lost, &Unmeasured::new(Cause::CutShort, detail), trial);
        if open.iter().any(|&position| needs(position).workspace) {
            self.grade_in_rebuilt_workspace(&open, trial, dir);
        } else {
            self.grade(&open, trial, dir, None);
        }
        self.conclude(trial);
        has_changed
    }

    /// Grades nothing: the checks that are new or changed are left unmeasured, for this reason.
    pub fn leave_ungraded(&self, trial: &mut StoredTrial, reason: &Unmeasured) {
        if is_gradable(trial) {
            let open = self.keep_unchanged_grades(trial);
            leave_unmeasured(&open, reason, trial);
            self.conclude(trial);
        }
    }

    fn checks_without_a_grade(&self, trial: &StoredTrial) -> impl Iterator<Item = &Check> {
        let checks = self.case.checks.iter().zip(self.stored_checks());
        checks
            .filter(|(_, stored)| grades_of(stored, trial).is_empty())
            .map(|(check, _)| check)
    }

    /// Moves the trial over to today's checks, and gives the positions of those still to grade.
    fn keep_unchanged_grades(&self, trial: &mut StoredTrial) -> Vec<usize> {
        let checks = self.stored_checks();
        let mut grades = Vec::new();
        let mut open = Vec::new();
        for (position, (check, stored)) in self.case.checks.iter().zip(&checks).enumerate() {
            let mut kept = grades_of(stored, trial);
            if kept.is_empty() {
                open.push(position);
                kept = persons_grades_of(check, trial);
            }
            grades.extend(kept.into_iter().map(|grade| Grade {
                check: position,
                ..grade.clone()
            }));
        }
        trial.checks = checks;
        trial.result.grades = grades;
        open
    }

    fn grade_in_rebuilt_workspace(&self, open: &[usize], trial: &mut StoredTrial, dir: &TrialDir) {
        let workspace =
            match TrialWorkspace::new(self.host, self.policy, &self.case.workspace, self.cancel) {
                Ok(workspace) => workspace,
                Err(fault) => return leave_unmeasured(open, &fault, trial),
            };
        let folder = workspace.sandbox.outside(Area::Workspace);
        let rebuilt = workspace.set_up(self.needs).and_then(|()| {
            Changes::restore(&trial.result.artifacts, dir, &folder).map_err(setup_failed)
        });
        match rebuilt {
            Ok(()) => self.grade(open, trial, dir, Some(&workspace)),
            Err(fault) => leave_unmeasured(open, &fault, trial),
        }
        workspace.tear_down();
    }
}

/// Copies an earlier run's trial into this run, which has so far paid nothing for it.
pub(crate) fn copy_trial(
    trial: &mut StoredTrial,
    source: &TrialDir,
    dir: &TrialDir,
    redactor: &Redactor,
) -> io::Result<()> {
    dir.begin(&source.log(), redactor)?;
    trial.result.reused = true;
    trial.result.judge_spend = Spend::NOTHING;
    dir.copy_renderings(source)?;
    skilltrial_files::copy_into(&dir.artifacts(), Path::new(""), &source.artifacts(), |_| {
        true
    })
}

/// A trial that is unmeasured after a denial may pass other checks. No check mends any other fault.
fn is_gradable(trial: &StoredTrial) -> bool {
    let fault = trial.result.unmeasured.as_ref();
    fault.is_none_or(|fault| fault.cause == Cause::Denied)
}

/// Whether masking may have changed what the check would make of the stored trial.
fn could_be_misled(check: &Check, trial: &StoredTrial) -> bool {
    let needs = check.rule.needs();
    let masked = trial.masked;
    if needs.judge {
        // No judge is ever sent a token, so it reads the same as when the trial had just ended.
        return masked.transcript.max(masked.artifacts) == Masked::Words;
    }
    (needs.transcript_text && masked.transcript != Masked::Nothing)
        || (needs.workspace && !needs.is_statement && masked.artifacts != Masked::Nothing)
}

/// The stored grades of this check, if they gave it a result.
fn grades_of<'t>(check: &StoredCheck, trial: &'t StoredTrial) -> Vec<&'t Grade> {
    let Some(position) = trial
        .checks
        .iter()
        .position(|stored| stored.stands_for(check))
    else {
        return Vec::new();
    };
    if matches!(
        trial.result.outcome(position),
        None | Some(Outcome::Unmeasured(_))
    ) {
        return Vec::new();
    }
    let grades = trial.result.grades.iter();
    grades.filter(|grade| grade.check == position).collect()
}

/// A person's verdict on a statement stands while its words are the same, whichever judge is used.
fn persons_grades_of<'t>(check: &Check, trial: &'t StoredTrial) -> Vec<&'t Grade> {
    if !check.rule.needs().is_statement {
        return Vec::new();
    }
    let position = trial
        .checks
        .iter()
        .position(|stored| stored.description == check.description);
    let grades = trial.result.grades.iter();
    grades
        .filter(|grade| Some(grade.check) == position && grade.by == Grader::Person)
        .collect()
}
