//! The numbered revisions that `improve` has measured for one skill.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use skilltrial_agents::Host;
use skilltrial_core::text::{one_line, shorten};
use skilltrial_core::{Problem, Skill};
use skilltrial_engine::RunRequest;
use skilltrial_report::{neutralise, number};
use skilltrial_store::{Journal, StoreError, short_hash};

use super::evidence::CaseEvidence;
use super::measure::RevisionEffect;
use super::revision::Revision;
use super::split::case_key;
use crate::lookup::find_skill;
use crate::session::AuthorSession;
use crate::verdict::AuthorVerdict;

const FILE: &str = "iterations.json";
const HEADER: [&str; 7] = [
    "#",
    "score",
    "change",
    "cases",
    "verdict",
    "kept",
    "the model's summary",
];

#[derive(Default, Serialize, Deserialize)]
pub struct IterationHistory {
    iterations: Vec<Iteration>,
}

#[derive(Serialize, Deserialize)]
struct Iteration {
    number: usize,
    #[serde(rename = "sitting")]
    checkpoint_id: String,
    /// The hash of the skill's file before the revision.
    from: String,
    /// The hash of the skill's file after it.
    to: String,
    /// The [keys](case_key) of the cases that it was written from.
    #[serde(default)]
    studied: Vec<String>,
    summary: String,
    verdict: AuthorVerdict,
    effect: RevisionEffect,
    /// A later iteration started from it, or it is the skill as it is now. This is worked out when
    /// the history is read.
    #[serde(skip_deserializing)]
    kept: bool,
}

/// The history of the skill that the request names.
pub fn history(request: &RunRequest, host: &Host) -> Result<IterationHistory, Vec<Problem>> {
    let skill = find_skill(request, host)?.skill;
    IterationHistory::read(&skill, &Journal::of(&skill, &request.cwd))
        .map_err(|error| vec![error.into()])
}

impl IterationHistory {
    pub(crate) fn read(skill: &Skill, journal: &Journal) -> Result<Self, StoreError> {
        let mut history: Self = journal.read(FILE)?.unwrap_or_default();
        let mut later_versions = vec![short_hash(&skill.text)];
        for iteration in history.iterations.iter_mut().rev() {
            iteration.kept = later_versions.contains(&iteration.to);
            later_versions.push(iteration.from.clone());
        }
        Ok(history)
    }

    /// One line for each revision that earlier jobs tried on the skill as it is now.
    pub(super) fn tried_earlier(&self, session: &AuthorSession<'_>) -> String {
        let current = short_hash(&session.skill.text);
        self.of_earlier_jobs(&session.checkpoint.id)
            .filter(|iteration| iteration.from == current)
            .map(|iteration| format!("{} ({})\n", iteration.summary, iteration.verdict.label()))
            .collect()
    }

    /// The keys of the cases that the revisions of earlier jobs were written from.
    pub(super) fn studied_earlier(&self, session: &AuthorSession<'_>) -> BTreeSet<&str> {
        self.of_earlier_jobs(&session.checkpoint.id)
            .flat_map(|iteration| &iteration.studied)
            .map(String::as_str)
            .collect()
    }

    /// A continued job leaves out its own iteration, so that it asks the same question as before.
    fn of_earlier_jobs(&self, checkpoint_id: &str) -> impl Iterator<Item = &Iteration> {
        self.iterations
            .iter()
            .filter(move |iteration| iteration.checkpoint_id != checkpoint_id)
    }

    /// Stores an iteration and returns its number. One that is continued keeps the number it has.
    pub(super) fn add(
        &mut self,
        session: &AuthorSession<'_>,
        studied: &[&CaseEvidence<'_>],
        revision: &Revision,
        effect: &RevisionEffect,
        verdict: AuthorVerdict,
    ) -> Result<usize, StoreError> {
        let continued = self
            .iterations
            .iter()
            .position(|iteration| iteration.effect.run == effect.run);
        let number = match continued {
            Some(position) => self.iterations.remove(position).number,
            None => self.iterations.last().map_or(1, |last| last.number + 1),
        };
        self.iterations.push(Iteration {
            number,
            checkpoint_id: session.checkpoint.id.clone(),
            from: short_hash(&session.skill.text),
            to: short_hash(&revision.skill_text),
            studied: studied.iter().map(|evidence| case_key(evidence)).collect(),
            summary: one_line(&revision.summary),
            verdict,
            effect: effect.clone(),
            kept: false,
        });
        self.iterations.sort_by_key(|iteration| iteration.number);
        session.journal.write(FILE, self)?;
        Ok(number)
    }

    /// The last `most` iterations as a table with a header. With no iteration, there is no table.
    pub(crate) fn table(&self, most: usize) -> Option<Vec<Vec<String>>> {
        if self.iterations.is_empty() {
            return None;
        }
        let hidden = self.iterations.len().saturating_sub(most);
        let mut rows = vec![HEADER.map(String::from).to_vec()];
        rows.extend(self.iterations.iter().skip(hidden).map(Iteration::row));
        Some(rows)
    }

    /// The whole table, as plain text that is safe to print.
    pub fn text(&self) -> String {
        let Some(rows) = self.table(usize::MAX) else {
            return "`improve` has measured no revision of this skill yet\n".to_owned();
        };
        let mut widths = [0; HEADER.len()];
        for row in &rows {
            for (width, cell) in widths.iter_mut().zip(row) {
                *width = cell.chars().count().max(*width);
            }
        }
        let mut text = String::new();
        for row in &rows {
            let line: String = row
                .iter()
                .zip(widths)
                .map(|(cell, width)| format!("{cell:<width$}  "))
                .collect();
            text += &neutralise(line.trim_end());
            text.push('\n');
        }
        text
    }
}

impl Iteration {
    fn row(&self) -> Vec<String> {
        let effect = &self.effect;
        let before = number::percent_if_any(effect.before.score);
        let after = number::percent_if_any(effect.after.score);
        let held_out = if effect.held_out { " held out" } else { "" };
        let kept = if self.kept { "yes" } else { "no" };
        vec![
            self.number.to_string(),
            format!("{before} → {after}"),
            effect.change(),
            format!("{}{held_out}", effect.cases),
            self.verdict.label().to_owned(),
            kept.to_owned(),
            shorten(&self.summary, 60),
        ]
    }
}
