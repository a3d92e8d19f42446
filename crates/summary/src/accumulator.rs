//! Gathers results, of whole trials or of one check, and takes any metric over them.

use serde::Serialize;
use skilltrial_core::{Metric, PlannedCheck, SuiteKind};
use skilltrial_stats::{Confusion, Figure, Observation, ObservedLabel, Series};

use crate::trials::{CaseTrials, Mark, NO, PassCount, YES, is_counted, is_trigger};
use crate::{Metrics, ReportedMetric};

#[derive(Default)]
pub(crate) struct MetricAccumulator<'a> {
    passes: Series,
    /// Each trial's share of checks that held, or each score of the one check.
    scores: Series,
    labels: Confusion<'a>,
    /// Whether the labels are those of `skill_triggered`.
    is_of_triggers: bool,
    is_of_one_check: bool,
}

/// A cell of a confusion matrix.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ConfusionCell {
    pub expected: String,
    /// `None` where a trial was forfeited.
    pub observed: Option<String>,
    pub count: usize,
}

impl<'a> MetricAccumulator<'a> {
    /// Gathers whole trials. The labels come from all the `skill_triggered` checks, or, if none of
    /// those counts, from each case's first classifying check.
    pub fn of_trials(cases: &[&CaseTrials<'a>]) -> Self {
        let mut checks = cases.iter().flat_map(|case| &case.case.checks);
        let is_of_triggers = checks.any(|check| is_trigger(check) && is_counted(check));
        let labels_per_trial = if is_of_triggers { usize::MAX } else { 1 };
        let gives_label = |check: &PlannedCheck| {
            check.expected_label.is_some() && is_trigger(check) == is_of_triggers
        };

        let mut gathered = Self::new(is_of_triggers);
        for (number, case) in cases.iter().enumerate() {
            for trial in &case.trials {
                if let Some((pass, score)) = trial.pass().zip(trial.score()) {
                    gathered.passes.add(number, pass);
                    gathered.scores.add(number, score);
                }
                let marks = trial.counted().filter(|(check, _)| gives_label(check));
                for (check, mark) in marks.take(labels_per_trial) {
                    gathered.add_label(number, check, mark);
                }
            }
        }
        gathered
    }

    /// An empty accumulator for the marks of checks like this one.
    pub fn of_check(check: &PlannedCheck) -> Self {
        Self {
            is_of_one_check: true,
            ..Self::new(is_trigger(check))
        }
    }

    fn new(is_of_triggers: bool) -> Self {
        let labels = if is_of_triggers {
            Confusion::binary()
        } else {
            Confusion::default()
        };
        Self {
            labels,
            is_of_triggers,
            ..Self::default()
        }
    }

    /// Adds one mark of the case with this number. A case's marks must be added together.
    pub fn add_mark(&mut self, case: usize, check: &'a PlannedCheck, mark: Mark<'a>) {
        let (pass, score) = match mark {
            Mark::Scored { score, held, .. } => {
                (Observation::from(held), Observation::Measured(score))
            }
            Mark::Missing => (Observation::UNKNOWN, Observation::UNKNOWN),
            Mark::NotApplicable => return,
        };
        self.passes.add(case, pass);
        self.scores.add(case, score);
        self.add_label(case, check, mark);
    }

    fn add_label(&mut self, case: usize, check: &'a PlannedCheck, mark: Mark<'a>) {
        if let Some(expected) = check.expected_label.as_deref()
            && let Some(observed) = mark.observed(expected)
        {
            self.labels.add(case, expected, observed);
        }
    }

    /// Adds a trial of a request on which the skill should stay quiet.
    pub fn add_negative(&mut self, case: usize, observed: ObservedLabel<'a>) {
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
            Metric::Score if self.is_of_one_check => self.passes.rate(),
            Metric::Score => self.scores.rate(),
            Metric::Count => self.scores.count(),
            Metric::Mean => self.scores.mean(),
            Metric::Median => self.scores.median(),
            Metric::Std => self.scores.std(),
            Metric::Min => self.scores.min(),
            Metric::Max => self.scores.max(),
            Metric::CompletionRate => self.scores.completion_rate(),
            Metric::Accuracy
            | Metric::MacroF1
            | Metric::WeightedF1
            | Metric::MicroF1
            | Metric::Precision(_)
            | Metric::Recall(_)
            | Metric::F1(_) => classification_figure(&self.labels, metric).unwrap_or_default(),
        }
    }

    /// The metrics that a suite of this kind reports.
    pub fn suite_metrics(&self, kind: SuiteKind) -> Metrics {
        let is_about_firing = self.is_of_triggers || kind == SuiteKind::Trigger;
        self.metrics(vec![Metric::PassRate, Metric::Score], is_about_firing)
    }

    /// The metrics that a check reports.
    pub fn check_metrics(&self) -> Metrics {
        use Metric::{CompletionRate, Count, Max, Mean, Median, Min, PassRate, Std};
        let of_scores = vec![PassRate, Count, Mean, Median, Std, Min, Max, CompletionRate];
        self.metrics(of_scores, self.is_of_triggers)
    }

    /// The `wanted` metrics, and those of classification if there are labels.
    fn metrics(&self, mut wanted: Vec<Metric>, is_about_firing: bool) -> Metrics {
        let labels: Vec<&str> = if is_about_firing {
            vec![YES, NO]
        } else {
            self.labels.labels().collect()
        };
        if !labels.is_empty() {
            use Metric::{Accuracy, MacroF1, MicroF1, WeightedF1};
            wanted.extend([Accuracy, MacroF1, WeightedF1, MicroF1]);
        }

        let mut figures = Vec::new();
        for label in labels {
            wanted.push(Metric::Precision(label.to_owned()));
            wanted.push(Metric::Recall(label.to_owned()));
            wanted.push(Metric::F1(label.to_owned()));
            if !is_about_firing {
                figures.extend(self.error_rates(label, Some(label.to_owned())));
            }
        }
        if is_about_firing {
            figures.extend(self.error_rates(YES, None));
        }
        for metric in wanted {
            let figure = self.figure(&metric);
            figures.push((metric.into(), figure));
        }
        figures
            .into_iter()
            .map(|(metric, figure)| (metric, figure.into()))
            .collect()
    }

    /// The two error rates of `label`. `named` is the label that their names carry.
    fn error_rates(&self, label: &str, named: Option<String>) -> [(ReportedMetric, Figure); 2] {
        let positives = ReportedMetric::FalsePositiveRate(named.clone());
        let negatives = ReportedMetric::FalseNegativeRate(named);
        [
            (positives, self.labels.false_positive_rate(label)),
            (negatives, self.labels.false_negative_rate(label)),
        ]
    }

    pub fn confusion(&self) -> Vec<ConfusionCell> {
        self.labels
            .cells()
            .map(|(expected, observed, count)| ConfusionCell {
                expected: expected.to_owned(),
                observed: observed.map(str::to_owned),
                count,
            })
            .collect()
    }

    pub fn pass_count(&self) -> PassCount {
        let measured = self.passes.measured();
        PassCount {
            passed: measured.iter().filter(|&&pass| pass > 0.0).count(),
            measured: measured.len(),
        }
    }
}

/// The figure of a classification metric. It is `None` for any other metric.
pub(crate) fn classification_figure(labels: &Confusion, metric: &Metric) -> Option<Figure> {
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
