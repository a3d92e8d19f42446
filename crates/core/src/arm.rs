//! The identity of an arm: one configuration under test.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::AgentKind;

/// What sets an arm apart from the other arms of its suite.
///
/// Its display form is the arm's name in JSON, flags and folders, such as `with_skill`,
/// `without_skill@codex+gpt-5` or `with_skill@simulated`. A model's name can itself hold `@` or
/// `+`, so code asks for the part that it needs and never splits the name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "Parts", into = "Parts")]
pub struct ArmId {
    parts: Parts,
    name: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Parts {
    variant: String,
    method: ArmMethod,
    #[serde(flatten)]
    label: MatrixLabel,
}

/// How an arm finds out which skill is chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ArmMethod {
    /// The agent runs.
    Real,
    /// A model picks from the names and descriptions, and no agent runs.
    Simulated,
}

/// An arm's place among several agents and models. A part is present only if the arms differ in it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct MatrixLabel {
    pub agent: Option<AgentKind>,
    pub model: Option<String>,
}

impl MatrixLabel {
    pub fn is_empty(&self) -> bool {
        self.agent.is_none() && self.model.is_none()
    }
}

impl fmt::Display for MatrixLabel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.agent, &self.model) {
            (Some(agent), Some(model)) => write!(formatter, "{agent}+{model}"),
            (Some(agent), None) => write!(formatter, "{agent}"),
            (None, Some(model)) => write!(formatter, "{model}"),
            (None, None) => Ok(()),
        }
    }
}

const SIMULATED_SUFFIX: &str = "@simulated";

impl ArmId {
    pub fn new(variant: impl Into<String>, method: ArmMethod, label: MatrixLabel) -> Self {
        Self::from(Parts {
            variant: variant.into(),
            method,
            label,
        })
    }

    /// Recovers the parts from a run that stored only the name, with the arm's agent and model.
    pub(crate) fn from_stored_name(name: &str, agent: AgentKind, model: Option<&str>) -> Self {
        let model = model.map(str::to_owned);
        let labels = [
            (Some(agent), model.clone()),
            (Some(agent), None),
            (None, model),
        ];
        let (rest, label) = labels
            .into_iter()
            .map(|(agent, model)| MatrixLabel { agent, model })
            .filter(|label| !label.is_empty())
            .find_map(|label| Some((name.strip_suffix(&format!("@{label}"))?, label)))
            .unwrap_or((name, MatrixLabel::default()));
        match rest.strip_suffix(SIMULATED_SUFFIX) {
            Some(variant) => Self::new(variant, ArmMethod::Simulated, label),
            None => Self::new(rest, ArmMethod::Real, label),
        }
    }

    /// The display form, which is unique in a suite.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Which skills and task it has: `with_skill`, `old_skill`, or the name of an experiment's variant.
    pub fn variant(&self) -> &str {
        &self.parts.variant
    }

    pub fn method(&self) -> ArmMethod {
        self.parts.method
    }

    pub fn is_simulated(&self) -> bool {
        self.method() == ArmMethod::Simulated
    }

    pub fn label(&self) -> &MatrixLabel {
        &self.parts.label
    }

    /// The arm that differs from this one only in its method.
    pub fn with_method(&self, method: ArmMethod) -> Self {
        Self::new(self.variant(), method, self.label().clone())
    }
}

impl From<Parts> for ArmId {
    fn from(parts: Parts) -> Self {
        let mut name = parts.variant.clone();
        if parts.method == ArmMethod::Simulated {
            name += SIMULATED_SUFFIX;
        }
        if !parts.label.is_empty() {
            name += &format!("@{}", parts.label);
        }
        Self { parts, name }
    }
}

impl From<ArmId> for Parts {
    fn from(id: ArmId) -> Self {
        id.parts
    }
}

impl fmt::Display for ArmId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_released_name_is_read_back_to_its_parts() {
        let agent = AgentKind::Codex;
        for variant in ["with_skill", "v@2"] {
            for model in ["gpt-5", "claude-sonnet-4@20250514", "a+b"] {
                for method in [ArmMethod::Real, ArmMethod::Simulated] {
                    for (has_agent, has_model) in
                        [(false, false), (true, false), (false, true), (true, true)]
                    {
                        let label = MatrixLabel {
                            agent: has_agent.then_some(agent),
                            model: has_model.then(|| model.to_owned()),
                        };
                        let id = ArmId::new(variant, method, label);
                        assert_eq!(ArmId::from_stored_name(id.name(), agent, Some(model)), id);
                    }
                }
            }
        }
    }

    #[test]
    fn the_name_keeps_its_released_form() {
        let label = MatrixLabel {
            agent: Some(AgentKind::ClaudeCode),
            model: Some("opus".into()),
        };
        let id = ArmId::new("with_skill", ArmMethod::Simulated, label);
        assert_eq!(id.name(), "with_skill@simulated@claude-code+opus");
    }
}
