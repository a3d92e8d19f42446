//! Options with their defaults and precedence applied. No other code decides which source wins.
//!
//! A flag beats the test file, which beats the skill's section of `skilltrial.yaml`, which beats
//! the project's.

mod run;
mod suite;

pub use run::{Caps, RunSettings};
pub use suite::{JudgeSettings, Sample, SuiteSettings};
