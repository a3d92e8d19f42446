//! HTML views of a run, shared by the one-file report and the workbench.
//!
//! They need no script and load nothing. `maud` escapes every value, and [`markdown`] is the only writer of
//! markup from other people's text.

mod comparison;
mod grid;
mod history;
mod markdown;
mod matrices;
mod overview;
pub mod parts;
mod plot;
mod preview;
mod report;
mod run;
mod suite;
mod timeline;
mod trial;

pub use grid::{evidence, grid};
pub use history::{HistoryEntry, history};
pub use markdown::markdown;
pub use overview::overview;
pub use preview::{ArtifactPreview, PreviewContent, output};
pub use report::report;
pub use run::{PageLinks, RepeatPosition, RunView, SuiteView};
pub use suite::suite_page;
pub use trial::{ReviewControls, TrialOutput, trial};

pub const STYLE: &str = include_str!("style.css");
