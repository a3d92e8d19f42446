//! Asks a judge, asks again if its reply cannot be used, and counts what that costs.

use serde_json::Value;
use skilltrial_core::{Cause, Spend, Unmeasured};
use skilltrial_models::Question;

use super::blocks;
use super::reply::{is_unusable, retry_note};
use crate::trial::Judge;

/// A reply that cannot be used is asked for again twice.
pub const ATTEMPTS: usize = 3;

/// A judge at work, with what it has spent so far.
pub struct JudgeSession<'a> {
    pub judge: Judge<'a>,
    pub spend: Spend,
    /// The model that answered last.
    pub model: Option<String>,
}

impl<'a> JudgeSession<'a> {
    pub fn new(judge: Judge<'a>) -> Self {
        Self {
            judge,
            spend: Spend::NOTHING,
            model: None,
        }
    }

    pub fn ask(&mut self, question: &Question) -> Result<Value, Unmeasured> {
        let answer = self.ask_once(question);
        let is_rejected = answer
            .as_ref()
            .is_err_and(|fault| fault.cause == Cause::RequestRejected);
        if !is_rejected || question.images.is_empty() {
            return answer;
        }
        // A model that takes no pictures can still decide most checks.
        let gap = "none of the images could be attached";
        self.ask_once(&Question {
            prompt: question.prompt.clone() + &blocks::write(blocks::GAPS, gap),
            images: Vec::new(),
            ..question.clone()
        })
    }

    fn ask_once(&mut self, question: &Question) -> Result<Value, Unmeasured> {
        let answer = self.judge.model.ask(question);
        self.spend = self.spend + answer.spend;
        self.model = Some(answer.model);
        answer.value.map_err(|fault| {
            Unmeasured::new(fault.cause, format!("asking the judge: {}", fault.detail))
        })
    }

    /// Asks until `read` can use the reply, telling the judge each time what was wrong.
    pub fn ask_until<T>(
        &mut self,
        question: &Question,
        read: impl Fn(Value) -> Result<T, Unmeasured>,
    ) -> Result<T, Unmeasured> {
        let mut result = self.ask(question).and_then(&read);
        for _ in 1..ATTEMPTS {
            let fault = match &result {
                Err(fault) if is_unusable(fault) => fault,
                _ => break,
            };
            let mut retry = question.clone();
            retry.prompt += &retry_note([fault]);
            result = self.ask(&retry).and_then(&read);
        }
        result
    }
}

/// The judge's instructions for one `role`, followed by those that all roles share.
pub fn system_prompt(role: &str) -> String {
    format!("{role}\n{}", include_str!("prompts/data.txt"))
}
