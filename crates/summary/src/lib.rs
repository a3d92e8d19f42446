//! Turns a run's plan and trial results into its summary and verdict.
//!
//! [`trials`] lines the results up with the plan and decides what each counts for. Everything else is
//! derived from that, and [`Summary`] is both what the views draw and the `--json` document.

mod advice;
mod analysis;
mod blind;
mod cases;
mod checks;
mod comparison;
mod draw;
mod floors;
mod gaps;
mod gates;
mod history;
mod pools;
mod resources;
mod routing;
mod run;
mod shard;
mod suite;
mod tally;
pub mod trials;
mod turns;

pub use advice::Advice;
pub use analysis::{Finding, FindingKind};
pub use blind::{Blind, Choice, CriterionMeans};
pub use cases::{CaseSummary, Failure};
pub use checks::{CheckSummary, JudgeAgreement};
pub use comparison::{Benchmark, Change, Comparison, Detectable, Direction, Effect, detectable};
pub use draw::{Draw, Partial, Place};
pub use floors::{Floor, FloorProposal, SuiteFloors, propose_floors};
pub use gaps::Gap;
pub use gates::{GateResult, Status};
pub use history::{
    Both, CaseChange, Difference, RunComparison, StoredRun, SuiteChange, compare_runs,
};
pub use pools::Pool;
pub use resources::{Resources, Spread};
pub use routing::{Agreement, Crowding, Miss, Overlap, Routing, RoutingRow};
pub use run::{Setting, Summary, Verdict, summarize};
pub use skilltrial_stats::RISK;
pub use suite::{Firing, Reliability, SuiteSummary};
pub use tally::{Cell, Estimate, Interval, Metrics};
pub use trials::Counts;
