//! Reads gates, which are written as a map from metric to floor.

use skilltrial_core::{Code, Metric};

use crate::fields::Field;
use crate::problems::{quote, suggest};

/// The labels that a metric may name.
#[derive(Clone, Copy)]
pub enum Labels<'a> {
    /// The results are scores, so no classification metric applies.
    None,
    These(&'a [&'a str]),
    Any,
}

pub const YES_AND_NO: Labels = Labels::These(&["yes", "no"]);

/// Reads one `metric: floor` entry.
pub fn floor(entry: Field, labels: Labels) -> Option<(Metric, f64)> {
    let metric = metric(entry, labels);
    let floor = if metric == Some(Metric::Count) {
        entry.number(0.0..=1e9)
    } else {
        entry.share()
    };
    metric.zip(floor)
}

/// The metrics that can be gated. Where any label will do, `yes` and `no` serve as examples.
fn known_metrics(labels: Labels) -> Vec<Metric> {
    let labels = match labels {
        Labels::None => &[][..],
        Labels::These(labels) => labels,
        Labels::Any => &["yes", "no"],
    };
    let mut metrics = Vec::new();
    for (_, metric) in Metric::PLAIN {
        if !labels.is_empty() || !metric.is_classification() {
            metrics.push(metric);
        }
    }
    for with_label in [Metric::Recall, Metric::Precision, Metric::F1] {
        metrics.extend(labels.iter().map(|label| with_label((*label).to_owned())));
    }
    metrics
}

fn metric(entry: Field, labels: Labels) -> Option<Metric> {
    let known = known_metrics(labels);
    let names: Vec<String> = known.iter().map(Metric::to_string).collect();
    let exact = names.iter().position(|name| name == entry.name);
    let in_any_case = names
        .iter()
        .position(|name| name.eq_ignore_ascii_case(entry.name));
    if let Some(position) = exact.or(in_any_case) {
        return known.into_iter().nth(position);
    }
    let cause = match (entry.name.parse::<Metric>(), labels) {
        (Ok(metric), Labels::Any) => return Some(metric),
        (Ok(_), Labels::None) => {
            "needs a check that gives labels: `skill_triggered` or `classification_match`"
        }
        (Ok(_), Labels::These(_)) => "names a label that this check never gives",
        (Err(_), _) => "is not a metric",
    };
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    entry.reject(
        Code::UnknownMetric,
        format!("{} {cause}", quote(entry.name)),
        suggest(entry.name, &names),
    )
}
