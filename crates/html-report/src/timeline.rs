//! Puts a timeline of runs into words.

use skilltrial_history::{PastRun, TestedOn};
use skilltrial_report::html::HistoryEntry;
use skilltrial_report::words;

/// The rows of the history table. `run_href` gives the URL of the run with an id. The run whose id
/// is `current` is marked, and gets no link.
pub fn history_entries(
    timeline: &[PastRun],
    current: Option<&str>,
    run_href: &dyn Fn(&str) -> Option<String>,
) -> Vec<HistoryEntry> {
    let entry = |run: &PastRun| {
        let is_current = current == Some(&run.id);
        HistoryEntry {
            href: if is_current { None } else { run_href(&run.id) },
            is_current,
            started_at: run.started_at.clone(),
            status: run.status,
            tested_on: describe_tested_on(&run.tested_on),
            changes: changes(run),
            triggers: run.triggers,
            tasks: run.tasks,
        }
    };
    timeline.iter().map(entry).collect()
}

/// The agent and its models, with a caveat such as `(simulated)` unless a real model answered.
pub fn describe_tested_on(tested_on: &TestedOn) -> String {
    let mut names = vec![tested_on.agent.to_string()];
    names.extend(tested_on.models.iter().cloned());
    let names = words::list(names, 3);
    match words::run::model_caveat(tested_on.model_source) {
        Some((label, _)) => format!("{names} ({label})"),
        None => names,
    }
}

fn changes(run: &PastRun) -> Vec<&'static str> {
    let mut changes = Vec::new();
    if run.skill_changed {
        changes.push("skill changed");
    }
    if run.tests_changed {
        changes.push("tests changed");
    }
    changes
}
