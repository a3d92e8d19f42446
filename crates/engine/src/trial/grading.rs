//! Grades a trial, in its own workspace or later in one rebuilt from the store.

use std::io;
use std::path::Path;
use std::sync::Arc;

use serde_json::json;
use skilltrial_agents::{Area, Host, Policy, files};
use skilltrial_core::rule::{Material, RubricMethod, Target};
use skilltrial_core::{
    Cancel, Case, Cause, Check, Ending, Grade, Grader, Needs, Outcome, Rule, Skill, Spend,
    Unmeasured,
};
use skilltrial_grade::{Judge, Trial};
use skilltrial_models::{Shell, ShellCommand, ShellOutput};
use skilltrial_store::{Redactor, StoredCheck, StoredTrial, TrialDir};

use crate::hash::{self, Contents};
use crate::judges::{JudgeConfig, Judges};
use crate::workspace::{Changes, TrialWorkspace, setup_failed};

/// One case, with the means to grade its trials.
pub(crate) struct Grading<'a> {
    pub case: &'a Case,
    pub subjects: &'a [Arc<Skill>],
    pub seat: Option<&'a JudgeConfig>,
    pub judges: Option<&'a Judges<'a>>,
    pub host: &'a Host,
    pub policy: &'a Policy,
    pub needs: &'a Needs,
    pub contents: &'a Contents,
    pub cancel: &'a Cancel,
}

impl Grading<'_> {
    pub fn may_be_slow(&self) -> bool {
        self.case
            .checks
            .iter()
            .any(|check| check.rule.needs_judge() || runs_commands(check))
    }

    pub fn grade_live(&self, trial: &mut StoredTrial, bench: &TrialWorkspace<'_>) {
        let all: Vec<_> = (0..self.case.checks.len()).collect();
        trial.checks = self.stored_checks();
        self.grade(&all, trial, Some(bench));
        self.settle(trial);
    }

    /// Whether a stored trial can be given these checks' grades without running any command again.
    pub fn can_take(&self, trial: &StoredTrial) -> bool {
        let checks = self.stored_checks();
        let mut open = self
            .case
            .checks
            .iter()
            .zip(&checks)
            .filter(|(_, now)| standing_grades(trial, now).is_empty());
        open.all(|(check, _)| {
            !reads_workspace(check) || (trial.restorable && !runs_commands(check))
        })
    }

    /// Whether giving a stored trial these checks' grades takes a request to the judge.
    pub fn needs_judging(&self, trial: &StoredTrial) -> bool {
        let is_open = |(check, now): (&Check, StoredCheck)| {
            check.rule.needs_judge() && standing_grades(trial, &now).is_empty()
        };
        trial.result.forfeited.is_none()
            && self
                .case
                .checks
                .iter()
                .zip(self.stored_checks())
                .any(is_open)
    }

    /// Keeps the grades of unchanged checks and grades the rest. Gives whether anything changed.
    pub fn grade_stored(&self, trial: &mut StoredTrial, dir: &TrialDir) -> bool {
        if trial
            .result
            .unmeasured
            .as_ref()
            .is_some_and(|fault| fault.cause != Cause::Denied)
        {
            return false;
        }
        let checks = self.stored_checks();
        let (mut grades, mut open) = (Vec::new(), Vec::new());
        for (position, check) in checks.iter().enumerate() {
            let standing = standing_grades(trial, check);
            open.extend(standing.is_empty().then_some(position));
            let standing = if standing.is_empty() {
                persons_grades(trial, &self.case.checks[position])
            } else {
                standing
            };
            grades.extend(standing.into_iter().map(|grade| Grade {
                check: position,
                ..grade.clone()
            }));
        }
        let changed = !open.is_empty() || checks != trial.checks;
        (trial.checks, trial.result.grades) = (checks, grades);

        let all_kept = trial
            .result
            .artifacts
            .iter()
            .all(|artifact| artifact.not_kept.is_none());
        let is_lost = |check: &Check| {
            (reads_workspace(check) && !all_kept) || (runs_commands(check) && !trial.restorable)
        };
        let (lost, open): (Vec<_>, Vec<_>) = open
            .into_iter()
            .partition(|&position| is_lost(&self.case.checks[position]));
        let detail =
            "the agent left more than its artifacts hold, such as packages or very large files";
        give_up(&lost, &Unmeasured::new(Cause::CutShort, detail), trial);
        if open
            .iter()
            .any(|&position| reads_workspace(&self.case.checks[position]))
        {
            self.grade_in_rebuilt_workspace(&open, trial, dir);
        } else {
            self.grade(&open, trial, None);
        }
        self.settle(trial);
        changed
    }

    fn grade_in_rebuilt_workspace(&self, open: &[usize], trial: &mut StoredTrial, dir: &TrialDir) {
        let bench =
            match TrialWorkspace::new(self.host, self.policy, &self.case.workspace, self.cancel) {
                Ok(bench) => bench,
                Err(fault) => return give_up(open, &fault, trial),
            };
        let workspace = bench.sandbox.outside(Area::Workspace);
        let restore =
            |()| Changes::restore(&trial.result.artifacts, dir, &workspace).map_err(setup_failed);
        match bench.set_up(self.needs).and_then(restore) {
            Ok(()) => self.grade(open, trial, Some(&bench)),
            Err(fault) => give_up(open, &fault, trial),
        }
        bench.tear_down();
    }

    fn grade(
        &self,
        positions: &[usize],
        trial: &mut StoredTrial,
        bench: Option<&TrialWorkspace<'_>>,
    ) {
        if positions.is_empty() {
            return;
        }
        bench.inspect(|bench| bench.make_links_relative(&trial.result.artifacts));
        if let Some(Err(error)) = bench.map(TrialWorkspace::restore_protected) {
            return give_up(positions, &setup_failed(error), trial);
        }
        // A command may prepare what a later check reads, so earlier ones run even if their grades stand.
        let last = positions
            .iter()
            .copied()
            .filter(|&it| reads_workspace(&self.case.checks[it]))
            .max()
            .unwrap_or(0);
        let prepares = |it: &usize| {
            *it < last && trial.restorable && matches!(self.case.checks[*it].rule, Rule::Command(_))
        };
        let graded_now: Vec<_> = (0..self.case.checks.len())
            .filter(|it| positions.contains(it) || prepares(it))
            .collect();
        let case = Case {
            checks: graded_now
                .iter()
                .map(|&it| self.case.checks[it].clone())
                .collect(),
            ..self.case.clone()
        };

        let (shell, workspace) = (
            bench.map(TrialWorkspace::shell),
            bench.map(|bench| bench.sandbox.outside(Area::Workspace)),
        );
        let grade = |judge: Option<Judge<'_>>| {
            skilltrial_grade::grade(&Trial {
                case: &case,
                transcript: &trial.transcript,
                workspace: workspace.as_deref().unwrap_or(Path::new("/nonexistent")),
                artifacts: &trial.result.artifacts,
                skills: self.subjects,
                skill_dirs: &trial.skill_dirs,
                shell: shell.as_ref().map_or(&NoShell as &dyn Shell, |shell| shell),
                judge,
            })
        };
        let graded = match self
            .judges
            .zip(self.seat)
            .filter(|_| trial.result.forfeited.is_none())
        {
            Some((judges, seat)) => {
                judges.with(seat, &case, self.subjects, |judge| grade(Some(judge)))
            }
            None => grade(None),
        };
        trial.result.judge_spend = trial.result.judge_spend + graded.judge_spend;
        if let Some(fault) = bench.and_then(TrialWorkspace::lack_of_room) {
            return give_up(positions, &fault, trial);
        }
        for (grade, position) in graded
            .grades
            .into_iter()
            .zip(graded_now)
            .filter(|(_, it)| positions.contains(it))
        {
            let outcome = self.excuse(&self.case.checks[position], grade.outcome, trial);
            trial.result.grades.push(Grade {
                check: position,
                by: grade.by,
                outcome,
            });
        }
    }

    /// Sets aside a check that this trial was never meant to answer.
    fn excuse(&self, check: &Check, outcome: Outcome, trial: &StoredTrial) -> Outcome {
        let ending = &trial.transcript.ending;
        let is_armed = self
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
                if fault.cause == Cause::CutShort && *ending == Ending::Decided && is_armed =>
            {
                "the task's `stop_early` ended the trial before this was decided"
            }
            _ => return outcome,
        };
        Outcome::NotApplicable {
            reason: reason.to_owned(),
        }
    }

    /// A task that failed after we denied it something might have passed without us.
    fn settle(&self, trial: &mut StoredTrial) {
        trial.result.grades.sort_by_key(|grade| grade.check);
        let failed = |(position, check): (usize, &Check)| {
            let score = trial.result.outcome(position).and_then(Outcome::score);
            check.weight > 0.0 && score.is_some_and(|score| score < check.pass_threshold)
        };
        let has_failed =
            trial.result.forfeited.is_some() || self.case.checks.iter().enumerate().any(failed);
        let denial = trial.imposed_denial.as_ref().filter(|_| has_failed);
        trial.result.unmeasured = denial.map(|call| {
            Unmeasured::new(Cause::Denied, format!("it failed after {call} was refused"))
        });
    }

    fn stored_checks(&self) -> Vec<StoredCheck> {
        let stored = self.case.checks.iter().map(|check| {
            let judge = check.rule.needs_judge().then(|| {
                let skills = Vec::from_iter(self.subjects.iter().map(|skill| &skill.text));
                // The judge reads `SKILL.md` for some statements.
                let reads_skill = skilltrial_grade::reads_skill(check, self.subjects);
                json!([
                    self.seat.map(JudgeConfig::identity),
                    self.case.expected_output,
                    reads_skill.then_some(skills)
                ])
            });
            let own_files = self.author_files(check).map(|path| self.contents.of(path));
            let hash = hash::of(&json!([
                check.rule,
                check.category,
                check.stop_early,
                judge,
                Vec::from_iter(own_files)
            ]));
            StoredCheck {
                description: check.description.clone(),
                hash,
            }
        });
        stored.collect()
    }

    /// The author's files that a check reads.
    fn author_files<'c>(&'c self, check: &'c Check) -> impl Iterator<Item = &'c Path> {
        let paths: Vec<&Path> = match &check.rule {
            Rule::Command(rule) => self.case.workspace.places_named_in(&rule.command),
            Rule::Rubric(rule) => {
                Vec::from_iter(rule.material.iter().filter_map(|material| match material {
                    Material::Reference(path) => Some(path.as_path()),
                    _ => None,
                }))
            }
            _ => Vec::new(),
        };
        paths.into_iter()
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
    (trial.result.reused, trial.result.judge_spend) = (true, Spend::NOTHING);
    files::copy_into(&dir.artifacts(), Path::new(""), &source.artifacts(), |_| {
        true
    })
}

/// The stored grades of the check with this hash, if they gave it a result.
fn standing_grades<'t>(trial: &'t StoredTrial, check: &StoredCheck) -> Vec<&'t Grade> {
    let position = trial
        .checks
        .iter()
        .position(|stored| stored.hash == check.hash);
    let has_result = |position: &usize| {
        !matches!(
            trial.result.outcome(*position),
            None | Some(Outcome::Unmeasured(_))
        )
    };
    let position = position.filter(has_result);
    trial
        .result
        .grades
        .iter()
        .filter(|grade| Some(grade.check) == position)
        .collect()
}

/// A person's verdict on a statement holds while its words do, whoever judges it beside them.
fn persons_grades<'t>(trial: &'t StoredTrial, check: &Check) -> Vec<&'t Grade> {
    let is_statement = matches!(check.rule, Rule::Statement { .. } | Rule::ByPerson { .. });
    let position = trial
        .checks
        .iter()
        .position(|stored| is_statement && stored.description == check.description);
    trial
        .result
        .grades
        .iter()
        .filter(|grade| Some(grade.check) == position && grade.by == Grader::Person)
        .collect()
}

fn give_up(positions: &[usize], fault: &Unmeasured, trial: &mut StoredTrial) {
    let grades = positions.iter().map(|&check| Grade {
        check,
        by: Grader::Code,
        outcome: Outcome::Unmeasured(fault.clone()),
    });
    trial.result.grades.extend(grades);
}

fn runs_commands(check: &Check) -> bool {
    match &check.rule {
        Rule::Rubric(rule) => matches!(rule.method, RubricMethod::Explore { .. }),
        rule => matches!(rule, Rule::Command(_)),
    }
}

fn reads_workspace(check: &Check) -> bool {
    match &check.rule {
        Rule::SkillTriggered { .. }
        | Rule::ToolCalls(_)
        | Rule::ToolOrder(_)
        | Rule::Efficiency { .. } => false,
        Rule::Text(rule) => matches!(rule.target, Target::File(_) | Target::AnyFile(_)),
        _ => true,
    }
}

/// For checks that read only the transcript.
struct NoShell;

impl Shell for NoShell {
    fn run(&self, _: &ShellCommand<'_>) -> Result<ShellOutput, Unmeasured> {
        Err(Unmeasured::new(
            Cause::CheckBroken,
            "there is no workspace to run a command in",
        ))
    }
}
