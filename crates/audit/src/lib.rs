//! A whole library at a glance: one row for each skill, with its newest figures and advice.
//!
//! [`Audit::of`] is free. It finds each skill's newest results (`results`), tests what a new model
//! changed (`model_change`), and gives each [`Row`] a [`Reason`] (`advice`). [`rehearse`] adds how the
//! agent lists the skills, and [`plan_run`] plans the trials that are missing.

mod advice;
mod choice;
mod library;
mod listing;
mod measure;
mod model_change;
mod results;
mod row;

pub use advice::{Advice, Reason};
pub use choice::Choice;
pub use library::{Audit, ListingCheck};
pub use listing::rehearse;
pub use measure::{plan_run, select_for};
pub use model_change::{ModelChange, TestedChange};
pub use results::Basis;
pub use row::{RealUse, Row};
