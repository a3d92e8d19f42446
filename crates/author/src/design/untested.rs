//! `design --untested`: checks and tasks for the parts that `ablate` found no check to speak to.

use serde::{Deserialize, Serialize};
use serde_json::json;
use skilltrial_ablation::{PartVerdict, SplitSkill};
use skilltrial_core::text::{count, cut_middle, one_line, shorten};
use skilltrial_core::{Case, Code, Problem, Suite, SuiteKind};
use skilltrial_formats::edit::TestList;
use skilltrial_grade::blocks;
use skilltrial_history::coverage;

use super::added_checks::{add_checks, keep_usable};
use super::check::{DraftCheck, what_the_judge_sees};
use super::tasks::{self, DraftTask};
use super::{DEFAULT_TASKS, DesignOptions, save};
use crate::drafts::lint::check_proposal;
use crate::error::AuthorError;
use crate::estimate::AuthorEstimate;
use crate::prepared::{Conclusion, PreparedWorkflow};
use crate::schema::{integer, list, object};
use crate::session::AuthorSession;
use crate::session::ask::{AuthorQuestion, retain_valid};
use crate::skill_parts;
use crate::verdict::AuthorVerdict;

const TASKS_SHOWN: usize = 20;
const PROMPT_BYTES: usize = 1500;

pub struct UntestedPartsWorkflow {
    skill: SplitSkill,
    /// The positions of the untested parts.
    parts: Vec<usize>,
    most_tasks: usize,
}

/// Parts and tasks are numbered from 1.
#[derive(Deserialize)]
struct AdditionsReply {
    additions: Vec<Addition>,
    need_a_task: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
struct Addition {
    part: usize,
    task: usize,
    check: DraftCheck,
}

impl UntestedPartsWorkflow {
    pub fn new(options: &DesignOptions, session: &AuthorSession<'_>) -> Result<Self, Problem> {
        let tested = &session.tested;
        let found = coverage::read(tested)?.ok_or_else(|| coverage::missing(tested))?;
        let skill = skill_parts::split(session);
        if !found.is_current() || found.parts.len() != skill.parts.len() {
            let message = "the skill or its tasks have changed since its parts were measured";
            return Err(Problem::error(Code::NoAblation, message)
                .remedy("`skilltrial ablate` measures them again"));
        }
        let is_untested = |part: &usize| found.parts[*part].verdict == PartVerdict::Untested;
        Ok(Self {
            parts: (0..skill.parts.len()).filter(is_untested).collect(),
            skill,
            most_tasks: options.tasks.unwrap_or(DEFAULT_TASKS),
        })
    }

    fn list_parts(&self, parts: impl Iterator<Item = usize>) -> String {
        let lines = parts.map(|part| skill_parts::describe(&self.skill, part));
        blocks::write("untested parts", &Vec::from_iter(lines).join("\n"))
    }

    fn ask(
        &self,
        session: &AuthorSession<'_>,
        tasks: &[(&Suite, &Case)],
    ) -> Result<AdditionsReply, AuthorError> {
        let mut material = what_the_judge_sees(session.context.host);
        material += &self.list_parts(self.parts.iter().copied());
        for (number, (_, case)) in (1..).zip(tasks) {
            let checks = Vec::from_iter(case.checks.iter().map(|it| one_line(&it.description)));
            material += &blocks::write(
                &format!("task {number}"),
                &cut_middle(&case.prompt, PROMPT_BYTES),
            );
            material += &blocks::write(&format!("checks of task {number}"), &checks.join("\n"));
        }
        let addition = object([
            ("part", integer()),
            ("task", integer()),
            ("check", DraftCheck::schema()),
        ]);
        let question = AuthorQuestion {
            step: "drafting checks for the untested parts",
            instructions: concat!(include_str!("untested.txt"), include_str!("checks.txt")),
            material,
            schema: object([
                ("additions", list(addition)),
                ("need_a_task", list(integer())),
            ]),
        };
        let is_untested = |number: usize| self.parts.iter().any(|part| part + 1 == number);
        session.ask(&question, |mut reply: AdditionsReply, faults| {
            reply.need_a_task.retain(|number| is_untested(*number));
            retain_valid(&mut reply.additions, faults, |addition| {
                if is_untested(addition.part) && (1..=tasks.len()).contains(&addition.task) {
                    return Ok(());
                }
                Err(format!(
                    "the check \"{}\" names no listed part and task",
                    addition.check.text
                ))
            });
            let mut usable = Vec::new();
            for (number, (_, case)) in (1..).zip(tasks) {
                let own = reply
                    .additions
                    .extract_if(.., |it| it.task == number)
                    .collect();
                usable.extend(keep_usable(session, case, own, |it| &it.check, faults));
            }
            reply.additions = usable;
            Some(reply)
        })
    }

    fn addition_lines(&self, case: &Case, additions: &[Addition]) -> Vec<String> {
        let prompt = shorten(&one_line(&case.prompt), 90);
        let mut lines = vec![String::new(), format!("Task {}: {prompt}", case.id)];
        for addition in additions {
            let title = self.skill.parts[addition.part - 1].full_title();
            lines.extend([addition.check.line(), format!("{:19}for \"{title}\"", "")]);
        }
        lines
    }
}

impl PreparedWorkflow for UntestedPartsWorkflow {
    fn estimate(&self, session: &AuthorSession<'_>) -> AuthorEstimate {
        let questions = match self.parts.len() {
            0 => 0,
            parts => 1 + tasks::questions(self.most_tasks.min(parts)),
        };
        session.estimate_questions(questions, 0)
    }

    fn run(&self, session: &AuthorSession<'_>) -> Result<Conclusion, AuthorError> {
        if self.parts.is_empty() {
            return Ok(Conclusion::new(
                AuthorVerdict::NothingToDo,
                "no part is untested",
            ));
        }
        let editable = session
            .suites(SuiteKind::Task)
            .filter(|it| TestList::can_edit(it));
        let existing = editable.flat_map(|suite| suite.cases.iter().map(move |case| (suite, case)));
        let existing = Vec::from_iter(existing.take(TASKS_SHOWN));
        let reply = self.ask(session, &existing)?;

        let mut lists = Vec::new();
        let mut lines = Vec::new();
        for additions in reply
            .additions
            .chunk_by(|one, other| one.task == other.task)
        {
            let (suite, case) = existing[additions[0].task - 1];
            let mut list = save::take_or_open(&mut lists, &suite.source.file, &session.skill)?;
            add_checks(&mut list, suite, case, additions.iter().map(|it| &it.check))?;
            lists.push(list);
            lines.extend(self.addition_lines(case, additions));
        }
        let brief = self.list_parts(reply.need_a_task.iter().map(|number| number - 1))
            + include_str!("untested_tasks.txt");
        let tasks = tasks::draft(
            session,
            &brief,
            self.most_tasks.min(reply.need_a_task.len()),
        )?;
        if tasks.is_empty() && reply.additions.is_empty() {
            let reason = "the model finds nothing in the untested parts that a check could see";
            return Ok(Conclusion::new(AuthorVerdict::NothingToDo, reason));
        }
        lines.extend(tasks.iter().flat_map(DraftTask::lines));
        let proposal = session.propose(save::changes(session, lists, &tasks, &[])?);
        check_proposal(session, &proposal)?;
        let reason = format!(
            "{} and {} for the untested parts, all model-labelled; once saved, `skilltrial ablate` shows what they cover",
            count(reply.additions.len(), "check"),
            count(tasks.len(), "new task")
        );
        Ok(Conclusion {
            lines,
            details: json!({"checks": reply.additions, "tasks": tasks}),
            proposal: Some(proposal),
            ..Conclusion::new(AuthorVerdict::Drafted, reason)
        })
    }
}
