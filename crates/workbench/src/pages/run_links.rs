//! The URLs of a run's pages, and the suite or trial that such a URL names.

use maud::{Markup, html};
use skilltrial_core::TrialKey;
use skilltrial_history::LoadedRun;
use skilltrial_report::html::{PageLinks, RepeatPosition, RunView, SuiteView, parts};

use crate::web::{PageError, PageRequest};

/// The URLs within the run that has this id.
#[derive(Clone, Copy)]
pub struct RunLinks<'a>(pub &'a str);

impl RunLinks<'_> {
    pub fn overview(self) -> String {
        format!("/runs/{}", self.0)
    }

    /// The page that shows one repeat of a case on every arm.
    pub fn review(self, position: RepeatPosition) -> String {
        self.for_repeat("trial", position)
    }

    /// The URL of an `action` on one trial, such as `note`.
    pub fn for_trial(self, action: &str, position: RepeatPosition, arm: usize) -> String {
        format!("{}&arm={arm}", self.for_repeat(action, position))
    }

    fn for_repeat(self, action: &str, position: RepeatPosition) -> String {
        format!(
            "/runs/{}/{action}?suite={}&case={}&repeat={}",
            self.0, position.suite, position.case, position.repeat
        )
    }
}

impl PageLinks for RunLinks<'_> {
    fn suite(&self, suite: usize, page: usize) -> Option<String> {
        Some(format!("/runs/{}/suite?suite={suite}&page={page}", self.0))
    }

    fn trial(&self, position: RepeatPosition) -> Option<String> {
        Some(self.review(position))
    }
}

/// The breadcrumbs down to a run, or to one of its suites.
pub fn crumbs(run: &LoadedRun, suite: Option<SuiteView>) -> Markup {
    let links = RunLinks(run.id());
    html! {
        nav.crumbs aria-label="Breadcrumbs" {
            a href="/runs" { "Runs" }
            a href=(links.overview()) { (parts::time(&run.stored.manifest.plan.started_at)) }
            @if let Some(suite) = suite {
                a href=[links.suite(suite.position, 0)] { (suite.planned.id) }
            }
        }
    }
}

/// The suite that the field `suite` names.
pub fn find_suite<'a>(
    view: &'a RunView,
    request: &PageRequest,
) -> Result<SuiteView<'a>, PageError> {
    request
        .number("suite")
        .and_then(|position| view.suites().nth(position))
        .ok_or_else(|| PageError::not_found("suite"))
}

/// The repeat that the fields `suite`, `case` and `repeat` name.
pub fn find_repeat<'a>(
    view: &'a RunView,
    request: &PageRequest,
) -> Result<(SuiteView<'a>, RepeatPosition), PageError> {
    let suite = find_suite(view, request)?;
    let (Some(case), Some(repeat)) = (request.number("case"), request.number("repeat")) else {
        return Err(PageError::not_found("trial"));
    };
    let position = suite.repeat_at(case, repeat);
    if suite.trials(position).next().is_none() {
        return Err(PageError::not_found("trial"));
    }
    Ok((suite, position))
}

/// The trial that those fields name together with `arm`.
pub fn find_trial(
    view: &RunView,
    request: &PageRequest,
) -> Result<(RepeatPosition, TrialKey), PageError> {
    let (suite, position) = find_repeat(view, request)?;
    let key = request
        .number::<usize>("arm")
        .and_then(|arm| suite.arms.get(arm))
        .and_then(|trials| suite.key(position, trials.arm.id.name()))
        .ok_or_else(|| PageError::not_found("trial"))?;
    Ok((position, key))
}
