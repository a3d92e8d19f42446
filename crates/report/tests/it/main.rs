//! Tests of the views of a run.

mod exports;
#[path = "../../../summary/tests/it/fixture.rs"]
mod fixture;
mod json;
mod junit;
mod runs;
mod terminal;
