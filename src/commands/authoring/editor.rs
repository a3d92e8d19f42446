//! Lets the author edit drafted tests before they are saved.

use std::io;
use std::process::Command;

use skilltrial_agents::supervisor::Scratch;
use skilltrial_author::{Proposal, faults_in_tests};
use skilltrial_core::Severity;

use crate::output::tell;
use crate::session::Session;

/// Shows what lint makes of the result. Edits are kept even if faulty, so that they can be mended.
pub fn edit(proposal: &mut Proposal, session: &Session) {
    if let Err(error) = open_each(proposal, session) {
        tell(&format!(
            "the editor failed ({error}); set VISUAL or EDITOR"
        ));
    }
    let mut problems = session.tidy(faults_in_tests(proposal, &session.host));
    problems.retain(|problem| problem.severity != Severity::Note);
    tell(&if problems.is_empty() {
        "lint finds no fault in them".to_owned()
    } else {
        skilltrial_report::problems(&problems, &session.output.style)
    });
}

fn open_each(proposal: &mut Proposal, session: &Session) -> io::Result<()> {
    let scratch = Scratch::new(&session.host)?;
    let named = ["VISUAL", "EDITOR"]
        .into_iter()
        .filter_map(|name| session.host.variable(name));
    let editor = named
        .into_iter()
        .find(|editor| !editor.trim().is_empty())
        .unwrap_or("vi");
    for change in &mut proposal.changes {
        let copy = scratch
            .path()
            .join(change.file.file_name().unwrap_or_default());
        fs_err::write(&copy, change.after.as_deref().unwrap_or_default())?;
        // Through a shell, as git does, since the variable may hold arguments. Stdout may be taken by JSON.
        let mut shell = Command::new("sh");
        let status = shell
            .args(["-c", &format!("{editor} \"$1\""), "sh"])
            .arg(&copy)
            .stdout(io::stderr())
            .status()?;
        if !status.success() {
            return Err(io::Error::other(status.to_string()));
        }
        change.after = Some(fs_err::read_to_string(&copy)?);
    }
    Ok(())
}
