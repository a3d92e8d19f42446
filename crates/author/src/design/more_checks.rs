//! `design --from-run`: checks that only the outputs of a first run could suggest.

use serde::{Deserialize, Serialize};
use serde_json::json;
use skilltrial_core::text::{count, one_line, shorten};
use skilltrial_core::{ArmRole, Case, Code, Problem, Suite, SuiteKind};
use skilltrial_formats::edit::TestList;
use skilltrial_grade::blocks;
use skilltrial_history::StoredRun;
use skilltrial_store::Store;
use skilltrial_summary::trials::line_up;

use super::added_checks::{add_checks, keep_usable};
use super::check::{DraftCheck, what_the_judge_sees};
use super::save;
use crate::drafts::lint::check_proposal;
use crate::error::AuthorError;
use crate::estimate::AuthorEstimate;
use crate::prepared::{Conclusion, PreparedWorkflow};
use crate::schema::{list, object, text};
use crate::session::AuthorSession;
use crate::session::ask::AuthorQuestion;
use crate::trial_record::{RECORD_BYTES, TrialRecords};
use crate::verdict::AuthorVerdict;

const MOST_TASKS: usize = 20;

pub struct MoreChecksWorkflow {
    run: StoredRun,
}

#[derive(Serialize, Deserialize)]
struct Suggestion {
    check: DraftCheck,
    /// What the model saw in the outputs that calls for the check.
    #[serde(rename = "seen")]
    observation: String,
}

#[derive(Deserialize)]
struct SuggestionsReply {
    suggestions: Vec<Suggestion>,
}

impl MoreChecksWorkflow {
    pub fn new(run: &str, session: &AuthorSession<'_>) -> Result<Self, Problem> {
        let folder = Store::in_folder(&session.request.cwd).find(run)?;
        let workflow = Self {
            run: StoredRun::load(&folder)?,
        };
        if workflow.tasks(session).is_empty() {
            let message = format!(
                "run {} has no output of a task in a JSON file of {}",
                workflow.run.manifest.plan.id, session.skill.name
            );
            return Err(
                Problem::error(Code::NoOutputs, message).remedy("run the skill's evals.json first")
            );
        }
        Ok(workflow)
    }

    /// The tasks that have output in the run, and whose files can be edited.
    fn tasks<'s>(&self, session: &'s AuthorSession<'_>) -> Vec<(&'s Suite, &'s Case)> {
        session
            .suites(SuiteKind::Task)
            .filter(|suite| TestList::can_edit(suite))
            .flat_map(|suite| suite.cases.iter().map(move |case| (suite, case)))
            .filter(|(suite, case)| self.has_output(suite, case))
            .collect()
    }

    /// Whether the run has a measured trial of the case, with the prompt that it has now.
    fn has_output(&self, suite: &Suite, case: &Case) -> bool {
        let planned_suites = &self.run.manifest.plan.suites;
        let is_unchanged = planned_suites
            .iter()
            .filter(|planned| planned.id == suite.id)
            .flat_map(|planned| &planned.cases)
            .any(|planned| planned.id == case.id && planned.prompt == case.prompt);
        is_unchanged
            && self.run.results.iter().any(|result| {
                result.unmeasured.is_none()
                    && result.key.suite == suite.id
                    && result.key.case == case.id
            })
    }

    /// Two attempts at the case with the skill and one without, as the model is shown them.
    fn attempts(&self, records: &TrialRecords, suite: &Suite, case: &Case) -> String {
        let mut text = String::new();
        let arms = line_up(&self.run.manifest, &self.run.results);
        for arm in arms.iter().filter(|arm| arm.suite.id == suite.id) {
            let (title, most) = match arm.arm.role {
                ArmRole::Candidate => ("attempt with the skill", 2),
                ArmRole::WithoutSkill => ("attempt without the skill", 1),
                _ => continue,
            };
            let trials = arm
                .cases
                .iter()
                .filter(|own| own.case.id == case.id)
                .flat_map(|own| &own.trials);
            for record in trials.filter_map(|trial| records.record(trial)).take(most) {
                text += &blocks::write(title, &record);
            }
        }
        text
    }
}

impl PreparedWorkflow for MoreChecksWorkflow {
    fn estimate(&self, session: &AuthorSession<'_>) -> AuthorEstimate {
        let tasks = self.tasks(session).len().min(MOST_TASKS);
        session.estimate_questions(tasks, tasks * RECORD_BYTES)
    }

    fn run(&self, session: &AuthorSession<'_>) -> Result<Conclusion, AuthorError> {
        let records = TrialRecords::of(&self.run)?;
        let tasks = self.tasks(session);
        if tasks.len() > MOST_TASKS {
            let message = format!(
                "only the first {MOST_TASKS} of {} tasks were read",
                tasks.len()
            );
            session.report(
                Problem::note(Code::ManyTasks, message)
                    .remedy("for others, give this a run of a --sample"),
            );
        }
        let mut lists = Vec::new();
        let mut lines = Vec::new();
        let mut details = Vec::new();
        let mut added = 0;
        for (suite, case) in tasks.into_iter().take(MOST_TASKS) {
            let suggestions = suggest(session, case, &self.attempts(&records, suite, case))?;
            if suggestions.is_empty() {
                continue;
            }
            let mut list = save::take_or_open(&mut lists, &suite.source.file, &session.skill)?;
            add_checks(
                &mut list,
                suite,
                case,
                suggestions.iter().map(|it| &it.check),
            )?;
            lists.push(list);
            lines.extend(suggestion_lines(case, &suggestions));
            details.push(json!({"suite": suite.id, "case": case.id, "suggestions": suggestions}));
            added += suggestions.len();
        }
        if added == 0 {
            let reason = "the outputs suggest no further check";
            return Ok(Conclusion::new(AuthorVerdict::NothingToDo, reason));
        }
        let proposal = session.propose(lists.iter().map(save::file_change).collect());
        check_proposal(session, &proposal)?;
        let run = &self.run.manifest.plan.id;
        Ok(Conclusion {
            coverage: None,
            verdict: AuthorVerdict::Drafted,
            reason: format!(
                "{}, model-labelled; once saved, `skilltrial regrade {run}` applies them",
                count(added, "check")
            ),
            lines,
            details: json!({"run": run, "tasks": details}),
            proposal: Some(proposal),
        })
    }
}

/// Asks for further checks on one case, and keeps those that are new and that lint accepts.
fn suggest(
    session: &AuthorSession<'_>,
    case: &Case,
    attempts: &str,
) -> Result<Vec<Suggestion>, AuthorError> {
    let existing = Vec::from_iter(case.checks.iter().map(|check| one_line(&check.description)));
    let suggestion = object([("seen", text()), ("check", DraftCheck::schema())]);
    let question = AuthorQuestion {
        step: &format!("reading the outputs of task {}", case.id),
        instructions: concat!(include_str!("more_checks.txt"), include_str!("checks.txt")),
        material: what_the_judge_sees(session.context.host)
            + &blocks::write("task", &case.prompt)
            + &blocks::write("existing checks", &existing.join("\n"))
            + attempts,
        schema: object([("suggestions", list(suggestion))]),
    };
    session.ask(&question, |SuggestionsReply { suggestions }, faults| {
        Some(keep_usable(
            session,
            case,
            suggestions,
            |it| &it.check,
            faults,
        ))
    })
}

fn suggestion_lines(case: &Case, suggestions: &[Suggestion]) -> Vec<String> {
    let prompt = shorten(&one_line(&case.prompt), 90);
    let mut lines = vec![String::new(), format!("Task {}: {prompt}", case.id)];
    for suggestion in suggestions {
        lines.push(suggestion.check.line());
        lines.push(format!("{:19}{}", "", one_line(&suggestion.observation)));
    }
    lines
}
