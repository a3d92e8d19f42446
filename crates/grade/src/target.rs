//! The text that a check reads.

use serde_json::json;
use skilltrial_core::rule::Target;
use skilltrial_core::{Artifact, Change, Step, ToolStatus, Transcript};

use crate::check_error::CheckError;
use crate::folder::{Folder, first_few, within_limit};
use crate::trial::Trial;

pub struct TargetText {
    /// What the evidence calls the text: a path, or words such as "the reply".
    pub name: String,
    pub text: String,
}

pub fn read(target: &Target, trial: &Trial<'_>) -> Result<TargetText, CheckError> {
    let named = |name: &str, text| {
        Ok(TargetText {
            name: name.to_owned(),
            text,
        })
    };
    match target {
        Target::File(pattern) => {
            let folder = Folder::open(trial.workspace)?;
            let path = folder.find_one(pattern)?;
            named(&path, folder.read_text(&path)?)
        }
        Target::AnyFile(pattern) => joined(&Folder::open(trial.workspace)?, pattern),
        Target::Reply => named("the reply", trial.transcript.final_reply.clone()),
        Target::Trace => named("the trace", trace(trial.transcript)),
        Target::CreatedFiles => named(
            "the list of created files",
            created(trial.artifacts).join("\n"),
        ),
        Target::MockCalls(tools) => {
            named("the calls to mocks", mock_calls(trial.transcript, tools))
        }
    }
}

/// The calls of these tools, one JSON object a line. A denied call never reached its mock.
pub fn mock_calls(transcript: &Transcript, tools: &[String]) -> String {
    let calls = transcript
        .tool_calls()
        .filter(|call| tools.contains(&call.name) && call.status != ToolStatus::Denied);
    let lines = calls.map(|call| {
        json!({"tool": call.name, "input": call.input, "output": call.output}).to_string()
    });
    lines.collect::<Vec<_>>().join("\n")
}

pub fn created(artifacts: &[Artifact]) -> Vec<String> {
    let created = artifacts
        .iter()
        .filter(|artifact| artifact.change == Change::Created);
    created.map(|artifact| artifact.path.clone()).collect()
}

/// The text of all matching files. It is decoded lossily, so that one binary file among them does
/// not fail the check.
fn joined(folder: &Folder, pattern: &str) -> Result<TargetText, CheckError> {
    let paths = folder.find_some(pattern)?;
    let mut text = String::new();
    for path in &paths {
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        text += &String::from_utf8_lossy(&folder.read(path)?).replace("\r\n", "\n");
        within_limit(pattern, text.len())?;
    }
    Ok(TargetText {
        name: first_few(&paths),
        text,
    })
}

/// Messages in the shape of Claude Code's event stream, which patterns on a trace were written against.
fn trace(transcript: &Transcript) -> String {
    let message =
        |role, block| json!({"type": role, "message": {"role": role, "content": [block]}});
    let mut lines = Vec::new();
    for step in &transcript.steps {
        match step {
            Step::Message { text, .. } => {
                lines.push(message("assistant", json!({"type": "text", "text": text})))
            }
            Step::User { text, .. } => {
                lines.push(message("user", json!({"type": "text", "text": text})))
            }
            Step::Tool(call) => {
                let request = json!({"type": "tool_use", "name": call.name, "input": call.input});
                lines.push(message("assistant", request));
                if call.status != ToolStatus::Unfinished {
                    let failed = call.status != ToolStatus::Ok;
                    let result =
                        json!({"type": "tool_result", "content": call.output, "is_error": failed});
                    lines.push(message("user", result));
                }
            }
        }
    }
    lines
        .iter()
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join("\n")
}
