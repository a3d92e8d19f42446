//! Replays what each real agent program printed and wrote, and compares the transcript with the one
//! that was stored beside it. `tests/it/agents/golden.rs` says how to record the files again.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc::channel;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use skilltrial_core::{AgentKind, Cancel, Isolation, Step, Transcript};

use crate::codex::CodexDecoder;
use crate::copilot::CopilotDecoder;
use crate::gemini::GeminiDecoder;
use crate::headless::{self, Decoder, OutputReader};
use crate::opencode::OpenCodeDecoder;
use crate::process::ProcessEvent;
use crate::running::{Exit, RunningProgram};
use crate::testing::{Fixture, SKILL, ScriptedUser};
use crate::{AgentOutput, AgentRequest, AgentSpec, Flow, Policy, Respondent, claude};

const GOLDEN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden");
const SCENES: [&str; 8] = [
    "answer",
    "tools",
    "rejected",
    "login-refused",
    "subagent",
    "turn-limit",
    "trigger",
    "conversation",
];

#[test]
fn every_recording_gives_its_transcript() {
    for scene in Scene::all() {
        scene.assert_transcript(scene.replay(&|text| text.to_owned()));
    }
}

#[test]
fn new_events_and_new_fields_change_nothing() {
    let as_a_later_version = |text: &str| {
        let mut lines = String::new();
        for line in text.lines() {
            let mut event = serde_json::from_str(line).unwrap();
            add_field(&mut event);
            let new_event = json!({"type": "mood", "payload": [1], "part": null});
            let new_subtype = json!({"type": "system", "subtype": "mood"});
            lines += &format!("{new_event}\n{new_subtype}\nNot JSON\n[]\n{event}\n");
        }
        lines
    };
    for scene in Scene::all() {
        scene.assert_transcript(scene.replay(&as_a_later_version));
    }
}

#[test]
fn a_recording_that_breaks_off_is_never_a_completed_trial() {
    let without_the_end = |text: &str| text[..text.floor_char_boundary(text.len() / 2)].to_owned();
    for scene in Scene::all().filter(|scene| scene.folder.ends_with("tools")) {
        let ending = scene.replay(&without_the_end).transcript.ending;
        assert!(ending.fault().is_some(), "{}: {ending:?}", scene.kind);
    }
}

#[test]
fn a_command_that_codex_reports_after_its_output_is_still_one_call() {
    let with_the_first_item_late = |text: &str| {
        let mut lines = Vec::from_iter(text.lines());
        let find = |word: &str| lines.iter().position(|line| line.contains(word));
        if let (Some(item), Some(output)) = (find("CommandExecution"), find("_call_output")) {
            assert!(item < output);
            lines[item..=output].rotate_left(1);
        }
        lines.join("\n") + "\n"
    };
    let is_wanted = |scene: &Scene| scene.folder.ends_with("codex/tools");
    let scene = Scene::all().find(is_wanted).unwrap();
    let names = |transcript: &Transcript| {
        Vec::from_iter(transcript.tool_calls().map(|call| call.name.clone()))
    };
    let late = scene.replay(&with_the_first_item_late).transcript;
    assert_eq!(names(&late), names(&scene.file.transcript));
    assert_eq!(late.activations, scene.file.transcript.activations);
}

#[test]
fn replies_are_not_free_on_a_copilot_that_records_no_usage() {
    let is_wanted = |scene: &Scene| scene.folder.ends_with("copilot/trigger");
    let scene = Scene::all().find(is_wanted).unwrap();
    let without_usage = |text: &str| text.replace("session.usage_record", "session.other");
    let spend = scene.replay(&without_usage).transcript.spend;
    assert_eq!((spend.requests, spend.tokens_complete), (2, false));
}

#[test]
fn the_listing_is_read_where_the_agent_records_it() {
    let records_it = [AgentKind::ClaudeCode, AgentKind::Codex, AgentKind::Copilot];
    for scene in Scene::all().filter(|scene| scene.folder.ends_with("trigger")) {
        let listing = scene.replay(&|text| text.to_owned()).listing;
        let has_skill = listing.is_some_and(|listing| listing.contains_key(SKILL));
        assert_eq!(
            has_skill,
            records_it.contains(&scene.kind),
            "{}",
            scene.kind
        );
    }
}

/// Rewrites the lines of a recorded file before they are replayed.
type Edit<'a> = &'a dyn Fn(&str) -> String;

struct Scene {
    kind: AgentKind,
    folder: PathBuf,
    file: SceneFile,
}

#[derive(Deserialize)]
struct SceneFile {
    version: String,
    skill_text: String,
    prompt: String,
    replies: Vec<String>,
    max_turns: Option<u32>,
    is_trigger: bool,
    transcript: Transcript,
}

impl Scene {
    /// Every scene of every agent that has a program.
    fn all() -> impl Iterator<Item = Self> {
        let mut scenes = Vec::new();
        for spec in AgentSpec::all() {
            let Some(program) = spec.program else {
                continue;
            };
            for name in SCENES {
                let folder = Path::new(GOLDEN).join(spec.kind.to_string()).join(name);
                let text = fs_err::read_to_string(folder.join("scene.json")).unwrap();
                let file: SceneFile = serde_json::from_str(&text).unwrap();
                assert_eq!(file.version, program.tested_version, "record it again");
                scenes.push(Self {
                    kind: spec.kind,
                    folder,
                    file,
                });
            }
        }
        scenes.into_iter()
    }

    #[track_caller]
    fn assert_transcript(&self, output: AgentOutput) {
        assert_eq!(
            without_timing(output.transcript),
            without_timing(self.file.transcript.clone()),
            "{}",
            self.folder.display()
        );
    }

    fn replay(&self, edit: Edit<'_>) -> AgentOutput {
        let fixture = Fixture::new(&self.file.skill_text);
        let user = ScriptedUser::new(self.file.replies.clone());
        let request = AgentRequest {
            prompt: &self.file.prompt,
            max_turns: self.file.max_turns,
            stop_after: self.file.is_trigger.then_some(SKILL),
            user: Some(&user as &dyn Respondent),
            ..fixture.request()
        };
        match self.kind {
            AgentKind::ClaudeCode => self.replay_claude(&request, edit),
            AgentKind::Codex => {
                let policy = Policy::new(Isolation::TemporaryFolder);
                self.replay_headless(CodexDecoder::new(request.skills, &policy), &request, edit)
            }
            AgentKind::Gemini => self.replay_headless(GeminiDecoder::default(), &request, edit),
            AgentKind::Opencode => self.replay_headless(OpenCodeDecoder::default(), &request, edit),
            AgentKind::Copilot => {
                self.replay_headless(CopilotDecoder::new(&request), &request, edit)
            }
            AgentKind::Builtin | AgentKind::Command => unreachable!("it has no program"),
        }
    }

    fn replay_claude(&self, request: &AgentRequest<'_>, edit: Edit<'_>) -> AgentOutput {
        let start = self.folder.join("start-1");
        let program = Recording::of(&start, edit);
        let mut output = claude::converse(
            program,
            channel().0,
            request,
            claude::ProtectedPaths::Closed,
            &mut |_| Flow::Continue,
        );
        output.listing = claude::listing(&start.join("sessions"));
        output
    }

    fn replay_headless(
        &self,
        decoder: impl Decoder,
        request: &AgentRequest<'_>,
        edit: Edit<'_>,
    ) -> AgentOutput {
        let sessions = tempfile::tempdir().unwrap();
        let mut reader = OutputReader::new(self.kind, decoder, Some(sessions.path().into()));
        let mut starts = 0;
        headless::converse(
            self.kind,
            request,
            &mut |_| Flow::Continue,
            |_, recorder| {
                starts += 1;
                let start = self.folder.join(format!("start-{starts}"));
                let mut program = Recording::of(&start, edit);
                for file in fs::read_dir(start.join("sessions")).into_iter().flatten() {
                    let file = file.unwrap();
                    let text = edit(&fs::read_to_string(file.path()).unwrap());
                    let place = sessions.path().join(file.file_name());
                    program.session_files.push((place, text));
                }
                let export =
                    |_: &[&str]| Ok(fs::read_to_string(start.join("export.json")).unwrap());
                reader.read(program, &export, request.cancel, recorder)
            },
        )
    }
}

/// One start of a program.
struct Recording {
    lines: VecDeque<String>,
    /// Each file's place and text. They are written once the lines have been read, because a
    /// recording does not say how the two were interleaved.
    session_files: Vec<(PathBuf, String)>,
    exit: Exit,
}

impl Recording {
    fn of(start: &Path, edit: Edit<'_>) -> Self {
        let read = |name: &str| fs::read_to_string(start.join(name)).unwrap_or_default();
        Self {
            lines: edit(&read("stdout.jsonl"))
                .lines()
                .map(String::from)
                .collect(),
            session_files: Vec::new(),
            exit: Exit {
                code: read("exit-code").trim().parse().unwrap(),
                stderr: read("stderr.txt"),
            },
        }
    }
}

impl RunningProgram for Recording {
    fn next_line(&mut self, _: Duration, _: &Cancel) -> ProcessEvent {
        if let Some(line) = self.lines.pop_front() {
            return ProcessEvent::Line(line.into_bytes());
        }
        if self.session_files.is_empty() {
            return ProcessEvent::Exited;
        }
        for (place, text) in self.session_files.drain(..) {
            fs::write(place, text).unwrap();
        }
        ProcessEvent::TimedOut
    }

    fn end(self) -> Exit {
        self.exit
    }
}

/// Drops the durations, and puts a sub-agent's steps last. A sub-agent can have a session file of
/// its own, and a recording does not say how that was interleaved with its parent's.
fn without_timing(mut transcript: Transcript) -> Transcript {
    transcript
        .steps
        .sort_by_key(|step| matches!(step, Step::Tool(call) if call.in_subagent));
    transcript.duration_ms = 0;
    for step in &mut transcript.steps {
        if let Step::Tool(call) = step {
            call.duration_ms = None;
        }
    }
    transcript
}

/// Adds a field to every object, except those whose keys are data that a transcript takes over.
fn add_field(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(add_field),
        Value::Object(fields) => {
            for (name, field) in fields.iter_mut() {
                if !["input", "args", "arguments", "modelUsage"].contains(&name.as_str()) {
                    add_field(field);
                }
            }
            fields.insert("added_later".into(), json!({"of": [1]}));
        }
        _ => {}
    }
}
