//! Words and table cells that several sections share.

use skilltrial_core::Metric;
use skilltrial_report::number;
use skilltrial_summary::{Direction, SuiteSummary};

/// This marks whatever is the model's opinion.
pub const MODEL_WRITTEN: &str = "(model-written)";
/// This stands where the model gave no answer, or one whose quote was not found.
pub const UNVERIFIED: &str = "no verified answer";

/// A table that has only its header so far.
pub fn table_with(header: &[&str]) -> Vec<Vec<String>> {
    vec![header.iter().map(|title| (*title).to_owned()).collect()]
}

pub fn rate(suite: &SuiteSummary, metric: Metric) -> String {
    suite
        .metrics
        .get(metric)
        .map_or(number::UNDEFINED.to_owned(), number::rate)
}

pub fn direction(direction: Direction) -> &'static str {
    match direction {
        Direction::Better => "better",
        Direction::Worse => "worse",
        Direction::NotShown => "no difference shown",
    }
}
