//! `list_templates`: how to write tests, and the routine for running them.

use schemars::JsonSchema;
use serde::Deserialize;

use super::text::brief;
use super::{Arguments, CallContext, ToolResult};

const EVALUATION: &str = include_str!("../texts/evaluation.txt");
const ROUTINE: &str = include_str!("../texts/routine.txt");

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ListTemplates {
    /// `evaluation` (the default) or `routine`
    guidance: Option<Guidance>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Guidance {
    Evaluation,
    Routine,
}

impl Arguments for ListTemplates {
    const DESCRIPTION: &str = "Guidance on testing skills. `evaluation`: how to write trigger and \
        task tests, with templates, and what failures mean. `routine`: the steps of the \
        evaluate-skill prompt.";
    const EXAMPLE: &str = r#"{"guidance": "evaluation"}"#;

    fn carry_out(self, _: &CallContext) -> ToolResult {
        Ok(match self.guidance {
            Some(Guidance::Routine) => routine(None),
            Some(Guidance::Evaluation) | None => EVALUATION.to_owned(),
        })
    }
}

/// The text of the `evaluate-skill` prompt.
pub(crate) fn routine(skill: Option<&str>) -> String {
    let name = brief(skill.unwrap_or_default().trim(), 300);
    if name.is_empty() {
        format!(
            "Evaluate a skill with the skilltrial tools. If I have not said which, call \
             list_skills and ask.\n\n{ROUTINE}"
        )
    } else {
        format!("Evaluate the skill `{name}` with the skilltrial tools.\n\n{ROUTINE}")
    }
}
