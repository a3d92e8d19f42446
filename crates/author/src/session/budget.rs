//! What a job has spent on questions and trials together, against the run's caps.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;

use skilltrial_core::{Cause, Code, Cost, ModelSource, Options, Problem, Spend, Unmeasured};

use crate::error::AuthorError;

/// As in a resumed run, what an earlier start paid for counts against the caps.
pub struct SpendTracker {
    max_cost: Option<f64>,
    max_trials: Option<usize>,
    dearest_question: f64,
    has_unpriced_question: bool,
    pub spend: Spend,
    pub trials: usize,
    pub questions: usize,
    pub replayed: usize,
    pub models: BTreeSet<String>,
    pub model_source: Option<ModelSource>,
}

impl SpendTracker {
    pub fn new(options: &Options) -> Self {
        Self {
            max_cost: options.max_cost,
            max_trials: options.max_trials.map(usize::from),
            dearest_question: 0.0,
            has_unpriced_question: false,
            spend: Spend::NOTHING,
            trials: 0,
            questions: 0,
            replayed: 0,
            models: BTreeSet::new(),
            model_source: None,
        }
    }

    pub fn add_question(&mut self, spend: Spend) {
        self.questions += 1;
        self.spend = self.spend + spend;
        self.dearest_question = self.dearest_question.max(spend.cost.known().unwrap_or(0.0));
        self.has_unpriced_question |= spend.cost == Cost::Unknown && spend.requests > 0;
    }

    /// Whether there is room for a question as dear as the dearest so far.
    pub fn allow_question(&self) -> Result<(), AuthorError> {
        self.room_for(self.dearest_question).map(drop)
    }

    /// The caps of the next run.
    pub fn allow_run(&self) -> Result<Options, AuthorError> {
        let left = |max: usize| {
            NonZeroUsize::new(max.saturating_sub(self.trials))
                .ok_or_else(|| spent(format!("--max-trials {max} was reached")))
        };
        let max_trials = self.max_trials.map(left).transpose()?;
        Ok(Options {
            max_trials,
            max_cost: self.room_for(0.0)?,
            ..Options::default()
        })
    }

    /// The engine knows only what was left of the caps, so it would name figures that the user never gave.
    pub fn caps_reached(&self, fault: Unmeasured) -> AuthorError {
        match (self.allow_run(), self.max_cost) {
            (Err(stop), _) => stop,
            (Ok(_), Some(max)) if self.spend.cost != Cost::Unknown => could_pass(max),
            (Ok(_), Some(_)) => unpriced(),
            _ => AuthorError::Stopped(fault),
        }
    }

    fn room_for(&self, usd: f64) -> Result<Option<f64>, AuthorError> {
        let Some(max) = self.max_cost else {
            return Ok(None);
        };
        let room = max - self.spend.cost.known().unwrap_or(0.0);
        if self.has_unpriced_question {
            Err(unpriced())
        } else if room <= 0.0 || room < usd {
            Err(could_pass(max))
        } else {
            Ok(Some(room))
        }
    }
}

fn unpriced() -> AuthorError {
    let problem = Problem::error(
        Code::CostUnknown,
        "the agent reports no cost, so --max-cost cannot be kept",
    );
    problem
        .remedy("continue with --resume and without it; --max-trials caps the trials")
        .into()
}

fn could_pass(max_cost: f64) -> AuthorError {
    spent(format!("going on could pass --max-cost {max_cost}"))
}

fn spent(detail: String) -> AuthorError {
    AuthorError::Stopped(Unmeasured::new(Cause::BudgetSpent, detail))
}
