//! Finds trigger suites so easy that matching keywords passes them.

use skilltrial_core::{Code, Gate, Metric, Suite};
use skilltrial_keywords::Router;

use super::gates::SLACK;
use super::prompt::should_fire;
use crate::findings::Findings;

/// With fewer cases of either label, keywords pass by luck.
const MIN_PER_LABEL: usize = 3;

/// Runs a trigger suite on the keyword router.
pub fn lint(suite: &Suite, gates: &[Gate], findings: &mut Findings) {
    let Some(skill) = &suite.skill else { return };
    let listing = [(skill.name.clone(), skill.description.clone())];
    let router = Router::new(&listing);
    let mut results = RouterResults::default();
    for case in &suite.cases {
        if let Some(expected) = should_fire(suite, case) {
            let counts = if expected {
                &mut results.positives
            } else {
                &mut results.negatives
            };
            counts.cases += 1;
            if router.route(&case.prompt).is_some() == expected {
                counts.right += 1;
            }
        }
    }

    if gates.is_empty() || results.positives.cases.min(results.negatives.cases) < MIN_PER_LABEL {
        return;
    }
    let is_met = |gate: &Gate| {
        results
            .value(&gate.metric)
            .is_some_and(|value| value + SLACK >= gate.floor)
    };
    if gates.iter().all(is_met) {
        let LabelCounts { cases, right } = results.total();
        findings.add(
            Code::KeywordsPass,
            &suite.source,
            format!(
                "matching keywords gets {right} of {cases} requests right and passes every gate, \
                 so the suite is too easy"
            ),
            "Add positives that avoid the description's words, and negatives that use them.",
        );
    }
}

#[derive(Default)]
struct RouterResults {
    positives: LabelCounts,
    negatives: LabelCounts,
}

#[derive(Clone, Copy, Default)]
struct LabelCounts {
    cases: usize,
    right: usize,
}

impl RouterResults {
    fn total(&self) -> LabelCounts {
        LabelCounts {
            cases: self.positives.cases + self.negatives.cases,
            right: self.positives.right + self.negatives.right,
        }
    }

    /// The metric's value, if it is a rate that these counts define.
    fn value(&self, metric: &Metric) -> Option<f64> {
        let (own, other) = match metric.label() {
            Some("yes") => (self.positives, self.negatives),
            _ => (self.negatives, self.positives),
        };
        let predicted = own.right + (other.cases - other.right);
        let (part, whole) = match metric {
            Metric::Recall(_) => (own.right, own.cases),
            Metric::Precision(_) => (own.right, predicted),
            Metric::F1(_) => (2 * own.right, own.cases + predicted),
            Metric::Accuracy
            | Metric::MicroF1
            | Metric::PassRate
            | Metric::Score
            | Metric::Mean => (self.total().right, self.total().cases),
            _ => return None,
        };
        if whole == 0 {
            return None;
        }
        Some(part as f64 / whole as f64)
    }
}
