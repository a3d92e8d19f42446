//! How one test went in the skill's newest run, and what that usually means.

use std::collections::HashMap;
use std::path::Path;

use maud::{Markup, html};
use skilltrial_core::text::{check_in_words, one_line, shorten};
use skilltrial_core::{ArmRole, Case, Cause, Check, CheckKind};
use skilltrial_engine::current_test_hash;
use skilltrial_history::LatestResult;
use skilltrial_report::html::{RunView, SuiteView, evidence, parts};
use skilltrial_report::words::{self, hint};
use skilltrial_summary::Status;
use skilltrial_summary::trials::{CaseTrials, PassCount};

use super::run_links::RunLinks;

/// A prompt, a check or a fault is cut to this many characters.
const LONGEST_TEXT: usize = 300;

/// The cases of a skill's newest run. They are looked up by prompt, because ids that are positions
/// shift when a test is removed.
#[derive(Default)]
pub struct ResultsByPrompt<'a> {
    run_id: &'a str,
    /// For each prompt, the suites that have it and its position in each.
    cases: HashMap<&'a str, Vec<(SuiteView<'a>, usize)>>,
}

impl<'a> ResultsByPrompt<'a> {
    pub fn new(latest: &'a LatestResult, view: &'a RunView<'a>) -> Self {
        let mut cases: HashMap<&str, Vec<_>> = HashMap::new();
        let is_own = |suite: &SuiteView| latest.suites.contains(&suite.position);
        for suite in view.suites().filter(is_own) {
            for (position, case) in suite.planned.cases.iter().enumerate() {
                cases
                    .entry(&case.prompt)
                    .or_default()
                    .push((suite, position));
            }
        }
        Self {
            run_id: &latest.run.plan.id,
            cases,
        }
    }

    /// The result of a test. `case` is `None` for a test that could not be read as a case.
    pub fn of<'c>(&'c self, case: Option<&'c Case>, cwd: &Path) -> TestResult<'c> {
        TestResult {
            case,
            stored: case.and_then(|case| self.find(case, cwd)),
        }
    }

    /// The stored case with the same prompt, files and checks. Of several, one with the same id is taken.
    fn find(&self, case: &Case, cwd: &Path) -> Option<StoredCase<'a>> {
        let same_prompt = self.cases.get(case.prompt.as_str())?.iter();
        let hash = current_test_hash(case, cwd);
        same_prompt
            .filter_map(|&(suite, position)| self.stored_case(suite, position))
            .filter(|stored| stored.trials.case.hash == hash)
            .min_by_key(|stored| stored.trials.case.id != case.id)
    }

    /// The case at this position, if any trial of it has ended.
    fn stored_case(&self, suite: SuiteView<'a>, position: usize) -> Option<StoredCase<'a>> {
        let (candidate, _) = suite.candidate()?;
        let trials = candidate.cases.get(position)?;
        if trials.trials.iter().all(|trial| trial.result.is_none()) {
            return None;
        }
        let worst = suite.repeat_at(position, parts::worst_repeat(trials));
        let href = RunLinks(self.run_id).review(worst);
        Some(StoredCase {
            suite,
            position,
            trials,
            href,
        })
    }
}

/// One test as it is written now, with how it went.
pub struct TestResult<'a> {
    case: Option<&'a Case>,
    /// This is `None` if the test has not run as it is written now.
    stored: Option<StoredCase<'a>>,
}

impl TestResult<'_> {
    pub fn mark(&self) -> Markup {
        let Some(stored) = &self.stored else {
            return parts::linked_mark(Status::NotApplicable, "not run", None);
        };
        let status = stored.trials.status();
        parts::linked_mark(status, words::gate::status(status), Some(&stored.href))
    }

    /// Why a trigger test failed or was not measured. It is empty for one that passed.
    pub fn trigger_evidence(&self) -> Markup {
        html! {
            @if let Some(stored) = &self.stored { (stored.trigger_failures()) (stored.fault()) }
        }
    }

    pub fn task_with_checks(&self, prompt: &str) -> Markup {
        let checks = self.case.iter().flat_map(|case| &case.checks);
        html! {
            div.prompt dir="auto" { (shorten(&one_line(prompt), LONGEST_TEXT)) }
            @if let Some(stored) = &self.stored { (stored.pass_counts()) }
            ul.checks {
                @for (position, check) in checks.enumerate() { (self.check_row(position, check)) }
            }
            @if let Some(stored) = &self.stored {
                (stored.fault())
                @if let Some(hint) = stored.task_hint() { p.hint { (hint) } }
            }
        }
    }

    fn check_row(&self, position: usize, check: &Check) -> Markup {
        let trials = self.stored.iter().flat_map(|stored| &stored.trials.trials);
        let worst = trials.map(|trial| trial.check_status(position)).max();
        html! {
            li {
                @match worst {
                    Some(status) => (parts::mark(status)),
                    None => span.mark.none aria-hidden="true" { "·" },
                }
                div {
                    (parts::text(&shorten(&check_in_words(&check.description), LONGEST_TEXT)))
                    @if check.rule.kind() == CheckKind::ByPerson {
                        " " span.tag.none { "judged by a person" }
                    }
                    @if let Some(stored) = &self.stored { (evidence(stored.trials, position)) }
                }
            }
        }
    }
}

/// A case of the stored run, with its trials on the arm under test.
struct StoredCase<'a> {
    suite: SuiteView<'a>,
    /// The position of the case in its suite.
    position: usize,
    trials: &'a CaseTrials<'a>,
    /// The URL of its worst trial.
    href: String,
}

impl StoredCase<'_> {
    fn trigger_failures(&self) -> Markup {
        let PassCount { passed, measured } = self.trials.pass_count();
        if passed == measured {
            return html! {};
        }
        let should_fire = self.trials.should_trigger() == Some(true);
        let failure = if should_fire { "Missed" } else { "Fired" };
        let others = self.fired_instead();
        html! {
            div.evidence {
                strong { (failure) " in " (measured - passed) " of " (measured) }
                @if !others.is_empty() { "; " (words::list(&others, 3)) " fired instead" }
                ". " (hint::trigger(should_fire, !others.is_empty()))
            }
        }
    }

    /// The other skills that fired in the trials that failed.
    fn fired_instead(&self) -> Vec<&String> {
        let candidate = self.suite.candidate();
        let case = candidate.and_then(|(_, summary)| summary.cases.get(self.position));
        case.iter()
            .flat_map(|case| &case.failures)
            .flat_map(|failure| &failure.fired_instead)
            .collect()
    }

    fn pass_counts(&self) -> Markup {
        let PassCount { passed, measured } = self.trials.pass_count();
        html! {
            div.faint.small {
                @if measured > 0 {
                    "Passed " (passed) " of " (measured)
                    @if let Some((passed, measured)) = self.passes_without_skill() {
                        "; without the skill " (passed) " of " (measured)
                    }
                    " · "
                }
                a href=(self.href) { "Review the outputs" }
            }
        }
    }

    /// How many trials without the skill passed, and how many were measured, if any was.
    fn passes_without_skill(&self) -> Option<(usize, usize)> {
        let mut arms = self.suite.arms.iter();
        let baseline = arms.find(|trials| trials.arm.role == ArmRole::WithoutSkill)?;
        let PassCount { passed, measured } = baseline.cases.get(self.position)?.pass_count();
        (measured > 0).then_some((passed, measured))
    }

    /// Why a trial was not measured, unless it only waits for a person's verdict.
    fn fault(&self) -> Markup {
        match self.trials.trials.iter().find_map(|trial| trial.fault()) {
            Some(fault) if fault.cause != Cause::AwaitingReview => {
                let text = shorten(&parts::sentence(&fault.to_string()), LONGEST_TEXT);
                html! { div.evidence { (parts::text(&text)) } }
            }
            _ => html! {},
        }
    }

    fn task_hint(&self) -> Option<&'static str> {
        let PassCount { passed, measured } = self.trials.pass_count();
        if measured == 0 {
            return None;
        }
        let passes_without_skill = self
            .passes_without_skill()
            .map(|(passed, measured)| passed == measured);
        let skill = self.suite.planned.skill.as_deref();
        let mut trials = self.trials.trials.iter();
        let always_fired = trials.all(|trial| trial.loaded(skill) != Some(false));
        let should_stay_quiet = self.trials.should_trigger() == Some(false);
        hint::task(
            passed == measured,
            passes_without_skill,
            always_fired || should_stay_quiet,
        )
    }
}
