//! The tools. A new one is a type that implements [`Arguments`], and one entry in [`all`].

// What the tools are made of.
mod arguments;
mod context;
mod error;
mod evidence;
mod skill_in_run;
mod test_edits;
mod test_ids;
mod text;

// The tools themselves.
mod get_ablation;
mod get_document;
mod get_usage;
mod guidance;
mod list_skills;
mod record;
mod results;
mod run;
mod save_tests;
mod save_version;

use serde_json::{Map, Value};
use skilltrial_core::text::shorten;

use arguments::Arguments;
pub(crate) use context::{CallContext, ServerState, ToolProgress};
use error::{ToolError, ToolResult, bad_argument};
pub(crate) use guidance::routine;

pub(crate) fn all() -> [Tool; 13] {
    use Effect::{Reads, Spends, Writes};
    [
        Tool::new::<list_skills::ListSkills>("list_skills", Reads),
        Tool::new::<get_document::GetDocument>("get_document", Reads),
        Tool::new::<guidance::ListTemplates>("list_templates", Reads),
        Tool::new::<save_tests::SaveTests>("save_tests", Writes),
        Tool::new::<save_version::SaveVersion>("save_version", Writes),
        Tool::new::<run::PlanRun>("plan_run", Reads),
        Tool::new::<run::StartRun>("start_run", Spends),
        Tool::new::<run::FollowRun>("follow_run", Reads),
        Tool::new::<run::CancelRun>("cancel_run", Writes),
        Tool::new::<results::GetResults>("get_results", Reads),
        Tool::new::<get_ablation::GetAblation>("get_ablation", Reads),
        Tool::new::<get_usage::GetUsage>("get_usage", Reads),
        Tool::new::<record::UpdateEvaluation>("update_evaluation", Writes),
    ]
}

/// The tool of this name, or else a message that lists the tools.
pub(crate) fn named(name: &str) -> Result<Tool, String> {
    if let Some(tool) = all().into_iter().find(|tool| tool.name == name) {
        return Ok(tool);
    }
    let name = shorten(name, 80);
    let known = all().map(|tool| tool.name).join(", ");
    Err(format!("there is no tool `{name}`; use one of {known}"))
}

pub(crate) struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub effect: Effect,
    pub schema: fn() -> Map<String, Value>,
    run: fn(&CallContext, Value) -> ToolResult,
}

/// What a tool can do. A client decides by this whether to ask its user first.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Effect {
    Reads,
    Writes,
    Spends,
}

impl Tool {
    fn new<A: Arguments>(name: &'static str, effect: Effect) -> Self {
        Self {
            name,
            description: A::DESCRIPTION,
            effect,
            schema: arguments::schema::<A>,
            run: |call, given| arguments::parse::<A>(given)?.carry_out(call),
        }
    }

    /// Returns the text of the result or of the error. Either is short, and holds no secret.
    pub fn call(&self, call: &CallContext, given: Map<String, Value>) -> Result<String, String> {
        let result = (self.run)(call, given.into());
        tracing::debug!(tool = self.name, ok = result.is_ok(), "a tool returned");
        let safe_to_send = |reply: &str| text::cut(&call.redact(reply));
        match result {
            Ok(reply) => Ok(safe_to_send(&reply)),
            Err(ToolError(problems)) => {
                Err(safe_to_send(&text::problems(&problems, call.environment())))
            }
        }
    }
}
