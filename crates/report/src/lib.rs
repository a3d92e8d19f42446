//! Views of a run's summary. They compute no figure of their own, and users' and agents' text stays text.

mod csv;
mod markdown;
mod terminal;
mod words;

pub use csv::csv;
pub use markdown::markdown;
pub use terminal::{Style, problems, terminal};
pub use words::neutralise;
