//! Has the judge decide statements in words. A trial's blind statements go into one request, and
//! its informed ones into another.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};
use skilltrial_core::text::{one_line, shorten};
use skilltrial_core::{Grader, Outcome, Rule, Unmeasured};
use skilltrial_models::Question;

use super::blinding::Blinding;
use super::blocks;
use super::input::JudgeInput;
use super::reply::{evidence, is_unusable, malformed, object_schema, retry_note, unusable};
use super::session::{ATTEMPTS, JudgeSession, system_prompt};
use super::trial_parts::StepFilter;
use super::votes::{Vote, VoteResult};
use crate::trial::Trial;

pub struct Statement<'a> {
    pub text: &'a str,
    pub guidance: Option<&'a str>,
}

pub struct StatementInput {
    /// What was wanted. It is the same in every trial of a case, so it goes first.
    pub task: JudgeInput,
    pub work: JudgeInput,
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
            let decided = match self.statement_input(trial, blinding) {
                Ok(input) => self.decide(&statements, &input),
                Err(fault) => vec![(Grader::Code, Outcome::Unmeasured(fault)); statements.len()],
            };
            grades.extend(positions.into_iter().zip(decided));
        }
        grades
    }

    fn statement_input(
        &self,
        trial: &Trial<'_>,
        blinding: Blinding,
    ) -> Result<StatementInput, Unmeasured> {
        let mask = blinding.mask(trial)?;
        let mut task = JudgeInput::default();
        let mut work = JudgeInput::default();
        if blinding == Blinding::Informed {
            task.add_skills(trial.skills);
            work.add_activations(trial.transcript);
        }
        task.add_task(trial.case, &mask);
        work.add_reply(trial.transcript, &mask);
        work.add_artifacts(
            trial.workspace,
            trial.artifacts,
            &mask,
            self.judge.pdf_reader,
        );
        work.add_steps(trial.transcript, StepFilter::All, &mask);
        Ok(StatementInput { task, work })
    }

    pub(super) fn decide(
        &mut self,
        statements: &[Statement<'_>],
        input: &StatementInput,
    ) -> Vec<(Grader, Outcome)> {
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
        votes_by_statement
            .iter()
            .map(|votes| self.tally(votes, vote_count))
            .collect()
    }

    /// One vote for each statement, and whether the judge can still be reached.
    fn vote(
        &mut self,
        statements: &[Statement<'_>],
        input: &StatementInput,
    ) -> (Vec<VoteResult>, bool) {
        let mut votes: Vec<VoteResult> =
            vec![Err(unusable("the judge was not asked")); statements.len()];
        for attempt in 0..ATTEMPTS {
            let open = statements
                .iter()
                .zip(&mut votes)
                .filter(|(_, vote)| vote.as_ref().is_err_and(is_unusable));
            let (asked, open): (Vec<&Statement<'_>>, Vec<&mut VoteResult>) = open.unzip();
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
                return (votes, false);
            }
        }
        (votes, true)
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
    prompt += &format!(
        "Give one verdict for each statement, from 1 to {}.\n\n",
        statements.len()
    );
    let verdict = object_schema(json!({
        "statement": {"type": "integer"},
        "quote": {"type": "string"},
        "reason": {"type": "string"},
        "verdict": {"type": "string", "enum": ["pass", "fail", "cannot_tell"]},
    }));
    Question {
        system: system_prompt(include_str!("prompts/statements.txt")),
        prompt,
        images: input.work.images.clone(),
        schema: object_schema(json!({"verdicts": {"type": "array", "items": verdict}})),
        ..Question::default()
    }
}

fn read(answer: &Value, number: u64, input: &StatementInput) -> VoteResult {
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
        StatementVerdict::CannotTell => return Err(input.work.cannot_tell(&reply.reason)),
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
    Ok(Vote {
        held,
        score: f64::from(u8::from(held)),
        evidence,
    })
}
