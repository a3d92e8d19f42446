//! `plan`: all that `run` does before it spends, and what it would spend.

use std::collections::BTreeSet;

use serde::Serialize;
use skilltrial_core::text::{count, one_line, shorten};
use skilltrial_core::{
    Code, Isolation, Listed, Manifest, PlannedSuite, Problem, Rehearsal, Severity,
};
use skilltrial_engine::{Estimate, select};
use skilltrial_report::{Style, neutralise};
use skilltrial_summary::{Detectable, detectable};

use super::list::Listing;
use super::{Outcome, lint, run};
use crate::output::Exit;
use crate::session::Session;

/// Unless `--verbose`.
const SUITES_SHOWN: usize = 12;

#[derive(Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    listing: Listing<'a>,
    isolation: Isolation,
    rehearsals: &'a [Rehearsal],
    suites: Vec<Size<'a>>,
    estimate: &'a Estimate,
}

#[derive(Serialize)]
struct Size<'a> {
    id: &'a str,
    cases: usize,
    arms: Vec<&'a str>,
    trials: usize,
    /// Present when arms are compared.
    detectable: Option<Detectable>,
}

impl<'a> Size<'a> {
    fn of(suite: &'a PlannedSuite, with_power: bool) -> Self {
        let compared = suite
            .arms
            .iter()
            .find(|arm| arm.against.is_some())
            .filter(|_| with_power);
        Self {
            id: &suite.id,
            cases: suite.cases.len(),
            arms: suite.arms.iter().map(|arm| arm.id.name()).collect(),
            trials: suite
                .arms
                .iter()
                .map(|arm| arm.repeats as usize * suite.cases.len())
                .sum(),
            detectable: compared.map(|arm| detectable(suite.cases.len(), arm.repeats)),
        }
    }
}

pub fn plan(args: run::Args, session: &Session) -> Outcome {
    let findings = lint::findings(&lint::read(args.target.clone(), session), &[]);
    let selection = select(run::request(args, session), &session.host);
    let mut plan = run::prepare(&selection, true, session)?;
    // What only lint objects to does not stop a run, and a plan is still worth having with no agent at hand.
    let soften = |problem: Problem| Problem {
        severity: problem.severity.max(Severity::Warning),
        ..problem
    };
    let problems = std::mem::take(&mut plan.manifest.problems)
        .into_iter()
        .map(|problem| match problem.code {
            Code::AgentMissing => soften(Problem {
                message: format!("nothing was rehearsed: {}", problem.message),
                ..problem
            }),
            _ => problem,
        });
    plan.manifest.problems =
        session.tidy(problems.chain(findings.into_iter().map(soften)).collect());

    let (manifest, estimate) = (&plan.manifest, plan.estimate());
    let document = Document {
        listing: Listing::new(
            &selection.skills,
            &selection.suites,
            manifest.problems.clone(),
        ),
        isolation: manifest.plan.isolation,
        rehearsals: &manifest.plan.rehearsals,
        suites: manifest
            .plan
            .suites
            .iter()
            .map(|suite| Size::of(suite, session.output.json))
            .collect(),
        estimate: &estimate,
    };
    session.output.show(&document, |style| {
        describe(manifest, &estimate, style) + "\n"
    });
    Ok(if session.cancel.is_cancelled() {
        Exit::INTERRUPTED
    } else if plan.has_errors() {
        Exit::INVALID
    } else {
        Exit::OK
    })
}

/// Also what `run` shows before it asks.
pub fn describe(manifest: &Manifest, estimate: &Estimate, style: &Style) -> String {
    let (mut text, limit) = (
        String::new(),
        if style.verbose {
            usize::MAX
        } else {
            SUITES_SHOWN
        },
    );
    let arms = manifest.plan.suites.iter().flat_map(|suite| &suite.arms);
    let agents: BTreeSet<_> = arms
        .map(|arm| {
            format!("{} {}", arm.agent, arm.agent_version)
                .trim()
                .to_owned()
        })
        .collect();
    if !agents.is_empty() {
        text += &format!(
            "On {}, in {}\n",
            Vec::from_iter(agents).join(" and "),
            manifest.plan.isolation
        );
        let mut lines: Vec<_> = manifest.plan.rehearsals.iter().map(rehearsal).collect();
        lines.dedup();
        text.extend(lines.into_iter().take(limit));
        let crowding = skilltrial_summary::Crowding::of(&manifest.plan.rehearsals);
        let lost = crowding
            .iter()
            .flat_map(|it| skilltrial_report::crowding(it, limit));
        text.extend(lost.map(|line| format!("  {}\n", neutralise(&line))));
        text += "\n";
    }
    let shown = manifest.plan.suites.iter().take(limit);
    for suite in shown.clone() {
        let size = Size::of(suite, true);
        let repeats = suite.arms.first().map_or(1, |arm| arm.repeats);
        let arms = if size.arms.len() > 1 {
            format!(
                " × {} ({})",
                count(size.arms.len(), "arm"),
                size.arms.join(", ")
            )
        } else {
            String::new()
        };
        let line = format!(
            "{}: {} × {repeats}{arms} = {}",
            shorten(size.id, 60),
            count(size.cases, "case"),
            count(size.trials, "trial")
        );
        text += &format!("{}\n", neutralise(&one_line(&line)));
        text.extend(
            size.detectable
                .map(|power| format!("  {}\n", skilltrial_report::detectable(&power))),
        );
    }
    if shown.len() < manifest.plan.suites.len() {
        text += &format!(
            "… and {} more; --verbose shows all\n",
            count(manifest.plan.suites.len() - shown.len(), "suite")
        );
    }
    let problems = skilltrial_report::problems(&manifest.problems, style);
    let parts = [text.trim_end(), problems.trim_end(), &estimate.to_string()];
    parts
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join("\n\n")
}

/// What the model of one arm would be told.
fn rehearsal(rehearsal: &Rehearsal) -> String {
    let offers = rehearsal.offers.iter().map(|offer| {
        let how = match offer.listed {
            Listed::InFull => "listed in full",
            Listed::InPart => "listed in part",
            Listed::NameOnly => "listed by name only",
            Listed::Absent => "absent",
        };
        format!("{} {how}", offer.skill)
    });
    let request = [
        count(rehearsal.skills_listed, "skill"),
        count(rehearsal.tools.len(), "tool"),
        format!(
            "about {}k tokens to {}",
            rehearsal.request_tokens.div_ceil(1000),
            rehearsal.model
        ),
    ];
    let parts: Vec<_> = offers.take(3).chain([request.join(", ")]).collect();
    format!(
        "  {}\n",
        neutralise(&format!(
            "rehearsed {}: {}",
            rehearsal.arm,
            parts.join("; ")
        ))
    )
}
