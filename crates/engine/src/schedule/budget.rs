//! The caps on a whole run. Trials in flight count as spent.

use skilltrial_core::{Cause, Cost, Options, Spend, Unmeasured};

pub(crate) struct Budget {
    max_trials: Option<usize>,
    max_usd: Option<f64>,
    started: usize,
    finished: usize,
    spent: f64,
    dearest: f64,
    has_unknown_cost: bool,
}

impl Budget {
    pub fn new(options: &Options) -> Self {
        Self {
            max_trials: options.max_trials.map(usize::from),
            max_usd: options.max_cost,
            started: 0,
            finished: 0,
            spent: 0.0,
            dearest: 0.0,
            has_unknown_cost: false,
        }
    }

    /// Starts a trial if the caps have room for one as dear as the dearest so far, and gives the most that
    /// it may cost. `other` is what the run has spent outside its trials.
    pub fn start(&mut self, other: Spend) -> Result<Option<f64>, Unmeasured> {
        if let Some(max) = self.max_trials.filter(|max| self.started >= *max) {
            return Err(Unmeasured::new(Cause::BudgetSpent, format!("--max-trials {max} was reached")));
        }
        let room = self.has_room(other)?;
        self.started += 1;
        Ok(room)
    }

    /// What is left under the cap on cost, if there is one.
    pub fn has_room(&self, other: Spend) -> Result<Option<f64>, Unmeasured> {
        let Some(max) = self.max_usd else { return Ok(None) };
        let in_flight = (self.started - self.finished) as f64 * self.dearest;
        let room = max - self.spent - other.cost.known().unwrap_or(0.0) - in_flight;
        let detail = if self.has_unknown_cost {
            "the agent reports no cost, so --max-cost cannot be kept; use --max-trials".to_owned()
        } else if room <= 0.0 || room < self.dearest {
            format!("going on could pass --max-cost {max}")
        } else {
            return Ok(Some(room));
        };
        Err(Unmeasured::new(Cause::BudgetSpent, detail))
    }

    pub fn finish(&mut self, spend: Spend) {
        self.finished += 1;
        // A trial that was stopped by a signal has no cost of its own, and is taken to be as dear as any.
        let cost = match spend.cost {
            Cost::Exact(usd) => usd,
            Cost::AtLeast(usd) => usd.max(self.dearest),
            Cost::Unknown => self.dearest,
        };
        self.has_unknown_cost |= spend.cost == Cost::Unknown && spend.requests > 0 && self.dearest == 0.0;
        self.dearest = self.dearest.max(cost);
        self.spent += cost;
    }

    /// For grading that belongs to no paid trial.
    pub fn add(&mut self, spend: Spend) {
        self.spent += spend.cost.known().unwrap_or(0.0);
    }
}
