//! Statements in words. All those of a trial that share a view go into one request.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};
use skilltrial_core::text::{one_line, shorten};
use skilltrial_core::{Grader, Outcome, Rule, Unmeasured};
use skilltrial_models::Question;

use super::dossier::JudgeInput;
use super::record::Steps;
use super::reply::{evidence, is_unusable, malformed, object_schema, second_chance, unusable};
use super::view::View;
use super::votes::{Ballot, Vote};
use super::{ATTEMPTS, Panel, blocks, system_prompt};
use crate::Trial;

pub struct Statement<'a> {
    pub text: &'a str,
    pub guidance: Option<&'a str>,
}

pub struct ArtifactPreviews {
    /// What was wanted. It is the same in every trial of a case, so it goes first.
    pub brief: JudgeInput,
    pub work: JudgeInput,
}

#[derive(Deserialize)]
struct Reply {
    #[serde(default)]
    quote: Option<String>,
    reason: String,
    verdict: Verdict,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Pass,
    Fail,
    CannotTell,
}

impl Panel<'_> {
    /// The grade of each statement, by its position in the case.
    pub fn statements(&mut self, trial: &Trial<'_>) -> BTreeMap<usize, (Grader, Outcome)> {
        let mut grades = BTreeMap::new();
        for view in [View::Blind, View::Informed] {
            let in_view = trial
                .case
                .checks
                .iter()
                .enumerate()
                .filter_map(|(position, check)| match &check.rule {
                    Rule::Statement { text, guidance }
                        if View::of(check, text, trial.skills) == view =>
                    {
                        Some((
                            position,
                            Statement {
                                text,
                                guidance: guidance.as_deref(),
                            },
                        ))
                    }
                    _ => None,
                });
            let (positions, statements): (Vec<usize>, Vec<Statement<'_>>) = in_view.unzip();
            if statements.is_empty() {
                continue;
            }
            let decided = match self.exhibits(trial, view) {
                Ok(exhibits) => self.decide(&statements, &exhibits),
                Err(fault) => vec![(Grader::Code, Outcome::Unmeasured(fault)); statements.len()],
            };
            grades.extend(positions.into_iter().zip(decided));
        }
        grades
    }

    fn exhibits(&self, trial: &Trial<'_>, view: View) -> Result<ArtifactPreviews, Unmeasured> {
        let mask = view.mask(trial)?;
        let (mut brief, mut work) = (JudgeInput::default(), JudgeInput::default());
        if view == View::Informed {
            brief.add_skills(trial.skills);
            work.add_activations(trial.transcript);
        }
        brief.add_task(trial.case, &mask);
        work.add_reply(trial.transcript, &mask);
        work.add_artifacts(
            trial.workspace,
            trial.artifacts,
            &mask,
            self.judge.pdf_reader,
        );
        work.add_steps(trial.transcript, Steps::All, &mask);
        Ok(ArtifactPreviews { brief, work })
    }

    pub(super) fn decide(
        &mut self,
        statements: &[Statement<'_>],
        exhibits: &ArtifactPreviews,
    ) -> Vec<(Grader, Outcome)> {
        let seats = self.judge.votes.max(1);
        let mut boxes = vec![Vec::new(); statements.len()];
        for _ in 0..seats {
            let (ballots, may_go_on) = self.vote(statements, exhibits);
            boxes
                .iter_mut()
                .zip(ballots)
                .for_each(|(cast, ballot)| cast.push(ballot));
            if !may_go_on {
                break;
            }
        }
        boxes
            .iter()
            .map(|ballots| self.tally(ballots, seats))
            .collect()
    }

    /// One ballot for each statement, and whether the judge can still be reached.
    fn vote(
        &mut self,
        statements: &[Statement<'_>],
        exhibits: &ArtifactPreviews,
    ) -> (Vec<Ballot>, bool) {
        let mut ballots: Vec<Ballot> =
            vec![Err(unusable("the judge was not asked")); statements.len()];
        for attempt in 0..ATTEMPTS {
            let open = statements
                .iter()
                .zip(&mut ballots)
                .filter(|(_, ballot)| ballot.as_ref().is_err_and(is_unusable));
            let (asked, open): (Vec<&Statement<'_>>, Vec<&mut Ballot>) = open.unzip();
            if asked.is_empty() {
                break;
            }
            let mut question = question(&asked, exhibits);
            if attempt > 0 {
                question.prompt +=
                    &second_chance(open.iter().filter_map(|ballot| ballot.as_ref().err()));
            }
            let answer = self.ask(&question);
            for (number, ballot) in (1..).zip(open) {
                *ballot = answer
                    .as_ref()
                    .map_err(Clone::clone)
                    .and_then(|answer| read(answer, number, exhibits));
            }
            if answer.is_err_and(|fault| !is_unusable(&fault)) {
                return (ballots, false);
            }
        }
        (ballots, true)
    }
}

fn question(statements: &[&Statement<'_>], exhibits: &ArtifactPreviews) -> Question {
    let mut prompt = exhibits.brief.text();
    for (number, statement) in (1..).zip(statements) {
        prompt += &blocks::write(&format!("{}{number}", blocks::STATEMENT), statement.text);
        if let Some(guidance) = statement.guidance {
            prompt += &blocks::write(&format!("{}{number}", blocks::GUIDANCE), guidance);
        }
    }
    prompt +=
        "The agent's work follows. An empty block means that there was nothing of that kind.\n\n";
    prompt += &exhibits.work.text();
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
        images: exhibits.work.images.clone(),
        schema: object_schema(json!({"verdicts": {"type": "array", "items": verdict}})),
        ..Question::default()
    }
}

fn read(answer: &Value, number: u64, exhibits: &ArtifactPreviews) -> Ballot {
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
    let reply = Reply::deserialize(*entry).map_err(malformed)?;
    let held = match reply.verdict {
        Verdict::Pass => true,
        Verdict::Fail => false,
        Verdict::CannotTell => return Err(exhibits.work.cannot_tell(&reply.reason)),
    };
    let mut evidence = evidence(&reply.reason)?;
    let quote = one_line(&reply.quote.unwrap_or_default());
    if !quote.is_empty() {
        let shown = format!("\"{}\"", shorten(&quote, 200));
        if !exhibits.work.contains(&quote) && !exhibits.brief.contains(&quote) {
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
