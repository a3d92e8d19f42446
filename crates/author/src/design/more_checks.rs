//! `design --from-run`: checks that only the outputs of a first run could suggest.

use serde::{Deserialize, Serialize};
use serde_json::{Map, json};
use skilltrial_core::text::{count, one_line, shorten};
use skilltrial_core::{ArmRole, Case, Code, Input, Problem, Suite, SuiteKind};
use skilltrial_engine::Finished;
use skilltrial_formats::edit::TestList;
use skilltrial_grade::blocks;
use skilltrial_store::Store;
use skilltrial_summary::trials::line_up;

use super::check::DraftCheck;
use super::save;
use super::vet::{self, Draft};
use crate::desk::{Asking, AuthorSession};
use crate::job::Task;
use crate::outcome::{Conclusion, Stop};
use crate::record::{RECORD_BYTES, Records};
use crate::schema::{list, object, text};
use crate::{Estimate, Proposal, Verdict};

const MOST_CHECKS: usize = 4;
const MOST_TASKS: usize = 20;

pub struct MoreChecks {
    run: Finished,
}

#[derive(Serialize, Deserialize)]
struct Suggestion {
    check: DraftCheck,
    seen: String,
}

impl MoreChecks {
    pub fn new(run: &str, desk: &AuthorSession<'_>) -> Result<Self, Vec<Problem>> {
        let folder = Store::in_folder(&desk.request.cwd)
            .find(run)
            .map_err(|error| vec![error.into()])?;
        let work = Self {
            run: skilltrial_engine::load(&folder).map_err(|problem| vec![problem])?,
        };
        if work.tasks(desk).is_empty() {
            let message = format!(
                "run {} has no output of a task in a JSON file of {}",
                work.run.manifest.plan.id, desk.skill.name
            );
            return Err(vec![
                Problem::error(Code::NoOutputs, message).remedy("run the skill's evals.json first"),
            ]);
        }
        Ok(work)
    }

    /// Those that ran as they are now, and whose files can be edited.
    fn tasks<'d>(&self, desk: &'d AuthorSession<'_>) -> Vec<(&'d Suite, &'d Case)> {
        let ran = |suite: &Suite, case: &Case| {
            let mut planned = self
                .run
                .manifest
                .plan
                .suites
                .iter()
                .filter(|it| it.id == suite.id)
                .flat_map(|it| &it.cases);
            let mut results = self
                .run
                .results
                .iter()
                .filter(|result| result.unmeasured.is_none());
            planned.any(|it| (&it.id, &it.prompt) == (&case.id, &case.prompt))
                && results
                    .any(|result| (&result.key.suite, &result.key.case) == (&suite.id, &case.id))
        };
        let suites = desk
            .tests(SuiteKind::Task)
            .into_iter()
            .filter(|suite| TestList::can_edit(suite));
        let cases = suites.flat_map(|suite| suite.cases.iter().map(move |case| (suite, case)));
        cases.filter(|(suite, case)| ran(suite, case)).collect()
    }

    fn suggest(
        &self,
        desk: &AuthorSession<'_>,
        records: &Records,
        suite: &Suite,
        case: &Case,
    ) -> Result<Vec<Suggestion>, Stop> {
        #[derive(Deserialize)]
        struct Reply {
            suggestions: Vec<Suggestion>,
        }
        let existing = Vec::from_iter(case.checks.iter().map(|check| one_line(&check.description)));
        let mut material = blocks::write("task", &case.prompt)
            + &blocks::write("existing checks", &existing.join("\n"));
        for arm in line_up(&self.run.manifest, &self.run.results)
            .iter()
            .filter(|arm| arm.suite.id == suite.id)
        {
            let (title, most) = match arm.arm.role {
                ArmRole::Candidate => ("attempt with the skill", 2),
                ArmRole::WithoutSkill => ("attempt without the skill", 1),
                _ => continue,
            };
            let trials = arm
                .cases
                .iter()
                .filter(|it| it.case.id == case.id)
                .flat_map(|it| &it.trials);
            material.extend(
                trials
                    .filter_map(|trial| records.record(trial))
                    .take(most)
                    .map(|it| blocks::write(title, &it)),
            );
        }
        let asking = Asking {
            step: &format!("reading the outputs of task {}", case.id),
            instructions: concat!(include_str!("more_checks.txt"), include_str!("checks.txt")),
            material,
            schema: object([(
                "suggestions",
                list(object([("seen", text()), ("check", DraftCheck::schema())])),
            )]),
        };
        desk.ask(&asking, |Reply { mut suggestions }, faults| {
            suggestions.retain(|it| !existing.contains(&one_line(&it.check.text)));
            suggestions.retain(|it| it.check.fault().map(|fault| faults.push(fault)).is_none());
            suggestions.truncate(MOST_CHECKS);
            let found = vet::faults(desk, &[draft(case, &suggestions)]);
            let keep = |(position, suggestion)| {
                let fault = found.iter().find(|fault| fault.check == Some(position));
                faults.extend(fault.map(|fault| fault.message.clone()));
                fault.is_none().then_some(suggestion)
            };
            Some(
                suggestions
                    .into_iter()
                    .enumerate()
                    .filter_map(keep)
                    .collect(),
            )
        })
    }
}

/// With the case's own starting files, since a check that they already satisfy cannot fail.
fn draft(case: &Case, suggestions: &[Suggestion]) -> Draft {
    let files = case
        .workspace
        .inputs
        .iter()
        .filter_map(|input| match input {
            Input::Inline { to, content, .. } => Some(json!({"path": to, "content": content})),
            Input::Copy { to, from, .. } => {
                Some(json!({"path": to, "content": fs_err::read_to_string(from).ok()?}))
            }
            Input::Repo { .. } => None,
        });
    let fields = json!({"prompt": case.prompt, "files": Vec::from_iter(files)});
    // The checks that it has follow in words, or a new one that forbids something would seem to be all there is.
    let existing = case
        .checks
        .iter()
        .map(|check| Map::from_iter([("text".to_owned(), check.description.as_str().into())]));
    Draft {
        fields,
        checks: suggestions
            .iter()
            .map(|it| it.check.entry())
            .chain(existing)
            .collect(),
    }
}

impl Task for MoreChecks {
    fn estimate(&self, desk: &AuthorSession<'_>) -> Estimate {
        let tasks = self.tasks(desk).len().min(MOST_TASKS);
        Estimate::of_questions(tasks, tasks * RECORD_BYTES, desk)
    }

    fn run(&self, desk: &AuthorSession<'_>) -> Result<Conclusion, Stop> {
        let (records, tasks) = (Records::of(&self.run)?, self.tasks(desk));
        if tasks.len() > MOST_TASKS {
            let problem = Problem::note(
                Code::ManyTasks,
                format!(
                    "only the first {MOST_TASKS} of {} tasks were read",
                    tasks.len()
                ),
            );
            desk.report(problem.remedy("for others, give this a run of a --sample"));
        }
        let (mut lists, mut lines, mut details, mut added) =
            (Vec::<TestList>::new(), Vec::new(), Vec::new(), 0);
        for (suite, case) in tasks.into_iter().take(MOST_TASKS) {
            let suggestions = self.suggest(desk, &records, suite, case)?;
            if suggestions.is_empty() {
                continue;
            }
            let open = lists.pop_if(|list| *list.file().path() == *suite.source.file);
            let mut list =
                open.map_or_else(|| TestList::open(&suite.source.file, &desk.skill), Ok)?;
            // Tasks may share a prompt, so it is their order that tells them apart.
            let place = suite
                .cases
                .iter()
                .position(|other| other.id == case.id)
                .unwrap_or_default();
            let mut own = list
                .tests()
                .iter()
                .enumerate()
                .filter(|(position, _)| list.kind(*position) == SuiteKind::Task);
            let found = own
                .nth(place)
                .filter(|(_, test)| test.prompt.trim() == case.prompt.trim());
            let Some((position, mut test)) = found.map(|(position, test)| (position, test.clone()))
            else {
                return Err(Problem::error(
                    Code::FileChanged,
                    "the task is no longer where it was",
                )
                .at(&case.source)
                .into());
            };
            // It was the one check, and would stop being checked once there are others.
            if test.checks.is_empty() && !test.expected_output.is_empty() {
                test.checks.push(skilltrial_formats::edit::Statement::new(
                    &test.expected_output,
                ));
            }
            test.checks.extend(
                suggestions
                    .iter()
                    .map(|it| save::statement(save::marked(it.check.entry()))),
            );
            list.change(position, &test)?;
            lists.push(list);
            lines.extend([
                String::new(),
                format!("Task {}: {}", case.id, shorten(&one_line(&case.prompt), 90)),
            ]);
            lines.extend(
                suggestions
                    .iter()
                    .flat_map(|it| [it.check.line(), format!("{:19}{}", "", one_line(&it.seen))]),
            );
            added += suggestions.len();
            details.push(json!({"suite": suite.id, "case": case.id, "suggestions": suggestions}));
        }
        if added == 0 {
            return Ok(Conclusion::new(
                Verdict::NothingToDo,
                "the outputs suggest no further check",
            ));
        }
        let proposal = Proposal::new(desk, lists.iter().map(save::change).collect());
        vet::report_on_the_whole(desk, &proposal)?;
        let run = &self.run.manifest.plan.id;
        let reason = format!(
            "{}, model-labelled; once saved, `skilltrial regrade {run}` applies them",
            count(added, "check")
        );
        Ok(Conclusion {
            lines,
            details: json!({"run": run, "tasks": details}),
            proposal: Some(proposal),
            ..Conclusion::new(Verdict::Drafted, reason)
        })
    }
}
