//! A task's `agent` and `run_limits` blocks.

use std::path::{Path, PathBuf};

use skilltrial_core::{AgentKind, AgentSettings, Code, Install, Limits};

use super::layers::Layered;
use crate::fields::{Field, Fields};
use crate::problems::quote;
use crate::reader::Reader;
use crate::{document, mcp, paths};

/// `None` is the type that runs no agent.
const KINDS: [(&str, Option<AgentKind>); 7] = [
    ("claude-code", Some(AgentKind::ClaudeCode)),
    ("codex", Some(AgentKind::Codex)),
    ("gemini", Some(AgentKind::Gemini)),
    ("opencode", Some(AgentKind::Opencode)),
    ("command", Some(AgentKind::Command)),
    ("builtin", Some(AgentKind::Builtin)),
    ("none", None),
];
const PERMISSION_MODES: [&str; 5] = [
    "acceptEdits",
    "default",
    "plan",
    "bypassPermissions",
    "dontAsk",
];
/// Settings of agents that we do not drive, or drive another way.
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
        let sources = fields.each("setting_sources", |source| {
            source.one_of(&["user", "project", "local"])
        });
        if let Some(field) = fields
            .get("setting_sources")
            .filter(|_| sources.contains(&"user"))
        {
            field.not_applied(
                "Your own settings stay out of trials; put what is needed under `claude_settings`.",
            );
        }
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
        _ => field.choice(&KINDS),
    }
}

fn system_prompt(fields: &Fields) -> Option<String> {
    let field = fields.at_most_one(&["system_prompt", "system_prompt_file"])?;
    let text = if field.name == "system_prompt" {
        field.text()
    } else {
        super::file_text(field)
    };
    text.filter(|text| !text.trim().is_empty())
}

/// A map, or the path of a file that holds one.
fn claude_settings(field: Field) -> Option<serde_json::Map<String, serde_json::Value>> {
    let node = match field.node.as_str() {
        Some(_) => document::load(&field.existing_path()?, &field.reader.problems)?,
        None => field.node.clone(),
    };
    Some(
        field
            .reader
            .field(field.name, &node)
            .entries()
            .map(|e| (e.name.to_owned(), e.node.to_json()))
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

pub fn limits(block: Field) -> Option<Limits> {
    block.strictly(|fields| {
        fields.allow(&["expected_turns"]);
        let tokens = |key| fields.read(key, |count| count.whole(1));
        let timeouts = ["turn_timeout", "task_timeout"].map(|key| fields.read(key, Field::seconds));
        Some(Limits {
            max_turns: fields.read("max_turns", |turns| turns.whole(1)),
            timeout_seconds: timeouts.into_iter().flatten().min(),
            max_input_tokens: tokens("max_input_tokens"),
            max_output_tokens: tokens("max_output_tokens"),
            max_total_tokens: tokens("max_total_tokens"),
            max_usd: fields.read("max_usd", |dollars| dollars.number(0.000_001..=1e6)),
            count_cached_input: fields.flag("count_cached_input", false),
            count_cache_creation: fields.flag("count_cache_creation", false),
            never_stop_early: !fields.flag("stop_early", true),
            stop_early_threshold: fields.read("stop_early_gate_threshold", Field::share),
        })
    })
}

/// What the task installs, or `None` after a fault in its `plugins`.
pub fn installs(task: &Layered, reader: &Reader) -> Option<Vec<Install>> {
    let plugins = task
        .root
        .find("agent")
        .and_then(|agent| agent.find("plugins"))
        .filter(|node| !node.is_null());
    match plugins {
        Some(node) if !node.is_blank() => {
            let each: Vec<_> = reader.field("plugins", node).items().map(plugin).collect();
            let mut installs = each.into_iter().collect::<Option<Vec<_>>>()?.concat();
            let mut roots = std::collections::HashSet::new();
            installs.retain(|install| roots.insert(install.root().to_owned()));
            Some(installs)
        }
        Some(_) if task.chooses_plugins => Some(Vec::new()),
        _ if reader.request.skill.is_some() => {
            Some(reader.given.clone()).filter(|given| !given.is_empty())
        }
        Some(_) => Some(Vec::new()),
        None => {
            let enclosing = reader.around.enclosing(&task.root.source.file);
            Some(
                reader.catalog.installs_for(
                    enclosing
                        .and_then(|dir| reader.catalog.skill(&dir))
                        .as_slice(),
                ),
            )
        }
    }
}

fn plugin(entry: Field) -> Option<Vec<Install>> {
    let path = match entry.node.as_map() {
        None => entry,
        Some(_) => entry.strictly(|fields| {
            fields.read("type", |kind| kind.one_of(&["local"]));
            fields.require("path")
        })?,
    };
    let reader = entry.reader;
    let folder = path_with_variables(path, &[&reader.cwd, path.folder()])?;
    reader.problems.ok(reader
        .catalog
        .installs(&folder)
        .map_err(|problem| problem.at(path.source())))
}

/// An existing path from one of `bases`, in which `$NAME`, `${NAME}` and a leading `~` are expanded.
pub fn path_with_variables(field: Field, bases: &[&Path]) -> Option<PathBuf> {
    let path = with_variables(field, field.nonblank()?)?;
    bases
        .iter()
        .find_map(|base| paths::existing(base, &path))
        .or_else(|| field.existing(bases.first()?, &path))
}

/// The field's `text` with `$NAME`, `${NAME}` and a leading `~` expanded.
pub fn with_variables(field: Field, text: &str) -> Option<String> {
    let mut pieces = text.split('$');
    let mut path = field.reader.expand_home(pieces.next().unwrap_or_default());
    for piece in pieces {
        let bare = piece.split_at(
            piece
                .find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
                .unwrap_or(piece.len()),
        );
        let (name, rest) = piece
            .strip_prefix('{')
            .and_then(|braced| braced.split_once('}'))
            .unwrap_or(bare);
        let value = match field
            .reader
            .request
            .variables
            .get(name)
            .filter(|value| !value.is_empty())
        {
            Some(value) => value,
            None if name.is_empty() => "$",
            None => {
                let remedy =
                    format!("Run `export {name}=/the/folder` first, or write the path itself.");
                return field.reject(
                    Code::UnsetVariable,
                    format!("the variable {} is not set", quote(name)),
                    remedy,
                );
            }
        };
        path.extend([value, rest]);
    }
    Some(path)
}
