//! What a job is likely to take, before anything is spent.

use std::fmt;

use serde::Serialize;
use skilltrial_core::text::count;
use skilltrial_engine::Basis;
use skilltrial_report::number;

use crate::desk::AuthorSession;

const BYTES_PER_TOKEN: usize = 4;
/// A question's instructions, its schema and what it quotes besides the skill.
const USUAL_EXTRA_BYTES: usize = 6000;

#[derive(Clone, Debug, Serialize)]
pub struct Estimate {
    /// To the author's model, if no reply has to be asked for again.
    pub questions: usize,
    /// The input of all those questions, roughly.
    pub question_tokens: u64,
    /// What that input would cost. The answers come on top.
    pub question_usd: Option<f64>,
    /// At most.
    pub trials: usize,
    pub trial_tokens: Option<u64>,
    pub trial_usd: Option<f64>,
    /// With no earlier run to go by, the two figures above cover only each trial's first request.
    pub first_requests_only: bool,
    /// An earlier start of this job is continued, and what it paid for is not paid for again.
    pub continues: bool,
}

impl Estimate {
    /// `evidence_bytes` is what all the questions together show beyond the skill.
    pub(crate) fn of_questions(
        questions: usize,
        evidence_bytes: usize,
        desk: &AuthorSession<'_>,
    ) -> Self {
        let bytes = questions * (desk.reading.blocks().len() + USUAL_EXTRA_BYTES) + evidence_bytes;
        let tokens = bytes / BYTES_PER_TOKEN;
        Self {
            questions,
            question_tokens: tokens as u64,
            question_usd: (questions > 0)
                .then(|| desk.usd_per_token())
                .flatten()
                .map(|usd| usd * tokens as f64),
            trials: 0,
            trial_tokens: None,
            trial_usd: None,
            first_requests_only: false,
            continues: desk.continues(),
        }
    }

    /// Adds this many trials, each like those of `sample`.
    pub(crate) fn and_trials(self, trials: usize, sample: &skilltrial_engine::Estimate) -> Self {
        let scale = trials as f64 / sample.paid_trials().max(1) as f64;
        Self {
            trials,
            trial_tokens: sample.tokens.map(|tokens| (tokens as f64 * scale) as u64),
            trial_usd: sample.usd.map(|usd| usd * scale),
            first_requests_only: sample.basis == Basis::FirstRequests,
            ..self
        }
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tokens = |tokens: u64| format!("{} tokens", number::tokens(tokens as f64));
        let (questions, input) = (
            count(self.questions, "question"),
            tokens(self.question_tokens),
        );
        write!(
            formatter,
            "About {questions} to the model, with {input} of input"
        )?;
        if let Some(usd) = self.question_usd {
            write!(
                formatter,
                " ({}, and the answers on top)",
                number::dollars(usd)
            )?;
        }
        if self.trials > 0 {
            write!(formatter, ", and at most {}", count(self.trials, "trial"))?;
            let figures = self
                .trial_tokens
                .map(tokens)
                .into_iter()
                .chain(self.trial_usd.map(number::dollars));
            let basis = match self.first_requests_only {
                true => "for their first requests alone, before any caching",
                false => "going by earlier runs",
            };
            let figures = Vec::from_iter(figures);
            if !figures.is_empty() {
                write!(formatter, " ({} {basis})", figures.join(" and "))?;
            }
        }
        formatter.write_str(".")?;
        if self.continues {
            formatter
                .write_str(" What an earlier start paid for is used again; --fresh starts anew.")?;
        }
        Ok(())
    }
}
