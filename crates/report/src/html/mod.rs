//! HTML views of a run, shared by the one-file report and the workbench.
//!
//! They need no script and load nothing. `maud` escapes every value, and [`markdown`] is the only
//! function that makes markup from other people's text.

mod audit;
mod checks;
mod comparison;
pub mod coverage;
mod findings;
mod grid;
mod history;
mod markdown;
mod matrices;
mod overview;
pub mod parts;
mod plot;
mod preview;
mod report;
mod run_comparison;
mod setting;
mod suite;
mod transcript;
mod trial;
mod view;

pub use checks::ReviewControls;
pub use grid::{evidence, grid};
pub use history::{HistoryEntry, history};
pub use overview::overview;
pub use preview::{ArtifactPreview, PreviewContent, TrialOutput, output};
pub use report::{audit_report, coverage_report, report};
pub use run_comparison::run_comparison;
pub use suite::suite_page;
pub use trial::trial;
pub use view::{PageLinks, RepeatPosition, RunView, SuiteView};

use markdown::markdown;

pub const STYLE: &str = include_str!("style.css");
