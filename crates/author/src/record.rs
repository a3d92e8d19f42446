//! A stored trial, as a model is shown it.

use skilltrial_core::text::{cut_middle, one_line, shorten};
use skilltrial_core::{Change, Step, ToolCall};
use skilltrial_engine::Finished;
use skilltrial_store::{RunDir, StoreError};
use skilltrial_summary::trials::{Mark, Trial};

const STEP_BYTES: usize = 1500;
const FILE_BYTES: usize = 3000;
const MOST_FILES: usize = 5;
const LARGEST_FILE: u64 = 1 << 20;
/// Of one trial's record.
pub const RECORD_BYTES: usize = 16_000;

pub struct Records(RunDir);

impl Records {
    pub fn of(run: &Finished) -> Result<Self, StoreError> {
        Ok(Self(RunDir::open(&run.folder)?.0))
    }

    /// What the agent said and did, and the text files that it left. `None` unless the trial ran.
    pub fn record(&self, trial: &Trial<'_>) -> Option<String> {
        let dir = self.0.trial(&trial.ran()?.key)?;
        let stored = dir.load().ok()??;
        let steps = stored.transcript.steps.iter().map(|step| match step {
            Step::Message { text, .. } => format!("Agent: {}", cut_middle(text, 2 * STEP_BYTES)),
            Step::User { text, .. } => format!("User: {}", cut_middle(text, STEP_BYTES)),
            Step::Tool(call) => tool_call(call),
        });
        let steps = cut_middle(&Vec::from_iter(steps).join("\n"), RECORD_BYTES * 2 / 3);
        let written = stored
            .result
            .artifacts
            .iter()
            .filter(|artifact| artifact.change != Change::Deleted);
        let files = written.take(MOST_FILES).map(|artifact| {
            let bytes = skilltrial_agents::files::read_within(
                &dir.artifacts(),
                artifact.path.as_ref(),
                LARGEST_FILE,
            );
            match bytes.ok().and_then(|bytes| String::from_utf8(bytes).ok()) {
                Some(text) => format!(
                    "\nFile {}:\n{}",
                    artifact.path,
                    cut_middle(&text, FILE_BYTES)
                ),
                None => format!(
                    "\nFile {}: {} bytes, not shown",
                    artifact.path, artifact.bytes
                ),
            }
        });
        Some(steps + &cut_middle(&String::from_iter(files), RECORD_BYTES / 3))
    }
}

/// Strings stand as they are, not as JSON, so that they can be quoted.
fn tool_call(call: &ToolCall) -> String {
    let fields = call.input.as_object().into_iter().flatten();
    let input = fields.map(|(key, value)| {
        format!(
            "{key}: {}",
            value.as_str().map_or(value.to_string(), String::from)
        )
    });
    let input = cut_middle(&Vec::from_iter(input).join("\n"), STEP_BYTES);
    format!(
        "Tool {} ({:?}):\n{input}\nResult: {}",
        call.name,
        call.status,
        cut_middle(&call.output, STEP_BYTES / 2)
    )
}

/// How each check went, numbered from 1.
pub fn grades(trial: &Trial<'_>) -> String {
    let line = |(number, (check, mark)): (usize, &(&skilltrial_core::PlannedCheck, Mark<'_>))| {
        let Mark::Scored { held, evidence, .. } = mark else {
            return None;
        };
        let (result, evidence) = (
            if *held { "held" } else { "FAILED" },
            shorten(&one_line(evidence), 400),
        );
        Some(format!(
            "check {number} {result}: {} | {evidence}\n",
            one_line(&check.description)
        ))
    };
    (1..).zip(&trial.marks).filter_map(line).collect()
}
