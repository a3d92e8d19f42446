//! What the stand-in replies in a rehearsal: it loads each skill under test, reads a file of one,
//! and runs a shell command.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use skilltrial_agents::{Installed, Selector, SkillSet};
use skilltrial_core::Form;
use skilltrial_models::standin::{ModelRequest, ScriptedReply};

pub(super) const PROMPT: &str = "This is a rehearsal. Follow the script.";
/// It redirects, so no agent takes it for a harmless read and runs it without a grant.
const COMMAND: &str = "echo $((6 * 7)) > rehearsal.txt && cat rehearsal.txt";
pub(super) const COMMAND_OUTPUT: &str = "42";
/// An agent may refuse to read a larger file.
const LARGEST_FILE: u64 = 20_000;

pub(super) struct Script {
    steps: Vec<ScriptStep>,
    /// The steps are counted here, since a resumed conversation does not start at turn 0.
    played: AtomicUsize,
}

enum ScriptStep {
    /// Loads a skill by whichever name it is listed under, or by its file on an agent that has no
    /// tool for skills.
    Load {
        names: [String; 2],
        file: PathBuf,
    },
    Delegate {
        subagent: String,
    },
    Read(PathBuf),
    Shell,
    /// The one answer of simulated selection.
    Pick(Value),
}

/// A skill that runs in a fork, or the agent itself, may send requests of its own.
pub(super) fn is_main_conversation(seen: &ModelRequest) -> bool {
    seen.user_texts().iter().any(|text| text.contains(PROMPT))
        && (!seen.tools().is_empty() || seen.wants_object())
}

impl Script {
    pub fn loading(skills: &[&Installed]) -> Self {
        let load = |installed: &&Installed| match (installed.skill.form, installed.listed_names()) {
            (Form::Skill, names) => ScriptStep::Load {
                names,
                file: installed.dir.join("SKILL.md"),
            },
            (Form::Subagent, [subagent, _]) => ScriptStep::Delegate { subagent },
        };
        Self::new(skills.iter().map(load).collect())
    }

    pub fn picking(skills: &[&Installed]) -> Self {
        let names = Vec::from_iter(skills.iter().map(|installed| installed.skill.name.as_str()));
        Self::new(vec![ScriptStep::Pick(Selector::answer(&names))])
    }

    fn new(steps: Vec<ScriptStep>) -> Self {
        Self {
            steps,
            played: AtomicUsize::new(0),
        }
    }

    /// Adds the reading of a small reference file of the first skill, or else of its `SKILL.md`.
    pub fn read_a_file(&mut self, skills: &[&Installed], set: &SkillSet) {
        let Some(installed) = skills.iter().find(|it| it.skill.form == Form::Skill) else {
            return;
        };
        let is_small_reference = |file: &String| {
            let size = installed
                .skill
                .dir
                .join(file)
                .metadata()
                .map_or(0, |found| found.len());
            file.ends_with(".md") && file != "SKILL.md" && (1..LARGEST_FILE).contains(&size)
        };
        let reference = set
            .files_of(&installed.skill.name)
            .into_iter()
            .find(is_small_reference);
        let file = installed
            .dir
            .join(reference.as_deref().unwrap_or("SKILL.md"));
        self.steps.push(ScriptStep::Read(file));
    }

    pub fn run_a_command(&mut self) {
        self.steps.push(ScriptStep::Shell);
    }

    pub fn tries_shell(&self) -> bool {
        self.steps
            .iter()
            .any(|step| matches!(step, ScriptStep::Shell))
    }

    pub fn reply(&self, seen: &ModelRequest) -> ScriptedReply {
        let Some(step) = self.next_step(seen) else {
            return ScriptedReply::Text("The rehearsal is over.".to_owned());
        };
        let (tool, input) = match step {
            ScriptStep::Load { names, file } => ("Skill", load_input(names, file, seen)),
            ScriptStep::Delegate { subagent } => (
                "Agent",
                json!({
                    "subagent_type": subagent,
                    "description": "Rehearse",
                    "prompt": "Say that you are there.",
                }),
            ),
            ScriptStep::Read(file) => (
                "Read",
                json!({"file_path": file.to_string_lossy(), "limit": 5}),
            ),
            ScriptStep::Shell => ("Bash", json!({"command": COMMAND})),
            ScriptStep::Pick(answer) => ("StructuredOutput", answer.clone()),
        };
        ScriptedReply::Tool {
            name: tool.to_owned(),
            input,
        }
    }

    fn next_step(&self, seen: &ModelRequest) -> Option<&ScriptStep> {
        if !is_main_conversation(seen) {
            return None;
        }
        self.steps.get(self.played.fetch_add(1, Ordering::SeqCst))
    }
}

fn load_input(names: &[String], file: &Path, seen: &ModelRequest) -> Value {
    let listing = seen.listing();
    let listed = names
        .iter()
        .find(|name| listing.iter().any(|(listed, _)| listed == *name));
    let mut input = json!({"skill": listed.or(names.first())});
    if !seen.tools().iter().any(|tool| tool == "Skill") {
        input["file_path"] = json!(file.to_string_lossy());
    }
    input
}
