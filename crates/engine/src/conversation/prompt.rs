//! What the model that plays the user is told. It is given no case, so it cannot be shown a check.

use std::fmt::Write;

use serde_json::json;
use skilltrial_agents::Inquiry;
use skilltrial_core::Persona;
use skilltrial_core::text::{cut_middle, one_line, shorten};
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
    let mut prompt = String::new();
    let heading =
        "Answers to give again if you are asked the same thing, and not to mention otherwise";
    section(&mut prompt, heading, &earlier_answers(precedents, so_far));
    section(&mut prompt, "You wrote", opening);
    for exchange in so_far {
        section(&mut prompt, "The agent wrote", &exchange.asked);
        section(&mut prompt, "You wrote", &exchange.answer);
    }
    match cue {
        Cue::Opening => {}
        Cue::Reply(text) => section(&mut prompt, "The agent wrote", text),
        Cue::Inquiry(inquiry) => section(&mut prompt, "The agent asks", &with_options(inquiry)),
    }
    section(&mut prompt, "Now", instruction(persona, cue));
    let schema = json!({
        "type": "object",
        "properties": {"message": {"type": "string"}, "end": {"type": "boolean"}},
        "required": ["message", "end"],
        "additionalProperties": false,
    });
    Question {
        system: system_prompt(persona),
        prompt,
        schema,
        ..Question::default()
    }
}

fn system_prompt(persona: &Persona) -> String {
    let who = persona.persona.as_deref().unwrap_or(DEFAULT_PERSONA);
    let goal = persona
        .goal
        .as_deref()
        .unwrap_or("What your first message asks for.");
    let constraints = persona
        .constraints
        .iter()
        .map(|constraint| format!("- {constraint}\n"));
    let mut system = include_str!("system.txt").to_owned();
    section(&mut system, "Who you are", who);
    section(&mut system, "What you want", goal);
    section(
        &mut system,
        "Also true of you, whatever is said above",
        &String::from_iter(constraints),
    );
    system
}

/// Lists what the user answered in other trials, and has not yet said in this one.
fn earlier_answers(precedents: &[Exchange], so_far: &[Exchange]) -> String {
    let mut lines = Vec::new();
    for exchange in precedents
        .iter()
        .filter(|exchange| !so_far.contains(exchange))
    {
        let questions = questions_in(&exchange.asked);
        let asked = if exchange.through_tool || questions.is_empty() {
            one_line(&exchange.asked)
        } else {
            questions.join(" ")
        };
        if !asked.is_empty() {
            lines.push(format!(
                "- {} → {}\n",
                shorten(&asked, 300),
                shorten(&exchange.answer, 600)
            ));
        }
    }
    lines.truncate(MOST_PRECEDENTS);
    lines.concat()
}

fn with_options(inquiry: &Inquiry) -> String {
    let mut text = inquiry.text.clone();
    for (label, meaning) in &inquiry.options {
        _ = write!(text, "\n- {label}: {meaning}");
    }
    text
}

fn instruction(persona: &Persona, cue: Cue<'_>) -> &'static str {
    match cue {
        Cue::Opening => "Write your first message.",
        Cue::Reply(_) if persona.only_answers_questions => {
            "If the agent needs an answer to finish what you asked for, give it. If it has finished, \
             or only offers to do more, end the conversation."
        }
        Cue::Reply(_) => {
            "Reply. End the conversation once you have what you want, or see that you will not get it."
        }
        Cue::Inquiry(inquiry) if inquiry.options.is_empty() => "Answer in your own words.",
        Cue::Inquiry(inquiry) if inquiry.takes_several => {
            "Answer with the labels of the options that fit, separated by commas, or in your own words."
        }
        Cue::Inquiry(_) => "Answer with the label of one option, or in your own words.",
    }
}

/// Every line of the body is indented, so that none can pass for a heading.
fn section(text: &mut String, heading: &str, body: &str) {
    if !body.trim().is_empty() {
        _ = writeln!(text, "\n{heading}:");
        for line in cut_middle(body.trim(), MOST_BYTES).lines() {
            _ = writeln!(text, "  {line}");
        }
    }
}
