//! The trials that were started and have no result, by cause.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;
use skilltrial_core::Cause;
use skilltrial_core::text::cut_middle;

use crate::trials::ArmTrials;

const MOST_DETAILS: usize = 5;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct UnmeasuredGroup {
    pub cause: Cause,
    pub trials: usize,
    /// The first few differing details, each after the case that it came from.
    pub details: Vec<(String, String)>,
    pub remedy: &'static str,
}

/// The commonest cause comes first.
pub(crate) fn gaps(arms: &[ArmTrials]) -> Vec<UnmeasuredGroup> {
    let mut gaps = BTreeMap::new();
    for case in arms.iter().flat_map(|arm| &arm.cases) {
        for fault in case.trials.iter().filter_map(|trial| trial.fault()) {
            let cause = fault.cause;
            let gap = gaps.entry(cause).or_insert(UnmeasuredGroup {
                cause,
                trials: 0,
                details: Vec::new(),
                remedy: remedy(cause),
            });
            gap.trials += 1;
            let detail = cut_middle(fault.detail.trim(), 2000);
            if gap.details.len() < MOST_DETAILS
                && gap.details.iter().all(|(_, seen)| *seen != detail)
            {
                gap.details.push((case.case.id.clone(), detail));
            }
        }
    }
    let mut gaps: Vec<UnmeasuredGroup> = gaps.into_values().collect();
    gaps.sort_by_key(|gap| Reverse(gap.trials));
    gaps
}

pub(crate) fn remedy(cause: Cause) -> &'static str {
    match cause {
        Cause::LoginRefused => "sign the agent in again, or give it a valid key or token",
        Cause::QuotaSpent => "add credit or wait for the quota to renew",
        Cause::UnknownModel => "name a model that this account can use, with --model",
        Cause::ToolsUnusable => "use a model and a server that support tool calls",
        Cause::RateLimited => "run fewer trials at once, with -j, or wait a while",
        Cause::Outage => "check the network and the provider's status",
        Cause::RequestRejected => {
            "see in the trial's task.log why the provider refused the request"
        }
        Cause::Crashed => "see in the trial's task.log how the agent ended",
        Cause::Stalled => "allow more time with --timeout, or check that the provider is answering",
        Cause::Interrupted => "finish the run; the trials that ended are kept",
        Cause::BudgetSpent => "raise the cap to run the rest",
        Cause::NoSpace => "free some disk space, in the project and in TMPDIR",
        Cause::SetupFailed => "fix the suite's set-up; the trial's task.log has its output",
        Cause::NotOffered => "find out why the agent does not list the skill",
        Cause::NotLoaded => {
            "give the case what the skill's inline commands need, or rename what shadows it"
        }
        Cause::OtherModel => "turn off the gateway's or the agent's fallback to other models",
        Cause::Denied => {
            "grant the tool with --allow-tools, if the task needs it; only bubblewrap and containers let an agent write its own settings, such as .claude/"
        }
        Cause::Contaminated => "move the answers and the skill's source out of the agent's reach",
        Cause::CutShort => {
            "run these cases again, since what is stored of their trials cannot decide the checks"
        }
        Cause::JudgeUnusable => "grade again, perhaps with another --judge-model",
        Cause::SimulatorFailed => {
            "try another model for the simulator; a user can also be fixed `replies`, or --user none"
        }
        Cause::CheckBroken => "fix the check or install what it needs",
        Cause::AwaitingReview => "give your verdict on the checks that only a person can judge",
    }
}
