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
        let command = self
            .prompt
            .trim_start()
            .strip_prefix('/')?
            .split(char::is_whitespace)
            .next()?;
        let name = command.rsplit(':').next()?;
        (!name.is_empty() && !name.contains('/')).then_some(name)
    }
}
