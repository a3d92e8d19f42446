//! Checks and judges.
