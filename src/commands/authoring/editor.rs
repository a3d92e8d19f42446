//! Lets the author edit drafted tests before they are saved.

use std::io;

use skilltrial_agents::Host;
use skilltrial_author::{Proposal, lint_proposal};
use skilltrial_core::Severity;

use crate::editor;
use crate::invocation::Invocation;
use crate::output::tell;

/// Opens each file of the proposal, and then shows what lint makes of them. Faulty edits are kept,
/// so that they can be mended.
pub fn edit(proposal: &mut Proposal, invocation: &Invocation) {
    if let Err(error) = edit_copies(proposal, &invocation.host) {
        editor::tell_failure(&error);
    }
    let mut problems = invocation.tidy(lint_proposal(proposal, &invocation.host));
    problems.retain(|problem| problem.severity != Severity::Note);
    if problems.is_empty() {
        tell("lint finds no fault in them");
    } else {
        tell(&skilltrial_report::problems(
            &problems,
            &invocation.output.style,
        ));
    }
}

fn edit_copies(proposal: &mut Proposal, host: &Host) -> io::Result<()> {
    for change in &mut proposal.changes {
        let name = change.file.file_name().unwrap_or_default();
        let text = change.after.as_deref().unwrap_or_default();
        change.after = Some(editor::edit(name, text, host)?);
    }
    Ok(())
}
