//! Warns when sampling leaves a gate too few rows to mean much.

use skilltrial_core::text::count;
use skilltrial_core::{Code, Gate, PlannedCase, PlannedSuite, Problem, Scope};

use crate::Selection;

/// With fewer, one row moves a rate by more than 20 points.
const ENOUGH_ROWS: usize = 5;

pub(super) fn too_thin(selection: &Selection, suites: &[PlannedSuite]) -> Vec<Problem> {
    let sampled = suites
        .iter()
        .filter(|suite| selection.sampled.contains(&suite.id));
    let gates = sampled.flat_map(|suite| suite.gates.iter().map(move |gate| (suite, gate)));
    let thin = gates.filter_map(|(suite, gate)| {
        let label = gate.metric.label()?;
        let rows = suite
            .cases
            .iter()
            .filter(|case| expects(case, gate, label))
            .count();
        let message = match rows {
            0 => format!(
                "the sample has no row for the gate on {}, so it is not applied",
                gate.metric
            ),
            ENOUGH_ROWS.. => return None,
            _ => format!(
                "the sample leaves the gate on {} only {}",
                gate.metric,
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
    });
    thin.collect()
}

fn expects(case: &PlannedCase, gate: &Gate, label: &str) -> bool {
    let in_scope =
        |position: usize| !matches!(gate.scope, Scope::Check(check) if check != position);
    case.checks.iter().enumerate().any(|(position, check)| {
        in_scope(position) && check.expected_label.as_deref() == Some(label)
    })
}
