//! Grades a trial, in its own workspace or later in one that is rebuilt from the store.

mod renderer;
mod stored;

use std::path::Path;
use std::sync::Arc;

use serde_json::json;
use skilltrial_agents::{Area, Host, Policy};
use skilltrial_core::{
    Cancel, Case, Cause, Check, Ending, Grade, Grader, Outcome, PlannedCase, Rule, SetupNeeds,
    Skill, Unmeasured,
};
use skilltrial_grade::{Judge, Trial};
use skilltrial_models::{Shell, ShellCommand, ShellOutput};
use skilltrial_store::{StoredCheck, StoredTrial, TrialDir};

use crate::hash::{self, FileHashes};
use crate::judges::{JudgeConfig, Judges};
use crate::workspace::{TrialWorkspace, setup_failed};
pub(crate) use renderer::TrialRenderer;
pub(crate) use stored::copy_trial;

/// One case, with the means to grade its trials. Checks are named by their position in the case.
pub(crate) struct Grading<'a> {
    pub case: &'a Case,
    /// The same case as the run stores it, which says which checks count.
    pub planned: &'a PlannedCase,
    pub under_test: &'a [Arc<Skill>],
    pub judge: Option<&'a JudgeConfig>,
    pub judges: Option<&'a Judges<'a>>,
    pub host: &'a Host,
    pub policy: &'a Policy,
    pub needs: &'a SetupNeeds,
    pub hashes: &'a FileHashes,
    pub cancel: &'a Cancel,
}

impl Grading<'_> {
    /// Whether grading asks a judge or runs a command.
    pub fn may_be_slow(&self) -> bool {
        let mut needs = self.case.checks.iter().map(|check| check.rule.needs());
        needs.any(|needs| needs.judge || needs.shell)
    }

    /// Grades every check of a trial that has just ended.
    pub fn grade_live(
        &self,
        trial: &mut StoredTrial,
        dir: &TrialDir,
        workspace: &TrialWorkspace<'_>,
    ) {
        let all = Vec::from_iter(0..self.case.checks.len());
        trial.checks = self.stored_checks();
        self.grade(&all, trial, dir, Some(workspace));
        self.conclude(trial);
    }

    fn grade(
        &self,
        positions: &[usize],
        trial: &mut StoredTrial,
        dir: &TrialDir,
        workspace: Option<&TrialWorkspace<'_>>,
    ) {
        if positions.is_empty() {
            return;
        }
        if let Some(workspace) = workspace {
            workspace.make_links_relative(&trial.result.artifacts);
            if let Err(error) = workspace.restore_protected() {
                return leave_unmeasured(positions, &setup_failed(error), trial);
            }
        }
        let to_run = self.with_preparing_commands(positions, trial.restorable);
        let case = Case {
            checks: to_run
                .iter()
                .map(|&position| self.case.checks[position].clone())
                .collect(),
            ..self.case.clone()
        };
        let shell = workspace.map(TrialWorkspace::shell);
        let folder = workspace.map(|workspace| workspace.sandbox.outside(Area::Workspace));
        let run_checks = |judge: Option<Judge<'_>>| {
            skilltrial_grade::grade(&Trial {
                case: &case,
                transcript: &trial.transcript,
                workspace: folder.as_deref().unwrap_or(Path::new("/nonexistent")),
                artifacts: &trial.result.artifacts,
                skills: self.under_test,
                skill_dirs: &trial.skill_dirs,
                shell: shell.as_ref().map_or(&NoShell as &dyn Shell, |shell| shell),
                renderer: &TrialRenderer {
                    dir,
                    host: self.host,
                    cancel: self.cancel,
                },
                judge,
            })
        };
        let graded = match (self.judges, self.judge) {
            // A forfeited trial fails whatever a judge would say, so none is paid for.
            (Some(judges), Some(config)) if trial.result.forfeited.is_none() => {
                judges.with(config, &case, self.under_test, |judge| {
                    run_checks(Some(judge))
                })
            }
            _ => run_checks(None),
        };
        trial.result.judge_spend = trial.result.judge_spend + graded.judge_spend;
        if let Some(fault) = workspace.and_then(TrialWorkspace::lack_of_room) {
            return leave_unmeasured(positions, &fault, trial);
        }
        for (grade, position) in graded.grades.into_iter().zip(to_run) {
            if positions.contains(&position) {
                let outcome =
                    self.unless_not_applicable(&self.case.checks[position], grade.outcome, trial);
                trial.result.grades.push(Grade {
                    check: position,
                    by: grade.by,
                    outcome,
                });
            }
        }
    }

    /// A command may prepare what a later check reads, so it runs again even if its own grade stands.
    fn with_preparing_commands(&self, positions: &[usize], is_restorable: bool) -> Vec<usize> {
        let checks = &self.case.checks;
        let readers = positions
            .iter()
            .filter(|&&position| checks[position].rule.needs().workspace);
        let last_reader = readers.copied().max().unwrap_or(0);
        let prepares = |position: usize| {
            is_restorable
                && position < last_reader
                && checks[position].rule.needs().command.is_some()
        };
        (0..checks.len())
            .filter(|position| positions.contains(position) || prepares(*position))
            .collect()
    }

    /// Sets aside a check that this trial was never meant to answer.
    fn unless_not_applicable(
        &self,
        check: &Check,
        outcome: Outcome,
        trial: &StoredTrial,
    ) -> Outcome {
        let was_stopped_by_the_file = trial.transcript.ending == Ending::Decided
            && self
                .case
                .checks
                .iter()
                .any(|check| check.stop_early.is_some());
        let reason = match (&check.rule, &outcome) {
            (
                Rule::SkillTriggered {
                    skill,
                    expected: true,
                },
                _,
            ) if trial.skills_withheld.contains(skill) => "this arm does not have the skill",
            (_, Outcome::Unmeasured(fault))
                if fault.cause == Cause::CutShort && was_stopped_by_the_file =>
            {
                "the task's `stop_early` ended the trial before this was decided"
            }
            _ => return outcome,
        };
        Outcome::NotApplicable {
            reason: reason.to_owned(),
        }
    }

    /// A task that failed after we denied it a tool might have passed otherwise, so it is unmeasured.
    fn conclude(&self, trial: &mut StoredTrial) {
        let result = &mut trial.result;
        result.grades.sort_by_key(|grade| grade.check);
        let counted_check_failed =
            self.planned
                .checks
                .iter()
                .enumerate()
                .any(|(position, check)| {
                    let held = result
                        .outcome(position)
                        .and_then(|outcome| check.held(outcome));
                    check.weight > 0.0 && held == Some(false)
                });
        result.unmeasured = match &trial.imposed_denial {
            Some(call) if counted_check_failed || result.forfeited.is_some() => {
                let detail = format!("it failed after {call} was refused");
                Some(Unmeasured::new(Cause::Denied, detail))
            }
            _ => None,
        };
    }

    fn stored_checks(&self) -> Vec<StoredCheck> {
        let store = |check: &Check| StoredCheck {
            description: check.description.clone(),
            hash: self.check_hash(check),
            files_hash: self.files_hash(check),
        };
        self.case.checks.iter().map(store).collect()
    }

    /// A hash of all that a check's grade depends on, apart from the trial. A grade is kept while
    /// this is unchanged, so its layout is part of the store's format.
    fn check_hash(&self, check: &Check) -> String {
        let needs = check.rule.needs();
        let judge = needs.judge.then(|| {
            // For some statements the judge also reads `SKILL.md`.
            let skill_texts = skilltrial_grade::reads_skill(check, self.under_test)
                .then(|| Vec::from_iter(self.under_test.iter().map(|skill| &skill.text)));
            json!([
                self.judge.map(JudgeConfig::identity),
                self.case.expected_output,
                skill_texts
            ])
        });
        let author_files = self.author_files(check);
        let files = Vec::from_iter(
            author_files
                .into_iter()
                .map(|path| self.hashes.portable(path)),
        );
        hash::of(&json!([
            check.rule,
            check.category,
            check.stop_early,
            judge,
            files
        ]))
    }

    /// It also covers what the check's hash leaves out, such as packages and executable bits.
    fn files_hash(&self, check: &Check) -> Option<String> {
        let files = self.author_files(check);
        if files.is_empty() {
            return None;
        }
        let hashes = files.into_iter().map(|path| self.hashes.exact(path));
        Some(hash::of(&Vec::from_iter(hashes)))
    }

    /// The files and folders outside the workspace that the check reads.
    fn author_files<'c>(&'c self, check: &'c Check) -> Vec<&'c Path> {
        let needs = check.rule.needs();
        match needs.command {
            Some(command) => self.case.workspace.places_named_in(command),
            None => needs.references,
        }
    }
}

fn leave_unmeasured(positions: &[usize], fault: &Unmeasured, trial: &mut StoredTrial) {
    let grades = positions.iter().map(|&check| Grade {
        check,
        by: Grader::Code,
        outcome: Outcome::Unmeasured(fault.clone()),
    });
    trial.result.grades.extend(grades);
}

/// It leaves every check with a command unmeasured.
pub(crate) struct NoShell;

impl Shell for NoShell {
    fn run(&self, _: &ShellCommand<'_>) -> Result<ShellOutput, Unmeasured> {
        let detail = "there is no workspace to run a command in";
        Err(Unmeasured::new(Cause::CheckBroken, detail))
    }
}
