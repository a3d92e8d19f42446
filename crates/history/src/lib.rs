//! What the stored runs say about a skill.
//!
//! [`StoredRun`] is one run with its results. [`RunCache`] lists the runs of a project and keeps
//! them in memory. [`SkillHistory`] finds one skill's newest result among them, and tells whether
//! it is out of date. [`ReportedRun`] holds results that an agent reported and nobody checked.
//! [`coverage`] keeps the result of `ablate`.
//!
//! This crate starts no trial and draws no view.

mod cache;
mod copies;
pub mod coverage;
mod digest;
mod namesakes;
mod open_run;
mod outline;
mod reported;
mod skill_history;
mod stored_run;
mod timeline;

pub use cache::{CachedRun, LoadedRun, RunCache};
pub use digest::TestedOn;
pub use open_run::OpenRun;
pub use outline::PlanOutline;
pub use reported::{ReportedResult, ReportedRun, TriggerMethod};
pub use skill_history::{LatestResult, SkillHistory, changed_files};
pub use stored_run::{EXPLANATION_FILE, StoredRun, run_folders_latest_first};
pub use timeline::{PastRun, timeline_of_run};
