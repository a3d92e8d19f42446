//! Gates that a suite is too small for, or that keywords alone can pass.

use skilltrial_core::text::count;
use skilltrial_core::{Case, Code, Config, Gate, Metric, Scope, Suite, SuiteKind};
use skilltrial_keywords::Router;

use super::prompt::should_fire;
use crate::findings::Findings;

/// With fewer of either label, keywords pass by luck.
const MIN_PER_LABEL: usize = 3;
/// Floors such as 0.8 are not exact in binary.
const SLACK: f64 = 1e-9;

/// Gates in `skilltrial.yaml` replace a format's defaults, but not those that a task file states.
pub fn in_force<'a>(suite: &'a Suite, config: &'a Config) -> &'a [Gate] {
    let settings = config.for_skill(suite.skill.as_ref().map(|skill| skill.name.as_str()));
    let configured = match suite.kind {
        SuiteKind::Trigger => &settings.trigger_gates,
        SuiteKind::Task => &settings.task_gates,
    };
    if configured.is_empty() || suite.stated_gates().next().is_some() {
        &suite.gates
    } else {
        configured
    }
}

/// Reports only the gate that lacks the most cases.
pub fn lint(suite: &Suite, gates: &[Gate], findings: &mut Findings) {
    // One task to a file is how those formats are meant to be used.
    if suite.cases.len() == 1 && suite.sampling.is_none() {
        return;
    }
    let short = gates
        .iter()
        .filter(|gate| gate.floor > 0.0 && gate.floor < 1.0)
        .filter_map(|gate| {
            let have = cases_under(gate, &suite.cases)?;
            let need = (1.0 / (1.0 - gate.floor) - SLACK).ceil() as usize;
            (have > 0 && have < need).then_some((gate, have, need))
        });
    if let Some((gate, have, need)) = short.max_by_key(|(_, have, need)| need - have) {
        findings.add(
            Code::FewCases,
            &suite.source,
            format!(
                "the gate `{}` ≥ {} rests on {}, so one case that always fails is enough to fail it",
                gate.metric,
                gate.floor,
                count(have, "case")
            ),
            format!("Add {} more; repeats do not make up for cases.", need - have),
        );
    }
}

/// How many cases the gate's rate is taken over, if it is a rate over cases.
fn cases_under(gate: &Gate, cases: &[Case]) -> Option<usize> {
    let position = match gate.scope {
        Scope::Suite => None,
        Scope::Check(position) => Some(position),
        Scope::EveryCase | Scope::Case(_) => return None,
    };
    let expects = |case: &Case, label: &str| {
        let mut checks = case
            .checks
            .iter()
            .enumerate()
            .filter(|(index, _)| position.is_none_or(|only| only == *index));
        checks.any(|(_, check)| check.rule.expected_label() == Some(label))
    };
    match &gate.metric {
        Metric::Recall(label) | Metric::Precision(label) => {
            Some(cases.iter().filter(|case| expects(case, label)).count())
        }
        Metric::PassRate | Metric::Score | Metric::Mean | Metric::Accuracy | Metric::MicroF1 => {
            Some(cases.len())
        }
        _ => None,
    }
}

/// Runs a trigger suite on the keyword router.
pub fn try_keywords(suite: &Suite, gates: &[Gate], findings: &mut Findings) {
    let Some(skill) = &suite.skill else { return };
    let listing = [(skill.name.clone(), skill.description.clone())];
    let router = Router::new(&listing);
    let mut tally = ConfusionMatrix::default();
    for case in &suite.cases {
        if let Some(expected) = should_fire(suite, case) {
            tally.0[usize::from(expected)][usize::from(router.route(&case.prompt).is_some())] += 1;
        }
    }
    let is_met = |gate: &Gate| {
        tally
            .value(&gate.metric)
            .is_some_and(|value| value + SLACK >= gate.floor)
    };
    if tally.expected(true).min(tally.expected(false)) >= MIN_PER_LABEL
        && !gates.is_empty()
        && gates.iter().all(is_met)
    {
        findings.add(
            Code::KeywordsPass,
            &suite.source,
            format!(
                "matching keywords gets {} of {} requests right and passes every gate, so the suite is too \
                 easy",
                tally.right(true) + tally.right(false),
                tally.expected(true) + tally.expected(false)
            ),
            "Add positives that avoid the description's words, and negatives that use them.",
        );
    }
}

/// Counts by whether the skill should have fired, then by whether it did.
#[derive(Default)]
struct ConfusionMatrix([[usize; 2]; 2]);

impl ConfusionMatrix {
    fn right(&self, label: bool) -> usize {
        self.0[usize::from(label)][usize::from(label)]
    }

    fn expected(&self, label: bool) -> usize {
        self.0[usize::from(label)].iter().sum()
    }

    fn chosen(&self, label: bool) -> usize {
        self.0.iter().map(|row| row[usize::from(label)]).sum()
    }

    fn value(&self, metric: &Metric) -> Option<f64> {
        let label = metric.label() == Some("yes");
        let (part, whole) = match metric {
            Metric::Recall(_) => (self.right(label), self.expected(label)),
            Metric::Precision(_) => (self.right(label), self.chosen(label)),
            Metric::F1(_) => (
                2 * self.right(label),
                self.expected(label) + self.chosen(label),
            ),
            Metric::Accuracy
            | Metric::MicroF1
            | Metric::PassRate
            | Metric::Score
            | Metric::Mean => (
                self.right(true) + self.right(false),
                self.expected(true) + self.expected(false),
            ),
            _ => return None,
        };
        (whole > 0).then(|| part as f64 / whole as f64)
    }
}
