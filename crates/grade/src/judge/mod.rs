//! The checks that a model decides, and the other questions put to it.

pub mod blocks;
mod compare;
mod control;
mod dossier;
mod mask;
mod record;
mod reply;
mod rubric;
pub mod script;
mod statements;
mod view;
mod votes;

use std::ffi::OsString;

pub use compare::{Compared, Output, compare};
pub use control::{Control, ControlOutcome, control};
use reply::{is_unusable, second_chance};
use serde_json::Value;
use skilltrial_core::{Spend, Unmeasured};
use skilltrial_models::{Answer, Model, Question};
pub use view::reads_skill;

/// A reply that cannot be used is asked for again twice.
const ATTEMPTS: usize = 3;

#[derive(Clone, Copy)]
pub struct Judge<'a> {
    pub model: &'a dyn Model,
    /// How often each question is put. The majority stands.
    pub votes: u32,
    /// The arguments of a program that gets a PDF on stdin and prints what [`crate::pdf_text`] returns.
    pub pdf_reader: &'a [OsString],
}

/// A judge at work, with what it has spent so far.
pub struct Panel<'a> {
    judge: Judge<'a>,
    pub spend: Spend,
    /// The model that answered last.
    model: Option<String>,
}

impl<'a> Panel<'a> {
    pub fn new(judge: Judge<'a>) -> Self {
        Self {
            judge,
            spend: Spend::NOTHING,
            model: None,
        }
    }

    fn ask(&mut self, question: &Question) -> Result<Value, Unmeasured> {
        let Answer {
            value,
            model,
            spend,
            ..
        } = self.judge.model.ask(question);
        self.spend = self.spend + spend;
        self.model = Some(model);
        value.map_err(|fault| {
            Unmeasured::new(fault.cause, format!("asking the judge: {}", fault.detail))
        })
    }

    /// Asks until `read` can use the reply, telling the judge each time what was wrong.
    fn ask_until<T>(
        &mut self,
        question: &Question,
        read: impl Fn(Value) -> Result<T, Unmeasured>,
    ) -> Result<T, Unmeasured> {
        let mut result = self.ask(question).and_then(&read);
        for _ in 1..ATTEMPTS {
            let Some(fault) = result.as_ref().err().filter(|fault| is_unusable(fault)) else {
                break;
            };
            let prompt = question.prompt.clone() + &second_chance([fault]);
            result = self
                .ask(&Question {
                    prompt,
                    ..question.clone()
                })
                .and_then(&read);
        }
        result
    }
}

fn system_prompt(role: &str) -> String {
    format!("{role}\n{}", include_str!("prompts/data.txt"))
}
