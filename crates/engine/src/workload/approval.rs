//! The last step before spending. It is the same for the command line and the servers.

use std::collections::HashMap;

use skilltrial_core::{Code, Problem, RunSettings};
use skilltrial_summary::{PaidWork, PlanSummary};

use super::Workload;
use crate::agent_cache::AgentCache;
use crate::schedule::Work;

/// A person is asked before more trials than this are paid for.
const ASK_ABOVE: usize = 20;
/// With nobody to ask, more trials than this need a cap.
const REFUSE_ABOVE: usize = 1000;

/// A plan that may spend. Only an approval makes one.
pub struct Approved<T>(pub(crate) T);

/// Who agrees to the spending.
#[derive(Clone, Copy)]
pub enum Approver<'a> {
    /// The run is unattended, so a very large one needs a cap.
    Nobody,
    /// The function shows the plan and the work to be paid for, and gives the person's answer.
    Person(&'a dyn Fn(&PlanSummary, PaidWork) -> bool),
    /// The user has agreed to a larger job, of which this is a part.
    AlreadyGiven,
}

/// Refuses a plan that has errors, or that is not agreed to. `runs` is how many runs like this one
/// the answer is for.
pub(crate) fn approve(
    summary: PlanSummary,
    settings: &RunSettings,
    runs: usize,
    approver: Approver<'_>,
    agents: &AgentCache<'_>,
) -> Result<(), Vec<Problem>> {
    if summary.has_errors() {
        return Err(summary.problems);
    }
    let paid = summary.paid.times(runs);
    let refusal = match approver {
        Approver::AlreadyGiven => None,
        Approver::Nobody => refuse_uncapped(paid),
        Approver::Person(ask) => {
            let is_small = paid.trials + paid.judgings <= ASK_ABOVE;
            if is_small || settings.is_approved {
                None
            } else if let Some(signed_out) = agents.signed_out() {
                Some(signed_out)
            } else if ask(&summary, paid) {
                None
            } else {
                Some(declined(paid))
            }
        }
    };
    match refusal {
        Some(problem) => Err(vec![problem]),
        None => Ok(()),
    }
}

/// The error for an unattended run that is very large and has no cap.
pub fn refuse_uncapped(paid: PaidWork) -> Option<Problem> {
    if paid.uncapped_trials <= REFUSE_ABOVE {
        return None;
    }
    let message = format!(
        "up to {} paid trials are planned, and without a terminal more than {REFUSE_ABOVE} need a cap",
        paid.trials
    );
    let remedy = "pass --max-cost or --max-trials, or take a --sample";
    Some(Problem::error(Code::UncappedRun, message).remedy(remedy))
}

fn declined(paid: PaidWork) -> Problem {
    let remedy = if paid.trials > 0 {
        "--sample and --repeats make a run smaller"
    } else {
        "--max-cost limits what the judge may spend"
    };
    Problem::error(Code::Declined, "nothing was run").remedy(remedy)
}

/// Counts what a provider would be paid for, as far as the caps on trials allow.
pub(super) fn paid_work(workload: &Workload<'_>) -> PaidWork {
    let mut paid = PaidWork::default();
    let mut trials_by_skill: HashMap<_, usize> = HashMap::new();
    for (slot, trial) in &workload.trials {
        match trial.work {
            Some(Work::Trial) if workload.plan.model_source.is_paid() => {
                *trials_by_skill.entry(workload.skill(*slot)).or_default() += 1;
            }
            Some(Work::Judging) => paid.judgings += 1,
            _ => {}
        }
    }
    let settings = workload.settings;
    for (skill, trials) in trials_by_skill {
        let own_caps = skill.and_then(|skill| settings.skill_caps.get(skill));
        let caps = settings.caps.min(own_caps.copied().unwrap_or_default());
        paid.trials += caps.limit_trials(trials);
        if caps.is_unlimited() {
            paid.uncapped_trials += trials;
        }
    }
    paid.trials = settings.caps.limit_trials(paid.trials);
    paid
}
