//! JSON Schemas for editors. They are written in YAML, under `schemas/`, to share their parts by alias.
//! There, `[AGENTS` starts a list with the name of every agent.

use serde_json::{Map, Value, json};
use skilltrial_core::{AgentKind, MAX_REPEATS, OptionKind, Options, Source};

use crate::document;

const SCHEMAS: [(&str, &str); 5] = [
    ("config", include_str!("../schemas/config.yaml")),
    ("evals", include_str!("../schemas/evals.yaml")),
    ("triggers", include_str!("../schemas/triggers.yaml")),
    ("task", include_str!("../schemas/task.yaml")),
    ("plugin-eval", include_str!("../schemas/plugin-eval.yaml")),
];

/// Each kind of file, with the schema of its usual spelling. The readers accept more.
pub fn schemas() -> Vec<(&'static str, Value)> {
    let build = |(name, text): (&'static str, &str)| {
        let agents = AgentKind::ALL.map(AgentKind::name).join(", ");
        let text = text.replace("[AGENTS", &format!("[{agents}"));
        let mut schema = document::parse_yaml(&text, &Source::file(name))
            .ok()?
            .root
            .to_json();
        if name == "config" {
            add_options(&mut schema)?;
        }
        let keys = schema.as_object_mut()?;
        keys.shift_insert(
            0,
            "$schema".into(),
            json!("https://json-schema.org/draft/2020-12/schema"),
        );
        // `shared`, `target` and `call` exist to be aliased, and have been written out by now.
        if let Some(definitions) = keys.get_mut("$defs").and_then(Value::as_object_mut) {
            definitions.retain(|name, _| text.contains(&format!("#/$defs/{name}\"")));
        }
        Some((name, schema))
    };
    SCHEMAS.into_iter().filter_map(build).collect()
}

fn add_options(config: &mut Value) -> Option<()> {
    let settings = config
        .pointer_mut("/$defs/settings/properties")?
        .as_object_mut()?;
    for (name, kind) in Options::FIELDS {
        settings.entry(*name).or_insert_with(|| option(name, *kind));
    }
    let settings: Map<_, _> = settings.clone();
    config
        .get_mut("properties")?
        .as_object_mut()?
        .extend(settings);
    Some(())
}

fn option(name: &str, kind: OptionKind) -> Value {
    let description = format!("The default for --{}.", name.replace('_', "-"));
    match kind {
        OptionKind::Switch => json!({"description": description, "type": "boolean"}),
        OptionKind::Share | OptionKind::Dollars => {
            json!({"description": description, "type": "number", "minimum": 0})
        }
        OptionKind::Whole => json!({"description": description, "type": "integer", "minimum": 0}),
        OptionKind::Count => json!({"description": description, "type": "integer", "minimum": 1}),
        OptionKind::Repeats => json!({
            "description": description,
            "type": "integer",
            "minimum": 1,
            "maximum": MAX_REPEATS,
        }),
        OptionKind::List | OptionKind::Libraries | OptionKind::Variables => json!({
            "description": description,
            "type": ["string", "array"],
            "items": {"type": "string"},
        }),
        OptionKind::Text | OptionKind::Choice | OptionKind::Path | OptionKind::Baseline => {
            json!({"description": description, "type": "string"})
        }
    }
}
