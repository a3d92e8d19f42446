//! Which gates a suite is held to.

use skilltrial_core::{Format, Gate, Scope, Suite, SuiteKind};
use skilltrial_store::Floors;

use crate::Selection;

/// Floors that the file states always stand. Its defaults give way to `skilltrial.yaml`, then to measured
/// floors, then to `--min-pass-rate`.
pub(crate) fn gates(suite: &Suite, selection: &Selection, floors: &Floors) -> Vec<Gate> {
    let is_stated = |gate: &&Gate| match gate.scope {
        Scope::Check(check) => {
            suite.format == Format::TaskYaml && **gate != Gate::always_holds(check)
        }
        _ => false,
    };
    let (stated, defaults): (Vec<&Gate>, Vec<&Gate>) = suite.gates.iter().partition(is_stated);
    let settings = selection.settings(suite);
    let configured = if suite.kind == SuiteKind::Trigger {
        &settings.trigger_gates
    } else {
        &settings.task_gates
    };
    let (per_case, on_suite): (Vec<&Gate>, Vec<&Gate>) = configured
        .iter()
        .partition(|gate| gate.scope == Scope::EveryCase);
    let measured = floors.suites.get(&suite.id);
    let chosen = if !on_suite.is_empty() && stated.is_empty() {
        on_suite
    } else if let Some(measured) = measured {
        // A metric too noisy to be given a floor must not be left with none.
        let is_left = |gate: &&Gate| {
            gate.scope == Scope::Suite && measured.iter().all(|it| it.metric != gate.metric)
        };
        defaults
            .into_iter()
            .filter(is_left)
            .chain(measured)
            .collect()
    } else if selection.options.min_pass_rate.is_some() && suite.format != Format::Triggers {
        Vec::new()
    } else {
        defaults
    };
    stated
        .into_iter()
        .chain(chosen)
        .chain(per_case)
        .cloned()
        .collect()
}
