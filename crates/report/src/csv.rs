//! One row for each check of each planned trial, for spreadsheets.

use skilltrial_core::text::starts_like_a_formula;
use skilltrial_core::{Cost, Manifest, ModelSource, Outcome, PlannedCheck, TrialResult};
use skilltrial_summary::RISK;
use skilltrial_summary::trials::{ArmTrials, CaseTrials, Mark, MarkedTrial, line_up};

use crate::words::neutralise;

const HEADER: &str = "run,suite,arm,case,repeat,status,score,check,kind,weight,check_status,check_score,\
    expected,observed,evidence,fired,model,turns,seconds,tokens,tokens_complete,cost_usd,cost_complete,reused,\
    realism,until_decided_risk,estimated_usd\r\n";

/// RFC 4180. What is unknown is an empty cell, and no cell can become a formula.
pub fn csv(manifest: &Manifest, results: &[TrialResult]) -> String {
    let model_source = match manifest.plan.model_source {
        ModelSource::Model => "model",
        ModelSource::KeywordEstimate => "keyword_estimate",
        ModelSource::Simulated => "simulated",
        ModelSource::Scripted => "scripted",
    };
    let risk = if manifest.plan.draw_seed.is_some() {
        RISK.to_string()
    } else {
        String::new()
    };
    let mut table = HEADER.to_owned();
    for arm in line_up(manifest, results) {
        let model_source = if arm.arm.id.is_simulated() {
            "simulated"
        } else {
            model_source
        };
        for (case, trial) in arm
            .cases
            .iter()
            .flat_map(|case| case.trials.iter().map(move |trial| (case, trial)))
        {
            let mut checks: Vec<_> = trial
                .marks
                .iter()
                .enumerate()
                .map(|(at, &(check, mark))| check_cells(trial, at, check, mark))
                .collect();
            if checks.is_empty() {
                checks.push(Default::default());
            }
            let before = trial_cells(&arm, case, trial);
            let after = trial.result.map(result_cells).unwrap_or_default();
            let estimated = optional(trial.result.and_then(|result| result.spend.estimated_usd));
            for check in &checks {
                let cells = before.iter().chain(check).chain(&after).map(String::as_str);
                let cells: Vec<String> = [manifest.plan.id.as_str()]
                    .into_iter()
                    .chain(cells)
                    .chain([model_source, &risk, &estimated])
                    .map(cell)
                    .collect();
                table.push_str(&cells.join(","));
                table.push_str("\r\n");
            }
        }
    }
    table
}

fn optional(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn trial_cells(arm: &ArmTrials, case: &CaseTrials, trial: &MarkedTrial) -> [String; 6] {
    let status = match trial.pass().and_then(|pass| pass.value()) {
        _ if trial.result.is_none() => "skipped",
        _ if !trial.is_measured() => "unmeasured",
        Some(pass) if pass > 0.0 => "pass",
        Some(_) => "fail",
        None => "not_applicable",
    };
    let score = optional(trial.score().and_then(|score| score.value()));
    [
        arm.suite.id.clone(),
        arm.arm.id.to_string(),
        case.case.id.clone(),
        trial.repeat.to_string(),
        status.to_owned(),
        score,
    ]
}

fn check_cells(
    trial: &MarkedTrial,
    position: usize,
    check: &PlannedCheck,
    mark: Mark,
) -> [String; 8] {
    let why = match (
        trial.result.and_then(|result| result.unmeasured.as_ref()),
        trial.result.and_then(|result| result.outcome(position)),
    ) {
        (Some(fault), _) | (None, Some(Outcome::Unmeasured(fault))) => fault.to_string(),
        (None, Some(Outcome::NotApplicable { reason })) => reason.clone(),
        _ => String::new(),
    };
    let (status, score, observed, evidence) = match mark {
        Mark::Scored {
            score,
            held,
            observed,
            evidence,
        } => (
            if held { "pass" } else { "fail" },
            Some(score),
            observed,
            evidence.to_owned(),
        ),
        Mark::Missing => ("unmeasured", None, None, why),
        Mark::NotApplicable => ("not_applicable", None, None, why),
    };
    let PlannedCheck {
        description,
        kind,
        weight,
        expected_label,
        ..
    } = check.clone();
    [
        description,
        kind.to_string(),
        weight.to_string(),
        status.to_owned(),
        optional(score),
        optional(expected_label),
        optional(observed),
        evidence,
    ]
}

fn result_cells(result: &TrialResult) -> [String; 9] {
    let spend = result.spend;
    let tokens = match spend.tokens.total() {
        0 if !spend.tokens_complete => String::new(),
        total => total.to_string(),
    };
    let fired: Vec<String> = result
        .activations
        .iter()
        .map(|activation| activation.skill.to_string())
        .collect();
    [
        fired.join(" "),
        optional(result.model.as_ref()),
        result.turns.to_string(),
        (result.duration_ms as f64 / 1000.0).to_string(),
        tokens,
        spend.tokens_complete.to_string(),
        optional(spend.cost.known()),
        matches!(spend.cost, Cost::Exact(_)).to_string(),
        result.reused.to_string(),
    ]
}

/// A text as one cell, in which it can be no formula.
pub(crate) fn cell(text: &str) -> String {
    let lines: Vec<String> = text.lines().map(neutralise).collect();
    let mut safe = String::new();
    // Spreadsheets in some locales start a new cell at a semicolon, and then at any line break.
    for part in lines.join("\n").split_inclusive([';', '\n']) {
        if starts_like_a_formula(part) {
            safe.push('\'');
        }
        safe.push_str(part);
    }
    if safe.contains([',', ';', '"', '\n']) {
        format!("\"{}\"", safe.replace('"', "\"\""))
    } else {
        safe
    }
}
