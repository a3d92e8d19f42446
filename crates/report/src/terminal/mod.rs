//! The views for a terminal. They make sense without colour, and fit 80 columns.

mod agents;
mod audit;
mod comparison;
mod coverage;
mod details;
mod failures;
mod floors;
mod history;
mod page;
mod plan;
mod problems;
mod routing;
mod run;
mod suite;
mod suites;
mod usage;

pub use audit::audit;
pub use coverage::coverage;
pub use floors::floors;
pub use history::run_comparison;
pub use plan::plan;
pub use problems::{grouped_problems, problems};
pub use run::terminal;
pub use usage::{request_to_label, usage, usage_counts};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Style {
    pub colour: bool,
    /// In columns.
    pub width: usize,
    /// Show every failure, check and finding, instead of the first few.
    pub verbose: bool,
}

impl Default for Style {
    fn default() -> Self {
        Self {
            colour: false,
            width: 80,
            verbose: false,
        }
    }
}
