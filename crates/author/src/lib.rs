//! Drafts tests, tunes descriptions, revises and trims skills, and explains runs. Knows nothing of terminals.
//!
//! [`prepare`] is free, and gives an [`AuthorJob`] with its [`AuthorEstimate`]. [`AuthorJob::run`]
//! spends, and gives an [`AuthorOutcome`] that may hold a [`Proposal`]. No file of the user's
//! changes until that is applied.
//!
//! The modules form five layers. Each uses only its own layer and those before it, and no two
//! modules use each other.
//!
//! 1. Shared types and helpers: `context`, `error`, `estimate`, `label`, `lookup`,
//!    `outcome`, `proposal`, `schema`, `skill_contents`, `trial_record`, `verdict`, `wording`,
//!    `workflow`.
//! 2. `session`: one skill, a model to ask and a way to run trials, under one budget.
//! 3. What several workflows do with a session: `drafts`, `prepared`, `skill_map`, `skill_parts`.
//! 4. The workflows: `design`, `optimize`, `improve`, `ablate`, and `explain`, which also shows the
//!    iterations of `improve`.
//! 5. `job`, which opens a session and runs one workflow in it.

mod ablate;
mod context;
mod design;
mod drafts;
mod error;
mod estimate;
mod explain;
mod improve;
mod job;
mod label;
mod lookup;
mod optimize;
mod outcome;
mod prepared;
mod proposal;
mod schema;
mod session;
mod skill_contents;
mod skill_map;
mod skill_parts;
mod trial_record;
mod verdict;
mod wording;
mod workflow;

pub use ablate::{AblateOptions, stored_coverage};
pub use context::{AuthorContext, AuthorEvent};
pub use design::DesignOptions;
pub use drafts::lint::lint_proposal;
pub use estimate::AuthorEstimate;
pub use explain::ExplainOptions;
pub use improve::ImproveOptions;
pub use improve::iterations::{IterationHistory, history};
pub use job::{AuthorJob, WorkflowOptions, prepare};
pub use optimize::OptimizeOptions;
pub use outcome::AuthorOutcome;
pub use proposal::file_change::FileChange;
pub use proposal::{Proposal, undo};
pub use verdict::AuthorVerdict;
pub use workflow::Workflow;
