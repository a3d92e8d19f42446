//! A task's `agent` block.

use skilltrial_core::{AgentKind, AgentSettings, Code};

use super::values::file_text;
use crate::fields::{Field, Fields};
use crate::mcp;

const PERMISSION_MODES: [&str; 5] = [
    "acceptEdits",
    "default",
    "plan",
    "bypassPermissions",
    "dontAsk",
];
/// Settings of agents that skilltrial does not drive, or drives another way.
const FOREIGN_KEYS: [&str; 5] = [
    "thinking_level",
    "variant",
    "project_id",
    "session_id",
    "enable_computer_use",
];

pub fn settings(block: Field) -> Option<AgentSettings> {
    block.strictly(|fields| {
        fields.allow(&[
            "plugins",
            "ignore_patterns",
            "additional_ignore_patterns",
            "pure",
            "require_token_telemetry",
        ]);
        for setting in FOREIGN_KEYS.iter().filter_map(|key| fields.get(key)) {
            setting.not_applied("Remove it.");
        }
        check_setting_sources(fields);
        let kind = fields.read("type", kind);
        let system_prompt = system_prompt(fields);
        let replace_system_prompt = fields.read("system_prompt_mode", |mode| {
            match mode.choice(&[("append", false), ("replace", true)])? {
                true if system_prompt.is_none() => fields.missing("system_prompt"),
                replace => Some(replace),
            }
        });
        Some(AgentSettings {
            kind: kind.flatten(),
            absent: kind == Some(None),
            model: fields.read("model", Field::text),
            permission_mode: fields
                .read("permission_mode", |mode| mode.one_of(&PERMISSION_MODES))
                .map(Into::into),
            allowed_tools: fields.names("allowed_tools"),
            disallowed_tools: fields.names("disallowed_tools"),
            system_prompt,
            replace_system_prompt: replace_system_prompt.unwrap_or(false),
            claude_settings: fields
                .read("claude_settings", claude_settings)
                .unwrap_or_default(),
            effort: fields.read("sdk_options", effort),
            context_window: fields.read("context_window", |tokens| tokens.whole(1)),
            mcp_servers: fields.read("mcp_servers", mcp::servers).unwrap_or_default(),
            mocks: fields.read("mocks", mcp::named_mocks).unwrap_or_default(),
            ..AgentSettings::default()
        })
    })
}

fn check_setting_sources(fields: &Fields) {
    let sources = fields.each("setting_sources", |source| {
        source.one_of(&["user", "project", "local"])
    });
    if sources.contains(&"user")
        && let Some(field) = fields.get("setting_sources")
    {
        field.not_applied(
            "Your own settings stay out of trials; put what is needed under `claude_settings`.",
        );
    }
}

fn kind(field: Field) -> Option<Option<AgentKind>> {
    match field.str()? {
        name @ ("antigravity" | "pi" | "delegate") => {
            let remedy = "Choose another, as with `-D agent.type=claude-code`.";
            field.reject(
                Code::Unsupported,
                format!("skilltrial cannot drive the agent `{name}`"),
                remedy,
            )
        }
        _ => {
            let mut kinds = Vec::from(AgentKind::ALL.map(|kind| (kind.name(), Some(kind))));
            // This type runs no agent.
            kinds.push(("none", None));
            field.choice(&kinds)
        }
    }
}

fn system_prompt(fields: &Fields) -> Option<String> {
    let field = fields.at_most_one(&["system_prompt", "system_prompt_file"])?;
    let text = if field.name == "system_prompt" {
        field.text()
    } else {
        file_text(field)
    };
    text.filter(|text| !text.trim().is_empty())
}

/// A map, or the path of a file that holds one.
fn claude_settings(field: Field) -> Option<serde_json::Map<String, serde_json::Value>> {
    let node = field.inline_or_file()?;
    let entries = field.reader.field(field.name, &node).entries();
    Some(
        entries
            .map(|entry| (entry.name.to_owned(), entry.node.to_json()))
            .collect(),
    )
}

fn effort(sdk_options: Field) -> Option<String> {
    let fields = sdk_options.fields()?;
    let effort = fields.read("effort", Field::text);
    for option in fields.others() {
        option.not_applied(
            "Of `sdk_options`, only `effort` reaches the agent. Try `claude_settings`.",
        );
    }
    effort
}
