//! A job's outcome and its diff, as text for the terminal.

use skilltrial_author::{AuthorOutcome, Proposal, Workflow};
use skilltrial_report::{Style, neutralise};

/// Without `--verbose`, the diff of drafted tests is cut to this many lines.
const DRAFT_LINES_SHOWN: usize = 300;

pub fn outcome(outcome: &AuthorOutcome, style: &Style) -> String {
    let mut findings = outcome.findings();
    if let Some(coverage) = &outcome.coverage {
        findings = format!(
            "{}\n{findings}",
            skilltrial_report::coverage(coverage, style)
        );
    }
    let diff = match &outcome.proposal {
        Some(proposal) => diff(proposal, outcome.workflow, style),
        None => String::new(),
    };
    // Drafts are easier to judge than the JSON that saves them, so they go next to the question.
    let mut parts = if outcome.workflow == Workflow::Design {
        vec![diff, findings]
    } else {
        vec![findings, diff]
    };
    parts.push(skilltrial_report::problems(&outcome.problems, style));
    parts.push(outcome.ending());
    let parts = parts.iter().map(|part| part.trim_end());
    Vec::from_iter(parts.filter(|part| !part.is_empty())).join("\n\n") + "\n"
}

pub fn diff(proposal: &Proposal, workflow: Workflow, style: &Style) -> String {
    let most_lines = if workflow == Workflow::Design && !style.verbose {
        DRAFT_LINES_SHOWN
    } else {
        usize::MAX
    };
    let diff = proposal.diff();
    let mut text: String = diff
        .lines()
        .take(most_lines)
        .map(|line| paint(line, style))
        .collect();
    let hidden = diff.lines().count().saturating_sub(most_lines);
    if hidden > 0 {
        text += &format!("… and {hidden} more lines; --verbose shows all\n");
    }
    text
}

fn paint(line: &str, style: &Style) -> String {
    let plain = console::style(neutralise(line)).force_styling(style.colour);
    let painted = if line.starts_with("+++ ") || line.starts_with("--- ") {
        plain.bold()
    } else if line.starts_with('+') {
        plain.green()
    } else if line.starts_with('-') {
        plain.red()
    } else {
        plain
    };
    format!("{painted}\n")
}
