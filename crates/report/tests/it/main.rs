mod exports;
#[path = "../../../summary/tests/it/fixture.rs"]
mod fixture;
mod runs;
mod terminal;
