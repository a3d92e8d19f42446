//! The `--json` document of a run. `docs/reports.md` lists its keys, which may never change.

use serde::Serialize;
use skilltrial_core::{Problem, Shard, Spend, Unmeasured};
use skilltrial_summary::{
    Agreement, Comparison, Crowding, EarlyDecision, Finding, GateResult, Pool, Routing,
    RunConditions, SCHEMA, SuiteSummary, Summary, TrialCounts, UnmeasuredGroup, Verdict,
};

use crate::words;

/// A [`Summary`] that can be serialized: it has a version, and its next step is spelled as a
/// command.
#[derive(Serialize)]
pub struct SummaryDocument<'a> {
    schema: u32,
    run: &'a Option<String>,
    verdict: &'a Verdict,
    trials: &'a TrialCounts,
    suites: &'a [SuiteSummary],
    comparisons: &'a [Comparison],
    problems: &'a [Problem],
    overall_gate: &'a Option<GateResult>,
    pools: &'a [Pool],
    routing: &'a [Routing],
    crowding: &'a [Crowding],
    agreement: &'a [Agreement],
    unmeasured: &'a [UnmeasuredGroup],
    stopped: &'a Option<Unmeasured>,
    in_progress: &'a bool,
    partial: &'a Option<EarlyDecision>,
    shard: &'a Option<Shard>,
    findings: &'a [Finding],
    next: Option<AdviceDocument<'a>>,
    spend: &'a Spend,
    cache_share: &'a Option<f64>,
    setting: &'a Option<RunConditions>,
}

#[derive(Serialize)]
struct AdviceDocument<'a> {
    text: &'a str,
    command: Option<String>,
}

impl<'a> SummaryDocument<'a> {
    pub fn new(summary: &'a Summary) -> Self {
        // Every field is named, so that a new one cannot be left out of the document unnoticed.
        let Summary {
            run,
            verdict,
            trials,
            suites,
            comparisons,
            problems,
            overall_gate,
            pools,
            routing,
            crowding,
            agreement,
            unmeasured,
            stopped,
            is_in_progress,
            partial,
            shard,
            findings,
            next,
            spend,
            cache_share,
            setting,
        } = summary;
        let next = next.as_ref().map(|advice| AdviceDocument {
            text: &advice.text,
            command: advice.step.as_ref().map(words::command::of),
        });
        Self {
            schema: SCHEMA,
            run,
            verdict,
            trials,
            suites,
            comparisons,
            problems,
            overall_gate,
            pools,
            routing,
            crowding,
            agreement,
            unmeasured,
            stopped,
            in_progress: is_in_progress,
            partial,
            shard,
            findings,
            next,
            spend,
            cache_share,
            setting,
        }
    }
}
