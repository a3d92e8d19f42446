//! One request, with its starting files and checks.

use std::sync::Arc;

use serde::Serialize;

use crate::{Check, Rule, Source, User, Workspace};

#[derive(Clone, Debug, Serialize)]
pub struct Case {
    /// Unique in its suite.
    pub id: String,
    /// Sent as written. When empty, the simulated user opens.
    pub prompt: String,
    /// What a good result looks like, for the judge.
    pub expected_output: Option<String>,
    /// Shared by the rows of a dataset unless they fill in its files.
    pub workspace: Arc<Workspace>,
    pub checks: Vec<Check>,
    /// `None` leaves the agent's questions to the default persona.
    pub user: Option<Arc<User>>,
    /// The group that stratified sampling draws this case from.
    #[serde(skip)]
    pub stratum: String,
    #[serde(skip)]
    pub source: Source,
}

impl Case {
    /// Whether some skill is meant to fire, if the case checks that at all.
    pub fn should_trigger(&self) -> Option<bool> {
        let expectations = self.checks.iter().filter_map(|check| match check.rule {
            Rule::SkillTriggered { expected, .. } => Some(expected),
            _ => None,
        });
        expectations.reduce(|any, expected| any || expected)
    }

    /// The name in a prompt that starts with `/name`, without any plugin prefix.
    pub fn explicit_skill(&self) -> Option<&str> {
        SlashCommand::parse(&self.prompt)?.skill_name()
    }
}

/// A prompt that starts with `/name`, which calls a skill without the model choosing it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SlashCommand<'a> {
    /// The name as it was typed, which may be `plugin:name`.
    pub called: &'a str,
    /// The prompt after the name.
    pub rest: &'a str,
}

impl<'a> SlashCommand<'a> {
    pub fn parse(prompt: &'a str) -> Option<Self> {
        let command = prompt.trim_start().strip_prefix('/')?;
        let (called, rest) = command
            .split_once(char::is_whitespace)
            .unwrap_or((command, ""));
        Some(Self { called, rest })
    }

    /// The name without any plugin prefix. `None` if the prompt only starts with a path.
    pub fn skill_name(&self) -> Option<&'a str> {
        let name = self.called.rsplit(':').next()?;
        (!name.is_empty() && !name.contains('/')).then_some(name)
    }
}

#[cfg(test)]
mod tests {
    use super::SlashCommand;

    #[test]
    fn a_slash_command_names_a_skill_unless_it_is_a_path() {
        let read = |prompt| {
            let command = SlashCommand::parse(prompt)?;
            Some((command.skill_name()?, command.rest))
        };
        assert_eq!(read(" /pdf fill it in"), Some(("pdf", "fill it in")));
        assert_eq!(read("/office:pdf"), Some(("pdf", "")));
        for prompt in ["pdf", "/", "/ pdf", "/etc/hosts is wrong"] {
            assert_eq!(read(prompt), None, "{prompt}");
        }
    }
}
