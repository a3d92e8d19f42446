//! Runs a revision against the current version, both drawn afresh.

use serde::{Deserialize, Serialize};
use skilltrial_core::text::count;
use skilltrial_core::{Category, Check, PlannedCheck, Rule, Suite};
use skilltrial_report::number;
use skilltrial_stats::{Observation, Paired, RISK, mean};
use skilltrial_summary::IntervalEstimate;
use skilltrial_summary::trials::{ArmTrials, CaseTrials, MarkedTrial, by_suite, line_up};

use super::revision::Revision;
use crate::error::AuthorError;
use crate::session::AuthorSession;
use crate::session::trials::TrialBatch;
use crate::session::versions::CURRENT;
use crate::verdict::AuthorVerdict;

/// The name of the revision's arm.
const REVISED: &str = "revised";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RevisionEffect {
    pub run: String,
    pub cases: usize,
    /// The model that wrote the revision saw none of these cases.
    pub held_out: bool,
    pub before: VersionMeans,
    pub after: VersionMeans,
    /// The interval for the change in score, on these cases.
    interval: Option<(f64, f64)>,
    /// Both p-values are two-sided, and hold however the unmeasured trials would have gone.
    p_better: f64,
    p_worse: f64,
    /// The same for the tasks' own checks alone, where checks were added for the feedback.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    p_own_checks_worse: Option<f64>,
    unmeasured: usize,
}

/// The means over one version's measured trials.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct VersionMeans {
    pub score: Option<f64>,
    pass_rate: Option<f64>,
    /// This is `None` unless every trial reported all its tokens.
    tokens: Option<f64>,
}

impl RevisionEffect {
    pub fn measure(
        session: &AuthorSession<'_>,
        mut suites: Vec<Suite>,
        revision: &Revision,
        held_out: bool,
    ) -> Result<Self, AuthorError> {
        add_checks(&mut suites, &revision.feedback_checks);
        let batch = TrialBatch {
            suites,
            versions: &session.against_current(REVISED, &revision.skill_text),
            repeats: None,
            decides_verdict: true,
            round: None,
        };
        let run = session.run("running the revision against the current version", &batch)?;
        let arms = line_up(&run.manifest, &run.results);
        let mut paired = Paired::default();
        let mut on_own_checks = Paired::default();
        let is_own = |check: &PlannedCheck| !revision.feedback_checks.contains(&check.description);
        let mut old_trials = Vec::new();
        let mut new_trials = Vec::new();
        for suite in by_suite(&arms) {
            for (new, old) in cases_of(suite, REVISED).zip(cases_of(suite, CURRENT)) {
                paired.add(&scores(new, |_| true), &scores(old, |_| true));
                on_own_checks.add(&scores(new, is_own), &scores(old, is_own));
                new_trials.extend(&new.trials);
                old_trials.extend(&old.trials);
            }
        }
        let tails = paired.test();
        Ok(Self {
            run: run.manifest.plan.id.clone(),
            cases: paired.cases(),
            held_out,
            before: VersionMeans::of(&old_trials),
            after: VersionMeans::of(&new_trials),
            interval: paired.on_these_cases().map(|range| (range.low, range.high)),
            p_better: tails.better,
            p_worse: tails.worse,
            p_own_checks_worse: (!revision.feedback_checks.is_empty())
                .then(|| on_own_checks.test().worse),
            unmeasured: old_trials
                .iter()
                .chain(&new_trials)
                .filter(|trial| !trial.is_measured())
                .count(),
        })
    }

    /// The change in score, such as `+47 points (+12 to +70)`.
    pub fn change(&self) -> String {
        let value = self
            .after
            .score
            .zip(self.before.score)
            .map(|(after, before)| after - before);
        let (low, high) = self.interval.unzip();
        number::delta(&IntervalEstimate { value, low, high })
    }

    /// The verdict, and the reason for it.
    pub fn verdict(&self) -> (AuthorVerdict, String) {
        let p = number::p_value(self.p_better.min(self.p_worse));
        let figures = format!("score {} on {}, {p}", self.change(), self.describe_cases());
        if let Some(p) = self.p_own_checks_worse.filter(|p| *p <= RISK) {
            let reason = format!("the tasks' own checks do worse, {}", number::p_value(p));
            (AuthorVerdict::Worse, reason)
        } else if self.p_better <= RISK {
            (AuthorVerdict::Improved, figures)
        } else if self.p_worse <= RISK {
            (AuthorVerdict::Worse, figures)
        } else if self.unmeasured > 0 {
            let unmeasured = count(self.unmeasured, "unmeasured trial");
            let reason = format!("{figures}, with {unmeasured}; --resume runs them again");
            (AuthorVerdict::NotMeasured, reason)
        } else {
            (AuthorVerdict::NotShown, figures)
        }
    }

    pub fn lines(&self) -> Vec<String> {
        let row = |name: &str, cell: fn(&VersionMeans) -> String| {
            format!(
                "  {name:<12}{:<10}{}",
                cell(&self.before),
                cell(&self.after)
            )
        };
        let mut lines = vec![
            String::new(),
            format!("Effect   on {}, run {}", self.describe_cases(), self.run),
            format!("  {:<12}{CURRENT:<10}{REVISED}", ""),
            row("score", |means| number::percent_if_any(means.score)),
            row("pass rate", |means| number::percent_if_any(means.pass_rate)),
            row("tokens", |means| {
                means
                    .tokens
                    .map_or(number::UNDEFINED.to_owned(), number::tokens)
            }),
        ];
        if self.p_better <= RISK && self.interval.is_some_and(|(low, _)| low <= 0.0) {
            let note = "  the interval takes in zero, but it is approximate and the test decides";
            lines.push(note.to_owned());
        }
        if !self.held_out {
            let note = "  this says little about new cases; holding some out takes ten, \
                        with two that fail";
            lines.push(note.to_owned());
        }
        lines
    }

    fn describe_cases(&self) -> String {
        if self.held_out {
            count(self.cases, "held-out case")
        } else {
            format!("the {} that it was written from", count(self.cases, "case"))
        }
    }
}

impl VersionMeans {
    fn of(trials: &[&MarkedTrial<'_>]) -> Self {
        let scores = Vec::from_iter(trials.iter().filter_map(|trial| trial.score()?.value()));
        let passes = Vec::from_iter(trials.iter().filter_map(|trial| trial.pass()?.value()));
        Self {
            score: mean(&scores),
            pass_rate: mean(&passes),
            tokens: mean_tokens(trials),
        }
    }
}

fn mean_tokens(trials: &[&MarkedTrial<'_>]) -> Option<f64> {
    let mut totals = Vec::new();
    for result in trials.iter().filter_map(|trial| trial.usable_result()) {
        if !result.spend.tokens_complete {
            return None;
        }
        totals.push(result.spend.tokens.total() as f64);
    }
    mean(&totals)
}

fn cases_of<'t, 'a>(
    arms: &'t [ArmTrials<'a>],
    version: &'t str,
) -> impl Iterator<Item = &'t CaseTrials<'a>> {
    arms.iter()
        .filter(move |arm| arm.arm.id.variant() == version)
        .flat_map(|arm| &arm.cases)
}

fn scores(case: &CaseTrials<'_>, counts: impl Fn(&PlannedCheck) -> bool) -> Vec<Observation> {
    let trials = case.trials.iter();
    trials.filter_map(|trial| trial.score_of(&counts)).collect()
}

/// Gives every case these statements for the judge.
fn add_checks(suites: &mut [Suite], statements: &[String]) {
    for case in suites.iter_mut().flat_map(|suite| &mut suite.cases) {
        for text in statements {
            let rule = Rule::Statement {
                text: text.clone(),
                guidance: None,
            };
            case.checks.push(Check {
                category: Some(Category::Outcome),
                ..Check::new(text, rule, case.source.clone())
            });
        }
    }
}
