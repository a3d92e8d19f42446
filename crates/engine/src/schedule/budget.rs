//! The caps on a whole run. Each trial in flight holds a share of what is left, and is stopped when that is spent.

use std::collections::HashMap;

use skilltrial_core::{Cause, Cost, Options, Spend, TrialResult, Unmeasured, Usage};

use crate::plan::Slot;

/// A trial's share has room for this many of the dearest so far, so that few are stopped half done.
const HEADROOM: f64 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Work {
    Trial,
    /// Only the judge, on a stored trial.
    Judging,
}

/// What one trial cost, in US dollars.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Charge {
    /// By this run, retries included. `None` if some of it has no price.
    paid: Option<f64>,
    agent: f64,
    judge: f64,
    /// The mean of the agent's requests.
    request: f64,
}

impl Charge {
    /// Tokens whose cost went unreported, as when a signal ends the agent, are priced at `usd_per_token`.
    pub fn of(result: &TrialResult, usd_per_token: Option<f64>) -> Self {
        let price = |spend: Spend| match (spend.cost, usd_per_token) {
            (Cost::Exact(usd), _) => Some(usd),
            (cost, Some(rate)) => Some(
                cost.known()
                    .unwrap_or(0.0)
                    .max(rate * as_input_tokens(spend.tokens)),
            ),
            (cost, None) => cost.known().or((spend.requests == 0).then_some(0.0)),
        };
        let attempts = result
            .retried
            .iter()
            .map(|attempt| attempt.spend)
            .chain([result.spend]);
        let agent = price(result.spend).unwrap_or(0.0);
        Self {
            paid: attempts
                .filter(|_| !result.reused)
                .chain([result.judge_spend])
                .map(price)
                .sum(),
            agent,
            request: agent / result.spend.requests.max(1) as f64,
            judge: price(result.judge_spend).unwrap_or(0.0),
        }
    }
}

/// By the ratios of Anthropic's prices.
fn as_input_tokens(
    Usage {
        input,
        output,
        cache_read,
        cache_write,
    }: Usage,
) -> f64 {
    input as f64 + 5.0 * output as f64 + 0.1 * cache_read as f64 + 1.25 * cache_write as f64
}

#[derive(Default)]
pub(crate) struct Budget {
    max_trials: Option<usize>,
    max_usd: Option<f64>,
    jobs: usize,
    started: usize,
    spent: f64,
    /// The part of `spent` that each trial accounts for.
    charged: HashMap<Slot, f64>,
    held: HashMap<Slot, f64>,
    dearest_agent: f64,
    dearest_judge: f64,
    dearest_request: f64,
    dearest_comparison: Option<f64>,
    has_unknown_cost: bool,
}

impl Budget {
    /// `started` is how many trials the run paid for before it was resumed.
    pub fn new(options: &Options, jobs: usize, started: usize) -> Self {
        let max_trials = options.max_trials.map(usize::from);
        Self {
            max_trials,
            max_usd: options.max_cost,
            jobs,
            started,
            ..Self::default()
        }
    }

    /// Starts the work if the caps have room for the dearest of its kind so far, and gives the most that its
    /// agent may cost. `other` is what the run has spent outside its trials.
    pub fn start(
        &mut self,
        slot: Slot,
        work: Work,
        other: Spend,
    ) -> Result<Option<f64>, Unmeasured> {
        if let Some(max) = self
            .max_trials
            .filter(|max| work == Work::Trial && self.started >= *max)
        {
            return Err(Unmeasured::new(
                Cause::BudgetSpent,
                format!("--max-trials {max} was reached"),
            ));
        }
        // An agent notices that it is past its limit only after the request that took it there.
        let (dearest, overrun) = match work {
            Work::Trial => (
                self.dearest_agent + self.dearest_judge,
                self.dearest_request,
            ),
            Work::Judging => (self.dearest_judge, 0.0),
        };
        let room = self.room_for(dearest + overrun, other)?;
        self.started += usize::from(work == Work::Trial);
        let Some(room) = room else { return Ok(None) };
        // Work whose cost nothing hints at yet holds all there is, and so runs alone.
        let places = if dearest > 0.0 {
            self.jobs.saturating_sub(self.held.len()).max(1)
        } else {
            1
        };
        let share = (room / places as f64)
            .max(HEADROOM * dearest + overrun)
            .min(room);
        self.held.insert(slot, share);
        Ok(Some(share - self.dearest_judge - overrun))
    }

    /// Holds a share for comparing this trial with its baseline, in both orders. `None` if there is no room
    /// until one in flight has ended.
    pub fn start_comparison(&mut self, slot: Slot, other: Spend) -> Option<Result<(), Unmeasured>> {
        let share = self
            .dearest_comparison
            .unwrap_or(self.dearest_agent + self.dearest_judge);
        match self.room_for(share, other) {
            Ok(room) => self
                .held
                .extend(room.map(|room| (slot, room.min(HEADROOM * share)))),
            Err(_) if !self.held.is_empty() => return None,
            Err(fault) => return Some(Err(fault)),
        }
        Some(Ok(()))
    }

    pub fn finish_comparison(&mut self, slot: Slot, spend: Spend) {
        self.held.remove(&slot);
        self.add(spend);
        if let Some(usd) = spend.cost.known().filter(|usd| *usd > 0.0) {
            self.dearest_comparison = Some(self.dearest_comparison.unwrap_or(0.0).max(usd));
        }
    }

    fn room_for(&self, usd: f64, other: Spend) -> Result<Option<f64>, Unmeasured> {
        let Some(max) = self.max_usd else {
            return Ok(None);
        };
        let room =
            max - self.spent - other.cost.known().unwrap_or(0.0) - self.held.values().sum::<f64>();
        let detail = if self.has_unknown_cost {
            "the agent or the judge reports no cost, so --max-cost cannot be kept; use --max-trials"
                .to_owned()
        } else if room <= max * 1e-9 || room < usd {
            format!("going on could pass --max-cost {max}")
        } else {
            return Ok(Some(room));
        };
        Err(Unmeasured::new(Cause::BudgetSpent, detail))
    }

    /// A trial's charge covers its earlier ones, from before the run was resumed.
    pub fn finish(&mut self, slot: Slot, charge: Charge) {
        if self.max_usd.is_none() {
            return;
        }
        self.held.remove(&slot);
        self.has_unknown_cost |= charge.paid.is_none();
        self.dearest_agent = self.dearest_agent.max(charge.agent);
        self.dearest_judge = self.dearest_judge.max(charge.judge);
        self.dearest_request = self.dearest_request.max(charge.request);
        let paid = charge.paid.unwrap_or(0.0);
        self.spent += paid - self.charged.insert(slot, paid).unwrap_or(0.0);
    }

    /// For what belongs to no trial.
    pub fn add(&mut self, spend: Spend) {
        self.spent += spend.cost.known().unwrap_or(0.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn slot(case: usize) -> Slot {
        Slot {
            suite: 0,
            arm: 0,
            case,
            repeat: 0,
        }
    }

    fn charge(agent: f64, judge: f64) -> Charge {
        Charge {
            paid: Some(agent + judge),
            agent,
            judge,
            request: 0.0,
        }
    }

    fn capped(usd: f64) -> Budget {
        Budget::new(
            &Options {
                max_cost: Some(usd),
                ..Options::default()
            },
            4,
            0,
        )
    }

    fn start_all(budget: &mut Budget, work: Work) -> Vec<f64> {
        (1..=4)
            .map_while(|case| {
                budget
                    .start(slot(case), work, Spend::NOTHING)
                    .ok()
                    .flatten()
            })
            .collect()
    }

    #[test]
    fn trials_in_flight_share_what_is_left_and_leave_room_for_their_judges() {
        let mut budget = capped(21.0);
        budget.finish(slot(0), charge(0.75, 0.25));
        assert_eq!(start_all(&mut budget, Work::Trial), [4.75; 4]);
    }

    #[test]
    fn fewer_run_at_once_near_the_cap() {
        let mut budget = capped(4.5);
        budget.finish(slot(0), charge(1.0, 0.0));
        assert_eq!(start_all(&mut budget, Work::Trial), [2.0, 1.5]);
    }

    #[test]
    fn room_is_kept_for_the_request_that_passes_a_trials_limit() {
        let limits = |cap| {
            let mut budget = capped(cap);
            budget.finish(
                slot(0),
                Charge {
                    request: 0.5,
                    ..charge(1.0, 0.0)
                },
            );
            start_all(&mut budget, Work::Trial)
        };
        assert_eq!(
            (limits(2.25), limits(2.75), limits(5.0)),
            (vec![], vec![1.25], vec![2.0, 1.0])
        );
    }

    #[test]
    fn judging_stored_trials_is_capped_too() {
        let mut budget = capped(1.0);
        assert_eq!(start_all(&mut budget, Work::Judging).len(), 1);
        budget.finish(
            slot(1),
            Charge {
                paid: Some(0.6),
                ..charge(5.0, 0.6)
            },
        );
        assert!(start_all(&mut budget, Work::Judging).is_empty());
    }

    #[test]
    fn comparisons_in_flight_count_against_the_cap() {
        let mut budget = capped(4.0);
        budget.finish(slot(0), charge(1.0, 0.0));
        let started = [1, 2, 3].map(|case| budget.start_comparison(slot(case), Spend::NOTHING));
        assert_eq!(started, [Some(Ok(())), Some(Ok(())), None]);
        for case in [1, 2] {
            budget.finish_comparison(
                slot(case),
                Spend {
                    cost: Cost::Exact(1.25),
                    ..Spend::NOTHING
                },
            );
        }
        assert!(matches!(
            budget.start_comparison(slot(3), Spend::NOTHING),
            Some(Err(_))
        ));
    }

    #[test]
    fn a_trial_that_ends_again_after_resuming_is_charged_once() {
        let mut budget = capped(10.0);
        budget.finish(slot(0), charge(4.0, 0.0));
        budget.finish(slot(0), charge(4.0, 1.0));
        assert_eq!(start_all(&mut budget, Work::Trial), [4.0]);
    }
}
