//! Finds gates that a suite has too few cases for.

use skilltrial_core::text::count;
use skilltrial_core::{Case, Code, Config, Gate, Metric, Scope, Suite, SuiteKind};

use crate::findings::Findings;

/// Floors such as 0.8 are not exact in binary.
pub const SLACK: f64 = 1e-9;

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
    let mut shortfalls = Vec::new();
    for gate in gates {
        if gate.floor <= 0.0 || gate.floor >= 1.0 {
            continue;
        }
        // With this many cases, the rate still meets the floor when one of them fails.
        let need = (1.0 / (1.0 - gate.floor) - SLACK).ceil() as usize;
        if let Some(have) = cases_under(gate, &suite.cases)
            && (1..need).contains(&have)
        {
            shortfalls.push((gate, have, need));
        }
    }
    let worst = shortfalls
        .into_iter()
        .max_by_key(|(_, have, need)| need - have);
    if let Some((gate, have, need)) = worst {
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
