//! What failed, with its evidence. The worst come first.

use std::collections::HashMap;

use skilltrial_core::text::{check_in_words, count};
use skilltrial_summary::{CaseSummary, CheckFailure, SuiteSummary};

use super::page::{TerminalPage, Tone, clip, width};
use crate::words::list;

const TEXT_COLUMN: usize = 15;
const MOST_CHECKS: usize = 3;

/// Each line shows how many of a request's trials went wrong.
pub(super) fn draw_triggers(page: &mut TerminalPage, suite: &SuiteSummary, most: usize) {
    let cap = page.cap(most);
    for (should_trigger, label, noun) in [
        (Some(true), "missed", "missed request"),
        (Some(false), "fired", "false firing"),
        (None, "failed", "failed request"),
    ] {
        let failures = suite
            .cases
            .iter()
            .flat_map(|case| case.failures.iter().map(move |failure| (case, failure)));
        let mut failures: Vec<_> = failures
            .filter(|(_, failure)| failure.should_trigger == should_trigger)
            .collect();
        failures.sort_by_key(|(_, failure)| failure.measured - failure.failed);
        for &(case, failure) in failures.iter().take(cap) {
            start(page, label, failure.failed, failure.measured);
            quote(page, &case.prompt);
            let mut notes = Vec::new();
            if let Some(skill) = &failure.skill
                && suite.checks.len() > 1
                && failure.skill != suite.skill
            {
                notes.push(format!("this check is on {skill}"));
            }
            if !failure.fired_instead.is_empty() {
                notes.push(format!("{} fired instead", list(&failure.fired_instead, 3)));
            }
            for note in notes {
                page.tab(TEXT_COLUMN)
                    .put(Tone::Faint, "→")
                    .gap(1)
                    .flow(Tone::Plain, &note);
            }
            if page.verbose {
                page.tab(TEXT_COLUMN)
                    .flow(Tone::Faint, &format!("id: {}", case.id));
            }
            if page.verbose || should_trigger.is_none() {
                evidence(page, TEXT_COLUMN, failure);
            }
        }
        page.more(TEXT_COLUMN, failures.len(), cap, noun);
    }
}

/// Each line shows how many of a case's trials failed. Cases that failed in the same way are shown
/// once.
pub(super) fn draw_tasks(page: &mut TerminalPage, cases: &[(&str, &CaseSummary)], most: usize) {
    let mut failing: Vec<_> = cases
        .iter()
        .filter(|(_, case)| !case.failures.is_empty())
        .collect();
    failing.sort_by_key(|(_, case)| case.passed);
    let mut groups: Vec<(&str, &CaseSummary, Vec<&str>)> = Vec::new();
    let mut group_numbers = HashMap::new();
    for &&(name, case) in &failing {
        let how: Vec<_> = case
            .failures
            .iter()
            .map(|failure| (&failure.check, &failure.evidence))
            .collect();
        let group_number = *group_numbers
            .entry((case.passed, case.measured, how))
            .or_insert(groups.len());
        match groups.get_mut(group_number) {
            Some((_, _, alike)) => alike.push(name),
            None => groups.push((name, case, Vec::new())),
        }
    }
    let mut shown = 0;
    for (name, case, alike) in groups.iter().take(page.cap(most)) {
        shown += 1 + alike.len();
        start(page, "failed", case.measured - case.passed, case.measured);
        let name = if page.verbose {
            (*name).to_owned()
        } else {
            clip(name, page.room().saturating_sub(20).max(20))
        };
        let room = if page.verbose {
            width(&case.prompt) + 2
        } else {
            16
        };
        page.put(Tone::Strong, &name).gap(2).need(room, TEXT_COLUMN);
        quote(page, &case.prompt);
        for failure in case.failures.iter().take(page.cap(MOST_CHECKS)) {
            check(page, failure);
        }
        page.more(4, case.failures.len(), page.cap(MOST_CHECKS), "check");
        if !alike.is_empty() {
            let alike = list(alike, page.cap(3));
            page.gap(4).flow(Tone::Faint, &format!("likewise {alike}"));
        }
    }
    page.more(2, failing.len(), shown, "failed case");
    let always_failing: Vec<&str> = failing
        .iter()
        .filter(|(_, case)| case.always_fails())
        .map(|(name, _)| *name)
        .collect();
    if !always_failing.is_empty() && !page.verbose {
        let text = format!(
            "{} failed in every repeat: {}",
            count(always_failing.len(), "case"),
            list(&always_failing, 3)
        );
        page.gap(2)
            .put(Tone::Faint, "·")
            .gap(1)
            .flow(Tone::Plain, &text);
    }
}

fn start(page: &mut TerminalPage, label: &str, part: usize, whole: usize) {
    // Checks can fail in partly graded trials, which are in no count.
    let share = if part > 0 {
        format!("{part}/{whole}")
    } else {
        String::new()
    };
    page.gap(2)
        .put(Tone::Bad, label)
        .right(TEXT_COLUMN - 2, Tone::Plain, &share)
        .gap(2);
}

fn quote(page: &mut TerminalPage, prompt: &str) {
    let prompt = if page.verbose {
        prompt.trim().to_owned()
    } else {
        clip(prompt, page.room().saturating_sub(2))
    };
    page.flow(Tone::Plain, &format!("\"{prompt}\""));
}

fn check(page: &mut TerminalPage, failure: &CheckFailure) {
    let description = failure
        .check
        .as_deref()
        .map_or("the trial was forfeited".to_owned(), check_in_words);
    let description = if page.verbose {
        description
    } else {
        clip(&description, 130)
    };
    let CheckFailure {
        failed, measured, ..
    } = failure;
    let times = if failed < measured {
        format!(" (in {failed} of {measured})")
    } else {
        String::new()
    };
    page.gap(4)
        .put(Tone::Bad, "✗")
        .gap(1)
        .flow(Tone::Plain, &format!("{description}{times}"));
    evidence(page, 6, failure);
}

fn evidence(page: &mut TerminalPage, indent: usize, failure: &CheckFailure) {
    for evidence in failure.evidence.iter().take(page.cap(1)) {
        page.gap(indent);
        if page.verbose {
            page.block(Tone::Faint, evidence);
        } else {
            let two_lines = (2 * page.room()).saturating_sub(12);
            page.flow(Tone::Faint, &clip(evidence, two_lines));
        }
    }
}
