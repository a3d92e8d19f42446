//! `benchmark.json`, with the figures that skill-creator's aggregator would take from the same
//! folders.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};
use skilltrial_core::{Manifest, SuiteKind};
use skilltrial_summary::{Spread, Summary};

use super::{GradedRun, embeddable};
use crate::words::{self, list};

/// Each quantity's key, and the decimals of its delta.
const QUANTITIES: [(&str, usize); 3] = [("pass_rate", 2), ("time_seconds", 1), ("tokens", 0)];

pub(super) fn benchmark(
    manifest: &Manifest,
    summary: &Summary,
    configurations: &[String],
    runs: &[GradedRun],
) -> Value {
    let tasks = || {
        summary
            .suites
            .iter()
            .filter(|suite| suite.kind == SuiteKind::Task)
    };
    let joined = |names: BTreeSet<&String>| embeddable(&list(names, usize::MAX));
    let metadata = json!({
        "skill_name": joined(tasks().filter_map(|suite| suite.skill.as_ref()).collect()),
        "skill_path": embeddable(&manifest.plan.paths.join(" ")),
        "executor_model": joined(tasks().flat_map(|suite| &suite.models).collect()),
        "analyzer_model": joined(tasks().flat_map(|suite| &suite.judge).flat_map(|judge| &judge.models).collect()),
        "timestamp": manifest.plan.started_at,
        "evals_run": runs.iter().map(|run| run.eval).collect::<BTreeSet<_>>(),
        "runs_per_configuration": tasks().map(|suite| suite.repeats).max(),
    });
    json!({
        "metadata": metadata,
        "runs": runs.iter().map(entry).collect::<Value>(),
        "run_summary": run_summary(configurations, runs),
        "notes": notes(summary),
    })
}

fn entry(run: &GradedRun) -> Value {
    let mut result = run.summary();
    result["time_seconds"] = run.seconds().into();
    result["tokens"] = run.tokens().into();
    json!({
        "eval_id": run.eval,
        "eval_name": run.name,
        "configuration": run.configuration,
        "run_number": u64::from(run.result.key.repeat) + 1,
        "result": result,
        // The viewer puts this evidence between double quotes in an attribute.
        "expectations": run.expectations(|evidence| embeddable(evidence).replace('"', "”")),
        "notes": [],
    })
}

fn run_summary(configurations: &[String], runs: &[GradedRun]) -> Value {
    let spreads = |configuration: &String| {
        let spread = |value: fn(&GradedRun) -> Option<f64>| {
            let values = runs
                .iter()
                .filter(|run| run.configuration == *configuration)
                .map(value);
            Spread::of(&values.collect::<Option<Vec<f64>>>()?)
        };
        [
            spread(|run| Some(run.score)),
            spread(|run| Some(run.seconds())),
            spread(|run| Some(run.tokens()? as f64)),
        ]
    };
    // The viewer compares the first two keys.
    let mut sorted: Vec<_> = configurations
        .iter()
        .map(|name| (name, spreads(name)))
        .collect();
    sorted.sort_by_key(|(name, _)| *name);
    let mut summary = Map::new();
    for (name, spreads) in &sorted {
        let figures = QUANTITIES
            .iter()
            .zip(spreads)
            .map(|((key, _), spread)| (*key, spread.map(figures)));
        summary.insert((*name).clone(), figures.collect());
    }
    if let [(_, first), (_, second), ..] = sorted.as_slice() {
        let mut deltas = Map::new();
        for (position, (key, decimals)) in QUANTITIES.into_iter().enumerate() {
            let delta = match (first[position], second[position]) {
                (Some(first), Some(second)) => {
                    format!("{:+.decimals$}", first.mean - second.mean).into()
                }
                _ => Value::Null,
            };
            deltas.insert(key.to_owned(), delta);
        }
        summary.insert("delta".to_owned(), deltas.into());
    }
    summary.into()
}

fn figures(spread: Spread) -> Value {
    let round = |value: f64| (value * 1e4).round() / 1e4;
    // The viewer needs a number for the deviation, so a single run gets the aggregator's 0.
    let stddev = spread.sd.unwrap_or(0.0);
    json!({ "mean": round(spread.mean), "stddev": round(stddev), "min": round(spread.min), "max": round(spread.max) })
}

/// What the format has no field for: whether a difference is shown, and what is missing.
fn notes(summary: &Summary) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some((_, statement)) = words::run::model_source(summary) {
        notes.push(statement.to_owned());
    }
    if summary.trials.measured < summary.trials.planned {
        notes.push(format!(
            "{}; only measured trials are in these figures",
            words::run::trials(summary.trials)
        ));
    }
    notes.extend(words::run::partial(summary));
    notes.extend(summary.all_comparisons().map(|comparison| {
        format!(
            "{}, {} against {}, by trials that pass every check: {}",
            comparison.suite,
            comparison.arm,
            comparison.against,
            words::comparison::verdict(comparison)
        )
    }));
    notes.extend(
        summary
            .findings
            .iter()
            .map(|finding| format!("{}; {}", finding.message, finding.advice)),
    );
    notes.iter().map(|note| embeddable(note)).collect()
}
