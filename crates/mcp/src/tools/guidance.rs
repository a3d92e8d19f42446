//! What the server teaches: how to write tests, and the routine for running them.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Arguments, Call, Reply, reply};

const EVALUATION: &str = include_str!("../texts/evaluation.txt");

pub(crate) fn routine(skill: Option<&str>) -> String {
    let task = match skill.map(str::trim).filter(|name| !name.is_empty()) {
        Some(name) => format!("Evaluate the skill `{}` with the skilltrial tools.", reply::brief(name, 300)),
        None => {
            "Evaluate a skill with the skilltrial tools. If I have not said which, call list_skills and ask."
                .into()
        }
    };
    format!("{task}\n\n{}", include_str!("../texts/routine.txt"))
}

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
    const DESCRIPTION: &str = "Guidance on testing skills. `evaluation`: how to write trigger and task tests, with \
        templates, and what failures mean. `routine`: the steps of the evaluate-skill prompt.";
    const EXAMPLE: &str = r#"{"guidance": "evaluation"}"#;

    fn carry_out(self, _: &Call) -> Reply {
        Ok(match self.guidance {
            Some(Guidance::Routine) => routine(None),
            Some(Guidance::Evaluation) | None => EVALUATION.to_owned(),
        })
    }
}
