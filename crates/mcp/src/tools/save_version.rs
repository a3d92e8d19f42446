//! `save_version`: stores a skill with its tests, so that a change can be measured or undone.

use schemars::JsonSchema;
use serde::Deserialize;
use skilltrial_core::text::count;
use skilltrial_packages::SkillVersions;

use super::text::{self, brief};
use super::{Arguments, CallContext, ToolResult};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SaveVersion {
    /// A skill's name or folder, or a sub-agent's file
    #[serde(alias = "name")]
    skill: String,
    /// What this version is, in a few words
    #[serde(default)]
    message: String,
}

impl Arguments for SaveVersion {
    const DESCRIPTION: &str = "Saves a skill and its tests as they are now. Call it before you \
        change a skill, so that the change can be measured against this version or undone.";
    const EXAMPLE: &str = r#"{"skill": "pdf-forms", "message": "before widening the description"}"#;

    fn carry_out(self, call: &CallContext) -> ToolResult {
        let message = brief(&call.redact(&self.message), 200);
        let versions = SkillVersions::of(call.find_skill(&self.skill)?);
        let saved = versions.save(&message)?;
        let number = saved.version.number;
        Ok(format!(
            "Version {number} holds it: {files}, {tests}.\n\
             To measure a change, pass start_run \"against\": \"version:{number}\". \
             To undo one, run `skilltrial version restore {path} {number}`.\n{problems}",
            files = count(saved.version.file_count(), "file"),
            tests = saved.version.tests,
            path = saved.version.path,
            problems = text::problems(&saved.problems, call.environment())
        ))
    }
}
