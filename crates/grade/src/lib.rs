//! Checks and judges. Nothing here knows which agent ran, or which arm a trial belongs to.
//!
//! [`grade`] scores a trial that has ended, and [`live`] tells whether a running one is decided.
//! [`control`] tests the judge, and [`compare`] has it choose between two outputs.

mod check_error;
mod checks;
pub mod documents;
mod folder;
mod grading;
mod judge;
mod target;
mod trial;

pub use checks::{argv_matches, live, tampered};
pub use documents::pdf_text;
pub use grading::{Graded, grade, judge_requests};
pub use judge::{
    Compared, ComparedOutput, ControlOutcome, ControlResult, blocks, compare, control, reads_skill,
    script,
};
pub use trial::{Judge, NoRenderer, Renderer, Trial};
