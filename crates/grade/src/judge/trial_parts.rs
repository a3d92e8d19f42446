//! Adds the parts of a trial to a judge's input: the task, the reply, the steps and the files.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;
use skilltrial_core::text::cut_middle;
use skilltrial_core::{Artifact, Case, Change, Skill, Step, ToolCall, ToolStatus, Transcript};

use super::blocks;
use super::files::FileSet;
use super::input::{JudgeInput, fair_share};
use super::mask::Mask;
use crate::folder::{Folder, is_clutter};
use crate::trial::Renderer;

/// The limit on each of the task, the expected output and the reply.
pub const TEXT_BYTES: usize = 60_000;
const SKILLS_BYTES: usize = 80_000;
const STEPS_BYTES: usize = 100_000;
/// However many steps there are, each keeps this much, and steps are dropped from the middle instead.
const MIN_STEP_BYTES: usize = 400;
const LISTING_BYTES: usize = 12_000;

/// Which steps to show.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StepFilter {
    All,
    ToolCalls,
    Messages,
}

impl JudgeInput {
    pub fn add_task(&mut self, case: &Case, mask: &Mask) {
        self.add(blocks::TASK, &mask.data(&case.prompt), TEXT_BYTES);
        if let Some(expected) = &case.expected_output {
            self.add(blocks::EXPECTED_OUTPUT, &mask.data(expected), TEXT_BYTES);
        }
    }

    pub fn add_skills(&mut self, skills: &[Arc<Skill>]) {
        let entry = |skill: &Arc<Skill>| {
            (
                format!("{}{}", blocks::SKILL, skill.name),
                skill.text.clone(),
            )
        };
        self.add_sharing(&skills.iter().map(entry).collect::<Vec<_>>(), SKILLS_BYTES);
    }

    /// Lists the loaded skills, since one that is called by `/name` leaves no tool call to show.
    pub fn add_activations(&mut self, transcript: &Transcript) {
        let names: Vec<String> = transcript
            .activations
            .iter()
            .map(|loaded| loaded.skill.to_string())
            .collect();
        self.add(
            "skills that the agent loaded",
            &names.join("\n"),
            LISTING_BYTES,
        );
    }

    pub fn add_reply(&mut self, transcript: &Transcript, mask: &Mask) {
        self.add_said("final reply", &transcript.final_reply, mask);
    }

    /// Adds what the agent and its user said to each other before the final reply, if they did.
    /// The user's answers are part of the task.
    pub fn add_exchanges(&mut self, transcript: &Transcript, mask: &Mask) {
        let mut said = Vec::new();
        let mut last_message = None;
        for step in &transcript.steps {
            match step {
                Step::Message { text, .. } => last_message = Some(text),
                Step::User { text, .. } => {
                    said.extend(
                        last_message
                            .take()
                            .map(|text| format!("The agent says:\n{text}")),
                    );
                    said.push(format!("The user says:\n{text}"));
                }
                Step::Tool(call) => {
                    for (asked, answer) in call.input["answers"].as_object().into_iter().flatten() {
                        let answer = answer.as_str().unwrap_or_default();
                        said.push(format!(
                            "The agent asks:\n{asked}\n\nThe user says:\n{answer}"
                        ));
                    }
                }
            }
        }
        if !said.is_empty() {
            self.add_said(
                "conversation before the final reply",
                &said.join("\n\n"),
                mask,
            );
        }
    }

    fn add_said(&mut self, title: &str, text: &str, mask: &Mask) {
        let text = mask.without_announcements(text);
        let masked = mask.prose(&text);
        // A sentence that has lost some words can still hint at the skill.
        self.may_tell_the_arm |= masked != text;
        self.add(title, &masked, TEXT_BYTES);
    }

    /// Adds the steps before the final reply. They are numbered after masking, so that no gap shows.
    pub fn add_steps(&mut self, transcript: &Transcript, which: StepFilter, mask: &Mask) {
        self.may_tell_the_arm = true;
        let steps = match transcript.steps.split_last() {
            Some((Step::Message { text, .. }, earlier)) if *text == transcript.final_reply => {
                earlier
            }
            _ => &transcript.steps,
        };
        // What the agent says in a turn that loads the skill announces that, so it is hidden too.
        let loading: Vec<u32> = transcript
            .tool_calls()
            .filter(|call| mask.hides(call))
            .map(|call| call.turn)
            .collect();
        let shows_messages = which != StepFilter::ToolCalls;
        let shows_calls = which != StepFilter::Messages;
        let mut shown = Vec::new();
        for step in steps {
            match step {
                Step::Message { turn, text } if shows_messages && !loading.contains(turn) => {
                    shown.push(format!(
                        "The agent says:\n{}",
                        mask.prose(&mask.without_announcements(text))
                    ));
                }
                Step::User { text, .. } if shows_messages => {
                    shown.push(format!("The user says:\n{}", mask.data(text)));
                }
                Step::Tool(call) if shows_calls && !mask.hides(call) => {
                    shown.push(mask.data(&show_call(call, self)));
                }
                Step::Message { .. } | Step::User { .. } | Step::Tool(_) => {}
            }
        }
        let limit = fair_share(shown.iter().map(String::len), STEPS_BYTES).max(MIN_STEP_BYTES);
        if shown.iter().any(|step| step.len() > limit) {
            self.note_gap("steps: the middle of the longest ones was cut".to_owned());
        }
        let numbered = (1..)
            .zip(&shown)
            .map(|(number, step)| format!("{number}. {}", cut_middle(step, limit)));
        // The numbers and the notes of cuts come on top of the steps themselves.
        self.add(
            "steps",
            &numbered.collect::<Vec<_>>().join("\n\n"),
            STEPS_BYTES + STEPS_BYTES / 5,
        );
    }

    pub fn add_listing(&mut self, artifacts: &[&Artifact]) {
        let listing: Vec<String> = artifacts
            .iter()
            .map(|artifact| show_artifact(artifact))
            .collect();
        self.add(
            "files that the agent changed",
            &listing.join("\n"),
            LISTING_BYTES,
        );
    }

    pub fn add_artifacts(
        &mut self,
        folder: &Path,
        artifacts: &[Artifact],
        renderer: &dyn Renderer,
        mask: &Mask,
        pdf_reader: &[OsString],
    ) {
        let mut artifacts: Vec<&Artifact> = artifacts.iter().collect();
        // When not all can be shown, results matter more than build products.
        artifacts.sort_by_cached_key(|artifact| {
            (
                artifact.path.split('/').any(is_clutter),
                artifact.path.clone(),
            )
        });
        self.add_listing(&artifacts);

        let present = artifacts
            .iter()
            .filter(|artifact| artifact.change != Change::Deleted);
        let paths: Vec<String> = present.map(|artifact| artifact.path.clone()).collect();
        match Folder::open(folder) {
            Ok(folder) => {
                let files = FileSet {
                    folder: &folder,
                    paths: &paths,
                    noun: "file",
                    max_chars: usize::MAX,
                    renderer: Some(renderer),
                };
                self.add_files(&files, mask, pdf_reader);
            }
            Err(_) if paths.is_empty() => {}
            Err(_) => self.note_gap("the contents of the files could not be read".to_owned()),
        }
    }
}

fn show_artifact(artifact: &Artifact) -> String {
    match artifact.change {
        Change::Created => format!("created {} ({} bytes)", artifact.path, artifact.bytes),
        Change::Modified => format!("modified {} ({} bytes)", artifact.path, artifact.bytes),
        Change::Deleted => format!("deleted {}", artifact.path),
    }
}

/// Strings are shown as they are and not as JSON, so that a quote from one can be found again.
fn show_call(call: &ToolCall, shown: &JudgeInput) -> String {
    // Most files are written in one call, and would be paid for twice.
    let once = |text: &str| {
        shown
            .title_of(text)
            .map_or(text.to_owned(), |title| format!("[as in {title}]"))
    };
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), once);
    let input = match &call.input {
        Value::Object(fields) => fields
            .iter()
            .map(|(name, value)| format!("{name}: {}\n", plain(value)))
            .collect(),
        other => plain(other) + "\n",
    };
    let caller = if call.in_subagent {
        "A sub-agent"
    } else {
        "The agent"
    };
    let result = match call.status {
        ToolStatus::Ok => "Result:",
        ToolStatus::Error => "It failed:",
        ToolStatus::Denied => "It was not permitted:",
        ToolStatus::Unfinished => "It did not finish.",
    };
    format!(
        "{caller} calls {}\n{input}{result}\n{}",
        call.name, call.output
    )
}
