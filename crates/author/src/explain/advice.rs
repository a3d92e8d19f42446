//! The model's advice on the whole run: causes of trigger misses, scripts to bundle, and fixes.

use std::collections::BTreeSet;

use serde::Deserialize;
use skilltrial_core::SuiteKind;
use skilltrial_core::text::{cut_middle, one_line, shorten};
use skilltrial_grade::blocks;
use skilltrial_summary::Summary;

use super::candidates;
use super::compliance::Compliance;
use super::scenarios::Scenario;
use crate::desk::{Asking, AuthorSession};
use crate::outcome::Stop;
use crate::record::{RECORD_BYTES, Records, grades};
use crate::schema::{list, number, object, one_of, text};
use crate::wording::{line_of, occurs_once};

pub const MOST_MISSES: usize = 40;
const MOST_ATTEMPTS: usize = 12;

#[derive(Deserialize)]
pub struct Advice {
    pub causes: Vec<Cause>,
    pub scripts: Vec<Script>,
    pub fixes: Vec<Fix>,
}

#[derive(Deserialize)]
pub struct Cause {
    /// Of the misses, from 1.
    pub requests: Vec<usize>,
    pub cause: String,
    /// Found in the description, or empty.
    pub quote: String,
}

#[derive(Deserialize)]
pub struct Script {
    pub name: String,
    pub purpose: String,
    pub seen_in: Vec<Sighting>,
}

#[derive(Deserialize)]
pub struct Sighting {
    attempt: usize,
    /// Found in that attempt.
    pub quote: String,
    #[serde(skip)]
    pub place: String,
}

#[derive(Deserialize)]
pub struct Fix {
    pub priority: Priority,
    pub reason: String,
    pub file: String,
    /// Found once in that file, or empty.
    pub old: String,
    pub new: String,
    #[serde(skip)]
    pub line: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Priority {
    High,
    Medium,
    Low,
}

/// A trigger request on which the agent chose wrongly at least once.
pub struct Miss<'s> {
    pub prompt: &'s str,
    pub kind: String,
    pub wrong: usize,
    pub measured: usize,
}

pub fn misses(summary: &Summary) -> Vec<Miss<'_>> {
    let cases = candidates(summary, SuiteKind::Trigger).flat_map(|suite| &suite.cases);
    let mut misses = Vec::from_iter(cases.filter_map(|case| {
        let failure = case
            .failures
            .iter()
            .find(|failure| failure.should_trigger.is_some())?;
        let kind = match (failure.should_trigger, failure.fired_instead.first()) {
            (Some(true), Some(rival)) => format!("missed, and {rival} fired"),
            (Some(true), None) => "missed".to_owned(),
            _ => "fired wrongly".to_owned(),
        };
        Some(Miss {
            prompt: &case.prompt,
            kind,
            wrong: failure.failed,
            measured: failure.measured,
        })
    }));
    misses.sort_by_key(|miss| std::cmp::Reverse(miss.wrong));
    misses
}

impl Advice {
    pub fn ask(
        desk: &AuthorSession<'_>,
        summary: &Summary,
        scenarios: &[Scenario<'_, '_>],
        audits: &[(usize, Compliance)],
        phases: &[&str],
        records: &Records,
    ) -> Result<Self, Stop> {
        let misses = misses(summary);
        let findings = summary
            .findings
            .iter()
            .map(|finding| format!("{}\n", finding.message));
        let wrong = (1..=MOST_MISSES)
            .zip(&misses)
            .map(|(number, it)| format!("{number}. {}: {}\n", it.kind, one_line(it.prompt)));
        let mut material = blocks::write("findings", &String::from_iter(findings))
            + &blocks::write(
                "requests on which the agent chose wrongly",
                &String::from_iter(wrong),
            );
        let mut attempts = Vec::new();
        for (scenario, audit) in audits
            .iter()
            .filter_map(|(position, audit)| Some((scenarios.get(*position)?, audit)))
        {
            let unstable = audit
                .unstable
                .iter()
                .map(|it| format!("check {} is unstable: {}\n", it.check, it.why));
            material += &blocks::write(
                &format!("task {}", scenario.case.id),
                &shorten(&scenario.case.prompt, 1500),
            );
            material += &blocks::write(
                "audit of that task",
                &(audit.lapses(phases) + &String::from_iter(unstable)),
            );
            for trial in scenario
                .attempts()
                .take(MOST_ATTEMPTS.div_ceil(audits.len()))
            {
                let record = records.record(trial).unwrap_or_default();
                let shown = format!(
                    "{}\n{}",
                    cut_middle(&record, RECORD_BYTES / 2),
                    grades(trial)
                );
                attempts.push((
                    format!("task {}, trial {}", scenario.case.id, trial.repeat + 1),
                    record,
                ));
                material += &blocks::write(&format!("attempt {}", attempts.len()), &shown);
            }
        }
        let asking = Asking {
            step: "writing the advice",
            instructions: include_str!("advice.txt"),
            material,
            schema: schema(),
        };
        desk.ask(&asking, |mut advice: Self, faults| {
            advice.causes.retain_mut(|cause| {
                cause
                    .verify(&desk.skill.description, misses.len())
                    .map_err(|it| faults.push(it))
                    .is_ok()
            });
            advice.scripts.retain_mut(|script| {
                script
                    .verify(&attempts)
                    .map_err(|it| faults.push(it))
                    .is_ok()
            });
            advice
                .fixes
                .retain_mut(|fix| fix.verify(desk).map_err(|it| faults.push(it)).is_ok());
            advice.fixes.sort_by_key(|fix| fix.priority);
            Some(advice)
        })
    }
}

fn schema() -> serde_json::Value {
    let sighting = object([("attempt", number()), ("quote", text())]);
    let priority = one_of(&["high", "medium", "low"]);
    object([
        (
            "causes",
            list(object([
                ("requests", list(number())),
                ("cause", text()),
                ("quote", text()),
            ])),
        ),
        (
            "scripts",
            list(object([
                ("name", text()),
                ("purpose", text()),
                ("seen_in", list(sighting)),
            ])),
        ),
        (
            "fixes",
            list(object([
                ("reason", text()),
                ("priority", priority),
                ("file", text()),
                ("old", text()),
                ("new", text()),
            ])),
        ),
    ])
}

impl Cause {
    fn verify(&mut self, description: &str, misses: usize) -> Result<(), String> {
        self.requests
            .retain(|number| (1..=misses.min(MOST_MISSES)).contains(number));
        if self.requests.is_empty() {
            Err("a cause names none of the numbered requests".into())
        } else if !self.quote.is_empty() && line_of(&self.quote, description).is_none() {
            Err(format!(
                "the quote for the requests {:?} is not in the description",
                self.requests
            ))
        } else {
            Ok(())
        }
    }
}

impl Script {
    fn verify(&mut self, attempts: &[(String, String)]) -> Result<(), String> {
        let mut seen = BTreeSet::new();
        self.seen_in.retain_mut(|sighting| {
            let attempt = sighting
                .attempt
                .checked_sub(1)
                .and_then(|position| attempts.get(position));
            let found = attempt.filter(|(_, record)| line_of(&sighting.quote, record).is_some());
            found.is_some_and(|(place, _)| {
                sighting.place.clone_from(place);
                seen.insert(sighting.attempt)
            })
        });
        if seen.len() < 2 {
            Err(format!(
                "the code quoted for {} is not found in two attempts",
                self.name
            ))
        } else {
            Ok(())
        }
    }
}

impl Fix {
    fn verify(&mut self, desk: &AuthorSession<'_>) -> Result<(), String> {
        let file = desk
            .reading
            .files
            .iter()
            .find(|(path, _)| *path == self.file);
        let (_, text) = file.ok_or_else(|| {
            format!(
                "a fix names {}, which is not among the skill's files",
                self.file
            )
        })?;
        let text = text.replace("\r\n", "\n");
        if self.old == self.new || !(self.old.is_empty() || occurs_once(&self.old, &text)) {
            return Err(format!(
                "a fix changes nothing, or its old text does not occur exactly once in {}",
                self.file
            ));
        }
        let before = text
            .split_once(&self.old)
            .filter(|_| !self.old.is_empty() && !desk.reading.cut.contains(&self.file));
        self.line = before.map(|(before, _)| before.matches('\n').count() + 1);
        Ok(())
    }
}
