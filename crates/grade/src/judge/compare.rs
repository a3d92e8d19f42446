//! The blind comparison of two outputs, in both orders.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use skilltrial_core::{
    Artifact, Case, CriterionScores, PreferenceOutcome, Rule, Skill, Spend, Transcript, Unmeasured,
    Winner,
};
use skilltrial_models::Question;

use super::blinding::Blinding;
use super::input::JudgeInput;
use super::mask::Mask;
use super::reply::{evidence, malformed, object_schema, unusable};
use super::session::{JudgeSession, system_prompt};
use super::trial_parts::TEXT_BYTES;
use crate::checks::why_incomplete;
use crate::trial::{Judge, Renderer};

pub const CRITERIA: [&str; 6] = [
    "correctness",
    "completeness",
    "accuracy",
    "organization",
    "formatting",
    "usability",
];
pub const LABELS: [&str; 2] = ["Output 1", "Output 2"];

/// What one trial delivered.
#[derive(Clone, Copy)]
pub struct ComparedOutput<'a> {
    pub transcript: &'a Transcript,
    /// The folder that holds the files that `artifacts` lists.
    pub folder: &'a Path,
    pub artifacts: &'a [Artifact],
    pub renderer: &'a dyn Renderer,
    /// The folder prefixes under which the agent saw installed skills.
    pub skill_dirs: &'a [String],
}

/// The judge's part of a [`skilltrial_core::Preference`].
#[derive(Clone, Debug, PartialEq)]
pub struct Compared {
    pub outcome: PreferenceOutcome,
    pub model: Option<String>,
    pub spend: Spend,
}

/// Asks the judge which output is better. It sees each final reply and the files produced, and none
/// of the steps.
pub fn compare(
    case: &Case,
    arm: &ComparedOutput<'_>,
    against: &ComparedOutput<'_>,
    skills: &[Arc<Skill>],
    judge: &Judge<'_>,
) -> Compared {
    let mut session = JudgeSession::new(*judge);
    let outcome = session
        .prefer(case, arm, against, skills)
        .unwrap_or_else(PreferenceOutcome::Unmeasured);
    Compared {
        outcome,
        model: session.model,
        spend: session.spend,
    }
}

impl JudgeSession<'_> {
    fn prefer(
        &mut self,
        case: &Case,
        arm: &ComparedOutput<'_>,
        against: &ComparedOutput<'_>,
        skills: &[Arc<Skill>],
    ) -> Result<PreferenceOutcome, Unmeasured> {
        if let Some(cut) = [arm, against]
            .iter()
            .find(|output| !output.transcript.ending.is_whole())
        {
            return Err(why_incomplete(&cut.transcript.ending));
        }
        let mask = Mask::new(case, skills, &[arm.skill_dirs, against.skill_dirs].concat())?;
        let task = describe_task(case, skills, &mask);
        let (forward, is_complete) = self.question(&task, [arm, against], &mask);
        let (backward, _) = self.question(&task, [against, arm], &mask);
        if is_complete && forward.prompt == backward.prompt && forward.images == backward.images {
            let reasons = vec!["The outputs are identical.".to_owned()];
            return Ok(PreferenceOutcome::Judged {
                winner: Winner::Tie,
                orders_agree: true,
                criteria: Vec::new(),
                reasons,
            });
        }
        let forward = self.ask_until(&forward, |answer| read(answer, Order::ArmFirst))?;
        let backward = self.ask_until(&backward, |answer| read(answer, Order::ArmSecond))?;

        let orders_agree = forward.winner == backward.winner;
        let mean = |(one, other): (CriterionScores, CriterionScores)| CriterionScores {
            name: one.name,
            arm: one.arm.midpoint(other.arm),
            against: one.against.midpoint(other.against),
            reasons: [one.reasons, other.reasons].concat(),
        };
        Ok(PreferenceOutcome::Judged {
            winner: if orders_agree {
                forward.winner
            } else {
                Winner::Tie
            },
            orders_agree,
            criteria: forward
                .criteria
                .into_iter()
                .zip(backward.criteria)
                .map(mean)
                .collect(),
            reasons: vec![forward.reason, backward.reason],
        })
    }

    /// The request, and whether it shows all of both outputs.
    fn question(
        &self,
        task: &str,
        outputs: [&ComparedOutput<'_>; 2],
        mask: &Mask,
    ) -> (Question, bool) {
        let score = json!({"type": "integer", "enum": [1, 2, 3, 4, 5]});
        let scores = object_schema(
            json!({"reason": {"type": "string"}, "output_1": score, "output_2": score}),
        );
        let criteria: Map<String, Value> = CRITERIA
            .iter()
            .map(|name| (name.to_string(), scores.clone()))
            .collect();
        let mut question = Question {
            system: system_prompt(include_str!("prompts/compare.txt")),
            prompt: task.to_owned(),
            schema: object_schema(json!({
                "criteria": object_schema(criteria.into()),
                "reason": {"type": "string"},
                "winner": {"type": "string", "enum": ["output_1", "output_2", "tie"]},
            })),
            ..Question::default()
        };
        let mut is_complete = true;
        for (label, output) in LABELS.into_iter().zip(outputs) {
            let mut input = JudgeInput::labelled(label, question.images.len());
            input.add_reply(output.transcript, mask);
            input.add_artifacts(
                output.folder,
                output.artifacts,
                output.renderer,
                mask,
                self.judge.pdf_reader,
            );
            is_complete &= input.is_complete();
            question.prompt += &input.text();
            question.images.extend(input.images);
        }
        (question, is_complete)
    }
}

/// The task, with those of its statements that can be judged blind.
fn describe_task(case: &Case, skills: &[Arc<Skill>], mask: &Mask) -> String {
    let mut task = JudgeInput::default();
    task.add_task(case, mask);
    let mut statements = String::new();
    for check in &case.checks {
        if let Rule::Statement { text, .. } = &check.rule
            && Blinding::of(check, text, skills) == Blinding::Blind
        {
            statements += &format!("- {text}\n");
        }
    }
    if !statements.is_empty() {
        task.add(
            "what should hold of a good output",
            &mask.data(&statements),
            TEXT_BYTES,
        );
    }
    task.text()
}

#[derive(Deserialize)]
struct ComparisonReply {
    criteria: BTreeMap<String, CriterionReply>,
    reason: String,
    winner: ChosenOutput,
}

#[derive(Deserialize)]
struct CriterionReply {
    reason: String,
    output_1: f64,
    output_2: f64,
}

#[derive(Deserialize)]
enum ChosenOutput {
    #[serde(rename = "output_1")]
    First,
    #[serde(rename = "output_2")]
    Second,
    #[serde(rename = "tie")]
    Tie,
}

/// One order's answer, in terms of the arms.
struct OrderResult {
    winner: Winner,
    criteria: Vec<CriterionScores>,
    reason: String,
}

/// The order in which the judge was shown the two outputs.
#[derive(Clone, Copy)]
enum Order {
    ArmFirst,
    ArmSecond,
}

impl Order {
    /// Swaps the pair if the arm was shown second.
    fn swap<T>(self, one: T, other: T) -> (T, T) {
        match self {
            Self::ArmFirst => (one, other),
            Self::ArmSecond => (other, one),
        }
    }
}

fn read(answer: Value, order: Order) -> Result<OrderResult, Unmeasured> {
    let reply: ComparisonReply = serde_json::from_value(answer).map_err(malformed)?;
    let mut criteria = Vec::new();
    for name in CRITERIA {
        let in_range = |score| (1.0..=5.0).contains(&score);
        let scores = match reply.criteria.get(name) {
            Some(scores) if in_range(scores.output_1) && in_range(scores.output_2) => scores,
            _ => {
                return Err(unusable(format!(
                    "the judge did not score {name} from 1 to 5"
                )));
            }
        };
        let (arm, against) = order.swap(scores.output_1, scores.output_2);
        criteria.push(CriterionScores {
            name: name.to_owned(),
            arm,
            against,
            reasons: vec![relabel(&scores.reason, order)?],
        });
    }
    let (shown_first, shown_second) = order.swap(Winner::Arm, Winner::Against);
    Ok(OrderResult {
        winner: match reply.winner {
            ChosenOutput::First => shown_first,
            ChosenOutput::Second => shown_second,
            ChosenOutput::Tie => Winner::Tie,
        },
        criteria,
        reason: relabel(&reply.reason, order)?,
    })
}

/// Rewrites a reason so that the arm is "Output A" and the other "Output B", in either order.
fn relabel(reason: &str, order: Order) -> Result<String, Unmeasured> {
    // The first letter is left alone, since it may be of either case.
    let (first, second) = order.swap("utput A", "utput B");
    Ok(evidence(reason)?
        .replace("utput 1", first)
        .replace("utput 2", second))
}
