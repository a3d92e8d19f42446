//! A whole run as one file. Each trial and each suite is a view that the URL's fragment brings up,
//! so the file needs no script.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use maud::{Markup, PreEscaped, html};
use skilltrial_ablation::Coverage;
use skilltrial_audit::Audit;
use skilltrial_core::text::count;
use skilltrial_core::{SuiteKind, TrialKey};

use super::overview::{overview, shows_suites_in_full};
use super::{
    PageLinks, RepeatPosition, RunView, STYLE, SuiteView, TrialOutput, parts, suite_page, trial,
};
use crate::words;

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; \
    frame-src data:; base-uri 'none'; form-action 'none'";
const MOST_TRIAL_VIEWS: usize = 500;
const MOST_TRIAL_BYTES: usize = 40 << 20;

/// `load` reads a stored trial. Of a large run, the file holds the trials that failed first.
pub fn report(run: &RunView, load: &mut dyn FnMut(&TrialKey) -> Option<TrialOutput>) -> String {
    let repeats = repeats_worst_first(run);
    let (trial_views, anchors) = trial_views(run, &repeats, load);
    let main = html! {
        div #run {
            (overview(run, &anchors, html! {}))
            @if anchors.0.len() < repeats.len() {
                p.faint {
                    "This file holds the transcripts of " (count(anchors.0.len(), "repeat"))
                    " out of " (repeats.len()) ", failed ones first. "
                    code { "skilltrial serve" } " shows them all."
                }
            }
        }
        @if !shows_suites_in_full(run) {
            @for suite in run.suites() {
                article.view id={ "suite-" (suite.position) } {
                    (crumbs(run, None, &anchors))
                    (suite_page(run, suite, &anchors, 0))
                }
            }
        }
        (trial_views)
    };
    let bar = html! { span.faint { "Report of " (parts::time(&run.manifest.plan.started_at)) } };
    let heading = words::run::heading(run.summary).unwrap_or_default();
    let title = format!("{}: {heading}", parts::verdict_word(run.summary));
    parts::document(&title, head(), bar, main)
}

/// The result of `ablate` as a file of its own.
pub fn coverage_report(coverage: &Coverage) -> String {
    let title = format!("Parts of {}", coverage.skill);
    parts::document(&title, head(), html! {}, super::coverage::section(coverage))
}

/// An audit as a file of its own.
pub fn audit_report(audit: &Audit) -> String {
    let main = super::audit::section(audit);
    parts::document("Audit of skills", head(), html! {}, main)
}

fn head() -> Markup {
    html! {
        meta http-equiv="Content-Security-Policy" content=(POLICY);
        style { (PreEscaped(STYLE)) }
    }
}

/// Among repeats that went equally well, earlier ones come first, and tasks before triggers.
fn repeats_worst_first<'a>(run: &'a RunView) -> Vec<(SuiteView<'a>, RepeatPosition)> {
    let mut repeats = Vec::new();
    for suite in run.suites() {
        repeats.extend(suite.repeats().map(|position| (suite, position)));
    }
    repeats.sort_by_cached_key(|(suite, position)| {
        let on_candidate = suite
            .candidate()
            .and_then(|(arm, _)| position.trial_in(arm));
        let status = on_candidate.map(|trial| trial.status());
        let is_trigger = suite.planned.kind == SuiteKind::Trigger;
        (Reverse(status), position.repeat, is_trigger)
    });
    repeats
}

/// The views of as many of the repeats as fit in the file, and the anchors of those.
fn trial_views(
    run: &RunView,
    repeats: &[(SuiteView, RepeatPosition)],
    load: &mut dyn FnMut(&TrialKey) -> Option<TrialOutput>,
) -> (Markup, Anchors) {
    let wanted = || repeats.iter().copied().take(MOST_TRIAL_VIEWS);
    let mut anchors = Anchors(wanted().map(|(_, position)| position).collect());
    let mut views = String::new();
    for (suite, position) in wanted() {
        if views.len() > MOST_TRIAL_BYTES {
            anchors.0.remove(&position);
            continue;
        }
        let mut outputs = Vec::new();
        for arm in suite.arms {
            let key = suite.key(position, arm.arm.id.name());
            outputs.push(key.and_then(|key| load(&key)));
        }
        let view = html! {
            article.view id=(anchor(position)) {
                (crumbs(run, Some(suite), &anchors))
                (trial(suite, position, &outputs, &anchors, None))
            }
        };
        views += &view.into_string();
    }
    (PreEscaped(views), anchors)
}

fn crumbs(run: &RunView, suite: Option<SuiteView>, anchors: &Anchors) -> Markup {
    html! {
        nav.crumbs {
            a href="#run" { "← Run" }
            @if let Some(suite) = suite {
                @if shows_suites_in_full(run) {
                    a { (suite.planned.id) }
                } @else {
                    a href=[anchors.suite(suite.position, 0)] { (suite.planned.id) }
                }
            }
        }
    }
}

/// The links within the file, which holds the views of only these repeats.
struct Anchors(BTreeSet<RepeatPosition>);

impl PageLinks for Anchors {
    fn suite(&self, suite: usize, page: usize) -> Option<String> {
        (page == 0).then(|| format!("#suite-{suite}"))
    }

    fn trial(&self, position: RepeatPosition) -> Option<String> {
        let is_in_file = self.0.contains(&position);
        is_in_file.then(|| format!("#{}", anchor(position)))
    }
}

fn anchor(position: RepeatPosition) -> String {
    format!(
        "trial-{}-{}-{}",
        position.suite, position.case, position.repeat
    )
}
