//! Typed access to a document. A value that does not fit is reported and reads as absent, so one
//! pass finds every fault.

mod field;
mod map;

pub use field::Field;
pub use map::Fields;
