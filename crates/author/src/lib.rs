//! Drafts tests, tunes descriptions, revises skills and explains runs. Knows nothing of terminals.
//!
//! [`prepare`] is free, and gives a [`Job`] with its [`Estimate`]. [`Job::run`] spends, and gives an [`Outcome`]
//! that may hold a [`Proposal`]. No file of the user's changes until that is applied.

mod design;
mod desk;
mod estimate;
mod explain;
mod improve;
mod job;
mod map;
mod optimize;
mod outcome;
mod proposal;
mod reading;
mod record;
mod schema;
mod wording;

pub use design::{DesignOptions, faults_in_tests};
pub use estimate::Estimate;
pub use explain::{EXPLANATION_FILE, ExplainOptions};
pub use improve::{History, ImproveOptions, history};
pub use job::{AuthorContext, Event, Job, Work, Workflow, prepare};
pub use optimize::OptimizeOptions;
pub use outcome::{Outcome, Verdict};
pub use proposal::{FileChange, Proposal, undo};
