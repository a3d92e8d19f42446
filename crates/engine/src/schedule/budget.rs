//! Keeps spending within the caps.
//!
//! Work in flight holds a share of the money that is left, and an agent is stopped when its share
//! is spent. A skill with caps of its own has an account beside the run's, and both must have room.

use std::collections::BTreeMap;

use skilltrial_core::{Caps, Cause, RunSettings, Spend, TrialResult, Unmeasured};

use super::charge::Charge;

/// A share has room for this many of the dearest work so far, so that little is stopped half done.
const HEADROOM: f64 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Work {
    /// The agent runs, and then the judge if the case has one.
    Trial,
    /// Only the judge runs, on a stored trial.
    Judging,
    /// The judge compares two trials, in both orders.
    Comparison,
    /// A model is asked something outside any run.
    Question,
}

/// One budget can serve several runs, whose caps then hold for all of them together.
pub struct Budget {
    whole: Account,
    by_skill: BTreeMap<String, Account>,
}

/// The share that one piece of work holds until it is settled.
#[derive(Debug)]
pub(crate) struct Reservation {
    work: Work,
    skill: Option<String>,
    held: f64,
    /// The most that the work's agent may cost, in US dollars.
    pub cost_limit: Option<f64>,
}

#[derive(Debug)]
pub(crate) enum CapReached {
    /// No further work can start.
    OfRun(Unmeasured),
    /// Other skills' work can still start.
    OfSkill(Unmeasured),
}

impl CapReached {
    pub fn into_fault(self) -> Unmeasured {
        match self {
            Self::OfRun(fault) | Self::OfSkill(fault) => fault,
        }
    }
}

impl Budget {
    pub fn new(settings: &RunSettings) -> Self {
        let skill_caps = settings.skill_caps.iter();
        let by_skill = skill_caps
            .map(|(skill, caps)| (skill.clone(), Account::new(*caps, Some(skill.clone()))));
        Self {
            whole: Account::new(settings.caps, None),
            by_skill: by_skill.collect(),
        }
    }

    /// A budget in which no skill has caps of its own.
    pub fn with_caps(caps: Caps) -> Self {
        Self {
            whole: Account::new(caps, None),
            by_skill: BTreeMap::new(),
        }
    }

    /// Whether the run's caps leave room for another trial.
    pub fn allow_trial(&self) -> Result<(), Unmeasured> {
        self.whole.share_for(Work::Trial, 1).map(drop)
    }

    /// Whether the run's cap on trials is reached.
    pub fn is_out_of_trials(&self) -> bool {
        let account = &self.whole;
        account
            .caps
            .max_trials
            .is_some_and(|max| account.trials_started >= max)
    }

    /// Whether a cap on cost cannot be kept, because some request had no price.
    pub fn has_unknown_cost(&self) -> bool {
        self.whole.caps.max_cost.is_some() && self.whole.has_unknown_cost
    }

    /// Counts a question that was paid for earlier, as by a job that is now being continued.
    pub fn add_question(&mut self, spend: Spend) {
        self.add(Work::Question, None, Charge::of_requests(spend));
    }

    /// Counts the trials and other requests of a run that was paid for earlier.
    pub fn add_run(&mut self, results: &[TrialResult], other_spend: Spend) {
        for result in results {
            self.add(Work::Trial, None, Charge::of_trial(result, None));
            if !result.reused {
                self.add_started_trial(None);
            }
        }
        self.add_overhead(None, other_spend);
    }

    /// Counts what belongs to no piece of work, as far as its cost is known.
    pub(crate) fn add_overhead(&mut self, skill: Option<&str>, spend: Spend) {
        for account in self.accounts(skill) {
            account.spent += spend.usd_at_least();
        }
    }

    pub(crate) fn add_started_trial(&mut self, skill: Option<&str>) {
        for account in self.accounts(skill) {
            account.trials_started += 1;
        }
    }

    /// Counts work that holds no reservation.
    pub(crate) fn add(&mut self, work: Work, skill: Option<&str>, charge: Charge) {
        for account in self.accounts(skill) {
            account.add(work, charge);
        }
    }

    /// Holds a share for the work, if the caps have room for the dearest of its kind so far.
    /// `jobs` is how many pieces of work may be in flight at once.
    pub(crate) fn reserve(
        &mut self,
        work: Work,
        skill: Option<&str>,
        jobs: usize,
    ) -> Result<Reservation, CapReached> {
        let of_run = self
            .whole
            .share_for(work, jobs)
            .map_err(CapReached::OfRun)?;
        let of_skill = match skill.and_then(|skill| self.by_skill.get(skill)) {
            Some(account) => account.share_for(work, jobs).map_err(CapReached::OfSkill)?,
            None => None,
        };
        let shares = || of_run.iter().chain(&of_skill);
        let held = shares().map(|share| share.usd).reduce(f64::min);
        let held = held.unwrap_or(0.0);
        for account in self.accounts(skill) {
            account.held += held;
            account.holders += 1;
        }
        if work == Work::Trial {
            self.add_started_trial(skill);
        }
        Ok(Reservation {
            work,
            skill: skill.map(str::to_owned),
            held,
            cost_limit: shares().map(|share| share.for_agent).reduce(f64::min),
        })
    }

    /// Replaces a reservation by what its work really cost.
    pub(crate) fn settle(&mut self, reservation: Reservation, charge: Charge) {
        for account in self.accounts(reservation.skill.as_deref()) {
            account.holders -= 1;
            account.held -= reservation.held;
            account.add(reservation.work, charge);
        }
    }

    fn accounts(&mut self, skill: Option<&str>) -> impl Iterator<Item = &mut Account> {
        let of_skill = skill.and_then(|skill| self.by_skill.get_mut(skill));
        [&mut self.whole].into_iter().chain(of_skill)
    }
}

/// The spending under one pair of caps. Amounts are in US dollars.
#[derive(Default)]
struct Account {
    caps: Caps,
    /// The skill whose caps these are, unless they are the run's.
    skill: Option<String>,
    trials_started: usize,
    spent: f64,
    held: f64,
    holders: usize,
    dearest: Dearest,
    has_unknown_cost: bool,
}

/// The highest cost so far of each kind.
#[derive(Default)]
struct Dearest {
    agent: f64,
    judge: f64,
    request: f64,
    comparison: f64,
    question: f64,
}

struct Share {
    usd: f64,
    /// The part that is left for the agent, after room is kept for the judge.
    for_agent: f64,
}

impl Account {
    fn new(caps: Caps, skill: Option<String>) -> Self {
        Self {
            caps,
            skill,
            ..Self::default()
        }
    }

    fn add(&mut self, work: Work, charge: Charge) {
        let paid = charge.paid.unwrap_or(0.0);
        self.spent += paid;
        self.has_unknown_cost |= charge.paid.is_none();
        let dearest = &mut self.dearest;
        match work {
            Work::Trial | Work::Judging => {
                dearest.agent = dearest.agent.max(charge.agent);
                dearest.judge = dearest.judge.max(charge.judge);
                dearest.request = dearest.request.max(charge.request);
            }
            Work::Comparison => dearest.comparison = dearest.comparison.max(paid),
            Work::Question => dearest.question = dearest.question.max(paid),
        }
    }

    /// It is `None` without a cap on cost.
    fn share_for(&self, work: Work, jobs: usize) -> Result<Option<Share>, Unmeasured> {
        if let Some(max) = self.caps.max_trials
            && work == Work::Trial
            && self.trials_started >= max
        {
            return Err(spent(format!(
                "{} was reached",
                self.cap("max_trials", max)
            )));
        }
        let Some(max) = self.caps.max_cost else {
            return Ok(None);
        };
        if self.has_unknown_cost {
            return Err(spent(
                "the agent or the judge reports no cost, so --max-cost cannot be kept; \
                 use --max-trials"
                    .to_owned(),
            ));
        }
        let expected = self.expected_cost(work);
        // An agent notices that it is past its limit only after the request that took it there.
        let overrun = if work == Work::Trial {
            self.dearest.request
        } else {
            0.0
        };
        let room = max - self.spent - self.held;
        if room <= max * 1e-9 || room < expected + overrun {
            let cap = self.cap("max_cost", max);
            return Err(spent(format!("going on could pass {cap}")));
        }
        let wanted = if expected == 0.0 {
            // Nothing hints at this work's cost yet, so it holds all there is and runs alone.
            room
        } else if work == Work::Comparison {
            HEADROOM * expected
        } else {
            let free_places = jobs.saturating_sub(self.holders).max(1);
            (room / free_places as f64).max(HEADROOM * expected + overrun)
        };
        let usd = wanted.min(room);
        Ok(Some(Share {
            usd,
            for_agent: usd - self.dearest.judge - overrun,
        }))
    }

    fn expected_cost(&self, work: Work) -> f64 {
        let dearest = &self.dearest;
        match work {
            Work::Comparison if dearest.comparison > 0.0 => dearest.comparison,
            Work::Trial | Work::Comparison => dearest.agent + dearest.judge,
            Work::Judging => dearest.judge,
            Work::Question => dearest.question,
        }
    }

    /// Names a cap as the user would have set it.
    fn cap(&self, key: &str, value: impl std::fmt::Display) -> String {
        match &self.skill {
            Some(skill) => format!("`{key}: {value}` of {skill}"),
            None => format!("--{} {value}", key.replace('_', "-")),
        }
    }
}

fn spent(detail: String) -> Unmeasured {
    Unmeasured::new(Cause::BudgetSpent, detail)
}

#[cfg(test)]
mod tests {
    use skilltrial_core::Cost;

    use super::*;

    const JOBS: usize = 4;

    fn charge(agent: f64, judge: f64) -> Charge {
        Charge {
            paid: Some(agent + judge),
            agent,
            judge,
            request: 0.0,
        }
    }

    fn account(usd: f64, skill: Option<&str>) -> Account {
        let caps = Caps {
            max_cost: Some(usd),
            max_trials: None,
        };
        Account::new(caps, skill.map(str::to_owned))
    }

    /// A budget in which one trial has ended.
    fn capped(usd: f64, first: Charge) -> Budget {
        let mut budget = Budget {
            whole: account(usd, None),
            by_skill: BTreeMap::new(),
        };
        budget.add(Work::Trial, None, first);
        budget
    }

    fn reserve_all(budget: &mut Budget, work: Work) -> Vec<Reservation> {
        (0..JOBS)
            .map_while(|_| budget.reserve(work, None, JOBS).ok())
            .collect()
    }

    fn cost_limits(mut budget: Budget) -> Vec<f64> {
        let reservations = reserve_all(&mut budget, Work::Trial);
        reservations
            .iter()
            .flat_map(|held| held.cost_limit)
            .collect()
    }

    #[test]
    fn trials_in_flight_share_what_is_left_and_leave_room_for_their_judges() {
        assert_eq!(cost_limits(capped(21.0, charge(0.75, 0.25))), [4.75; 4]);
    }

    #[test]
    fn fewer_run_at_once_near_the_cap() {
        assert_eq!(cost_limits(capped(4.5, charge(1.0, 0.0))), [2.0, 1.5]);
    }

    #[test]
    fn room_is_kept_for_the_request_that_passes_a_trials_limit() {
        let first = Charge {
            request: 0.5,
            ..charge(1.0, 0.0)
        };
        let limits = [2.25, 2.75, 5.0].map(|cap| cost_limits(capped(cap, first)));
        assert_eq!(limits, [vec![], vec![1.25], vec![2.0, 1.0]]);
    }

    #[test]
    fn judging_stored_trials_is_capped_too() {
        let mut budget = capped(1.0, Charge::NOTHING);
        let mut started = reserve_all(&mut budget, Work::Judging);
        assert_eq!(started.len(), 1);
        let judged = Charge {
            paid: Some(0.6),
            ..charge(5.0, 0.6)
        };
        budget.settle(started.remove(0), judged);
        assert!(reserve_all(&mut budget, Work::Judging).is_empty());
    }

    #[test]
    fn comparisons_in_flight_count_against_the_cap() {
        let mut budget = capped(4.0, charge(1.0, 0.0));
        let started = reserve_all(&mut budget, Work::Comparison);
        assert_eq!(started.len(), 2);
        for reservation in started {
            let spend = Spend {
                cost: Cost::Exact(1.25),
                ..Spend::NOTHING
            };
            budget.settle(reservation, Charge::of_requests(spend));
        }
        assert!(budget.reserve(Work::Comparison, None, JOBS).is_err());
    }

    #[test]
    fn a_trial_that_ends_again_after_resuming_is_charged_once() {
        let mut budget = capped(10.0, charge(4.0, 0.0));
        budget.add(Work::Judging, None, charge(4.0, 1.0).plus(-4.0));
        assert_eq!(cost_limits(budget), [4.0]);
    }

    #[test]
    fn a_skills_own_cap_limits_that_skill_alone() {
        let mut budget = capped(100.0, Charge::NOTHING);
        budget
            .by_skill
            .insert("pdf".into(), account(1.5, Some("pdf")));
        let first = budget.reserve(Work::Trial, Some("pdf"), JOBS).unwrap();
        assert_eq!(first.cost_limit, Some(1.5));
        budget.settle(first, charge(1.0, 0.0));
        let Err(CapReached::OfSkill(fault)) = budget.reserve(Work::Trial, Some("pdf"), JOBS) else {
            panic!("the skill's cap was not kept");
        };
        assert_eq!(fault.detail, "going on could pass `max_cost: 1.5` of pdf");
        assert!(budget.reserve(Work::Trial, Some("csv"), JOBS).is_ok());
    }
}
