//! What `skilltrial.yaml` says.

use std::collections::BTreeMap;

use crate::{Code, Gate, MockServer, Options, Price, Purpose, SetupNeeds};

/// One level of `skilltrial.yaml`: the project's, or one skill's.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ConfigSection {
    pub options: Options,
    /// Variables that `env` gives a value. Those it only names are in `options.env`.
    pub env_values: BTreeMap<String, String>,
    /// These replace the default gates of trigger suites.
    pub trigger_gates: Vec<Gate>,
    /// These replace the default gates of task suites.
    pub task_gates: Vec<Gate>,
    pub needs: SetupNeeds,
    /// For every suite, beside its own; see [`crate::AgentSettings`].
    pub mcp_servers: BTreeMap<String, serde_json::Value>,
    pub mocks: Vec<MockServer>,
    pub purpose: Option<Purpose>,
    /// Codes of warnings and notes to leave out.
    pub silence: Vec<Code>,
}

/// The whole of `skilltrial.yaml`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Config {
    pub project: ConfigSection,
    /// By skill name, each already merged over the project's.
    pub skills: BTreeMap<String, ConfigSection>,
    /// The project's own prices, by model.
    pub prices: BTreeMap<String, Price>,
}

impl Config {
    pub fn for_skill(&self, name: Option<&str>) -> &ConfigSection {
        name.and_then(|name| self.skills.get(name))
            .unwrap_or(&self.project)
    }
}
