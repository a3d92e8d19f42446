//! The run as a whole in words: what was tested, how, and with what verdict.

use std::collections::BTreeSet;

use skilltrial_core::text::count;
use skilltrial_core::{ArmRole, Listed, ModelSource, Rehearsal, SuiteKind};
use skilltrial_summary::{Resources, RunConclusion, Status, SuiteSummary, Summary, TrialCounts};

use super::{list, number};

/// `pdf-forms on claude-code 2.1.358, claude-sonnet-5, in bubblewrap`.
pub fn heading(summary: &Summary) -> Option<String> {
    let isolation = summary.setting.as_ref()?.isolation;
    let suites = || summary.suites.iter();
    let skills: BTreeSet<&String> = suites().filter_map(|suite| suite.skill.as_ref()).collect();
    let ids: BTreeSet<&String> = suites().map(|suite| &suite.id).collect();
    let tested = match (skills.len(), ids.len()) {
        (1..=3, _) => list(skills, 3),
        (0, 1) => list(ids, 1),
        (0, suites) => count(suites, "suite"),
        (skills, _) => count(skills, "skill"),
    };
    let agents: BTreeSet<String> = suites()
        .map(|suite| {
            format!("{} {}", suite.agent, suite.agent_version)
                .trim_end()
                .to_owned()
        })
        .collect();
    let models: BTreeSet<&String> = suites().flat_map(|suite| &suite.models).collect();
    let parts = [list(agents, 5), list(models, 3), format!("in {isolation}")];
    Some(format!(
        "{tested} on {}",
        list(parts.iter().filter(|part| !part.is_empty()), 3)
    ))
}

/// A short label and a full statement, unless a real model answered.
pub fn model_source(summary: &Summary) -> Option<(&'static str, &'static str)> {
    model_caveat(summary.setting.as_ref()?.model_source)
}

/// A label and a sentence that say what stood in for the model, if anything did.
pub fn model_caveat(source: ModelSource) -> Option<(&'static str, &'static str)> {
    match source {
        ModelSource::Model => None,
        ModelSource::KeywordEstimate => Some((
            "estimate",
            "keywords chose the skills, not a model: a real agent may choose otherwise",
        )),
        ModelSource::Simulated => Some((
            "simulated",
            "a model picked from names and descriptions alone: a real agent may choose otherwise",
        )),
        ModelSource::Scripted => Some((
            "scripted",
            "the model's replies were scripted, so these figures say nothing about a real model",
        )),
    }
}

/// Whether the skills were offered as they should be, and what the agent showed the model.
pub fn rehearsal(summary: &Summary) -> Option<(bool, String)> {
    let rehearsals = &summary.setting.as_ref()?.rehearsals;
    let without_skill: BTreeSet<&String> = summary
        .suites
        .iter()
        .filter(|suite| suite.role == ArmRole::WithoutSkill)
        .map(|suite| &suite.arm)
        .collect();
    let (baselines, others): (Vec<&Rehearsal>, Vec<_>) = rehearsals
        .iter()
        .partition(|rehearsal| without_skill.contains(&rehearsal.arm));
    let faults = [
        (Listed::InPart, "listed in part"),
        (Listed::NameOnly, "listed by name only"),
        (Listed::Absent, "not listed"),
    ];
    let has_one_agent = others.windows(2).all(|pair| pair[0].agent == pair[1].agent);
    let mut parts = Vec::new();
    for (listed, words) in faults {
        let mut skills = BTreeSet::new();
        let mut agents = BTreeSet::new();
        for rehearsal in &others {
            for offer in rehearsal
                .offers
                .iter()
                .filter(|offer| offer.listed == listed)
            {
                skills.insert(&offer.skill);
                agents.insert(rehearsal.agent.to_string());
            }
        }
        if skills.is_empty() {
            continue;
        }
        let mut part = format!("{} {words}", list(skills, 3));
        if !has_one_agent {
            part += &format!(" on {}", list(agents, 4));
        }
        parts.push(part);
    }
    let mut is_sound = parts.is_empty();
    let among = count(
        rehearsals
            .iter()
            .map(|rehearsal| rehearsal.skills_listed)
            .max()?,
        "skill",
    );
    match parts.last_mut() {
        Some(last) => last.push_str(&format!(" among {among}")),
        None if others.iter().all(|rehearsal| rehearsal.offers.is_empty()) => {
            parts.push(format!("the agent starts and lists {among}"))
        }
        None => parts.push(format!("listed in full among {among}")),
    }
    if !baselines.is_empty() {
        let is_absent = baselines
            .iter()
            .flat_map(|rehearsal| &rehearsal.offers)
            .all(|offer| offer.listed == Listed::Absent);
        is_sound &= is_absent;
        parts.push(
            if is_absent {
                "absent from the baseline"
            } else {
                "listed in the baseline too"
            }
            .to_owned(),
        );
    }
    Some((is_sound, parts.join("; ")))
}

pub fn kind(kind: SuiteKind) -> &'static str {
    match kind {
        SuiteKind::Trigger => "Triggers",
        SuiteKind::Task => "Tasks",
    }
}

/// `20 requests × 3, firing within 4 turns`.
pub fn size(suite: &SuiteSummary) -> String {
    let noun = match suite.kind {
        SuiteKind::Trigger => "request",
        SuiteKind::Task => "case",
    };
    let mut text = format!("{} × {}", count(suite.cases.len(), noun), suite.repeats);
    if let Some(turns) = suite.window {
        text += &format!(", firing within {}", count(turns as usize, "turn"));
    }
    if suite.partial {
        let started = suite.trials.planned - suite.trials.skipped;
        let planned = count(suite.trials.planned, "trial");
        text += &format!("; partial, {started} of {planned}");
    }
    text
}

/// `turn 1 (28 trials), turn 3 (2)`, or `None` if the skill never fired.
pub fn turns(suite: &SuiteSummary) -> Option<String> {
    let mut parts = Vec::new();
    for (turn, &trials) in &suite.fired_in_turn {
        if parts.is_empty() {
            parts.push(format!("turn {turn} ({})", count(trials, "trial")));
        } else {
            parts.push(format!("turn {turn} ({trials})"));
        }
    }
    if parts.is_empty() {
        return None;
    }
    Some(list(parts, 8))
}

/// What `--until-decided` left out, and at what risk.
pub fn partial(summary: &Summary) -> Option<String> {
    let partial = summary.partial?;
    let TrialCounts {
        planned, skipped, ..
    } = summary.trials;
    let left_out = if partial.needs_no_more {
        "were not needed"
    } else {
        "have not run"
    };
    Some(format!(
        "{skipped} of {} {left_out}, so the figures are those of a sample (seed {}); the risk that a full run \
         gives another verdict is at most {}",
        count(planned, "trial"),
        partial.seed,
        number::percent(partial.risk),
    ))
}

/// `12s, 38k tokens, $0.041`, or `None` if no trial ran.
pub fn per_trial(resources: &Resources) -> Option<String> {
    let mut parts = vec![number::seconds(resources.time_seconds?.mean)];
    if resources.tokens.is_some() {
        let tokens = number::mean(resources.tokens, number::tokens);
        parts.push(format!("{tokens} tokens"));
    }
    if resources.cost_usd.is_some() {
        parts.push(number::mean(resources.cost_usd, number::dollars));
    } else if resources.estimated_cost_usd.is_some() {
        parts.push(number::mean(resources.estimated_cost_usd, number::dollars) + " (estimated)");
    }
    Some(parts.join(", "))
}

pub fn verdict(summary: &Summary) -> &'static str {
    match summary.conclusion() {
        RunConclusion::Interrupted if summary.is_in_progress => "STILL RUNNING",
        RunConclusion::Interrupted => "INTERRUPTED",
        RunConclusion::ShardMeasured => "MEASURED",
        RunConclusion::Passed => "PASSED",
        RunConclusion::Failed => "FAILED",
        RunConclusion::NotMeasured => "NOT MEASURED",
        RunConclusion::Invalid => "INVALID",
    }
}

/// What stands beside the verdict: gates, trials, cost and time.
pub fn totals(summary: &Summary) -> Vec<String> {
    let Some(setting) = &summary.setting else {
        let errors = summary
            .problems
            .iter()
            .filter(|problem| problem.is_error())
            .count();
        return vec![count(errors, "error"), "nothing was spent".to_owned()];
    };
    let mut parts = vec![gates(summary), trials(summary.trials)];
    if setting.model_source.is_paid() {
        parts.push(number::cost(summary.spend));
        if let Some(share) = summary.cache_share
            && share > 0.0
        {
            parts.push(format!("{} of input cached", number::percent(share)));
        }
    }
    if let Some(milliseconds) = setting.duration_ms {
        parts.push(number::seconds(milliseconds as f64 / 1000.0));
    }
    if let Some((label, _)) = model_source(summary) {
        parts.push(format!("({label})"));
    }
    if let Some(partial) = summary.partial {
        parts.push(format!("(partial, {} risk)", number::percent(partial.risk)));
    }
    parts
}

fn gates(summary: &Summary) -> String {
    if let Some(shard) = summary.shard {
        return format!("shard {shard}, not gated");
    }
    let regressions = summary
        .all_comparisons()
        .filter_map(|comparison| comparison.gate)
        .filter(|&status| status > Status::Pass);
    let statuses: Vec<Status> = summary
        .gates()
        .map(|gate| gate.status)
        .chain(regressions)
        .collect();
    let with = |status| statuses.iter().filter(|&&other| other == status).count();
    let all = count(statuses.len() - with(Status::NotApplicable), "gate");
    match statuses.iter().max() {
        Some(Status::Fail) => format!("{} of {all} failed", with(Status::Fail)),
        Some(Status::NotMeasured) => format!("{} of {all} undecided", with(Status::NotMeasured)),
        Some(Status::Pass) => all,
        Some(Status::NotApplicable) | None => "no gate applies".to_owned(),
    }
}

/// `90 trials, 2 unmeasured, 15 reused`.
pub fn trials(counts: TrialCounts) -> String {
    let rest = [
        (counts.unmeasured, "unmeasured"),
        (counts.skipped, "skipped"),
        (counts.reused, "reused"),
    ];
    let rest = rest
        .into_iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, what)| format!("{number} {what}"));
    list([count(counts.planned, "trial")].into_iter().chain(rest), 4)
}
