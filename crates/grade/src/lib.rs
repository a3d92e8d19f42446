//! Checks and judges. Nothing here knows which agent ran, or which arm a trial belongs to.
//!
//! [`grade`] scores a trial that has ended, and [`live`] tells whether a running one is decided.
//! [`control`] tests the judge, and [`compare`] has it choose between two outputs.

mod checks;
pub mod documents;
mod folder;
mod judge;
mod obstacle;
mod target;
mod trial;

pub use checks::{argv_matches, live, tampered};
pub use documents::pdf_text;
pub use judge::{
    Compared, Control, ControlOutcome, Judge, Output, blocks, compare, control, reads_skill, script,
};
pub use trial::{Graded, Trial, grade};
