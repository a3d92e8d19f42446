//! For scripted judges: reads our requests and builds valid replies, so that nothing else depends on their layout.
//!
//! Each reader takes the request's prompt, alone or after its system text, and returns `None` for another kind.

use serde_json::{Map, Value, json};

use super::blocks;
use super::compare::{CRITERIA, LABELS};

/// A request of the statement judge or of the control.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Asked {
    pub statements: Vec<String>,
    /// The agent's work, without the task or the expected output. Any one line of it is a valid quote.
    pub material: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScriptedVerdict {
    pub passed: bool,
    /// A passage of the material, or the empty text.
    pub quote: String,
    pub reason: String,
}

pub fn statements(request: &str) -> Option<Asked> {
    let is_statement = |title: &str| title.starts_with(blocks::STATEMENT);
    let mut asked = Asked {
        statements: Vec::new(),
        material: String::new(),
    };
    for (title, text) in blocks::read(request).skip_while(|(title, _)| !is_statement(title)) {
        if is_statement(title) {
            asked.statements.push(text.to_owned());
        } else if !title.starts_with(blocks::GUIDANCE)
            && title != blocks::FAULTS
            && !text.is_empty()
        {
            asked.material += &format!("{text}\n");
        }
    }
    if asked.statements.is_empty() {
        return None;
    }
    Some(asked)
}

/// Takes one verdict for each statement asked, in order.
pub fn statements_reply(verdicts: impl IntoIterator<Item = ScriptedVerdict>) -> Value {
    let mut entries = Vec::new();
    for (number, verdict) in (1..).zip(verdicts) {
        entries.push(json!({
            "statement": number,
            "quote": verdict.quote,
            "reason": verdict.reason,
            "verdict": if verdict.passed { "pass" } else { "fail" },
        }));
    }
    json!({ "verdicts": entries })
}

/// The author's prompt, and the material.
pub fn rubric(request: &str) -> Option<(String, String)> {
    let mut blocks = blocks::read(request);
    let (_, prompt) = blocks
        .next()
        .filter(|(title, _)| *title == blocks::RUBRIC)?;
    Some((
        prompt.to_owned(),
        blocks.map(|(_, text)| format!("{text}\n")).collect(),
    ))
}

pub fn rubric_reply(score: f64, reason: &str) -> Value {
    json!({"reason": reason, "score": score, "cannot_tell": false})
}

/// The two outputs of a blind comparison, in the order shown.
pub fn comparison(request: &str) -> Option<[String; 2]> {
    let outputs = LABELS.map(|label| {
        let own = blocks::read(request).filter(|(title, _)| title.starts_with(label));
        own.map(|(_, text)| format!("{text}\n")).collect::<String>()
    });
    if outputs.iter().any(String::is_empty) {
        return None;
    }
    Some(outputs)
}

/// Gives each output its score, from 1 to 5, on every criterion. The higher one wins.
pub fn comparison_reply([first, second]: [u8; 2], reason: &str) -> Value {
    let scores = json!({"reason": reason, "output_1": first, "output_2": second});
    let criteria: Map<String, Value> = CRITERIA
        .iter()
        .map(|name| (name.to_string(), scores.clone()))
        .collect();
    let winner = match first.cmp(&second) {
        std::cmp::Ordering::Greater => "output_1",
        std::cmp::Ordering::Less => "output_2",
        std::cmp::Ordering::Equal => "tie",
    };
    json!({"criteria": criteria, "reason": reason, "winner": winner})
}
