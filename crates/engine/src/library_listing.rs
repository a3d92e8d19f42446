//! Asks an agent, for free, how it lists a whole library. The skills need no tests for that.

use std::path::Path;

use skilltrial_agents::Host;
use skilltrial_core::{
    Cancel, Format, Options, Problem, Rehearsal, Source, Suite, SuiteDefaults, SuiteKind,
};

use crate::run::prepare_despite_errors;
use crate::select::{RunRequest, select};

/// Rehearses with the skills in `places`, and those of any library that the settings name. They are
/// all among the rehearsal's `neighbours`. The request's own paths only choose the settings.
pub fn rehearse_library(
    request: &RunRequest,
    places: Vec<String>,
    host: &Host,
    cancel: &Cancel,
) -> (Option<Rehearsal>, Vec<Problem>) {
    let flags = Options {
        agent: request.flags.agent.clone(),
        model: request.flags.model.clone(),
        library: request.flags.library.clone(),
        isolation: request.flags.isolation,
        env: request.flags.env.clone(),
        against: Some("none".to_owned()),
        ..Options::default()
    };
    let request = RunRequest {
        flags,
        is_preview: true,
        ..request.clone()
    };
    let suite = suite_without_cases(&request.cwd);
    let mut selection = select(request, host);
    let library = [places, selection.settings_for(&suite).library].concat();
    selection.request.flags.library = Some(library);
    selection.suites = vec![suite];
    selection.read_libraries(host);
    selection.problems.clear();
    match prepare_despite_errors(&selection, host, cancel) {
        Ok(plan) => (
            plan.record().rehearsals.first().cloned(),
            plan.problems().to_vec(),
        ),
        Err(problem) => (None, vec![problem]),
    }
}

fn suite_without_cases(cwd: &Path) -> Suite {
    let defaults = SuiteDefaults {
        repeats: 1,
        window: None,
        compares_with_baseline: false,
        baseline_installs_nothing: false,
        min_pass_rate_replaces_gates: false,
        uses_own_folder: false,
        pools_requests: false,
    };
    Suite {
        kind: SuiteKind::Trigger,
        source: Source::file(cwd),
        answer_key: Vec::new(),
        ..Suite::new(
            "library".to_owned(),
            Format::Triggers,
            defaults,
            cwd,
            Vec::new(),
        )
    }
}
