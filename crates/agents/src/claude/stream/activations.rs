//! Which skills were loaded, and which sub-agents were delegated to.

use skilltrial_core::{Activation, Form, Step};

use super::Stream;

impl Stream<'_> {
    /// Whether the skill to stop after has loaded, so that any further work is waste.
    pub(super) fn is_overdue(&self) -> bool {
        self.transcript
            .activations
            .iter()
            .any(|it| !it.explicit && Some(it.skill.as_str()) == self.brief.stop_after)
    }

    pub(super) fn note_activation(&mut self, step: usize) {
        let Some(Step::Tool(call)) = self.transcript.steps.get(step) else {
            return;
        };
        let loaded = match call.name.as_str() {
            "Skill" => call.input["skill"]
                .as_str()
                .map(|called| self.resolve(called)),
            "Agent" | "Task" => call.input["subagent_type"]
                .as_str()
                .and_then(|called| self.subagent(called)),
            _ => None,
        };
        if let Some(name) = loaded {
            self.activate(name, call.turn, false);
        }
    }

    pub(super) fn note_explicit(&mut self, replayed: &str) {
        let tagged = replayed
            .split_once("<command-name>")
            .and_then(|(_, rest)| rest.split_once("</command-name>"));
        if let Some((called, _)) =
            tagged.filter(|_| self.brief.prompt.trim_start().starts_with('/'))
        {
            self.activate(self.resolve(called), 0, true);
        }
    }

    pub(super) fn activate(&mut self, skill: String, turn: u32, explicit: bool) {
        if !self
            .transcript
            .activations
            .iter()
            .any(|earlier| earlier.skill == skill)
        {
            self.transcript.activations.push(Activation {
                skill,
                turn,
                explicit,
            });
        }
    }

    /// The name of the skill that a call loaded.
    fn resolve(&self, called: &str) -> String {
        let called = called.trim().trim_start_matches('/');
        let skills = || {
            self.brief
                .skills
                .iter()
                .filter(|it| it.skill.form == Form::Skill)
        };
        if let Some(exact) = skills().find(|it| it.listed_names().iter().any(|name| name == called))
        {
            return exact.skill.name.clone();
        }
        // A plugin's skill answers to its bare name only while nothing else has that name.
        match skills().find(|it| it.folder == called || it.skill.name == called) {
            Some(_) if self.known_names.contains(called) => format!("{called} (built in)"),
            Some(bare) => bare.skill.name.clone(),
            None => called.to_owned(),
        }
    }

    /// Claude Code's own sub-agents are part of how it works, and are no activation.
    fn subagent(&self, called: &str) -> Option<String> {
        let mut installed = self
            .brief
            .skills
            .iter()
            .filter(|it| it.skill.form == Form::Subagent);
        let found = installed.find(|it| {
            it.listed_names()
                .iter()
                .any(|name| name.eq_ignore_ascii_case(called))
        });
        found.map(|it| it.skill.name.clone())
    }
}
