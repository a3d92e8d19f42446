//! `optimize`: searches for a better description, then confirms one finalist on requests that the search never saw.

mod confirm;
mod neighbours;
mod propose;
mod rows;
mod search;

use serde_json::json;
use skilltrial_core::text::{count, one_line};
use skilltrial_core::{Code, Problem, Source, SuiteKind};

use crate::desk::{AuthorSession, Batch};
use crate::job::Task;
use crate::outcome::{Conclusion, Stop};
use crate::{Estimate, Proposal, Verdict};
use confirm::HELD_OUT;
use rows::{Row, Rows};
use search::Search;

#[derive(Clone, Copy, Debug)]
pub struct OptimizeOptions {
    /// The most that the search may pay for. Confirming comes on top.
    pub search_trials: usize,
}

impl Default for OptimizeOptions {
    fn default() -> Self {
        Self { search_trials: 90 }
    }
}

pub(crate) struct Optimize {
    search_trials: usize,
    rows: Rows,
    /// In random order, with the labels alternating.
    searched: Vec<Row>,
    /// Empty when the suite is too small to spare any.
    held_out: Vec<Row>,
    has_neighbours: bool,
    trial: skilltrial_engine::Estimate,
}

impl Optimize {
    pub fn new(options: OptimizeOptions, desk: &AuthorSession<'_>) -> Result<Self, Vec<Problem>> {
        desk.check_editable()?;
        let refuse = |code, message: String, remedy| {
            vec![
                Problem::error(code, message)
                    .at(&Source::file(&desk.skill.source.file))
                    .remedy(remedy),
            ]
        };
        skilltrial_formats::with_description(&desk.skill.text, "Any other.").map_err(|why| {
            refuse(
                Code::DescriptionUneditable,
                why,
                "mend the frontmatter first",
            )
        })?;
        let (rows, all) = Rows::of(desk.runnable(SuiteKind::Trigger)?, &desk.skill);
        if ![true, false]
            .iter()
            .all(|fires| all.iter().any(|row| row.fires == *fires))
        {
            let message = format!(
                "{} needs both requests that should fire it and near-misses",
                desk.skill.name
            );
            return Err(refuse(
                Code::NoCases,
                message,
                "`skilltrial design` drafts them",
            ));
        }
        let (searched, held_out) = rows::split(all, HELD_OUT, desk.seed());
        let first = searched
            .chunks(search::width(options.search_trials))
            .next()
            .unwrap_or_default();
        let (trial, _) = desk.rehearse(&Batch {
            suites: rows.suites(first),
            repeats: Some(1),
            ..Batch::default()
        })?;
        let has_neighbours = !rows.neighbours(desk).is_empty();
        let work = Self {
            search_trials: options.search_trials,
            rows,
            searched,
            held_out,
            has_neighbours,
            trial,
        };
        if let Some(max) = desk
            .options
            .max_trials
            .filter(|max| max.get() < work.most_trials())
        {
            let message =
                format!("--max-trials {max} may be reached before a finalist is confirmed");
            let remedy = format!(
                "allow {} trials, or lower --search-trials",
                work.most_trials()
            );
            desk.report(Problem::warning(Code::CapTooLow, message).remedy(remedy));
        }
        Ok(work)
    }

    fn most_trials(&self) -> usize {
        self.search_trials
            + 2 * HELD_OUT
            + if self.has_neighbours {
                neighbours::MOST_TRIALS
            } else {
                0
            }
    }
}

impl Task for Optimize {
    fn estimate(&self, desk: &AuthorSession<'_>) -> Estimate {
        let drafting = if self.held_out.is_empty() {
            confirm::TO_DRAFT.questions()
        } else {
            0
        };
        Estimate::of_questions(search::USUAL_ROUNDS + drafting, 0, desk)
            .and_trials(self.most_trials(), &self.trial)
    }

    fn run(&self, desk: &AuthorSession<'_>) -> Result<Conclusion, Stop> {
        let search = Search::run(desk, &self.rows, &self.searched, self.search_trials)?;
        let mut lines = search.lines();
        let before = &desk.skill.description;
        let Some(finalist) = search.finalist() else {
            let details = json!({"before": before, "search": search});
            return Ok(Conclusion {
                lines,
                details,
                ..Conclusion::new(Verdict::NotShown, search.ended.clone())
            });
        };
        let fresh = self
            .held_out
            .is_empty()
            .then(|| confirm::fresh_rows(desk, &self.rows, &self.searched))
            .transpose()?;
        let unseen = fresh.as_deref().unwrap_or(&self.held_out);
        let confirmation =
            confirm::confirm(desk, &self.rows, unseen, fresh.is_some(), &finalist.text)?;
        let (mut verdict, mut reason) = confirmation.verdict();
        let mut taken = Vec::new();
        if self.has_neighbours && matches!(verdict, Verdict::Improved | Verdict::Unconfirmed) {
            taken = neighbours::taken(desk, &self.rows, finalist, &confirmation.suspects)?;
        }
        lines.extend(confirmation.lines());
        lines.extend(
            taken
                .iter()
                .map(|it| format!("  takes from {}: {}", it.neighbour, one_line(&it.request))),
        );
        if !taken.is_empty() {
            verdict = Verdict::Worse;
            reason = format!(
                "the finalist takes {} from its neighbours",
                count(taken.len(), "request")
            );
        }
        lines.extend([
            String::new(),
            format!("Before   {}", one_line(before)),
            format!("After    {}", finalist.description),
        ]);
        let may_apply = matches!(verdict, Verdict::Improved | Verdict::Unconfirmed);
        Ok(Conclusion {
            lines,
            details: json!({
                "before": before, "after": finalist.description, "search": search, "confirmation": confirmation, "taken": taken,
            }),
            proposal: may_apply.then(|| Proposal::of_skill(desk, finalist.text.clone())),
            ..Conclusion::new(verdict, reason)
        })
    }
}
