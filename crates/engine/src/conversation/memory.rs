//! What the simulated user of one case has said, so that every arm and repeat hears the same.

use std::collections::HashMap;

use skilltrial_core::Transcript;

use super::exchange::{Exchange, exchanges, questions_in};
use crate::hash;

#[derive(Default)]
pub(crate) struct Memory {
    /// `None` ended the conversation.
    answers: HashMap<String, Option<String>>,
    pub(super) precedents: Vec<Exchange>,
}

/// A question is the same wherever it comes up, but asking it again needs a new answer. What to say to
/// anything else depends on all that went before.
pub(super) fn key(asked: &str, through_tool: bool, so_far: &[Exchange]) -> String {
    let plain = |text: &str| text.to_lowercase().split_whitespace().collect::<String>();
    let (own, earlier) = (
        plain(asked),
        so_far
            .iter()
            .map(|it| plain(&it.asked))
            .filter(|it| !it.is_empty()),
    );
    if through_tool || !questions_in(asked).is_empty() {
        hash::of(&(&own, earlier.filter(|it| *it == own).count()))
    } else {
        hash::of(&(&own, Vec::from_iter(earlier), so_far.is_empty()))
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

    pub(super) fn recall(&self, key: &str) -> Option<Option<String>> {
        self.answers.get(key).cloned()
    }

    pub(super) fn keep(
        &mut self,
        key: String,
        asked: &str,
        through_tool: bool,
        answer: Option<String>,
    ) {
        self.answers.entry(key).or_insert_with(|| {
            let exchange = answer.clone().map(|answer| Exchange {
                asked: asked.to_owned(),
                answer,
                through_tool,
            });
            self.precedents.extend(exchange);
            answer
        });
    }
}
