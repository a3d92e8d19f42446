//! The model's audit of one scenario: the skill's phases against trials, and why checks were unstable.

use serde::Deserialize;
use skilltrial_core::text::{one_line, shorten};
use skilltrial_grade::blocks;
use skilltrial_report::Page;

use super::scenarios::Scenario;
use crate::desk::{Asking, AuthorSession};
use crate::map::SkillMap;
use crate::outcome::Stop;
use crate::record::{Records, grades};
use crate::schema::{list, number, object, one_of, text};
use crate::wording::line_of;

#[derive(Deserialize)]
pub struct Compliance {
    phases: Vec<Audit>,
    pub unstable: Vec<Unstable>,
}

/// Everything is numbered from 1.
#[derive(Deserialize)]
struct Audit {
    phase: usize,
    trial: u32,
    status: Status,
    quote: String,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Followed,
    Partly,
    Skipped,
    NotNeeded,
}

#[derive(Deserialize)]
pub struct Unstable {
    pub check: usize,
    /// Found in the skill, or empty.
    pub instruction: String,
    pub why: String,
}

impl Compliance {
    pub fn ask(
        desk: &AuthorSession<'_>,
        map: &SkillMap,
        scenario: &Scenario<'_, '_>,
        records: &Records,
    ) -> Result<Self, Stop> {
        let read = Vec::from_iter(
            scenario
                .attempts()
                .filter_map(|it| Some((it.repeat + 1, grades(it), records.record(it)?))),
        );
        let unstable = Vec::from_iter(
            scenario
                .unstable_checks()
                .into_iter()
                .map(|position| position + 1),
        );
        let phases = (1..)
            .zip(&map.phases)
            .map(|(number, it)| format!("{number}. {}: {}\n", it.name, one_line(&it.quote)));
        let mut material = blocks::write("phases", &String::from_iter(phases))
            + &blocks::write("task", &scenario.case.prompt);
        for (number, grades, record) in &read {
            material += &(blocks::write(&format!("record of trial {number}"), record)
                + &blocks::write(&format!("checks of trial {number}"), grades));
        }
        let status = one_of(&["followed", "partly", "skipped", "not_needed"]);
        let asking = Asking {
            step: &format!("auditing task {}", scenario.case.id),
            instructions: include_str!("compliance.txt"),
            material: format!("{material}Unstable checks: {unstable:?}\n"),
            schema: object([
                (
                    "phases",
                    list(object([
                        ("phase", number()),
                        ("trial", number()),
                        ("quote", text()),
                        ("status", status),
                    ])),
                ),
                (
                    "unstable",
                    list(object([
                        ("check", number()),
                        ("instruction", text()),
                        ("why", text()),
                    ])),
                ),
            ]),
        };
        desk.ask(&asking, |mut reply: Self, faults| {
            reply.phases.retain_mut(
                |Audit {
                     phase,
                     trial,
                     status,
                     quote,
                 }| {
                    let Some((.., record)) = read.iter().find(|(number, ..)| number == trial)
                    else {
                        return false;
                    };
                    if matches!(status, Status::Skipped | Status::NotNeeded) {
                        quote.clear();
                        return true;
                    }
                    let is_found = line_of(quote, record).is_some();
                    faults.extend((!is_found).then(|| {
                        format!("the quote for phase {phase} is not in the record of trial {trial}")
                    }));
                    is_found
                },
            );
            reply.unstable.retain(
                |Unstable {
                     check, instruction, ..
                 }| {
                    let is_found =
                        instruction.is_empty() || desk.reading.place_of(instruction).is_some();
                    faults.extend((!is_found).then(|| {
                        format!("the instruction quoted for check {check} is not in the skill")
                    }));
                    is_found && unstable.contains(check)
                },
            );
            Some(reply)
        })
    }

    /// The phases that were not followed, for the next question.
    pub fn lapses(&self, phases: &[&str]) -> String {
        let lapses = self
            .phases
            .iter()
            .filter(|it| matches!(it.status, Status::Partly | Status::Skipped));
        let line = |it: &Audit| {
            Some(format!(
                "trial {} {} the phase {}\n",
                it.trial,
                it.status.label(),
                phases.get(it.phase.checked_sub(1)?)?
            ))
        };
        lapses.filter_map(line).collect()
    }

    pub fn draw(
        &self,
        page: &mut Page,
        desk: &AuthorSession<'_>,
        map: &SkillMap,
        scenario: &Scenario<'_, '_>,
    ) {
        let trials = Vec::from_iter(scenario.attempts().map(|trial| trial.repeat + 1));
        let header = ["Phase (model-written)".to_owned()]
            .into_iter()
            .chain(trials.iter().map(|number| format!("Trial {number}")));
        let mut rows = vec![header.collect()];
        for (number, phase) in (1..).zip(&map.phases) {
            let cell = |trial: &u32| match self
                .phases
                .iter()
                .find(|it| (it.phase, it.trial) == (number, *trial))
            {
                Some(Audit { status, quote, .. }) if quote.is_empty() => status.label().to_owned(),
                Some(Audit { status, quote, .. }) => {
                    format!("{}: “{}”", status.label(), shorten(&one_line(quote), 120))
                }
                None => "no verified answer".to_owned(),
            };
            let name = format!(
                "{} ({})",
                phase.name,
                desk.reading.place_of(&phase.quote).unwrap_or_default()
            );
            rows.push([name].into_iter().chain(trials.iter().map(cell)).collect());
        }
        if rows.len() > 1 {
            page.table(&rows);
        }
    }
}

impl Status {
    fn label(self) -> &'static str {
        match self {
            Self::Followed => "followed",
            Self::Partly => "partly followed",
            Self::Skipped => "skipped",
            Self::NotNeeded => "not needed",
        }
    }
}
