//! Plans, rehearses and schedules a run. Knows nothing of terminals.
//!
//! [`select`] reads the cases, [`Plan::new`] gives them arms, [`Plan::rehearse`] proves each arm against the
//! stand-in, and [`Plan::run`] spends, reporting through [`Event`]s.

mod blind;
mod changed;
mod conversation;
mod estimate;
mod event;
mod freshness;
mod hash;
mod headway;
mod job;
mod judges;
mod merge;
mod plan;
mod prepare;
mod recall;
mod regrade;
mod rehearsal;
mod role;
mod run;
mod schedule;
mod select;
mod trial;
mod workspace;

pub use changed::NOTHING_CHANGED;
pub use estimate::{Basis, Estimate};
pub use event::Event;
pub use freshness::{changed_since, skill_hashes};
pub use headway::RunProgress;
pub use job::{Job, JobStatus, Jobs, Preview, Stage};
pub use judges::PDF_SUBCOMMAND;
pub use merge::merge;
pub use plan::Plan;
pub use regrade::regrade;
pub use role::Role;
pub use run::{Finished, load};
pub use select::{Request, Selection, select};
pub use workspace::fake_cli;
