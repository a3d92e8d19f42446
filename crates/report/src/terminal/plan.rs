//! A plan in the terminal: what `plan` prints, and what `run` shows before it asks.

use std::collections::BTreeSet;

use skilltrial_core::text::{count, one_line, shorten};
use skilltrial_core::{Listed, Offer, Rehearsal};
use skilltrial_summary::{Crowding, PlanSummary, SuiteSize};

use super::page::TerminalPage;
use super::{Style, problems};
use crate::words::{self, neutralise};

/// Only `--verbose` shows more suites or rehearsals than this.
const MOST_SHOWN: usize = 12;
/// Of a list that is longer than that, this many stand for all.
const MOST_OF_MANY: usize = 3;
const MOST_OFFERS: usize = 3;

pub fn plan(plan: &PlanSummary, style: &Style) -> String {
    let limit = if style.verbose {
        usize::MAX
    } else {
        MOST_SHOWN
    };
    let mut paragraphs = vec![
        agent_lines(plan, limit).join("\n"),
        suite_lines(&plan.suites, limit).join("\n"),
        capped_problems(plan, style),
        crowding_lines(plan, limit).join("\n"),
        words::plan::estimate(&plan.estimate),
    ];
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    paragraphs.join("\n\n")
}

fn capped_problems(plan: &PlanSummary, style: &Style) -> String {
    let mut page = TerminalPage::new(style);
    problems::draw_capped(&mut page, &plan.problems);
    page.finish().trim_end().to_owned()
}

/// These stand near the end, where the eye is, since such skills can hardly fire.
fn crowding_lines(plan: &PlanSummary, limit: usize) -> Vec<String> {
    let crowded = Crowding::of(&plan.rehearsals);
    let lines = crowded
        .iter()
        .flat_map(|it| words::routing::crowding(it, limit));
    lines.map(|line| neutralise(&line)).collect()
}

/// Which agents run, and what their rehearsals showed.
fn agent_lines(plan: &PlanSummary, limit: usize) -> Vec<String> {
    let mut agents = BTreeSet::new();
    for arm in plan.suites.iter().flat_map(|suite| &suite.arms) {
        agents.insert(
            format!("{} {}", arm.agent, arm.agent_version)
                .trim()
                .to_owned(),
        );
    }
    if agents.is_empty() {
        return Vec::new();
    }
    let mut rehearsals = Vec::from_iter(&plan.rehearsals);
    if rehearsals.len() > limit {
        // Only a few will be shown, so those with a lost description go first.
        let is_lost = |offer: &Offer| matches!(offer.listed, Listed::InPart | Listed::NameOnly);
        rehearsals.sort_by_key(|it| !it.offers.iter().any(is_lost));
    }
    let mut details = Vec::from_iter(rehearsals.into_iter().map(rehearsal));
    details.dedup();
    if details.len() > limit {
        let more = count(details.len() - MOST_OF_MANY, "more rehearsal");
        details.truncate(MOST_OF_MANY);
        details.push(format!("… and {more}"));
    }
    let left_out = plan.rehearsals.iter().map(|it| it.siblings_left_out);
    if let Some(number) = left_out.max().filter(|&number| number > 0) {
        details.push(format!(
            "this leaves out {} of the plugin; name the plugin's folder with --library to add them",
            count(number, "other skill")
        ));
    }
    let mut lines = vec![format!(
        "On {}, in {}",
        Vec::from_iter(agents).join(" and "),
        plan.isolation
    )];
    lines.extend(
        details
            .iter()
            .map(|detail| format!("  {}", neutralise(detail))),
    );
    lines
}

/// What the model of one arm would be told.
fn rehearsal(rehearsal: &Rehearsal) -> String {
    let mut parts = Vec::new();
    for offer in rehearsal.offers.iter().take(MOST_OFFERS) {
        let how = match offer.listed {
            Listed::InFull => "listed in full",
            Listed::InPart => "listed in part",
            Listed::NameOnly => "listed by name only",
            Listed::Absent => "absent",
        };
        parts.push(format!("{} {how}", offer.skill));
    }
    parts.push(format!(
        "{}, {}, about {}k tokens to {}",
        count(rehearsal.skills_listed, "skill"),
        count(rehearsal.tools.len(), "tool"),
        rehearsal.request_tokens.div_ceil(1000),
        rehearsal.model
    ));
    format!("rehearsed {}: {}", rehearsal.arm, parts.join("; "))
}

fn suite_lines(suites: &[SuiteSize], limit: usize) -> Vec<String> {
    let mut lines = Vec::new();
    let limit = if suites.len() > limit {
        MOST_OF_MANY
    } else {
        limit
    };
    for suite in suites.iter().take(limit) {
        lines.push(neutralise(&one_line(&size(suite))).to_string());
        if let Some(detectable) = suite.detectable() {
            lines.push(format!("  {}", words::comparison::detectable(&detectable)));
        }
    }
    if suites.len() > limit {
        lines.push(format!(
            "… and {} more; --verbose shows all",
            count(suites.len() - limit, "suite")
        ));
    }
    lines
}

/// For example, `evals: 4 cases × 3 × 2 arms (with_skill, without_skill) = 24 trials`.
fn size(suite: &SuiteSize) -> String {
    let repeats = suite.arms.first().map_or(1, |arm| arm.repeats);
    let mut text = format!(
        "{}: {} × {repeats}",
        shorten(&suite.id, 60),
        count(suite.cases, "case")
    );
    if suite.arms.len() > 1 {
        let names = Vec::from_iter(suite.arms.iter().map(|arm| arm.id.name()));
        text += &format!(" × {} ({})", count(names.len(), "arm"), names.join(", "));
    }
    format!("{text} = {}", count(suite.trials(), "trial"))
}
