//! Scores one request against thousands of texts.

use std::collections::HashMap;

use crate::terms::weight;
use crate::{Topic, cosine};

/// Texts by their terms, so that a request meets only those with which it shares one.
#[derive(Default)]
pub struct Index {
    texts_by_term: HashMap<String, Vec<usize>>,
    /// The weight of each text, in the order in which they were added.
    weights: Vec<f64>,
}

impl Index {
    pub fn add_text(&mut self, text: &str) {
        self.add(Topic::of(text));
    }

    /// What the description says that the skill is not for is left out.
    pub fn add_skill(&mut self, name: &str, description: &str) {
        self.add(Topic::of_skill(name, description));
    }

    /// The position and the [similarity](crate::similarity) of each text that shares a term.
    pub fn scores(&self, request: &str) -> impl Iterator<Item = (usize, f64)> {
        let request = Topic::of(request);
        let mut shared = vec![0.0; self.weights.len()];
        for term in &request.terms {
            let weight = weight(term);
            for &text in self.texts_by_term.get(term).into_iter().flatten() {
                shared[text] += weight;
            }
        }
        let sharing = shared.into_iter().enumerate().filter(|(_, it)| *it > 0.0);
        sharing
            .map(move |(text, shared)| (text, cosine(shared, self.weights[text], request.weight)))
    }

    fn add(&mut self, topic: Topic) {
        for term in topic.terms {
            let texts = self.texts_by_term.entry(term).or_default();
            texts.push(self.weights.len());
        }
        self.weights.push(topic.weight);
    }
}
