//! A stored trial as text for a model to read.

use skilltrial_core::text::{cut_middle, one_line, shorten};
use skilltrial_core::{Artifact, Change, Step, ToolCall};
use skilltrial_history::StoredRun;
use skilltrial_store::{RunDir, StoreError, TrialDir};
use skilltrial_summary::trials::{Mark, MarkedTrial};

/// The most that is shown of one trial.
pub const RECORD_BYTES: usize = 16_000;
const STEP_BYTES: usize = 1500;
const FILE_BYTES: usize = 3000;
const MOST_FILES: usize = 5;
const LARGEST_FILE: u64 = 1 << 20;

/// Reads the trials of one run.
pub struct TrialRecords {
    run_dir: RunDir,
}

impl TrialRecords {
    pub fn of(run: &StoredRun) -> Result<Self, StoreError> {
        let (run_dir, _) = RunDir::open(&run.folder)?;
        Ok(Self { run_dir })
    }

    /// Whether `id` is the trial's folder, relative to the run's.
    pub fn has_id(&self, trial: &MarkedTrial<'_>, id: &str) -> bool {
        let dir = trial
            .result
            .and_then(|result| self.run_dir.trial(&result.key));
        dir.is_some_and(|dir| dir.path() == self.run_dir.path().join(id))
    }

    /// What the agent said and did, and the text files that it left. A trial that did not run has
    /// no record.
    pub fn record(&self, trial: &MarkedTrial<'_>) -> Option<String> {
        let dir = self.run_dir.trial(&trial.usable_result()?.key)?;
        let stored = dir.load().ok()??;
        let steps = Vec::from_iter(stored.transcript.steps.iter().map(describe_step)).join("\n");
        let files: String = stored
            .result
            .artifacts
            .iter()
            .filter(|artifact| artifact.change != Change::Deleted)
            .take(MOST_FILES)
            .map(|artifact| describe_file(&dir, artifact))
            .collect();
        Some(cut_middle(&steps, RECORD_BYTES * 2 / 3) + &cut_middle(&files, RECORD_BYTES / 3))
    }
}

/// One line for each check that was scored, numbered from 1.
pub fn grades(trial: &MarkedTrial<'_>) -> String {
    let mut lines = String::new();
    for (number, (check, mark)) in (1..).zip(&trial.marks) {
        if let Mark::Scored { held, evidence, .. } = mark {
            let result = if *held { "held" } else { "FAILED" };
            let description = one_line(&check.description);
            let evidence = shorten(&one_line(evidence), 400);
            lines += &format!("check {number} {result}: {description} | {evidence}\n");
        }
    }
    lines
}

fn describe_step(step: &Step) -> String {
    match step {
        Step::Message { text, .. } => format!("Agent: {}", cut_middle(text, 2 * STEP_BYTES)),
        Step::User { text, .. } => format!("User: {}", cut_middle(text, STEP_BYTES)),
        Step::Tool(call) => describe_call(call),
    }
}

/// Strings in the input stand as they are, not as JSON, so that the model can quote them.
fn describe_call(call: &ToolCall) -> String {
    let fields = call.input.as_object().into_iter().flatten();
    let input = fields.map(|(key, value)| match value.as_str() {
        Some(text) => format!("{key}: {text}"),
        None => format!("{key}: {value}"),
    });
    let input = cut_middle(&Vec::from_iter(input).join("\n"), STEP_BYTES);
    let output = cut_middle(&call.output, STEP_BYTES / 2);
    format!(
        "Tool {} ({:?}):\n{input}\nResult: {output}",
        call.name, call.status
    )
}

fn describe_file(dir: &TrialDir, artifact: &Artifact) -> String {
    let path = &artifact.path;
    let bytes = skilltrial_files::read_within(&dir.artifacts(), path.as_ref(), LARGEST_FILE);
    match bytes.map(String::from_utf8) {
        Ok(Ok(text)) => format!("\nFile {path}:\n{}", cut_middle(&text, FILE_BYTES)),
        _ => format!("\nFile {path}: {} bytes, not shown", artifact.bytes),
    }
}
