//! What a job needs of each workflow.

use serde_json::Value;
use skilltrial_ablation::Coverage;

use crate::error::AuthorError;
use crate::estimate::AuthorEstimate;
use crate::proposal::Proposal;
use crate::session::AuthorSession;
use crate::verdict::AuthorVerdict;

/// A workflow that has done all that is free.
pub trait PreparedWorkflow {
    fn estimate(&self, session: &AuthorSession<'_>) -> AuthorEstimate;

    fn run(&self, session: &AuthorSession<'_>) -> Result<Conclusion, AuthorError>;
}

/// What a workflow found when it ran to its end.
pub struct Conclusion {
    pub verdict: AuthorVerdict,
    pub reason: String,
    /// The findings, for people.
    pub lines: Vec<String>,
    /// The findings, for `--json`.
    pub details: Value,
    pub proposal: Option<Proposal>,
    /// What `ablate` found.
    pub coverage: Option<Coverage>,
}

impl Conclusion {
    /// A conclusion with no findings and no proposal.
    pub fn new(verdict: AuthorVerdict, reason: impl Into<String>) -> Self {
        Self {
            verdict,
            reason: reason.into(),
            lines: Vec::new(),
            details: Value::Null,
            proposal: None,
            coverage: None,
        }
    }

    /// Reports the error that ended the workflow, and gives the verdict that goes with it.
    pub fn stopped(error: AuthorError, session: &AuthorSession<'_>) -> Self {
        let has_spent = session.totals.borrow().spend.requests > 0;
        let verdict = if error.is_interruption() {
            AuthorVerdict::Interrupted
        } else if matches!(error, AuthorError::Problems(_)) && !has_spent {
            AuthorVerdict::Invalid
        } else {
            AuthorVerdict::NotMeasured
        };
        for problem in error.into_problems() {
            session.report(problem);
        }
        Self::new(verdict, "no file was changed")
    }
}
