//! Which gates a suite is held to.

use skilltrial_core::{Gate, Scope, Suite, SuiteKind};
use skilltrial_store::Floors;

use crate::select::Selection;

/// The floors that the test file states always stand, and so do those for every case. The file's
/// default gates give way to `skilltrial.yaml`, then to measured floors, then to `--min-pass-rate`.
pub(crate) fn gates(suite: &Suite, selection: &Selection, floors: &Floors) -> Vec<Gate> {
    let config = selection.config_for(suite);
    let configured = match suite.kind {
        SuiteKind::Trigger => &config.trigger_gates,
        SuiteKind::Task => &config.task_gates,
    };
    let (per_case, on_suite): (Vec<&Gate>, Vec<&Gate>) = configured
        .iter()
        .partition(|gate| gate.scope == Scope::EveryCase);

    let mut gates: Vec<&Gate> = suite.stated_gates().collect();
    if gates.is_empty() && !on_suite.is_empty() {
        gates.extend(on_suite);
    } else if let Some(measured) = floors.suites.get(&suite.id) {
        // A metric that was too noisy to be given a floor keeps its default one.
        gates.extend(suite.default_gates().filter(|gate| {
            gate.scope == Scope::Suite && measured.iter().all(|floor| floor.metric != gate.metric)
        }));
        gates.extend(measured);
    } else if selection.settings.min_pass_rate.is_none()
        || !suite.defaults.min_pass_rate_replaces_gates
    {
        gates.extend(suite.default_gates());
    }
    gates.extend(per_case);
    gates.into_iter().cloned().collect()
}
