//! Reads the notes that a person wrote on a run's trials.

use std::path::Path;

use serde_json::Value;
use skilltrial_core::{Code, Problem, Source};
use skilltrial_formats::edit::TextFile;

/// The file's name in the run's folder.
pub const FEEDBACK_FILE: &str = "feedback.json";

pub struct FeedbackNote {
    /// The trial's folder, relative to the run's.
    pub trial_id: String,
    pub text: String,
}

/// The notes that are not empty. The file may hold skill-creator's list of reviews, or a plain map
/// from id to note.
pub fn read(run_folder: &Path) -> Result<Vec<FeedbackNote>, Problem> {
    let file = run_folder.join(FEEDBACK_FILE);
    if !file.exists() {
        return Ok(Vec::new());
    }
    let text = TextFile::open(&file)?.text();
    let root =
        serde_json::from_str(&text).map_err(|error| unreadable(&file, &error.to_string()))?;
    let mut notes = parse(&root).ok_or_else(|| unreadable(&file, "a note in it is not text"))?;
    notes.retain(|note| !note.text.is_empty());
    Ok(notes)
}

fn parse(root: &Value) -> Option<Vec<FeedbackNote>> {
    let mut notes = Vec::new();
    if let Some(reviews) = root.get("reviews") {
        for review in reviews.as_array()? {
            let id = review
                .get("run_id")
                .and_then(Value::as_str)
                .unwrap_or_default();
            notes.push(note(id, review.get("feedback")?)?);
        }
    } else {
        for (id, text) in root.as_object()? {
            notes.push(note(id, text)?);
        }
    }
    Some(notes)
}

fn note(trial_id: &str, text: &Value) -> Option<FeedbackNote> {
    let text = if text.is_null() { "" } else { text.as_str()? };
    Some(FeedbackNote {
        trial_id: trial_id.to_owned(),
        text: text.trim().to_owned(),
    })
}

fn unreadable(file: &Path, why: &str) -> Problem {
    Problem::error(
        Code::BadFeedback,
        format!("the feedback cannot be read: {why}"),
    )
    .at(&Source::file(file))
    .remedy(r#"write it as {"reviews": [{"run_id": "…", "feedback": "…"}]}, or delete it"#)
}
