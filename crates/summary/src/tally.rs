//! Gathers results, of whole trials or of one check, and takes any metric over them.

use std::collections::BTreeMap;

use serde::Serialize;
use skilltrial_core::{Metric, PlannedCheck, SuiteKind};
use skilltrial_stats::{Confusion, Figure, Observed, Range, Reading, Series};

use crate::trials::{CaseTrials, Mark, NO, YES, is_trigger};

/// By the metric's name.
pub type Metrics = BTreeMap<String, Estimate>;

/// A value with its 95% interval. What is undefined is `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Estimate {
    pub value: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

/// A cell of a confusion matrix.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Cell {
    pub expected: String,
    /// `None` where a trial was forfeited.
    pub observed: Option<String>,
    pub count: usize,
}

impl Estimate {
    pub(crate) fn new(value: Option<f64>, interval: Option<Range>) -> Self {
        let interval = value.and(interval);
        Self {
            value,
            low: interval.map(|range| range.low),
            high: interval.map(|range| range.high),
        }
    }
}

impl From<Figure> for Estimate {
    fn from(figure: Figure) -> Self {
        Self::new(figure.value, figure.interval())
    }
}

impl From<Range> for Interval {
    fn from(Range { low, high }: Range) -> Self {
        Self { low, high }
    }
}

#[derive(Default)]
pub(crate) struct Tally<'a> {
    pub passes: Series,
    /// A trial's share of checks that held, or a check's own score.
    pub scores: Series,
    labels: Confusion<'a>,
    /// Its labels are those of `skill_triggered`.
    of_triggers: bool,
    of_one_check: bool,
}

impl<'a> Tally<'a> {
    /// Its labels pool the `skill_triggered` checks, or else each case's first classifying check.
    pub fn of_trials(cases: &[&CaseTrials<'a>]) -> Self {
        let mut checks = cases.iter().flat_map(|case| &case.case.checks);
        let mut tally =
            Self::new(checks.any(|check| is_trigger(check) && crate::trials::counts(check)));
        for (number, case) in cases.iter().enumerate() {
            for trial in &case.trials {
                if let Some((pass, score)) = trial.pass().zip(trial.score()) {
                    tally.passes.add(number, pass);
                    tally.scores.add(number, score);
                }
                let of_triggers = tally.of_triggers;
                let classifying = |check: &PlannedCheck| {
                    check.expected_label.is_some() && is_trigger(check) == of_triggers
                };
                let marks = trial.counted().filter(|(check, _)| classifying(check));
                for (check, mark) in marks.take(if of_triggers { usize::MAX } else { 1 }) {
                    tally.add_label(number, check, mark);
                }
            }
        }
        tally
    }

    /// An empty tally for checks like this one.
    pub fn of_check(check: &PlannedCheck) -> Self {
        Self {
            of_one_check: true,
            ..Self::new(is_trigger(check))
        }
    }

    fn new(of_triggers: bool) -> Self {
        let labels = if of_triggers {
            Confusion::binary()
        } else {
            Confusion::default()
        };
        Self {
            labels,
            of_triggers,
            ..Self::default()
        }
    }

    pub fn add_mark(&mut self, case: usize, check: &'a PlannedCheck, mark: Mark<'a>) {
        let (pass, score) = match mark {
            Mark::Scored { score, held, .. } => (Reading::from(held), Reading::Measured(score)),
            Mark::Missing => (Reading::UNKNOWN, Reading::UNKNOWN),
            Mark::NotApplicable => return,
        };
        self.passes.add(case, pass);
        self.scores.add(case, score);
        self.add_label(case, check, mark);
    }

    fn add_label(&mut self, case: usize, check: &'a PlannedCheck, mark: Mark<'a>) {
        let Some(expected) = check.expected_label.as_deref() else {
            return;
        };
        let Some(observed) = mark.observed(expected) else {
            return;
        };
        self.labels.add(case, expected, observed);
    }

    /// A trial of a request on which the skill should stay quiet.
    pub fn add_negative(&mut self, case: usize, observed: Observed<'a>) {
        self.labels.add(case, NO, observed);
    }

    /// Whether there is any result, measured or missing, for this metric to be about.
    pub fn has_cases_for(&self, metric: &Metric) -> bool {
        match metric.label() {
            Some(label) => self.labels.expects(label),
            None if metric.is_classification() => !self.labels.is_empty(),
            None => !self.passes.is_empty(),
        }
    }

    pub fn figure(&self, metric: &Metric) -> Figure {
        match metric {
            Metric::PassRate => self.passes.rate(),
            Metric::Score if self.of_one_check => self.passes.rate(),
            Metric::Score => self.scores.rate(),
            Metric::Count => self.scores.count(),
            Metric::Mean => self.scores.mean(),
            Metric::Median => self.scores.median(),
            Metric::Std => self.scores.std(),
            Metric::Min => self.scores.min(),
            Metric::Max => self.scores.max(),
            Metric::CompletionRate => self.scores.completion_rate(),
            _ => of_labels(&self.labels, metric).unwrap_or_default(),
        }
    }

    /// The metrics that a suite of this kind reports.
    pub fn suite_metrics(&self, kind: SuiteKind) -> Metrics {
        self.metrics(
            &[Metric::PassRate, Metric::Score],
            self.of_triggers || kind == SuiteKind::Trigger,
        )
    }

    pub fn check_metrics(&self) -> Metrics {
        use Metric::{CompletionRate, Count, Max, Mean, Median, Min, PassRate, Std};
        self.metrics(
            &[PassRate, Count, Mean, Median, Std, Min, Max, CompletionRate],
            self.of_triggers,
        )
    }

    fn metrics(&self, plain: &[Metric], yes_or_no: bool) -> Metrics {
        let labels: Vec<&str> = if yes_or_no {
            vec![YES, NO]
        } else {
            self.labels.labels().collect()
        };
        let mut wanted = plain.to_vec();
        if !labels.is_empty() {
            wanted.extend([
                Metric::Accuracy,
                Metric::MacroF1,
                Metric::WeightedF1,
                Metric::MicroF1,
            ]);
        }
        let mut metrics = Metrics::new();
        for label in labels {
            wanted.extend(
                [Metric::Precision, Metric::Recall, Metric::F1]
                    .map(|metric| metric(label.to_owned())),
            );
            let suffix = match (yes_or_no, label) {
                (true, YES) => String::new(),
                (true, _) => continue,
                (false, _) => format!(".{label}"),
            };
            metrics.insert(
                format!("false_positive_rate{suffix}"),
                self.labels.false_positive_rate(label).into(),
            );
            metrics.insert(
                format!("false_negative_rate{suffix}"),
                self.labels.false_negative_rate(label).into(),
            );
        }
        metrics.extend(
            wanted
                .iter()
                .map(|metric| (metric.to_string(), self.figure(metric).into())),
        );
        metrics
    }

    pub fn confusion(&self) -> Vec<Cell> {
        let cell = |(expected, observed, count): (&str, Option<&str>, usize)| Cell {
            expected: expected.to_owned(),
            observed: observed.map(str::to_owned),
            count,
        };
        self.labels.cells().map(cell).collect()
    }

    /// How many results passed, and how many were measured.
    pub fn passed(&self) -> (usize, usize) {
        let measured = self.passes.measured();
        (
            measured.iter().filter(|&&pass| pass > 0.0).count(),
            measured.len(),
        )
    }
}

/// `None` unless it is a metric of classification.
pub(crate) fn of_labels(labels: &Confusion, metric: &Metric) -> Option<Figure> {
    Some(match metric {
        Metric::Accuracy => labels.accuracy(),
        Metric::MacroF1 => labels.macro_f1(),
        Metric::WeightedF1 => labels.weighted_f1(),
        Metric::MicroF1 => labels.micro_f1(),
        Metric::Precision(label) => labels.precision(label),
        Metric::Recall(label) => labels.recall(label),
        Metric::F1(label) => labels.f1(label),
        _ => return None,
    })
}
