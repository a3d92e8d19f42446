//! Tests of the statistics.

mod bounds;
mod reference;
mod simulated;
mod simulation;
