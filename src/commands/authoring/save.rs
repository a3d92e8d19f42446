//! Applies a job's proposal, if the flags or the person at the terminal agree.

use skilltrial_author::{AuthorOutcome, Proposal, Workflow};
use skilltrial_core::Problem;
use skilltrial_report::neutralise;

use super::editor;
use crate::cli::AuthoringFlags;
use crate::dialogue::{answer, ask, is_interactive};
use crate::invocation::Invocation;
use crate::output::tell;

/// What may be saved without asking.
#[derive(Clone, Copy, PartialEq)]
pub enum Consent {
    Nothing,
    WhatIsWorthSaving,
    AnyProposal,
}

impl Consent {
    pub fn of(flags: &AuthoringFlags) -> Self {
        if flags.yes {
            Self::WhatIsWorthSaving
        } else {
            Self::Nothing
        }
    }
}

/// Returns whether the proposal was applied.
pub fn save(
    outcome: &mut AuthorOutcome,
    consent: Consent,
    invocation: &Invocation,
) -> Result<bool, Problem> {
    let Some(proposal) = &mut outcome.proposal else {
        return Ok(false);
    };
    let is_recommended = outcome.verdict.is_worth_saving();
    let is_accepted = match consent {
        Consent::AnyProposal => true,
        Consent::WhatIsWorthSaving => is_recommended,
        Consent::Nothing if !is_interactive() => false,
        Consent::Nothing if outcome.workflow == Workflow::Design => {
            review_drafts(proposal, invocation)
        }
        Consent::Nothing if is_recommended => ask("Apply it? [y/N] ", &invocation.cancel),
        Consent::Nothing => ask("Apply it all the same? [y/N] ", &invocation.cancel),
    };
    if is_accepted {
        proposal.apply()?;
        let changes = proposal.files().into_iter().zip(&proposal.changes);
        let (written, removed): (Vec<_>, Vec<_>) = changes.partition(|(_, it)| it.after.is_some());
        let mut done = Vec::new();
        for (verb, files) in [("wrote", written), ("removed", removed)] {
            let names = Vec::from_iter(files.iter().map(|(file, _)| file.to_string_lossy()));
            if !names.is_empty() {
                done.push(format!("{verb} {}", names.join(" and ")));
            }
        }
        let done = done.join(", and ");
        let undo = proposal.undo_command();
        tell(&neutralise(&format!("{done}; `{undo}` takes that back")));
    }
    Ok(is_accepted)
}

/// Asks whether to save drafted tests, and lets them be edited first.
fn review_drafts(proposal: &mut Proposal, invocation: &Invocation) -> bool {
    let question = "Save these tests? [y]es, [e]dit first, [N]o ";
    loop {
        match answer(question, &invocation.cancel).as_deref() {
            Some("e" | "edit") => editor::edit(proposal, invocation),
            Some("y" | "yes") => return true,
            _ => return false,
        }
    }
}
