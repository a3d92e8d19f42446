//! The run as a whole in words: what was tested, how, and with what verdict.

use std::collections::BTreeSet;

use skilltrial_core::text::count;
use skilltrial_core::{ArmRole, Listed, ModelSource, Rehearsal, SuiteKind};
use skilltrial_summary::{Resources, Status, SuiteSummary, Summary, TrialCounts, Verdict};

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
    let bare: BTreeSet<&String> = summary
        .suites
        .iter()
        .filter(|suite| suite.role == ArmRole::WithoutSkill)
        .map(|suite| &suite.arm)
        .collect();
    let (baselines, others): (Vec<&Rehearsal>, Vec<_>) =
        rehearsals.iter().partition(|it| bare.contains(&it.arm));
    let offers = |rehearsals: &[&Rehearsal], listed| -> BTreeSet<String> {
        let offers = rehearsals.iter().flat_map(|rehearsal| &rehearsal.offers);
        offers
            .filter(|offer| offer.listed == listed)
            .map(|offer| offer.skill.clone())
            .collect()
    };
    let faults = [
        (Listed::InPart, "listed in part"),
        (Listed::NameOnly, "listed by name only"),
        (Listed::Absent, "not listed"),
    ];
    let fault = |(listed, words)| {
        let agents = others
            .iter()
            .filter(|it| !offers(&[it], listed).is_empty())
            .map(|it| it.agent.to_string());
        let is_one_agent = others
            .iter()
            .all(|it| Some(it.agent) == others.first().map(|first| first.agent));
        let on = if is_one_agent {
            String::new()
        } else {
            format!(" on {}", list(BTreeSet::from_iter(agents), 4))
        };
        Some(offers(&others, listed))
            .filter(|it| !it.is_empty())
            .map(|it| format!("{} {words}{on}", list(it, 3)))
    };
    let mut parts: Vec<String> = faults.into_iter().filter_map(fault).collect();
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
        None if offers(&others, Listed::InFull).is_empty() => {
            parts.push(format!("the agent starts and lists {among}"))
        }
        None => parts.push(format!("listed in full among {among}")),
    }
    if !baselines.is_empty() {
        let is_absent = baselines
            .iter()
            .flat_map(|it| &it.offers)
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
    let cases = count(
        suite.cases.len(),
        if suite.kind == SuiteKind::Trigger {
            "request"
        } else {
            "case"
        },
    );
    let window = suite
        .window
        .map(|turns| format!(", firing within {}", count(turns as usize, "turn")));
    let TrialCounts {
        planned, skipped, ..
    } = suite.trials;
    let partial = suite.partial.then(|| {
        format!(
            "; partial, {} of {}",
            planned - skipped,
            count(planned, "trial")
        )
    });
    format!(
        "{cases} × {}{}{}",
        suite.repeats,
        window.unwrap_or_default(),
        partial.unwrap_or_default()
    )
}

/// `turn 1 (28 trials), turn 3 (2)`, or `None` if the skill never fired.
pub fn turns(suite: &SuiteSummary) -> Option<String> {
    let turns = suite
        .fired_in_turn
        .iter()
        .enumerate()
        .map(|(position, (turn, &trials))| {
            format!(
                "turn {turn} ({})",
                if position == 0 {
                    count(trials, "trial")
                } else {
                    trials.to_string()
                }
            )
        });
    Some(list(turns, 8)).filter(|turns| !turns.is_empty())
}

/// What `--until-decided` left out, and at what risk.
pub fn partial(summary: &Summary) -> Option<String> {
    let (
        partial,
        TrialCounts {
            planned, skipped, ..
        },
    ) = (summary.partial?, summary.trials);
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
    let time = number::seconds(resources.time_seconds?.mean);
    let tokens = resources
        .tokens
        .map(|_| format!("{} tokens", number::mean(resources.tokens, number::tokens)));
    let cost = resources
        .cost_usd
        .map(|_| number::mean(resources.cost_usd, number::dollars));
    Some(list([Some(time), tokens, cost].into_iter().flatten(), 3))
}

pub fn verdict(summary: &Summary) -> &'static str {
    match summary.verdict {
        _ if summary.was_interrupted() => "INTERRUPTED",
        _ if summary.is_complete_shard() => "MEASURED",
        Verdict::Pass => "PASSED",
        Verdict::Fail => "FAILED",
        Verdict::NotMeasured => "NOT MEASURED",
        Verdict::Invalid => "INVALID",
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
        parts.push(number::cost(summary.spend.cost));
        let cached = summary.cache_share.filter(|share| *share > 0.0);
        parts.extend(cached.map(|share| format!("{} of input cached", number::percent(share))));
    }
    parts.extend(
        setting
            .duration_ms
            .map(|ms| number::seconds(ms as f64 / 1000.0)),
    );
    parts.extend(model_source(summary).map(|(label, _)| format!("({label})")));
    parts.extend(
        summary
            .partial
            .map(|it| format!("(partial, {} risk)", number::percent(it.risk))),
    );
    parts
}

fn gates(summary: &Summary) -> String {
    if let Some(shard) = summary.shard {
        return format!("shard {shard}, not gated");
    }
    let regressions = summary
        .all_comparisons()
        .filter_map(|it| it.gate)
        .filter(|&status| status > Status::Pass);
    let statuses: Vec<Status> = summary
        .gates()
        .map(|gate| gate.status)
        .chain(regressions)
        .collect();
    let with = |status| statuses.iter().filter(|&&other| other == status).count();
    let all = count(statuses.len() - with(Status::NotApplicable), "gate");
    match statuses.iter().max() {
        Some(Status::Fail) => format!("{} of {all}", with(Status::Fail)),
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
