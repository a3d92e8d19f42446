//! Lets the author edit drafted tests before they are saved.

use std::io;
use std::path::Path;
use std::process::Command;

use skilltrial_agents::Host;
use skilltrial_agents::supervisor::Scratch;
use skilltrial_author::{Proposal, lint_proposal};
use skilltrial_core::Severity;

use crate::invocation::Invocation;
use crate::output::tell;

/// Opens each file of the proposal, and then shows what lint makes of them. Faulty edits are kept,
/// so that they can be mended.
pub fn edit(proposal: &mut Proposal, invocation: &Invocation) {
    if let Err(error) = edit_copies(proposal, &invocation.host) {
        tell(&format!(
            "the editor failed ({error}); set VISUAL or EDITOR"
        ));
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
    let scratch = Scratch::new(host)?;
    for change in &mut proposal.changes {
        let copy = scratch
            .path()
            .join(change.file.file_name().unwrap_or_default());
        fs_err::write(&copy, change.after.as_deref().unwrap_or_default())?;
        run_editor(&copy, host)?;
        change.after = Some(fs_err::read_to_string(&copy)?);
    }
    Ok(())
}

fn run_editor(file: &Path, host: &Host) -> io::Result<()> {
    let editor = ["VISUAL", "EDITOR"]
        .into_iter()
        .filter_map(|name| host.variable(name))
        .find(|editor| !editor.trim().is_empty())
        .unwrap_or("vi");
    // The variable may hold arguments, so a shell starts the editor, as in git. The editor writes
    // to stderr, because stdout may be taken by JSON.
    let status = Command::new("sh")
        .args(["-c", &format!("{editor} \"$1\""), "sh"])
        .arg(file)
        .stdout(io::stderr())
        .status()?;
    if !status.success() {
        return Err(io::Error::other(status.to_string()));
    }
    Ok(())
}
