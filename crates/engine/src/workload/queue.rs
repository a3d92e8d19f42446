//! The order in which a workload's trials start, and the results that stop the rest.

use std::collections::{HashSet, VecDeque};
use std::io::{self, ErrorKind};

use skilltrial_core::{Cause, Outcome, Slot, Spend, TrialResult, Unmeasured};
use skilltrial_summary::EarlyDecider;

use super::Workload;
use super::run_writer::UNRECORDED;
use crate::arm::AgentAndModel;
use crate::event::{Listener, RunEvent};
use crate::judges::Judges;
use crate::schedule::{Charge, Completion, Queue, Task, Work};

/// The run ends after this many trials in a row that a transient fault left unmeasured.
const FAULTS_IN_A_ROW: usize = 3;

pub(crate) struct TrialQueue<'a> {
    workload: &'a Workload<'a>,
    judges: &'a Judges<'a>,
    listener: Listener<'a>,
    /// These trials start whatever the results are.
    waiting: VecDeque<Slot>,
    /// Under `--until-decided`, it chooses the paid trials.
    draw: Option<EarlyDecider<'a>>,
    /// The agents and models that have had their first trial.
    tried: HashSet<AgentAndModel>,
    faults_in_a_row: usize,
    pub results: Vec<TrialResult>,
    /// A trial could not be stored, so the results do not hold all that the run spent.
    has_lost_a_trial: bool,
}

impl<'a> TrialQueue<'a> {
    pub fn new(
        workload: &'a Workload<'a>,
        draw: Option<EarlyDecider<'a>>,
        judges: &'a Judges<'a>,
        listener: Listener<'a>,
    ) -> Self {
        let needing = |work: Option<Work>| {
            let trials = workload
                .in_order()
                .filter(move |(_, trial)| trial.work == work);
            trials.map(|(slot, _)| slot)
        };
        // What is paid for already goes first, so that no cap or fault can keep it out of the run.
        let mut waiting = VecDeque::from_iter(needing(None));
        if draw.is_none() {
            waiting.extend(needing(Some(Work::Judging)));
            waiting.extend(needing(Some(Work::Trial)));
        }
        Self {
            workload,
            judges,
            listener,
            waiting,
            draw,
            tried: HashSet::new(),
            faults_in_a_row: 0,
            results: Vec::new(),
            has_lost_a_trial: false,
        }
    }

    /// What has been spent that no result accounts for.
    pub fn other_spend(&self) -> Spend {
        let controls = self.judges.control_spend();
        if self.has_lost_a_trial {
            controls + UNRECORDED
        } else {
            controls
        }
    }

    fn agent_and_model(&self, slot: Slot) -> AgentAndModel {
        let arm = &self.workload.plan.suites[slot.suite].arms[slot.arm];
        (arm.agent, arm.model.clone())
    }

    /// A fault of this trial's that further trials would only repeat.
    fn reason_to_stop(&mut self, result: &TrialResult) -> Option<Unmeasured> {
        if let Some(fault) = faults(result).find(|fault| fault.cause.stops_the_run()) {
            return Some(fault.clone());
        }
        let never_answered =
            |fault: &Unmeasured| fault.cause == Cause::Stalled && result.turns == 0;
        let Some(fault) =
            faults(result).find(|fault| fault.cause.is_transient() || never_answered(fault))
        else {
            self.faults_in_a_row = 0;
            return None;
        };
        self.faults_in_a_row += 1;
        if self.faults_in_a_row < FAULTS_IN_A_ROW {
            return None;
        }
        let detail = format!("{FAULTS_IN_A_ROW} trials in a row: {}", fault.detail);
        Some(Unmeasured::new(fault.cause, detail))
    }
}

impl Queue for TrialQueue<'_> {
    type Id = Slot;
    type Output = TrialResult;

    fn peek(&self) -> Option<Task<Slot>> {
        let slot = match self.waiting.front() {
            Some(slot) => *slot,
            None => self.draw.as_ref()?.wanted()?,
        };
        let trial = self.workload.trials.get(&slot)?;
        let is_first = !self.tried.contains(&self.agent_and_model(slot));
        Some(Task {
            id: slot,
            work: trial.work,
            skill: self.workload.skill(slot).map(str::to_owned),
            // The first reply checks the login, warms the provider's cache and pins the model.
            runs_alone: trial.work == Some(Work::Trial) && is_first,
            blocked_by: if trial.judge_requests > 0 {
                self.judges.failed_control()
            } else {
                None
            },
        })
    }

    fn start(&mut self, slot: Slot) {
        self.skip(slot);
        if self.workload.trials[&slot].work == Some(Work::Trial) {
            self.tried.insert(self.agent_and_model(slot));
        }
    }

    fn skip(&mut self, slot: Slot) {
        self.waiting.pop_front();
        if let Some(draw) = &mut self.draw {
            draw.start(slot);
        }
    }

    fn finish(&mut self, slot: Slot, output: io::Result<TrialResult>) -> Completion {
        let result = match output {
            Ok(result) => result,
            Err(error) => {
                self.has_lost_a_trial = true;
                return Completion {
                    charge: Charge::NOTHING,
                    stop: Some(not_stored("a trial", &error)),
                };
            }
        };
        let trial = &self.workload.trials[&slot];
        let price = trial.first_request.and_then(|request| request.model.price);
        let charge = Charge::of_trial(&result, price)
            .plus(self.judges.take_unbilled_cost())
            .plus(-trial.already_paid);
        // The faults of a trial that asked no model are old news.
        let stop = match trial.work {
            Some(_) => self.reason_to_stop(&result),
            None => None,
        };
        if let Some(draw) = &mut self.draw {
            draw.record(slot, &result);
        }
        (self.listener)(RunEvent::Finished(&result));
        self.results.push(result);
        Completion { charge, stop }
    }
}

/// The trial's own fault, and those of its checks.
fn faults(result: &TrialResult) -> impl Iterator<Item = &Unmeasured> {
    let of_checks = result
        .grades
        .iter()
        .filter_map(|grade| match &grade.outcome {
            Outcome::Unmeasured(fault) => Some(fault),
            _ => None,
        });
    result.unmeasured.iter().chain(of_checks)
}

/// The reason to stop when `what` was paid for and cannot be stored.
pub(crate) fn not_stored(what: &str, error: &io::Error) -> Unmeasured {
    let cause = match error.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
            Cause::NoSpace
        }
        _ => Cause::SetupFailed,
    };
    Unmeasured::new(cause, format!("{what} could not be stored: {error}"))
}
