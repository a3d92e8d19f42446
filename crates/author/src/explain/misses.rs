//! The trigger requests on which the agent chose wrongly.

use std::cmp::Reverse;

use skilltrial_core::SuiteKind;
use skilltrial_summary::{CaseSummary, Summary};

use super::skill_run::suites_under_test;

/// The model and the reader are shown this many, under the same numbers.
pub const MOST_MISSES: usize = 40;

pub struct TriggerMiss<'s> {
    pub prompt: &'s str,
    pub what_happened: String,
    /// How many of its trials went wrong.
    pub wrong: usize,
    pub measured: usize,
}

/// Those that went wrong most often come first.
pub fn misses(summary: &Summary) -> Vec<TriggerMiss<'_>> {
    let cases = suites_under_test(summary, SuiteKind::Trigger).flat_map(|suite| &suite.cases);
    let mut misses = Vec::from_iter(cases.filter_map(miss_of));
    misses.sort_by_key(|miss| Reverse(miss.wrong));
    misses
}

fn miss_of(case: &CaseSummary) -> Option<TriggerMiss<'_>> {
    let failure = case
        .failures
        .iter()
        .find(|failure| failure.should_trigger.is_some())?;
    let what_happened = match (failure.should_trigger, failure.fired_instead.first()) {
        (Some(true), Some(rival)) => format!("missed, and {rival} fired"),
        (Some(true), None) => "missed".to_owned(),
        _ => "fired wrongly".to_owned(),
    };
    Some(TriggerMiss {
        prompt: &case.prompt,
        what_happened,
        wrong: failure.failed,
        measured: failure.measured,
    })
}
