//! What the simulated user of one case has said, so that every arm and repeat hears the same.

use std::collections::HashMap;

use skilltrial_core::Transcript;

use super::exchange::{Exchange, exchanges, questions_in};
use crate::hash;

#[derive(Default)]
pub(crate) struct Memory {
    /// The answers by their [`key`]. `None` means that the user ended the conversation.
    answers: HashMap<String, Option<String>>,
    /// The same answers in order, which the model is shown so that it stays consistent.
    pub(super) precedents: Vec<Exchange>,
}

/// Identifies a point in a conversation. A question is the same wherever it comes up, though asking
/// it twice needs a second answer. The reply to anything else depends on all that went before.
pub(super) fn key(asked: &str, through_tool: bool, so_far: &[Exchange]) -> String {
    let normalise = |text: &str| text.to_lowercase().split_whitespace().collect::<String>();
    let own = normalise(asked);
    let mut earlier = Vec::from_iter(so_far.iter().map(|exchange| normalise(&exchange.asked)));
    earlier.retain(|asked| !asked.is_empty());
    if through_tool || !questions_in(asked).is_empty() {
        let times_asked = earlier.iter().filter(|asked| **asked == own).count();
        hash::of(&(&own, times_asked))
    } else {
        hash::of(&(&own, earlier, so_far.is_empty()))
    }
}

impl Memory {
    /// Takes in a stored trial that this run reuses.
    pub fn learn(&mut self, transcript: &Transcript) {
        let mut so_far = Vec::new();
        for exchange in exchanges(transcript) {
            let key = key(&exchange.asked, exchange.through_tool, &so_far);
            self.keep(
                key,
                &exchange.asked,
                exchange.through_tool,
                Some(exchange.answer.clone()),
            );
            so_far.push(exchange);
        }
    }

    pub(super) fn answer_to(&self, key: &str) -> Option<&Option<String>> {
        self.answers.get(key)
    }

    /// The first answer for a key stands.
    pub(super) fn keep(
        &mut self,
        key: String,
        asked: &str,
        through_tool: bool,
        answer: Option<String>,
    ) {
        if self.answers.contains_key(&key) {
            return;
        }
        if let Some(answer) = &answer {
            self.precedents.push(Exchange {
                asked: asked.to_owned(),
                answer: answer.clone(),
                through_tool,
            });
        }
        self.answers.insert(key, answer);
    }
}
