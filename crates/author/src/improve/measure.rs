//! Runs a revision against the current version, both drawn afresh.

use serde::{Deserialize, Serialize};
use skilltrial_core::text::count;
use skilltrial_core::{Suite, TrialResult};
use skilltrial_report::number;
use skilltrial_stats::{Paired, RISK, Reading, mean};
use skilltrial_summary::Estimate;
use skilltrial_summary::trials::{CaseTrials, Trial, by_suite, line_up};

use crate::Verdict;
use crate::desk::{AuthorSession, Batch, CURRENT, Version};
use crate::outcome::Stop;

const REVISED: &str = "revised";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Effect {
    pub run: String,
    pub cases: usize,
    /// The revision's writer saw none of them.
    pub held_out: bool,
    pub before: Side,
    pub after: Side,
    /// The interval for the change in score, on these cases.
    interval: Option<(f64, f64)>,
    /// Two-sided, however the unmeasured trials had gone.
    p_better: f64,
    p_worse: f64,
    unmeasured: usize,
}

/// Means over the measured trials.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Side {
    pub score: Option<f64>,
    pass_rate: Option<f64>,
    /// `None` unless every trial reported all of its own.
    tokens: Option<f64>,
}

pub fn measure(
    desk: &AuthorSession<'_>,
    suites: Vec<Suite>,
    revised: &str,
    held_out: bool,
) -> Result<Effect, Stop> {
    let versions = [(REVISED, revised), (CURRENT, &desk.skill.text)].map(|(name, text)| Version {
        name: name.into(),
        text: text.into(),
    });
    let batch = Batch {
        suites,
        versions: &versions,
        repeats: None,
        decides: true,
    };
    let run = desk.run("running the revision against the current version", &batch)?;
    let arms = line_up(&run.manifest, &run.results);
    let (mut paired, mut old_trials, mut new_trials) = (Paired::default(), Vec::new(), Vec::new());
    for suite in by_suite(&arms) {
        let cases = |version| {
            suite
                .iter()
                .filter(move |arm| arm.arm.id.variant() == version)
                .flat_map(|arm| &arm.cases)
        };
        let scores =
            |case: &CaseTrials<'_>| Vec::from_iter(case.trials.iter().filter_map(Trial::score));
        for (new, old) in cases(REVISED).zip(cases(CURRENT)) {
            paired.add(&scores(new), &scores(old));
            new_trials.extend(&new.trials);
            old_trials.extend(&old.trials);
        }
    }
    let tails = paired.test();
    Ok(Effect {
        run: run.manifest.plan.id.clone(),
        cases: paired.cases(),
        held_out,
        before: Side::of(&old_trials),
        after: Side::of(&new_trials),
        interval: paired.on_these_cases().map(|range| (range.low, range.high)),
        p_better: tails.better,
        p_worse: tails.worse,
        unmeasured: old_trials
            .iter()
            .chain(&new_trials)
            .filter(|trial| !trial.is_measured())
            .count(),
    })
}

impl Side {
    fn of(trials: &[&Trial<'_>]) -> Self {
        let mean_of = |of: &dyn Fn(&Trial<'_>) -> Option<Reading>| {
            mean(&Vec::from_iter(
                trials.iter().filter_map(|it| of(it)?.value()),
            ))
        };
        let tokens = |result: &TrialResult| {
            result
                .spend
                .tokens_complete
                .then(|| result.spend.tokens.total() as f64)
        };
        let tokens: Option<Vec<f64>> = trials
            .iter()
            .filter_map(|trial| trial.ran())
            .map(tokens)
            .collect();
        Self {
            score: mean_of(&|it| it.score()),
            pass_rate: mean_of(&|it| it.pass()),
            tokens: tokens.and_then(|it| mean(&it)),
        }
    }
}

impl Effect {
    /// `+47 points (+12 to +70)`.
    pub fn change(&self) -> String {
        let value = self
            .after
            .score
            .zip(self.before.score)
            .map(|(after, before)| after - before);
        let (low, high) = self.interval.unzip();
        number::delta(&Estimate { value, low, high })
    }

    pub fn basis(&self) -> String {
        if self.held_out {
            count(self.cases, "held-out case")
        } else {
            format!("the {} that it was written from", count(self.cases, "case"))
        }
    }

    pub fn verdict(&self) -> (Verdict, String) {
        let figures = format!(
            "score {} on {}, {}",
            self.change(),
            self.basis(),
            number::p_value(self.p_better.min(self.p_worse))
        );
        if self.p_better <= RISK {
            (Verdict::Improved, figures)
        } else if self.p_worse <= RISK {
            (Verdict::Worse, figures)
        } else if self.unmeasured > 0 {
            (
                Verdict::NotMeasured,
                format!(
                    "{figures}, with {}; --resume runs them again",
                    count(self.unmeasured, "unmeasured trial")
                ),
            )
        } else {
            (Verdict::NotShown, figures)
        }
    }

    pub fn lines(&self) -> Vec<String> {
        let row = |name: &str, cell: &dyn Fn(&Side) -> String| {
            format!(
                "  {name:<12}{:<10}{}",
                cell(&self.before),
                cell(&self.after)
            )
        };
        let mut lines = vec![
            String::new(),
            format!("Effect   on {}, run {}", self.basis(), self.run),
            format!("  {:<12}{CURRENT:<10}{REVISED}", ""),
            row("score", &|side| number::percent_if_any(side.score)),
            row("pass rate", &|side| number::percent_if_any(side.pass_rate)),
            row("tokens", &|side| {
                side.tokens
                    .map_or(number::UNDEFINED.to_owned(), number::tokens)
            }),
        ];
        if self.p_better <= RISK && self.interval.is_some_and(|(low, _)| low <= 0.0) {
            lines.push(
                "  the interval takes in zero, but it is approximate and the test decides"
                    .to_owned(),
            );
        }
        lines.extend((!self.held_out).then(|| {
            "  too few cases, or failing ones, could be held out, so this says little about new ones"
                .to_owned()
        }));
        lines
    }
}
