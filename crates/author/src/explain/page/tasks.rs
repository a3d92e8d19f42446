//! The section on each task: its checks against its trials, its phases, and what was loaded.

use std::collections::BTreeSet;

use skilltrial_core::text::{count, one_line, shorten};
use skilltrial_report::MarkdownPage;
use skilltrial_summary::trials::{Mark, MarkedTrial};

use super::words::{MODEL_WRITTEN, UNVERIFIED};
use crate::explain::commentary::Commentary;
use crate::explain::compliance::{Compliance, PhaseAudit};
use crate::explain::task_results::{TaskResults, failures_first, mark};
use crate::session::AuthorSession;
use crate::skill_contents::SkillContents;
use crate::skill_map::Phase;

const MOST_TASKS: usize = 50;
/// If an arm has more trials than this, their marks are counted instead of listed.
const MOST_MARKS: usize = 6;
const EVIDENCE_CHARACTERS: usize = 240;

pub fn write(
    page: &mut MarkdownPage,
    session: &AuthorSession<'_>,
    tasks: &[TaskResults<'_>],
    commentary: &Commentary,
) {
    page.heading(2, "Scenarios");
    page.paragraph(
        "One mark for each trial: ✓ held, ✗ failed, ? unmeasured, – does not apply. \
         Those with failures come first.",
    );
    for (position, task) in failures_first(tasks).into_iter().take(MOST_TASKS) {
        page.heading(3, &format!("{}, task {}", task.suite_id, task.case.id));
        let prompt = shorten(&one_line(&task.case.prompt), 500);
        page.paragraph(&format!("“{prompt}”"));
        page.table(&checks_table(task));
        if let Some(audit) = commentary.audit(position)
            && !commentary.phases.is_empty()
        {
            page.table(&phases_table(
                &session.contents,
                &commentary.phases,
                task,
                audit,
            ));
        }
        page.paragraph(&describe_loading(task, &session.skill.name));
    }
    if tasks.len() > MOST_TASKS {
        let hidden = tasks.len() - MOST_TASKS;
        page.paragraph(&format!(
            "… and {hidden} more; report --format csv has them all."
        ));
    }
}

/// A row for each check, and a column for each arm.
fn checks_table(task: &TaskResults<'_>) -> Vec<Vec<String>> {
    let mut header = vec!["Check".to_owned()];
    header.extend(task.arms.iter().map(|(arm, _)| arm.id.to_string()));
    header.push("Evidence".to_owned());
    let mut rows = vec![header];
    for (position, check) in task.case.checks.iter().enumerate() {
        let title = match check.category {
            Some(category) => format!("{category:?}: {}", check.description),
            None => check.description.clone(),
        };
        let mut row = vec![title];
        row.extend(task.arms.iter().map(|(_, trials)| marks(trials, position)));
        let mut shown = vec![evidence(task.trials(), position)];
        for (arm, trials) in task.arms.iter().skip(1) {
            let failure = first_evidence(trials, position, false);
            shown.extend(failure.map(|failure| format!("{}, {failure}", arm.id)));
        }
        shown.retain(|part| !part.is_empty());
        row.push(shown.join(" · "));
        rows.push(row);
    }
    rows
}

fn marks(trials: &[MarkedTrial<'_>], position: usize) -> String {
    let symbols = Vec::from_iter(trials.iter().map(|trial| match mark(trial, position) {
        Mark::Scored { held: true, .. } => "✓",
        Mark::Scored { .. } => "✗",
        Mark::Missing => "?",
        Mark::NotApplicable => "–",
    }));
    if symbols.len() <= MOST_MARKS {
        return symbols.join(" ");
    }
    let mut counts = Vec::new();
    for symbol in ["✓", "✗", "?", "–"] {
        let count = symbols.iter().filter(|other| **other == symbol).count();
        if count > 0 {
            counts.push(format!("{count} {symbol}"));
        }
    }
    counts.join(", ")
}

/// The evidence of the first trial in which the check failed, and of the first in which it held.
/// If there is neither, it says why a trial was not measured.
fn evidence(trials: &[MarkedTrial<'_>], position: usize) -> String {
    let parts: Vec<String> = [false, true]
        .into_iter()
        .filter_map(|held| first_evidence(trials, position, held))
        .collect();
    if parts.is_empty()
        && let Some(fault) = trials.iter().find_map(MarkedTrial::fault)
    {
        return shorten(&fault.to_string(), EVIDENCE_CHARACTERS);
    }
    parts.join(" · ")
}

/// The evidence of the first trial in which the check held, or failed, as `wanted` says.
fn first_evidence(trials: &[MarkedTrial<'_>], position: usize, wanted: bool) -> Option<String> {
    trials.iter().find_map(|trial| match mark(trial, position) {
        Mark::Scored { held, evidence, .. } if held == wanted => {
            let evidence = shorten(&one_line(evidence), EVIDENCE_CHARACTERS);
            Some(format!("trial {}: {evidence}", trial.repeat + 1))
        }
        _ => None,
    })
}

/// A row for each phase, and a column for each trial that the model read.
fn phases_table(
    contents: &SkillContents,
    phases: &[Phase],
    task: &TaskResults<'_>,
    audit: &Compliance,
) -> Vec<Vec<String>> {
    let trials = Vec::from_iter(task.trials_to_read().iter().map(|trial| trial.repeat + 1));
    let mut header = vec![format!("Phase {MODEL_WRITTEN}")];
    header.extend(trials.iter().map(|trial| format!("Trial {trial}")));
    let mut rows = vec![header];
    for (number, phase) in (1..).zip(phases) {
        let place = contents.locate(&phase.quote).unwrap_or_default();
        let mut row = vec![format!("{} ({place})", phase.name)];
        for trial in &trials {
            row.push(phase_cell(audit.phase_audit(number, *trial)));
        }
        rows.push(row);
    }
    rows
}

fn phase_cell(audit: Option<&PhaseAudit>) -> String {
    let Some(PhaseAudit { status, quote, .. }) = audit else {
        return UNVERIFIED.to_owned();
    };
    if quote.is_empty() {
        status.label().to_owned()
    } else {
        format!("{}: “{}”", status.label(), shorten(&one_line(quote), 120))
    }
}

/// In how many trials the skill was loaded, and each of its files was read.
fn describe_loading(task: &TaskResults<'_>, skill_name: &str) -> String {
    let trials = task.trials();
    let ran = Vec::from_iter(trials.iter().filter_map(MarkedTrial::usable_result));
    let loaded = trials
        .iter()
        .filter(|trial| trial.loaded(Some(skill_name)) == Some(true))
        .count();
    let mut text = format!(
        "The skill was loaded in {loaded} of {}",
        count(ran.len(), "trial")
    );
    let files = BTreeSet::from_iter(ran.iter().flat_map(|result| &result.skill_files_read));
    for file in files {
        let reads = ran
            .iter()
            .filter(|result| result.skill_files_read.contains(file))
            .count();
        text += &format!("; {file} was read or run in {reads}");
    }
    text + "."
}
