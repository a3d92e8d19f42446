//! A tool's arguments: how they are described to a model, and how they are read.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use skilltrial_agents::AgentSpec;
use skilltrial_core::Problem;
use skilltrial_core::text::shorten;

use super::context::CallContext;
use super::error::{ToolResult, bad_argument};

/// The arguments of one tool. The model is shown the doc comments of the type's fields.
pub(super) trait Arguments: DeserializeOwned + JsonSchema {
    /// What the model is told of the tool.
    const DESCRIPTION: &str;
    /// Valid arguments as JSON, which the model is shown when its own do not fit.
    const EXAMPLE: &str;

    fn carry_out(self, call: &CallContext) -> ToolResult;
}

pub(super) fn parse<A: Arguments>(given: Value) -> Result<A, Problem> {
    serde_path_to_error::deserialize(given).map_err(|error| {
        let mut message = shorten(&error.inner().to_string(), 400);
        if error.path().iter().len() > 0 {
            message = format!("`{}`: {message}", error.path());
        }
        let remedy = format!("call it again with arguments such as {}", A::EXAMPLE);
        bad_argument(message, remedy)
    })
}

/// The JSON Schema of the arguments, in the subset that every provider accepts: it has no
/// references, no null types and no formats.
pub(super) fn schema<A: Arguments>() -> Map<String, Value> {
    let mut settings = SchemaSettings::draft2020_12().with_transform(RecursiveTransform(simplify));
    settings.inline_subschemas = true;
    settings.meta_schema = None;
    let schema = settings.into_generator().into_root_schema_for::<A>();
    let mut schema = schema.as_object().cloned().unwrap_or_default();
    schema.entry("properties").or_insert(Map::new().into());
    schema
}

fn simplify(schema: &mut Schema) {
    for key in ["title", "format", "default"] {
        schema.remove(key);
    }
    if let Some(Value::Array(choices)) = schema.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
    // An optional argument has a list of types, in which "null" comes last.
    if let Some(Value::Array(types)) = schema.get("type")
        && let Some(first) = types.first()
    {
        schema.insert("type".into(), first.clone());
    }
}

/// Describes an argument that names an agent.
pub(super) fn agent_description() -> String {
    let [others @ .., last] = AgentSpec::all().map(|spec| format!("`{}`", spec.kind));
    let others = others.join(", ");
    format!("{others} or {last}, instead of the project's choice")
}
