//! The shape of a judge's reply, and what can be wrong with one.

use serde_json::{Value, json};
use skilltrial_core::text::{one_line, shorten};
use skilltrial_core::{Cause, Unmeasured};

use super::blocks;

/// The schema of an object with exactly these properties, as providers' strict modes demand.
pub fn object_schema(properties: Value) -> Value {
    let names: Vec<&String> = properties
        .as_object()
        .into_iter()
        .flat_map(|object| object.keys())
        .collect();
    json!({"type": "object", "properties": properties, "required": names, "additionalProperties": false})
}

/// The judge's reason as evidence. It must not be empty, or the verdict could not be audited.
pub fn evidence(reason: &str) -> Result<String, Unmeasured> {
    match one_line(reason) {
        reason if reason.is_empty() => Err(unusable("the judge gave no reason")),
        reason => Ok(shorten(&reason, 1000)),
    }
}

pub fn malformed(error: serde_json::Error) -> Unmeasured {
    unusable(format!(
        "the judge's reply does not fit the schema: {}",
        shorten(&error.to_string(), 200)
    ))
}

pub fn unusable(detail: impl Into<String>) -> Unmeasured {
    Unmeasured::new(Cause::JudgeUnusable, detail)
}

/// Whether the fault lies in the reply, so that asking again may mend it.
pub fn is_unusable(fault: &Unmeasured) -> bool {
    fault.cause == Cause::JudgeUnusable
}

/// Tells the judge what was wrong. It is appended, so that the cached start of the request stays.
pub fn retry_note<'a>(faults: impl IntoIterator<Item = &'a Unmeasured>) -> String {
    let mut details: Vec<&str> = faults
        .into_iter()
        .map(|fault| fault.detail.as_str())
        .collect();
    details.dedup();
    let faults = blocks::write(blocks::FAULTS, &details.join("\n"));
    format!("{faults}Your last answer could not be used, for the reasons above. Answer again.\n")
}
