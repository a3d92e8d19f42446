//! A task case with its trials on every arm.

use skilltrial_core::{ArmRole, PlannedArm, PlannedCase, SuiteKind};
use skilltrial_summary::trials::{ArmTrials, Mark, MarkedTrial, by_suite};

const MOST_TRIALS_READ: usize = 3;

pub struct TaskResults<'a> {
    pub suite_id: &'a str,
    pub case: &'a PlannedCase,
    /// Each arm with its trials of the case. The arms under test come first.
    pub arms: Vec<(&'a PlannedArm, &'a [MarkedTrial<'a>])>,
}

impl<'a> TaskResults<'a> {
    /// Every task of a run, in the order of its plan.
    pub fn all(arms: &'a [ArmTrials<'a>]) -> Vec<Self> {
        let mut tasks = Vec::new();
        for suite_arms in by_suite(arms) {
            let Some(ArmTrials { suite, .. }) = suite_arms.first() else {
                continue;
            };
            if suite.kind != SuiteKind::Task {
                continue;
            }
            for (position, case) in suite.cases.iter().enumerate() {
                let mut arms = Vec::new();
                for arm in suite_arms {
                    if let Some(of_case) = arm.cases.get(position) {
                        arms.push((arm.arm, of_case.trials.as_slice()));
                    }
                }
                arms.sort_by_key(|(arm, _)| arm.role != ArmRole::Candidate);
                tasks.push(Self {
                    suite_id: &suite.id,
                    case,
                    arms,
                });
            }
        }
        tasks
    }

    /// The trials of the first arm under test.
    pub fn trials(&self) -> &'a [MarkedTrial<'a>] {
        self.arms.first().map_or(&[], |(_, trials)| trials)
    }

    /// The trials that the model reads: a few of those that ran, as different as they can be.
    pub fn trials_to_read(&self) -> Vec<&'a MarkedTrial<'a>> {
        let ran = Vec::from_iter(
            self.trials()
                .iter()
                .filter(|trial| trial.usable_result().is_some()),
        );
        let is_like_an_earlier = |trial: &MarkedTrial<'_>| {
            ran.iter().any(|other| {
                other.repeat < trial.repeat && checks_held(other) == checks_held(trial)
            })
        };
        let mut chosen = ran.clone();
        chosen.sort_by_cached_key(|trial| is_like_an_earlier(trial));
        chosen.truncate(MOST_TRIALS_READ);
        chosen.sort_by_key(|trial| trial.repeat);
        chosen
    }

    pub fn has_failures(&self) -> bool {
        let mut marks = self.trials().iter().flat_map(MarkedTrial::counted);
        marks.any(|(_, mark)| mark.held() == Some(false))
    }

    /// The numbers, from 1, of the checks that held in one trial and failed in another.
    pub fn unstable_checks(&self) -> Vec<usize> {
        // A forfeit fails every check, and so says nothing about any one.
        let is_graded = |trial: &&MarkedTrial<'_>| {
            trial
                .usable_result()
                .is_some_and(|result| result.forfeited.is_none())
        };
        let graded = Vec::from_iter(self.trials().iter().filter(is_graded));
        let mut unstable = Vec::new();
        for position in 0..self.case.checks.len() {
            let held = Vec::from_iter(
                graded
                    .iter()
                    .filter_map(|trial| mark(trial, position).held()),
            );
            if held.contains(&true) && held.contains(&false) {
                unstable.push(position + 1);
            }
        }
        unstable
    }
}

/// The tasks with their positions, and those with failures first.
pub fn failures_first<'t, 'a>(tasks: &'t [TaskResults<'a>]) -> Vec<(usize, &'t TaskResults<'a>)> {
    let mut ordered = Vec::from_iter(tasks.iter().enumerate());
    ordered.sort_by_key(|(_, task)| !task.has_failures());
    ordered
}

/// How the check at this position went in the trial.
pub fn mark<'a>(trial: &MarkedTrial<'a>, position: usize) -> Mark<'a> {
    trial
        .marks
        .get(position)
        .map_or(Mark::Missing, |(_, mark)| *mark)
}

fn checks_held(trial: &MarkedTrial<'_>) -> Vec<Option<bool>> {
    trial.marks.iter().map(|(_, mark)| mark.held()).collect()
}
