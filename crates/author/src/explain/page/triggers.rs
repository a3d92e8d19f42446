//! The section on triggers: their rates, the misses, and the likely causes.

use skilltrial_core::text::shorten;
use skilltrial_core::{Metric, SuiteKind};
use skilltrial_report::MarkdownPage;
use skilltrial_summary::Summary;

use super::words::{MODEL_WRITTEN, rate, table_with};
use crate::explain::advice::MissCause;
use crate::explain::misses::{MOST_MISSES, TriggerMiss, misses};
use crate::explain::skill_run::suites_under_test;

pub fn write(page: &mut MarkdownPage, summary: &Summary, causes: &[MissCause]) {
    let mut rows = table_with(&[
        "Suite",
        "Accuracy",
        "Fires when it should",
        "Quiet when it should",
    ]);
    for suite in suites_under_test(summary, SuiteKind::Trigger) {
        rows.push(vec![
            suite.id.clone(),
            rate(suite, Metric::Accuracy),
            rate(suite, Metric::recall_yes()),
            rate(suite, Metric::recall_no()),
        ]);
    }
    if rows.len() == 1 {
        return;
    }
    page.heading(2, "Triggers");
    page.table(&rows);
    write_misses(page, &misses(summary));
    let heading = format!("Likely causes {MODEL_WRITTEN}");
    page.list(Some((3, &heading)), causes.iter().map(describe_cause));
}

fn write_misses(page: &mut MarkdownPage, misses: &[TriggerMiss<'_>]) {
    if misses.is_empty() {
        return;
    }
    let mut rows = table_with(&["#", "Request", "What happened", "How often"]);
    for (number, miss) in (1..=MOST_MISSES).zip(misses) {
        rows.push(vec![
            number.to_string(),
            shorten(miss.prompt, 160),
            miss.what_happened.clone(),
            format!("{}/{}", miss.wrong, miss.measured),
        ]);
    }
    page.table(&rows);
    if misses.len() > MOST_MISSES {
        page.paragraph(&format!("… and {} more.", misses.len() - MOST_MISSES));
    }
}

fn describe_cause(cause: &MissCause) -> String {
    let noun = if cause.requests.len() > 1 {
        "Requests"
    } else {
        "Request"
    };
    let numbers = Vec::from_iter(cause.requests.iter().map(usize::to_string));
    let mut text = format!("{noun} {}: {}", numbers.join(", "), cause.cause);
    if !cause.quote.is_empty() {
        text += &format!(" The description says “{}”.", cause.quote);
    }
    text
}
