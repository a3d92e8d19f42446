//! A whole run as one file. Each trial and suite is a view that its address shows, so it needs no script.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use maud::{Markup, PreEscaped, html};
use skilltrial_core::text::count;
use skilltrial_core::{SuiteKind, TrialKey};

use super::overview::{overview, shows_suites_in_full};
use super::{
    PageLinks, RepeatPosition, RunView, STYLE, SuiteView, TrialOutput, parts, suite_page, trial,
};
use crate::words;

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-src data:; base-uri 'none'; form-action 'none'";
const MOST_TRIAL_VIEWS: usize = 500;
const MOST_BYTES: usize = 40 << 20;

/// The trials that the file holds.
struct Anchors(BTreeSet<RepeatPosition>);

impl PageLinks for Anchors {
    fn suite(&self, suite: usize, page: usize) -> Option<String> {
        (page == 0).then(|| format!("#suite-{suite}"))
    }

    fn trial(&self, spot: RepeatPosition) -> Option<String> {
        self.0.contains(&spot).then(|| format!("#{}", anchor(spot)))
    }
}

fn anchor(spot: RepeatPosition) -> String {
    format!("trial-{}-{}-{}", spot.suite, spot.case, spot.repeat)
}

/// `load` reads a stored trial. Of a large run, the trials that failed are kept first.
pub fn report(run: &RunView, load: &mut dyn FnMut(&TrialKey) -> Option<TrialOutput>) -> String {
    let mut spots: Vec<_> = run
        .suites()
        .flat_map(|suite| suite.spots().map(move |spot| (suite, spot)))
        .collect();
    spots.sort_by_cached_key(|(suite, spot)| {
        let candidate = suite
            .candidate()
            .and_then(|(arm, _)| arm.cases.get(spot.case));
        let status = candidate
            .and_then(|case| case.trials.get(spot.repeat as usize))
            .map(|trial| trial.status());
        (
            Reverse(status),
            spot.repeat,
            suite.planned.kind == SuiteKind::Trigger,
        )
    });
    let mut anchors = Anchors(
        spots
            .iter()
            .take(MOST_TRIAL_VIEWS)
            .map(|(_, spot)| *spot)
            .collect(),
    );
    let mut trials = String::new();
    for (suite, spot) in spots.iter().take(MOST_TRIAL_VIEWS) {
        if trials.len() > MOST_BYTES {
            anchors.0.remove(spot);
            continue;
        }
        let works: Vec<_> = suite
            .arms
            .iter()
            .map(|arm| load(&suite.key(*spot, arm.arm.id.name())?))
            .collect();
        let view = html! {
            article.view id=(anchor(*spot)) { (way_back(run, Some(*suite))) (trial(*suite, *spot, &works, &anchors, None)) }
        };
        trials += &view.into_string();
    }
    let main = html! {
        div #run {
            (overview(run, &anchors, html! {}))
            @if anchors.0.len() < spots.len() {
                p.faint {
                    "This file holds the transcripts of " (count(anchors.0.len(), "repeat")) " out of " (spots.len())
                    ", failed ones first. " code { "skilltrial serve" } " shows them all."
                }
            }
        }
        @for suite in run.suites().filter(|_| !shows_suites_in_full(run)) {
            article.view id={ "suite-" (suite.position) } { (way_back(run, None)) (suite_page(run, suite, &anchors, 0)) }
        }
        (PreEscaped(trials))
    };
    let head = html! { meta http-equiv="Content-Security-Policy" content=(POLICY); style { (PreEscaped(STYLE)) } };
    let title = format!(
        "{}: {}",
        parts::verdict_word(run.summary),
        words::run::heading(run.summary).unwrap_or_default()
    );
    parts::document(
        &title,
        head,
        html! { span.faint { "Report of " (parts::time(&run.manifest.plan.started_at)) } },
        main,
    )
}

fn way_back(run: &RunView, suite: Option<SuiteView>) -> Markup {
    html! {
        nav.crumbs {
            a href="#run" { "← Run" }
            @if let Some(suite) = suite {
                a href=[(!shows_suites_in_full(run)).then(|| format!("#suite-{}", suite.position))] { (suite.planned.id) }
            }
        }
    }
}
