//! How one test went in the newest run that had it, and what that usually means.

use std::collections::HashMap;

use maud::{Markup, html};
use skilltrial_core::text::{one_line, shorten};
use skilltrial_core::{ArmRole, Case, Cause, CheckKind};
use skilltrial_report::html::{Run, Spot, Suite, evidence, parts};
use skilltrial_report::words::{self, hint};
use skilltrial_summary::Status;
use skilltrial_summary::trials::CaseTrials;

use super::run::trial_href;
use crate::runs::LatestResult;

/// By request, since ids that are positions shift when a test is removed.
pub struct Results<'a> {
    run: &'a str,
    by_prompt: HashMap<&'a str, Vec<(Suite<'a>, usize)>>,
}

pub struct TestResult<'a> {
    case: Option<&'a Case>,
    /// `None` if the test has not run as it is now.
    ran: Option<GradedTrial<'a>>,
}

struct GradedTrial<'a> {
    suite: Suite<'a>,
    position: usize,
    trials: &'a CaseTrials<'a>,
    href: String,
}

impl<'a> Results<'a> {
    pub fn new(newest: Option<(&'a LatestResult, &'a Run<'a>)>) -> Self {
        let mut results = Self {
            run: "",
            by_prompt: HashMap::new(),
        };
        let Some((standing, run)) = newest else {
            return results;
        };
        results.run = &standing.run.id;
        for suite in run
            .suites()
            .filter(|suite| standing.suites.contains(&suite.position))
        {
            for (position, case) in suite.planned.cases.iter().enumerate() {
                results
                    .by_prompt
                    .entry(&case.prompt)
                    .or_default()
                    .push((suite, position));
            }
        }
        results
    }

    pub fn of(&self, case: Option<&'a Case>) -> TestResult<'a> {
        let find = |case: &Case| {
            let ran = |&(suite, position): &(Suite<'a>, usize)| {
                let trials = suite.candidate()?.0.cases.get(position)?;
                let then = trials
                    .case
                    .checks
                    .iter()
                    .map(|check| (&check.description, check.kind));
                let is_same = then.eq(case
                    .checks
                    .iter()
                    .map(|check| (&check.description, check.rule.kind())));
                let repeat = parts::telling_repeat(trials);
                let href = trial_href(
                    self.run,
                    Spot {
                        suite: suite.position,
                        case: position,
                        repeat,
                    },
                );
                let has_run = trials.trials.iter().any(|trial| trial.result.is_some());
                (is_same && has_run).then_some(GradedTrial {
                    suite,
                    position,
                    trials,
                    href,
                })
            };
            let alike = self
                .by_prompt
                .get(case.prompt.as_str())?
                .iter()
                .filter_map(ran);
            alike.min_by_key(|ran| ran.trials.case.id != case.id)
        };
        TestResult {
            case,
            ran: case.and_then(find),
        }
    }
}

impl TestResult<'_> {
    pub fn mark(&self) -> Markup {
        let Some(ran) = &self.ran else {
            return parts::linked_mark(Status::NotApplicable, "not run", None);
        };
        let status = parts::case_status(ran.trials);
        parts::linked_mark(status, words::gate::status(status), Some(&ran.href))
    }

    /// Nothing, unless it failed or has no result.
    pub fn trigger(&self) -> Markup {
        let Some(ran) = &self.ran else {
            return html! {};
        };
        let (passed, measured) = ran.trials.passes();
        let should_fire = ran.trials.should_trigger() == Some(true);
        let case = ran
            .suite
            .candidate()
            .and_then(|(_, summary)| summary.cases.get(ran.position));
        let others: Vec<_> = case
            .iter()
            .flat_map(|it| &it.failures)
            .flat_map(|it| &it.fired_instead)
            .collect();
        html! {
            @if passed < measured {
                div.evidence {
                    strong { @if should_fire { "Missed" } @else { "Fired" } " in " (measured - passed) " of " (measured) }
                    @if !others.is_empty() { "; " (words::list(&others, 3)) " fired instead" }
                    ". " (hint::trigger(should_fire, !others.is_empty()))
                }
            }
            (ran.fault())
        }
    }

    pub fn task(&self, prompt: &str) -> Markup {
        html! {
            div.prompt dir="auto" { (shorten(&one_line(prompt), 300)) }
            @if let Some(ran) = &self.ran { (ran.passes()) }
            ul.checks {
                @for (position, check) in self.case.iter().flat_map(|case| &case.checks).enumerate() {
                    @let marks = self.ran.iter().flat_map(|ran| &ran.trials.trials);
                    @let status = marks.map(|trial| parts::check_status(trial, position)).max();
                    li {
                        @match status { Some(status) => (parts::mark(status)), None => span.mark.none aria-hidden="true" { "·" } }
                        div {
                            (parts::text(&shorten(&check.description, 300)))
                            @if check.rule.kind() == CheckKind::ByPerson { " " span.tag.none { "judged by a person" } }
                            @if let Some(ran) = &self.ran { (evidence(ran.trials, position)) }
                        }
                    }
                }
            }
            @if let Some(ran) = &self.ran {
                (ran.fault())
                @if let Some(hint) = ran.hint() { p.hint { (hint) } }
            }
        }
    }
}

impl GradedTrial<'_> {
    fn without_skill(&self) -> Option<(usize, usize)> {
        let bare = self
            .suite
            .arms
            .iter()
            .find(|arm| arm.arm.role == ArmRole::WithoutSkill)?;
        Some(bare.cases.get(self.position)?.passes()).filter(|(_, measured)| *measured > 0)
    }

    fn passes(&self) -> Markup {
        let (passed, measured) = self.trials.passes();
        html! {
            div.faint.small {
                @if measured > 0 {
                    "Passed " (passed) " of " (measured)
                    @if let Some((passed, measured)) = self.without_skill() { "; without the skill " (passed) " of " (measured) }
                    " · "
                }
                a href=(self.href) { "Review the outputs" }
            }
        }
    }

    fn fault(&self) -> Markup {
        let fault = self.trials.trials.iter().find_map(|trial| trial.fault());
        let fault = fault.filter(|fault| fault.cause != Cause::AwaitingReview);
        html! { @if let Some(fault) = fault { div.evidence { (parts::text(&shorten(&parts::sentence(&fault.to_string()), 300))) } } }
    }

    fn hint(&self) -> Option<&'static str> {
        let (passed, measured) =
            Some(self.trials.passes()).filter(|(_, measured)| *measured > 0)?;
        let without = self
            .without_skill()
            .map(|(passed, measured)| passed == measured);
        let skill = self.suite.planned.skill.as_deref();
        let always_fired = self
            .trials
            .trials
            .iter()
            .all(|trial| trial.loaded(skill) != Some(false));
        hint::task(
            passed == measured,
            without,
            always_fired || self.trials.should_trigger() == Some(false),
        )
    }
}
