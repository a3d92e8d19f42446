//! The numbered iterations of one skill.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use skilltrial_agents::Host;
use skilltrial_core::text::{one_line, shorten};
use skilltrial_core::{Problem, Skill};
use skilltrial_engine::Request;
use skilltrial_report::{neutralise, number};
use skilltrial_store::{Journal, StoreError};

use super::edits::Revision;
use super::evidence::Lesson;
use super::measure::Effect;
use super::split::mark;
use crate::Verdict;
use crate::desk::{AuthorSession, find_skill, journal};
use crate::wording::hash;

const FILE: &str = "iterations.json";

#[derive(Default, Serialize, Deserialize)]
pub struct History {
    iterations: Vec<Iteration>,
}

#[derive(Serialize, Deserialize)]
struct Iteration {
    number: usize,
    sitting: String,
    /// Hashes of the skill's file.
    from: String,
    to: String,
    /// Marks of the cases that it was written from.
    #[serde(default)]
    studied: Vec<String>,
    summary: String,
    verdict: Verdict,
    effect: Effect,
    /// A later iteration started from it, or it is the skill as it is now. Worked out on reading.
    #[serde(skip_deserializing)]
    kept: bool,
}

/// Of the skill that the request names.
pub fn history(request: &Request, host: &Host) -> Result<History, Vec<Problem>> {
    let (skill, _) = find_skill(request, host, None)?;
    History::of(&skill, &journal(&skill, &request.cwd)).map_err(|error| vec![error.into()])
}

impl History {
    pub(crate) fn of(skill: &Skill, journal: &Journal) -> Result<Self, StoreError> {
        let mut history: Self = journal.read(FILE)?.unwrap_or_default();
        let mut later = vec![hash(&skill.text)];
        for iteration in history.iterations.iter_mut().rev() {
            iteration.kept = later.contains(&iteration.to);
            later.push(iteration.from.clone());
        }
        Ok(history)
    }

    /// What earlier sittings tried on the skill as it is now.
    pub(crate) fn refused(&self, desk: &AuthorSession<'_>) -> String {
        let now = hash(&desk.skill.text);
        let tried = self
            .iterations
            .iter()
            .filter(|it| it.from == now && it.sitting != desk.sitting.id);
        tried
            .map(|it| format!("{} ({})\n", it.summary, it.verdict.label()))
            .collect()
    }

    /// The marks of the cases that the revisions of earlier sittings were written from.
    pub(super) fn studied(&self, desk: &AuthorSession<'_>) -> BTreeSet<&str> {
        let earlier = self
            .iterations
            .iter()
            .filter(|it| it.sitting != desk.sitting.id);
        earlier
            .flat_map(|it| &it.studied)
            .map(String::as_str)
            .collect()
    }

    /// Gives its number. An iteration that is continued keeps the one that it has.
    pub(super) fn add(
        &mut self,
        desk: &AuthorSession<'_>,
        studied: &[&Lesson<'_>],
        revision: &Revision,
        effect: &Effect,
        verdict: Verdict,
    ) -> Result<usize, StoreError> {
        let same = self
            .iterations
            .extract_if(.., |it| it.effect.run == effect.run)
            .next();
        let number = same.map_or_else(
            || self.iterations.last().map_or(1, |last| last.number + 1),
            |it| it.number,
        );
        self.iterations.push(Iteration {
            number,
            sitting: desk.sitting.id.clone(),
            from: hash(&desk.skill.text),
            to: hash(&revision.text),
            studied: studied.iter().map(|lesson| mark(lesson)).collect(),
            summary: one_line(&revision.summary),
            verdict,
            effect: effect.clone(),
            kept: false,
        });
        self.iterations.sort_by_key(|iteration| iteration.number);
        desk.journal.write(FILE, self)?;
        Ok(number)
    }

    /// The last `most` iterations as a table, with its header first. Empty if there is none.
    pub(crate) fn rows(&self, most: usize) -> Vec<Vec<String>> {
        let header = [
            "#",
            "score",
            "change",
            "cases",
            "verdict",
            "kept",
            "the model's summary",
        ]
        .map(String::from)
        .to_vec();
        let row = |Iteration {
                       number,
                       summary,
                       verdict,
                       effect,
                       kept,
                       ..
                   }: &Iteration| {
            let [before, after] =
                [&effect.before, &effect.after].map(|side| number::percent_if_any(side.score));
            vec![
                number.to_string(),
                format!("{before} → {after}"),
                effect.change(),
                format!(
                    "{}{}",
                    effect.cases,
                    if effect.held_out { " held out" } else { "" }
                ),
                verdict.label().to_owned(),
                if *kept { "yes" } else { "no" }.to_owned(),
                shorten(summary, 60),
            ]
        };
        let shown = self
            .iterations
            .iter()
            .skip(self.iterations.len().saturating_sub(most));
        self.iterations
            .first()
            .map(|_| header)
            .into_iter()
            .chain(shown.map(row))
            .collect()
    }

    /// Plain text that is safe to print.
    pub fn text(&self) -> String {
        let rows = self.rows(usize::MAX);
        if rows.is_empty() {
            return "`improve` has measured no revision of this skill yet\n".to_owned();
        }
        let width = |column| {
            rows.iter()
                .filter_map(|row| row.get(column))
                .map(|cell: &String| cell.chars().count())
                .max()
        };
        let line = |row: &Vec<String>| {
            let cells = row
                .iter()
                .enumerate()
                .map(|(column, cell)| format!("{cell:<0$}  ", width(column).unwrap_or(0)));
            neutralise(String::from_iter(cells).trim_end()) + "\n"
        };
        rows.iter().map(line).collect()
    }
}
