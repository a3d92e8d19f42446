//! `get_ablation`: which parts of a skill matter, as `ablate` last found.

use schemars::JsonSchema;
use serde::Deserialize;
use skilltrial_core::Problem;
use skilltrial_history::coverage;

use super::{Arguments, CallContext, ToolResult, text};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct GetAblation {
    /// The skill's name or folder
    #[serde(alias = "name")]
    skill: String,
}

impl Arguments for GetAblation {
    const DESCRIPTION: &str = "Reads which sections and files of a skill are needed, harmful, \
        without a shown effect, or untested, as `skilltrial ablate` last measured. An untested \
        part needs a check, and is no candidate for cutting.";
    const EXAMPLE: &str = r#"{"skill": "pdf-forms"}"#;

    fn carry_out(self, call: &CallContext) -> ToolResult {
        let tested = call.find_skill(&self.skill)?;
        let stored = coverage::read(&tested).map_err(Problem::from)?;
        let stored = stored.ok_or_else(|| coverage::missing(&tested))?;
        Ok(skilltrial_report::coverage(&stored, &text::STYLE))
    }
}
