//! Has the judge decide statements in words.
//!
//! A trial's blind statements go into one request, which has only the reply and the files. Those
//! that the judge cannot decide from these are asked again with the steps. Informed statements have
//! a request of their own, with the steps and the skill.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};
use skilltrial_core::text::{one_line, shorten};
use skilltrial_core::{Grader, Outcome, Rule, Unmeasured};
use skilltrial_models::Question;

use super::blinding::Blinding;
use super::blocks;
use super::input::JudgeInput;
use super::mask::Mask;
use super::reply::{evidence, is_unusable, malformed, object_schema, retry_note, unusable};
use super::session::{ATTEMPTS, JudgeSession, system_prompt};
use super::trial_parts::StepFilter;
use super::votes::{Vote, VoteResult};
use crate::trial::Trial;

#[derive(Clone, Copy)]
pub struct Statement<'a> {
    pub text: &'a str,
    pub guidance: Option<&'a str>,
}

pub struct StatementInput {
    /// What was wanted. It is the same in every trial of a case, so it goes first.
    pub task: JudgeInput,
    pub work: JudgeInput,
    pub has_steps: bool,
}

#[derive(Deserialize)]
struct StatementReply {
    #[serde(default)]
    quote: Option<String>,
    reason: String,
    verdict: StatementVerdict,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum StatementVerdict {
    Pass,
    Fail,
    CannotTell,
    NeedsSteps,
}

impl JudgeSession<'_> {
    /// The grade of each statement, by its position in the case.
    pub fn grade_statements(&mut self, trial: &Trial<'_>) -> BTreeMap<usize, (Grader, Outcome)> {
        let mut grades = BTreeMap::new();
        for blinding in [Blinding::Blind, Blinding::Informed] {
            let mut positions = Vec::new();
            let mut statements = Vec::new();
            for (position, check) in trial.case.checks.iter().enumerate() {
                if let Rule::Statement { text, guidance } = &check.rule
                    && Blinding::of(check, text, trial.skills) == blinding
                {
                    let guidance = guidance.as_deref();
                    positions.push(position);
                    statements.push(Statement { text, guidance });
                }
            }
            if statements.is_empty() {
                continue;
            }
            let decided = self
                .decide_in_stages(&statements, trial, blinding)
                .unwrap_or_else(|fault| {
                    vec![Some((Grader::Code, Outcome::Unmeasured(fault))); statements.len()]
                });
            for (position, grade) in positions.into_iter().zip(decided) {
                grades.extend(grade.map(|grade| (position, grade)));
            }
        }
        grades
    }

    fn decide_in_stages(
        &mut self,
        statements: &[Statement<'_>],
        trial: &Trial<'_>,
        blinding: Blinding,
    ) -> Result<Vec<Option<(Grader, Outcome)>>, Unmeasured> {
        let mask = blinding.mask(trial)?;
        let mut input = self.outputs_of(trial, blinding, &mask);
        let mut decided = vec![None; statements.len()];
        if blinding == Blinding::Blind {
            decided = self.decide(statements, &input);
        }
        let undecided = statements
            .iter()
            .zip(&mut decided)
            .filter(|(_, grade)| grade.is_none());
        let (open, grades): (Vec<Statement<'_>>, Vec<_>) =
            undecided.map(|(it, grade)| (*it, grade)).unzip();
        if !open.is_empty() {
            input
                .work
                .add_steps(trial.transcript, StepFilter::All, &mask);
            input.has_steps = true;
            for (grade, with_steps) in grades.into_iter().zip(self.decide(&open, &input)) {
                *grade = with_steps;
            }
        }
        Ok(decided)
    }

    /// The task and what the agent delivered, without its steps.
    fn outputs_of(&self, trial: &Trial<'_>, blinding: Blinding, mask: &Mask) -> StatementInput {
        let mut task = JudgeInput::default();
        let mut work = JudgeInput::default();
        if blinding == Blinding::Informed {
            task.add_skills(trial.skills);
            work.add_activations(trial.transcript);
        } else {
            work.add_exchanges(trial.transcript, mask);
        }
        task.add_task(trial.case, mask);
        work.add_reply(trial.transcript, mask);
        work.add_artifacts(
            trial.workspace,
            trial.artifacts,
            trial.renderer,
            mask,
            self.judge.pdf_reader,
        );
        StatementInput {
            task,
            work,
            has_steps: false,
        }
    }

    /// It gives `None` for a statement that needs the steps, which the input lacks.
    pub(super) fn decide(
        &mut self,
        statements: &[Statement<'_>],
        input: &StatementInput,
    ) -> Vec<Option<(Grader, Outcome)>> {
        let vote_count = self.judge.votes.max(1);
        let mut votes_by_statement = vec![Vec::new(); statements.len()];
        for _ in 0..vote_count {
            let (votes, is_reachable) = self.vote(statements, input);
            for (so_far, vote) in votes_by_statement.iter_mut().zip(votes) {
                so_far.push(vote);
            }
            if !is_reachable {
                break;
            }
        }
        let tally = |votes: Vec<Option<VoteResult>>| {
            let votes: Vec<VoteResult> = votes.into_iter().collect::<Option<_>>()?;
            Some(self.tally(&votes, vote_count, !input.work.may_tell_the_arm))
        };
        votes_by_statement.into_iter().map(tally).collect()
    }

    /// One vote for each statement, or `None` where it needs the steps, and whether the judge can still be reached.
    fn vote(
        &mut self,
        statements: &[Statement<'_>],
        input: &StatementInput,
    ) -> (Vec<Option<VoteResult>>, bool) {
        let mut votes: Vec<Result<Option<Vote>, Unmeasured>> =
            vec![Err(unusable("the judge was not asked")); statements.len()];
        let mut is_reachable = true;
        for attempt in 0..ATTEMPTS {
            let open = statements
                .iter()
                .zip(&mut votes)
                .filter(|(_, vote)| vote.as_ref().is_err_and(is_unusable));
            let (asked, open): (Vec<&Statement<'_>>, Vec<_>) = open.unzip();
            if asked.is_empty() {
                break;
            }
            let mut question = question(&asked, input);
            if attempt > 0 {
                question.prompt += &retry_note(open.iter().filter_map(|vote| vote.as_ref().err()));
            }
            let answer = self.ask(&question);
            for (number, vote) in (1..).zip(open) {
                *vote = answer
                    .as_ref()
                    .map_err(Clone::clone)
                    .and_then(|answer| read(answer, number, input));
            }
            if answer.is_err_and(|fault| !is_unusable(&fault)) {
                is_reachable = false;
                break;
            }
        }
        (
            votes.into_iter().map(Result::transpose).collect(),
            is_reachable,
        )
    }
}

fn question(statements: &[&Statement<'_>], input: &StatementInput) -> Question {
    let mut prompt = input.task.text();
    for (number, statement) in (1..).zip(statements) {
        prompt += &blocks::write(&format!("{}{number}", blocks::STATEMENT), statement.text);
        if let Some(guidance) = statement.guidance {
            prompt += &blocks::write(&format!("{}{number}", blocks::GUIDANCE), guidance);
        }
    }
    prompt +=
        "The agent's work follows. An empty block means that there was nothing of that kind.\n\n";
    prompt += &input.work.text();
    if !input.has_steps {
        prompt += "You have not been shown the agent's steps. ";
    }
    prompt += &format!(
        "Give one verdict for each statement, from 1 to {}.\n\n",
        statements.len()
    );
    let verdict = object_schema(json!({
        "statement": {"type": "integer"},
        "quote": {"type": "string"},
        "reason": {"type": "string"},
        "verdict": {"type": "string", "enum": ["pass", "fail", "cannot_tell", "needs_steps"]},
    }));
    Question {
        system: system_prompt(include_str!("prompts/statements.txt")),
        prompt,
        images: input.work.images.clone(),
        schema: object_schema(json!({"verdicts": {"type": "array", "items": verdict}})),
        ..Question::default()
    }
}

fn read(answer: &Value, number: u64, input: &StatementInput) -> Result<Option<Vote>, Unmeasured> {
    let entries = answer
        .get("verdicts")
        .and_then(Value::as_array)
        .into_iter()
        .flatten();
    let entries: Vec<&Value> = entries
        .filter(|entry| entry.get("statement") == Some(&json!(number)))
        .collect();
    let [entry] = entries.as_slice() else {
        return Err(unusable(format!(
            "the judge gave {} verdicts on a statement instead of one",
            entries.len()
        )));
    };
    let reply = StatementReply::deserialize(*entry).map_err(malformed)?;
    let held = match reply.verdict {
        StatementVerdict::Pass => true,
        StatementVerdict::Fail => false,
        StatementVerdict::NeedsSteps if input.has_steps => {
            return Err(unusable(
                "the judge asked for the steps, which it was shown",
            ));
        }
        // What the files leave open, the steps may show.
        StatementVerdict::NeedsSteps | StatementVerdict::CannotTell if !input.has_steps => {
            return Ok(None);
        }
        StatementVerdict::NeedsSteps | StatementVerdict::CannotTell => {
            return Err(input.work.cannot_tell(&reply.reason));
        }
    };
    let mut evidence = evidence(&reply.reason)?;
    let quote = one_line(&reply.quote.unwrap_or_default());
    if !quote.is_empty() {
        let shown = format!("\"{}\"", shorten(&quote, 200));
        if !input.work.contains(&quote) && !input.task.contains(&quote) {
            return Err(unusable(format!(
                "the judge quoted {shown}, which is not in the material"
            )));
        }
        evidence += &format!(" Quote: {shown}");
    }
    Ok(Some(Vote {
        held,
        score: f64::from(u8::from(held)),
        evidence,
    }))
}
