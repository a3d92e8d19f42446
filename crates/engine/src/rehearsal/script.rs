//! The stand-in's part: load each skill under test, read a file of one, and run a shell command.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use skilltrial_agents::{AgentOutput, Installed, Selector, SkillSet};
use skilltrial_core::Form;
use skilltrial_models::standin::{Reply, Seen};

pub(super) const PROMPT: &str = "This is a rehearsal. Follow the script.";
/// It redirects, so no agent takes it for a harmless read and runs it without a grant.
const COMMAND: &str = "echo $((6 * 7)) > rehearsal.txt && cat rehearsal.txt";
pub(super) const COMMAND_OUTPUT: &str = "42";

enum Step {
    /// By whichever of these names it is listed under, or by its file where skills are loaded by reading.
    Load([String; 2], PathBuf),
    Delegate(String),
    Read(PathBuf),
    Shell,
    /// Simulated selection's one answer.
    Pick(Value),
}

pub(super) struct Script {
    steps: Vec<Step>,
    /// Counted here, since a resumed conversation does not start at turn 0.
    played: AtomicUsize,
}

/// A skill that runs in a fork, or the agent itself, may send requests of its own.
pub(super) fn is_main_conversation(seen: &Seen) -> bool {
    seen.user_texts().iter().any(|text| text.contains(PROMPT))
        && (!seen.tools().is_empty() || seen.wants_object())
}

/// The skills that the request offers. Where their format is new to us, the agent's own account is taken as far
/// as the request bears it out.
pub(super) fn listing(request: &Seen, ran: &AgentOutput) -> Vec<(String, String)> {
    let known = request.listing();
    if !known.is_empty() {
        return known;
    }
    let text = request.text();
    let claimed = ran
        .listing
        .iter()
        .flatten()
        .filter(|(name, _)| text.contains(*name));
    let shown = |description: &String| {
        if text.contains(description) {
            description.clone()
        } else {
            String::new()
        }
    };
    claimed
        .map(|(name, description)| (name.clone(), shown(description)))
        .collect()
}

impl Script {
    pub fn new(
        skills: Vec<&Installed>,
        set: &SkillSet,
        tries_reading: bool,
        tries_shell: bool,
    ) -> Self {
        let file = skills
            .iter()
            .find(|it| tries_reading && it.skill.form == Form::Skill)
            .map(|skill| {
                let files = set.files_of(&skill.skill.name);
                let is_small = |file: &&String| {
                    skill
                        .skill
                        .dir
                        .join(file)
                        .metadata()
                        .is_ok_and(|it| (1..20_000).contains(&it.len()))
                };
                let reference = files
                    .iter()
                    .filter(|file| file.ends_with(".md") && *file != "SKILL.md")
                    .find(is_small);
                skill.dir.join(reference.map_or("SKILL.md", String::as_str))
            });
        let loads = skills
            .iter()
            .map(|it| match (it.skill.form, it.listed_names()) {
                (Form::Skill, names) => Step::Load(names, it.dir.join("SKILL.md")),
                (Form::Subagent, [name, _]) => Step::Delegate(name),
            });
        let steps = loads
            .chain(file.map(Step::Read))
            .chain(tries_shell.then_some(Step::Shell));
        Self {
            steps: steps.collect(),
            played: AtomicUsize::new(0),
        }
    }

    pub fn picking(skills: Vec<&Installed>) -> Self {
        let names: Vec<_> = skills.iter().map(|it| it.skill.name.as_str()).collect();
        Self {
            steps: vec![Step::Pick(Selector::answer(&names))],
            played: AtomicUsize::new(0),
        }
    }

    pub fn tries_shell(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Shell))
    }

    pub fn reply(&self, seen: &Seen) -> Reply {
        let step = is_main_conversation(seen)
            .then(|| self.steps.get(self.played.fetch_add(1, Ordering::SeqCst)));
        let (name, input) = match step.flatten() {
            None => return Reply::Text("The rehearsal is over.".to_owned()),
            Some(Step::Load(names, file)) => {
                let listing = seen.listing();
                let listed = names
                    .iter()
                    .find(|name| listing.iter().any(|(listed, _)| listed == *name));
                let mut input = json!({"skill": listed.or(names.first())});
                if !seen.tools().iter().any(|tool| tool == "Skill") {
                    input["file_path"] = json!(file.to_string_lossy());
                }
                ("Skill", input)
            }
            Some(Step::Delegate(name)) => (
                "Agent",
                json!({"subagent_type": name, "description": "Rehearse", "prompt": "Say that you are there."}),
            ),
            Some(Step::Read(file)) => (
                "Read",
                json!({"file_path": file.to_string_lossy(), "limit": 5}),
            ),
            Some(Step::Pick(answer)) => ("StructuredOutput", answer.clone()),
            Some(Step::Shell) => ("Bash", json!({"command": COMMAND})),
        };
        Reply::Tool {
            name: name.to_owned(),
            input,
        }
    }
}
