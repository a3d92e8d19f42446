//! The summary of a whole run, and its verdict.

use std::collections::HashMap;

use serde::Serialize;
use skilltrial_core::{
    ArmRole, Cause, Gate, Isolation, Listed, Manifest, Metric, ModelSource, Preference, Problem,
    Rehearsal, Shard, Spend, TrialResult, Unmeasured, Usage,
};

use crate::accumulator::MetricAccumulator;
use crate::routing::{self, Agreement, Crowding, Routing};
use crate::trials::{ArmTrials, by_suite, line_up};
use crate::{
    Advice, BlindTally, Comparison, EarlyDecision, Finding, GateResult, Pool, Status, SuiteSummary,
    TrialCounts, UnmeasuredGroup, advice, analysis, comparison, early_decision, gaps, pools,
    warnings,
};

/// The version of the JSON documents. Keys may be added without raising it.
pub const SCHEMA: u32 = 1;

/// All that the views of a run show.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    /// `None` when no run was started.
    pub run: Option<String>,
    pub verdict: Verdict,
    pub trials: TrialCounts,
    /// One for each suite and arm, in the manifest's order.
    pub suites: Vec<SuiteSummary>,
    pub comparisons: Vec<Comparison>,
    pub problems: Vec<Problem>,
    /// The gate on the pass rate of all candidate trials together.
    pub overall_gate: Option<GateResult>,
    pub pools: Vec<Pool>,
    /// Who fired on whose requests, where skills ran side by side.
    pub routing: Vec<Routing>,
    pub crowding: Vec<Crowding>,
    /// How often simulated selection agreed with the real agent.
    pub agreement: Vec<Agreement>,
    pub unmeasured: Vec<UnmeasuredGroup>,
    /// Why the run ended before every trial had started.
    pub stopped: Option<Unmeasured>,
    /// The run is still going, so it only looks stopped.
    pub is_in_progress: bool,
    /// Set when `--until-decided` left trials out.
    pub partial: Option<EarlyDecision>,
    /// Set under `--shard`. No gate is applied, so the verdict is never a pass or a failure.
    pub shard: Option<Shard>,
    /// What to look at, most pressing first.
    pub findings: Vec<Finding>,
    pub next: Option<Advice>,
    /// All that this run paid for, judges and retries included.
    pub spend: Spend,
    /// The share of its input tokens that were read from the provider's cache.
    pub cache_share: Option<f64>,
    pub setting: Option<RunConditions>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Pass,
    Fail,
    NotMeasured,
    Invalid,
}

/// How and when the run was made.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RunConditions {
    pub started_at: String,
    pub duration_ms: Option<u64>,
    pub isolation: Isolation,
    #[serde(rename = "realism")]
    pub model_source: ModelSource,
    pub rehearsals: Vec<Rehearsal>,
}

/// A planned trial that has no result counts as skipped.
pub fn summarize(manifest: &Manifest, results: &[TrialResult]) -> Summary {
    let arms = line_up(manifest, results);
    let trials = || arms.iter().flat_map(ArmTrials::trials);
    // An earlier run paid for the agent's part of a reused trial.
    let paid = |result: &TrialResult| {
        if result.reused {
            result.judge_spend
        } else {
            result.total_spend()
        }
    };
    let mut summary = Summary {
        run: Some(manifest.plan.id.clone()),
        trials: TrialCounts::of(trials()),
        suites: arms.iter().map(SuiteSummary::new).collect(),
        comparisons: by_suite(&arms).flat_map(comparisons).collect(),
        overall_gate: manifest
            .plan
            .min_pass_rate
            .map(|floor| overall_gate(&arms, floor)),
        pools: pools::pools(&arms),
        routing: routing::routings(manifest, &arms),
        crowding: Crowding::of(&manifest.plan.rehearsals),
        agreement: routing::agreements(&arms),
        unmeasured: gaps::gaps(&arms),
        stopped: manifest.outcome.stopped.clone(),
        is_in_progress: manifest.outcome.is_in_progress,
        spend: trials()
            .filter_map(|trial| trial.result)
            .map(paid)
            .sum::<Spend>()
            + manifest.outcome.other_spend,
        setting: Some(RunConditions {
            started_at: manifest.plan.started_at.clone(),
            duration_ms: manifest.outcome.duration_ms,
            isolation: manifest.plan.isolation,
            model_source: manifest.plan.model_source,
            rehearsals: manifest.plan.rehearsals.clone(),
        }),
        ..Summary::invalid(manifest.problems.clone())
    };
    comparison::correct(summary.all_comparisons_mut());
    summary.add_preferences(&manifest.outcome.preferences);
    summary.cache_share = cache_share(summary.spend.tokens);
    // `--until-decided` stops once each suite's own gates are decided, and so leaves the competing
    // requests unmeasured.
    if manifest.plan.draw_seed.is_none() {
        routing::gate_on_competing(&arms, &mut summary.suites);
    }
    early_decision::decide(&manifest.plan, &arms, &mut summary);
    if let Some(part) = &manifest.plan.part {
        summary.lift_gates(part.shard);
    }
    summary.verdict = summary.decide();
    let warnings = warnings::of_run(&manifest.plan, &arms, results.len(), &summary);
    summary.problems.extend(warnings);
    summary.findings = analysis::findings(&arms, &summary);
    summary.next = advice::next(&summary, &manifest.plan);
    summary
}

impl Summary {
    /// How the rehearsal found this arm's skill in its agent's listing.
    pub fn listed(&self, arm: &SuiteSummary) -> Option<Listed> {
        let rehearsals = self.setting.iter().flat_map(|setting| &setting.rehearsals);
        let mut offers = rehearsals
            .filter(|rehearsal| (&rehearsal.arm, rehearsal.agent) == (&arm.arm, arm.agent))
            .flat_map(|rehearsal| &rehearsal.offers);
        offers
            .find(|offer| Some(&offer.skill) == arm.skill.as_ref())
            .map(|offer| offer.listed)
    }

    /// For a run that could not start because of these problems.
    pub fn invalid(problems: Vec<Problem>) -> Self {
        Self {
            run: None,
            verdict: Verdict::Invalid,
            trials: TrialCounts::default(),
            suites: Vec::new(),
            comparisons: Vec::new(),
            problems,
            overall_gate: None,
            pools: Vec::new(),
            routing: Vec::new(),
            crowding: Vec::new(),
            agreement: Vec::new(),
            unmeasured: Vec::new(),
            stopped: None,
            is_in_progress: false,
            partial: None,
            shard: None,
            findings: Vec::new(),
            next: None,
            spend: Spend::NOTHING,
            cache_share: None,
            setting: None,
        }
    }

    pub fn was_interrupted(&self) -> bool {
        self.stopped
            .as_ref()
            .is_some_and(|stopped| stopped.cause == Cause::Interrupted)
    }

    /// Whether there are skipped trials other than those that `--until-decided` had no use for.
    pub fn has_trials_to_run(&self) -> bool {
        self.trials.skipped > 0 && !self.partial.is_some_and(|partial| partial.needs_no_more)
    }

    /// Every floor: those of the suites, then the overall one.
    pub fn gates(&self) -> impl Iterator<Item = &GateResult> {
        self.suites
            .iter()
            .flat_map(|suite| &suite.gates)
            .chain(&self.overall_gate)
    }

    /// The comparisons of the suites, then those of the pools.
    pub fn all_comparisons(&self) -> impl Iterator<Item = &Comparison> {
        self.comparisons.iter().chain(
            self.pools
                .iter()
                .filter_map(|pool| pool.comparison.as_ref()),
        )
    }

    pub(crate) fn all_comparisons_mut(&mut self) -> impl Iterator<Item = &mut Comparison> {
        let pooled = self
            .pools
            .iter_mut()
            .filter_map(|pool| pool.comparison.as_mut());
        self.comparisons.iter_mut().chain(pooled)
    }

    /// The ids of the suites in which a candidate has cases and no check that could count.
    pub fn unchecked_suites(&self) -> impl Iterator<Item = &str> {
        let is_unchecked = |suite: &&SuiteSummary| {
            suite.role == ArmRole::Candidate && suite.checks.iter().all(|check| !check.counted)
        };
        self.suites
            .iter()
            .filter(is_unchecked)
            .map(|suite| suite.id.as_str())
    }

    fn add_preferences(&mut self, preferences: &[Preference]) {
        let mut by_comparison: HashMap<_, Vec<&Preference>> = HashMap::new();
        for preference in preferences {
            by_comparison
                .entry((&preference.suite, &preference.arm, &preference.against))
                .or_default()
                .push(preference);
            self.spend = self.spend + preference.spend;
        }
        let tally = |suites: &[String], comparison: &Comparison| {
            let of_suite =
                |suite| by_comparison.get(&(suite, &comparison.arm, &comparison.against));
            BlindTally::new(
                &suites
                    .iter()
                    .filter_map(of_suite)
                    .flatten()
                    .copied()
                    .collect::<Vec<_>>(),
            )
        };
        for comparison in &mut self.comparisons {
            comparison.blind = tally(std::slice::from_ref(&comparison.suite), comparison);
        }
        for pool in &mut self.pools {
            if let Some(comparison) = &mut pool.comparison {
                comparison.blind = tally(&pool.suites, comparison);
            }
        }
    }

    fn decide(&self) -> Verdict {
        // Not being shown worse is no evidence of being good, so a comparison can only take a pass
        // away.
        let regressions = self
            .all_comparisons()
            .filter_map(|comparison| comparison.gate)
            .filter(|&status| status != Status::Pass);
        match self
            .gates()
            .map(|gate| gate.status)
            .chain(regressions)
            .max()
        {
            Some(Status::Fail) => Verdict::Fail,
            Some(Status::Pass) => Verdict::Pass,
            Some(Status::NotMeasured | Status::NotApplicable) | None => Verdict::NotMeasured,
        }
    }
}

fn cache_share(tokens: Usage) -> Option<f64> {
    let input = Usage {
        output: 0,
        ..tokens
    }
    .total();
    if input == 0 {
        return None;
    }
    Some(tokens.cache_read as f64 / input as f64)
}

fn comparisons(arms: &[ArmTrials]) -> Vec<Comparison> {
    arms.iter()
        .filter_map(|arm| Comparison::new(&arm.suite.id, &[(arm, arm.baseline(arms)?)]))
        .collect()
}

fn overall_gate(arms: &[ArmTrials], floor: f64) -> GateResult {
    let candidates = arms.iter().filter(|arm| arm.arm.role == ArmRole::Candidate);
    let cases: Vec<_> = candidates.flat_map(|arm| &arm.cases).collect();
    GateResult::new(
        &Gate::on_suite(Metric::PassRate, floor),
        &MetricAccumulator::of_trials(&cases),
    )
}
