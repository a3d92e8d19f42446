//! `get_usage`: how often skills were used, by the agents' logs. No text of a log leaves through it.

use schemars::JsonSchema;
use serde::Deserialize;
use skilltrial_project::{Project, Target};
use skilltrial_usage::UsageOptions;

use super::{Arguments, CallContext, ToolResult, text};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct GetUsage {
    /// The skill's name or folder; leave out for all skills
    #[serde(alias = "name")]
    skill: Option<String>,
}

impl Arguments for GetUsage {
    const DESCRIPTION: &str = "Counts how often each skill was offered, fired and was called by \
        name in the user's conversations in this project. Only the user can see the requests, \
        with `skilltrial usage`.";
    const EXAMPLE: &str = r#"{"skill": "pdf-forms"}"#;

    fn carry_out(self, call: &CallContext) -> ToolResult {
        let target = match &self.skill {
            Some(skill) => call.find_skill(skill)?.target(),
            None => Target::default(),
        };
        let environment = call.environment();
        let project = Project::open(&target, environment);
        let host = call.server.jobs.host();
        let usage =
            skilltrial_usage::read(&project, &environment.cwd, &UsageOptions::default(), host);
        Ok(skilltrial_report::usage_counts(&usage, &text::STYLE))
    }
}
