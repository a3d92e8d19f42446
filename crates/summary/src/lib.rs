//! Turns a run's plan and trial results into its summary and verdict.
//!
//! [`trials`] lines the results up with the plan and decides what each counts for. Everything else
//! is derived from that, and [`Summary`] is what the views draw.

mod accumulator;
mod advice;
mod analysis;
mod blind;
mod cases;
mod checks;
mod comparison;
mod conclusion;
mod early_decision;
mod estimate;
mod floors;
mod gaps;
mod gates;
mod history;
mod judge;
mod metrics;
mod plan;
mod pools;
mod resources;
mod routing;
mod run;
mod shard;
pub mod skill_figures;
mod status;
mod suite;
pub mod trials;
mod turns;
mod warnings;

pub use accumulator::ConfusionCell;
pub use advice::{Advice, NextStep, RunArguments};
pub use analysis::{Finding, FindingKind};
pub use blind::{BlindChoice, BlindTally, CriterionMeans};
pub use cases::{CaseSummary, CheckFailure};
pub use checks::CheckSummary;
pub use comparison::{
    Benchmark, BenchmarkChange, Comparison, Detectable, Direction, EffectEstimate,
    RETIREMENT_MARGIN, detectable,
};
pub use conclusion::{ComparisonConclusion, RunConclusion};
pub use early_decision::{EarlyDecider, EarlyDecision};
pub use estimate::{Interval, IntervalEstimate};
pub use floors::{Floor, FloorProposal, SuiteFloors, propose_floors};
pub use gaps::UnmeasuredGroup;
pub use gates::{GateResult, Status};
pub use history::{
    CaseChange, Difference, OlderAndNewer, RunComparison, RunToCompare, SuiteChange, compare_runs,
};
pub use judge::JudgeAgreement;
pub use metrics::{Metrics, ReportedMetric};
pub use plan::{
    CostEstimate, EstimateBasis, PaidWork, PlanSummary, SkillEstimate, SuiteSize, UsdRange,
};
pub use pools::Pool;
pub use resources::{Resources, Spread};
pub use routing::{Agreement, Crowding, MissedRequest, Overlap, Routing, RoutingRow};
pub use run::{RunConditions, SCHEMA, Summary, Verdict, summarize};
pub use skilltrial_stats::RISK;
pub use status::{TestTally, candidate_arm};
pub use suite::{Firing, Reliability, SuiteSummary};
pub use trials::TrialCounts;
