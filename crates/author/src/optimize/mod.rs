//! `optimize`: searches for a better description, then confirms one finalist on requests that the
//! search never saw.

mod confirm;
mod neighbours;
mod propose;
mod race;
mod requests;
mod search;
mod split;
mod unseen;

use serde_json::json;
use skilltrial_core::text::{count, one_line};
use skilltrial_core::{AgentKind, Code, Listed, Problem, Rehearsal, Source, SuiteKind};

use crate::error::AuthorError;
use crate::estimate::AuthorEstimate;
use crate::prepared::{Conclusion, PreparedWorkflow};
use crate::session::AuthorSession;
use crate::session::trials::TrialBatch;
use crate::verdict::AuthorVerdict;
use confirm::Confirmation;
use propose::Candidate;
use requests::{LabelledRequest, TriggerSuites, has_both_labels};
use search::DescriptionSearch;
use split::{HELD_OUT, RequestSplit};

#[derive(Clone, Copy, Debug)]
pub struct OptimizeOptions {
    /// The most trials that the search may pay for. Confirming comes on top.
    pub search_trials: usize,
}

impl Default for OptimizeOptions {
    fn default() -> Self {
        Self { search_trials: 90 }
    }
}

pub struct OptimizeWorkflow {
    search_trials: usize,
    suites: TriggerSuites,
    split: RequestSplit,
    has_neighbours: bool,
    /// The estimate of the search's first run, by which all the trials are priced.
    first_run: skilltrial_summary::CostEstimate,
}

impl OptimizeWorkflow {
    pub fn new(
        options: OptimizeOptions,
        session: &AuthorSession<'_>,
    ) -> Result<Self, Vec<Problem>> {
        let skill = &session.skill;
        let skill_file = Source::file(&skill.source.file);
        session.check_editable()?;
        if let Err(why) = skilltrial_formats::with_description(&skill.text, "Any other.") {
            let problem = Problem::error(Code::DescriptionUneditable, why).at(&skill_file);
            return Err(vec![problem.remedy("mend the frontmatter first")]);
        }
        let (suites, requests) =
            TriggerSuites::take_requests(session.runnable_suites(SuiteKind::Trigger)?, skill);
        if !has_both_labels(&requests) {
            let message = format!(
                "{} needs both requests that should fire it and near-misses",
                skill.name
            );
            let problem = Problem::error(Code::NoCases, message).at(&skill_file);
            return Err(vec![problem.remedy("`skilltrial design` drafts them")]);
        }
        let split = RequestSplit::new(requests, session.seed());
        let first_requests = split
            .searched
            .iter()
            .take(race::race_size(options.search_trials));
        let rehearsed = session.rehearse(&TrialBatch {
            suites: suites.with_requests(first_requests),
            repeats: Some(1),
            ..TrialBatch::default()
        })?;
        if rehearsed
            .rehearsals
            .iter()
            .any(|it| omits_description(it, &skill.name))
        {
            let message =
                "Codex shows its model only the names of skills, so no description can help";
            let remedy = "choose another --agent, or in Codex's config.toml set \
                          `omit_skill_descriptions = false` under [features]";
            return Err(vec![
                Problem::error(Code::DescriptionUnseen, message)
                    .at(&skill_file)
                    .remedy(remedy),
            ]);
        }
        let workflow = Self {
            search_trials: options.search_trials,
            has_neighbours: !suites.neighbours(session).is_empty(),
            suites,
            split,
            first_run: rehearsed.estimate,
        };
        workflow.warn_of_low_cap(session);
        Ok(workflow)
    }

    fn most_trials(&self) -> usize {
        let for_neighbours = if self.has_neighbours {
            neighbours::MOST_TRIALS
        } else {
            0
        };
        self.search_trials + 2 * HELD_OUT + for_neighbours
    }

    fn warn_of_low_cap(&self, session: &AuthorSession<'_>) {
        let needed = self.most_trials();
        if let Some(max) = session.options.max_trials
            && max.get() < needed
        {
            let message =
                format!("--max-trials {max} may be reached before a finalist is confirmed");
            let remedy = format!("allow {needed} trials, or lower --search-trials");
            session.report(Problem::warning(Code::CapTooLow, message).remedy(remedy));
        }
    }

    /// Tests the finalist on the held-out requests, or on new drafts if the suite could spare none.
    fn confirm(
        &self,
        session: &AuthorSession<'_>,
        finalist: &Candidate,
    ) -> Result<Confirmation, AuthorError> {
        let is_drafted = self.split.held_out.is_empty();
        let unseen: &[LabelledRequest] = if is_drafted {
            &unseen::draft(session, &self.suites, &self.split.searched)?
        } else {
            &self.split.held_out
        };
        Confirmation::run(session, &self.suites, unseen, is_drafted, finalist)
    }
}

impl PreparedWorkflow for OptimizeWorkflow {
    fn estimate(&self, session: &AuthorSession<'_>) -> AuthorEstimate {
        let mut questions = race::USUAL_ROUNDS;
        if self.split.held_out.is_empty() {
            questions += unseen::TO_DRAFT.questions();
        }
        session
            .estimate_questions(questions, 0)
            .with_trials(self.most_trials(), &self.first_run)
    }

    fn run(&self, session: &AuthorSession<'_>) -> Result<Conclusion, AuthorError> {
        let search = DescriptionSearch::run(
            session,
            &self.suites,
            &self.split.searched,
            self.search_trials,
        )?;
        let mut lines = search.lines();
        let before = &session.skill.description;
        let Some(finalist) = search.finalist() else {
            return Ok(Conclusion {
                coverage: None,
                lines,
                details: json!({"before": before, "search": search}),
                ..Conclusion::new(AuthorVerdict::NotShown, search.ended)
            });
        };

        let confirmation = self.confirm(session, finalist)?;
        lines.extend(confirmation.lines());
        let (mut verdict, mut reason) = confirmation.verdict();
        let mut taken = Vec::new();
        if self.has_neighbours && may_apply(verdict) {
            taken = neighbours::taken_requests(
                session,
                &self.suites,
                finalist,
                &confirmation.suspects,
            )?;
        }
        if !taken.is_empty() {
            verdict = AuthorVerdict::Worse;
            reason = format!(
                "the finalist takes {} from its neighbours",
                count(taken.len(), "request")
            );
        }
        for taken in &taken {
            lines.push(format!(
                "  takes from {}: {}",
                taken.neighbour,
                one_line(&taken.request)
            ));
        }
        lines.extend([
            String::new(),
            format!("Before   {}", one_line(before)),
            format!("After    {}", finalist.description),
        ]);
        Ok(Conclusion {
            coverage: None,
            verdict,
            reason,
            lines,
            details: json!({
                "before": before,
                "after": finalist.description,
                "search": search,
                "confirmation": confirmation,
                "taken": taken,
            }),
            proposal: may_apply(verdict).then(|| session.propose_skill_text(&finalist.skill_text)),
        })
    }
}

/// Other agents drop a description only for its length, which a new one may mend.
fn omits_description(rehearsal: &Rehearsal, skill: &str) -> bool {
    let mut offers = rehearsal.offers.iter();
    rehearsal.agent == AgentKind::Codex
        && offers.any(|offer| offer.skill == skill && offer.listed == Listed::NameOnly)
}

fn may_apply(verdict: AuthorVerdict) -> bool {
    matches!(
        verdict,
        AuthorVerdict::Improved | AuthorVerdict::Unconfirmed
    )
}
