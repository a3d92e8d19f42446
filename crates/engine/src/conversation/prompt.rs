//! What the model that plays the user is told. It is given no case, so it cannot be shown a check.

use std::fmt::Write;

use serde_json::json;
use skilltrial_agents::Inquiry;
use skilltrial_core::Persona;
use skilltrial_core::text::{cut_middle, shorten};
use skilltrial_models::Question;

use super::exchange::{Exchange, questions_in};

const DEFAULT_PERSONA: &str = "A busy, cooperative person who knows what they need but not how it is done. \
                               They accept a sensible suggestion, and let the agent go ahead when it asks.";
const MOST_BYTES: usize = 12_000;
const MOST_PRECEDENTS: usize = 20;

/// What the user has to respond to.
#[derive(Clone, Copy)]
pub(super) enum Cue<'a> {
    Opening,
    Reply(&'a str),
    Inquiry(&'a Inquiry),
}

/// `precedents` are what this user has said in other trials of the case.
pub(super) fn question(
    persona: &Persona,
    opening: &str,
    so_far: &[Exchange],
    precedents: &[Exchange],
    cue: Cue<'_>,
) -> Question {
    let mut system = include_str!("system.txt").to_owned();
    section(
        &mut system,
        "Who you are",
        persona.persona.as_deref().unwrap_or(DEFAULT_PERSONA),
    );
    section(
        &mut system,
        "What you want",
        persona
            .goal
            .as_deref()
            .unwrap_or("What your first message asks for."),
    );
    let rules: String = persona
        .constraints
        .iter()
        .map(|rule| format!("- {rule}\n"))
        .collect();
    section(
        &mut system,
        "Also true of you, whatever is said above",
        &rules,
    );

    let mut prompt = String::new();
    let answered = precedents
        .iter()
        .filter(|it| !so_far.contains(it))
        .filter_map(|it| {
            let asked = if it.through_tool {
                it.asked.clone()
            } else {
                questions_in(&it.asked).join(" ")
            };
            (!asked.is_empty()).then(|| {
                format!(
                    "- {} → {}\n",
                    shorten(&asked, 300),
                    shorten(&it.answer, 600)
                )
            })
        });
    let heading =
        "Answers to give again if you are asked the same thing, and not to mention otherwise";
    section(
        &mut prompt,
        heading,
        &answered.take(MOST_PRECEDENTS).collect::<String>(),
    );
    section(&mut prompt, "You wrote", opening);
    for exchange in so_far {
        section(&mut prompt, "The agent wrote", &exchange.asked);
        section(&mut prompt, "You wrote", &exchange.answer);
    }
    let task = match cue {
        Cue::Opening => "Write your first message.",
        Cue::Reply(text) => {
            section(&mut prompt, "The agent wrote", text);
            match persona.only_answers_questions {
                true => {
                    "If the agent needs an answer to finish what you asked for, give it. If it has finished, \
                         or only offers to do more, end the conversation."
                }
                false => {
                    "Reply. End the conversation once you have what you want, or see that you will not get it."
                }
            }
        }
        Cue::Inquiry(inquiry) => {
            let options = inquiry
                .options
                .iter()
                .map(|(label, meaning)| format!("\n- {label}: {meaning}"));
            section(
                &mut prompt,
                "The agent asks",
                &format!("{}{}", inquiry.text, options.collect::<String>()),
            );
            match inquiry.takes_several {
                true => {
                    "Answer with the labels of the options that fit, separated by commas, or in your own words."
                }
                false => "Answer with the label of one option, or in your own words.",
            }
        }
    };
    section(&mut prompt, "Now", task);
    let schema = json!({
        "type": "object",
        "properties": {"message": {"type": "string"}, "end": {"type": "boolean"}},
        "required": ["message", "end"],
        "additionalProperties": false,
    });
    Question {
        system,
        prompt,
        schema,
        ..Question::default()
    }
}

/// Every line of the body is indented, so that none can pass for a heading.
fn section(text: &mut String, heading: &str, body: &str) {
    if !body.trim().is_empty() {
        _ = writeln!(text, "\n{heading}:");
        cut_middle(body.trim(), MOST_BYTES)
            .lines()
            .for_each(|line| _ = writeln!(text, "  {line}"));
    }
}
