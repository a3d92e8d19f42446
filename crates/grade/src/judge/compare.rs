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

use super::dossier::JudgeInput;
use super::mask::Mask;
use super::record::TEXT_BYTES;
use super::reply::{evidence, malformed, object_schema, unusable};
use super::view::View;
use super::{Judge, Panel, system_prompt};
use crate::checks::why_incomplete;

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
pub struct Output<'a> {
    pub transcript: &'a Transcript,
    /// Holds the files that `artifacts` lists.
    pub folder: &'a Path,
    pub artifacts: &'a [Artifact],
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

/// The judge sees each final reply and the files produced, and none of the steps.
pub fn compare(
    case: &Case,
    arm: &Output<'_>,
    against: &Output<'_>,
    skills: &[Arc<Skill>],
    judge: &Judge<'_>,
) -> Compared {
    let mut panel = Panel::new(*judge);
    let outcome = panel
        .prefer(case, arm, against, skills)
        .unwrap_or_else(PreferenceOutcome::Unmeasured);
    Compared {
        outcome,
        model: panel.model,
        spend: panel.spend,
    }
}

impl Panel<'_> {
    fn prefer(
        &mut self,
        case: &Case,
        arm: &Output<'_>,
        against: &Output<'_>,
        skills: &[Arc<Skill>],
    ) -> Result<PreferenceOutcome, Unmeasured> {
        if let Some(cut) = [arm, against]
            .iter()
            .find(|output| !output.transcript.ending.is_whole())
        {
            return Err(why_incomplete(&cut.transcript.ending));
        }
        let mask = Mask::new(case, skills, &[arm.skill_dirs, against.skill_dirs].concat())?;
        let brief = brief(case, skills, &mask);
        let (forward, is_complete) = self.question(&brief, [arm, against], &mask);
        let (backward, _) = self.question(&brief, [against, arm], &mask);
        if is_complete && forward.prompt == backward.prompt && forward.images == backward.images {
            let reasons = vec!["The outputs are identical.".to_owned()];
            return Ok(PreferenceOutcome::Judged {
                winner: Winner::Tie,
                orders_agree: true,
                criteria: Vec::new(),
                reasons,
            });
        }
        let forward = self.ask_until(&forward, |answer| read(answer, false))?;
        let backward = self.ask_until(&backward, |answer| read(answer, true))?;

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
    fn question(&self, brief: &str, outputs: [&Output<'_>; 2], mask: &Mask) -> (Question, bool) {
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
            prompt: brief.to_owned(),
            schema: object_schema(json!({
                "criteria": object_schema(criteria.into()),
                "reason": {"type": "string"},
                "winner": {"type": "string", "enum": ["output_1", "output_2", "tie"]},
            })),
            ..Question::default()
        };
        let mut is_complete = true;
        for (label, output) in LABELS.into_iter().zip(outputs) {
            let mut dossier = JudgeInput::labelled(label, question.images.len());
            dossier.add_reply(output.transcript, mask);
            dossier.add_artifacts(output.folder, output.artifacts, mask, self.judge.pdf_reader);
            is_complete &= dossier.is_complete();
            question.prompt += &dossier.text();
            question.images.extend(dossier.images);
        }
        (question, is_complete)
    }
}

fn brief(case: &Case, skills: &[Arc<Skill>], mask: &Mask) -> String {
    let mut brief = JudgeInput::default();
    brief.add_task(case, mask);
    let wishes = case.checks.iter().filter_map(|check| match &check.rule {
        Rule::Statement { text, .. } if View::of(check, text, skills) == View::Blind => {
            Some(format!("- {text}\n"))
        }
        _ => None,
    });
    let wishes: String = wishes.collect();
    if !wishes.is_empty() {
        brief.add(
            "what should hold of a good output",
            &mask.data(&wishes),
            TEXT_BYTES,
        );
    }
    brief.text()
}

#[derive(Deserialize)]
struct Reply {
    criteria: BTreeMap<String, Scores>,
    reason: String,
    winner: Choice,
}

#[derive(Deserialize)]
struct Scores {
    reason: String,
    output_1: f64,
    output_2: f64,
}

#[derive(Deserialize)]
enum Choice {
    #[serde(rename = "output_1")]
    First,
    #[serde(rename = "output_2")]
    Second,
    #[serde(rename = "tie")]
    Tie,
}

/// One order's answer, in terms of the arms.
struct Opinion {
    winner: Winner,
    criteria: Vec<CriterionScores>,
    reason: String,
}

fn read(answer: Value, is_swapped: bool) -> Result<Opinion, Unmeasured> {
    fn unswap<T>(is_swapped: bool, one: T, other: T) -> (T, T) {
        if is_swapped {
            (other, one)
        } else {
            (one, other)
        }
    }
    let reply: Reply = serde_json::from_value(answer).map_err(malformed)?;
    let (first, second) = unswap(is_swapped, "utput A", "utput B");
    // The first letter is left alone, since it may be of either case.
    let relabel = |reason: &str| {
        Ok::<_, Unmeasured>(
            evidence(reason)?
                .replace("utput 1", first)
                .replace("utput 2", second),
        )
    };
    let criterion = |name: &&str| {
        let in_range = |scores: &&Scores| {
            [scores.output_1, scores.output_2]
                .iter()
                .all(|score| (1.0..=5.0).contains(score))
        };
        let scores = reply.criteria.get(*name).filter(in_range);
        let scores = scores
            .ok_or_else(|| unusable(format!("the judge did not score {name} from 1 to 5")))?;
        let (arm, against) = unswap(is_swapped, scores.output_1, scores.output_2);
        Ok(CriterionScores {
            name: name.to_string(),
            arm,
            against,
            reasons: vec![relabel(&scores.reason)?],
        })
    };
    let (shown_first, shown_second) = unswap(is_swapped, Winner::Arm, Winner::Against);
    Ok(Opinion {
        winner: match reply.winner {
            Choice::First => shown_first,
            Choice::Second => shown_second,
            Choice::Tie => Winner::Tie,
        },
        criteria: CRITERIA
            .iter()
            .map(criterion)
            .collect::<Result<_, Unmeasured>>()?,
        reason: relabel(&reply.reason)?,
    })
}
