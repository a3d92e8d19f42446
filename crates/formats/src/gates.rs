//! Maps from metric to floor.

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

fn metric(entry: Field, labels: Labels) -> Option<Metric> {
    let examples = match labels {
        Labels::None => &[][..],
        Labels::These(labels) => labels,
        Labels::Any => &["yes", "no"],
    };
    let plain = Metric::PLAIN.into_iter().map(|(_, metric)| metric);
    let labelled = [Metric::Recall, Metric::Precision, Metric::F1]
        .into_iter()
        .flat_map(|metric| {
            examples
                .iter()
                .map(move |label| metric((*label).to_owned()))
        });
    let known: Vec<_> = plain
        .filter(|m| !(m.is_classification() && examples.is_empty()))
        .chain(labelled)
        .collect();
    let names: Vec<String> = known.iter().map(Metric::to_string).collect();
    let exact = names.iter().position(|name| name == entry.name);
    if let Some(at) = exact.or_else(|| {
        names
            .iter()
            .position(|name| name.eq_ignore_ascii_case(entry.name))
    }) {
        return known.into_iter().nth(at);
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
