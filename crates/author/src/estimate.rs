//! What a job is likely to take, before anything is spent.

use std::fmt;

use serde::Serialize;
use skilltrial_core::text::count;
use skilltrial_report::number;
use skilltrial_summary::{CostEstimate, EstimateBasis, UsdRange};

#[derive(Clone, Debug, Default, Serialize)]
pub struct AuthorEstimate {
    /// How many questions go to the author's model, if no reply has to be asked for again.
    pub questions: usize,
    /// The input of all those questions, roughly.
    pub question_tokens: u64,
    /// What that input would cost. The answers come on top.
    pub question_usd: Option<f64>,
    /// The most trials that the job may run.
    pub trials: usize,
    /// How many it usually runs, where that is far fewer. The likely cost is then of that many.
    pub usual_trials: Option<usize>,
    pub trial_tokens: Option<u64>,
    pub trial_usd: Option<UsdRange>,
    /// With no earlier run to go by, all but each trial's first request is assumed.
    pub is_assumed: bool,
    /// An earlier start of this job is continued, and what it paid for is not paid for again.
    pub continues: bool,
    /// That start had another agent, model or address, so its trials cannot be used.
    pub repeats_trials: bool,
}

impl AuthorEstimate {
    /// Adds this many trials, each like those of `sample`.
    pub(crate) fn with_trials(self, trials: usize, sample: &CostEstimate) -> Self {
        let scale = trials as f64 / sample.trials_to_run().max(1) as f64;
        Self {
            trials,
            trial_tokens: sample.tokens.map(|tokens| (tokens as f64 * scale) as u64),
            trial_usd: sample.usd.map(|usd| usd.times(scale)),
            is_assumed: sample.basis == EstimateBasis::FirstRequests,
            ..self
        }
    }

    /// Says that only this many of its trials are usually run.
    pub(crate) fn usually(self, trials: usize) -> Self {
        let share = trials as f64 / self.trials.max(1) as f64;
        Self {
            usual_trials: Some(trials),
            trial_tokens: self.trial_tokens.map(|all| (all as f64 * share) as u64),
            trial_usd: self.trial_usd.map(|all| UsdRange {
                high: all.high,
                ..all.times(share)
            }),
            ..self
        }
    }

    fn write_trials(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.usual_trials {
            Some(usual) => write!(out, ", and about {usual} trials ({} at most)", self.trials)?,
            None => write!(out, ", and at most {}", count(self.trials, "trial"))?,
        }
        let figures = [
            self.trial_tokens.map(tokens),
            self.trial_usd.map(number::dollar_range),
        ];
        let figures = Vec::from_iter(figures.into_iter().flatten());
        if figures.is_empty() {
            return Ok(());
        }
        let basis = if self.is_assumed {
            "assuming trials of usual length"
        } else {
            "going by earlier runs"
        };
        write!(out, ": {}, {basis}", figures.join(" and "))
    }
}

impl fmt::Display for AuthorEstimate {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let questions = count(self.questions, "request");
        let input = tokens(self.question_tokens);
        write!(out, "About {questions} to the model, with {input} of input")?;
        if let Some(usd) = self.question_usd {
            write!(out, " ({}, and the answers on top)", number::dollars(usd))?;
        }
        if self.trials > 0 {
            self.write_trials(out)?;
        }
        out.write_str(".")?;
        if self.repeats_trials {
            out.write_str(" An earlier start's replies are used again, but not its trials: the tests, flags, agent or provider's address have changed.")?;
        } else if self.continues {
            out.write_str(" What an earlier start paid for is used again; --fresh starts anew.")?;
        }
        Ok(())
    }
}

fn tokens(count: u64) -> String {
    format!("{} tokens", number::tokens(count as f64))
}
