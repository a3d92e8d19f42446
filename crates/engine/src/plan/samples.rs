//! Warns when sampling leaves a gate too few rows to mean much.

use skilltrial_core::text::count;
use skilltrial_core::{Code, Gate, PlannedCase, PlannedSuite, Problem, Scope};

use crate::select::Selection;

/// With fewer rows than this, one row moves a rate by more than 20 points.
const ENOUGH_ROWS: usize = 5;

pub(super) fn too_thin(selection: &Selection, suites: &[PlannedSuite]) -> Vec<Problem> {
    suites
        .iter()
        .filter(|suite| selection.sampled.contains(&suite.id))
        .flat_map(|suite| suite.gates.iter().filter_map(|gate| thin_gate(suite, gate)))
        .collect()
}

fn thin_gate(suite: &PlannedSuite, gate: &Gate) -> Option<Problem> {
    let metric = &gate.metric;
    let label = metric.label()?;
    let rows = suite
        .cases
        .iter()
        .filter(|case| expects(case, gate, label))
        .count();
    let message = match rows {
        0 => format!("the sample has no row for the gate on {metric}, so it is not applied"),
        ENOUGH_ROWS.. => return None,
        _ => format!(
            "the sample leaves the gate on {metric} only {}",
            count(rows, "row")
        ),
    };
    let remedy =
        format!("use --sample-per-stratum {ENOUGH_ROWS} or more, which draws from every label");
    Some(
        Problem::warning(Code::ThinSample, message)
            .at(&suite.source)
            .remedy(remedy),
    )
}

/// Whether a check of the case that the gate covers expects this label.
fn expects(case: &PlannedCase, gate: &Gate, label: &str) -> bool {
    case.checks.iter().enumerate().any(|(position, check)| {
        let is_covered = match gate.scope {
            Scope::Check(gated) => gated == position,
            _ => true,
        };
        is_covered && check.expected_label.as_deref() == Some(label)
    })
}
