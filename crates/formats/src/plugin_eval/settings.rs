//! A case's settings: its agent, its workspace and what it installs.

use std::path::{Path, PathBuf};

use skilltrial_core::{AgentSettings, Code, Install, Script, Workspace};

use crate::fields::{Field, Fields};
use crate::paths;
use crate::problems::quote;
use crate::skills::has_manifest;

const SCAFFOLD_SECONDS: u64 = 300;

/// Only the person who runs the suite can grant these.
const UNGRANTABLE: [&str; 5] = ["Bash", "PowerShell", "WebFetch", "WebSearch", "mcp__"];

/// The places where a setting may stand. `prompt.md` wins.
pub struct CaseSettings<'a> {
    pub page: Option<Fields<'a>>,
    pub top: Fields<'a>,
    pub execution: Option<Fields<'a>>,
}

impl<'a> CaseSettings<'a> {
    pub fn general(&self, key: &'static str) -> Option<Field<'a>> {
        self.page
            .as_ref()
            .and_then(|page| page.get(key))
            .or(self.top.get(key))
    }

    pub fn execution(&self, key: &'static str) -> Option<Field<'a>> {
        let stated = self
            .execution
            .as_ref()
            .and_then(|execution| execution.get(key));
        self.page.as_ref().and_then(|page| page.get(key)).or(stated)
    }
}

pub fn agent(settings: &CaseSettings) -> AgentSettings {
    for setting in ["artifact_publish", "growthbook_overrides"]
        .into_iter()
        .filter_map(|key| settings.execution(key))
    {
        setting.not_applied("Remove it.");
    }
    let tools = |key| {
        settings
            .execution(key)
            .map(Field::names)
            .unwrap_or_default()
    };
    let mut allowed_tools = tools("allowed_tools");
    allowed_tools.retain(|tool| !UNGRANTABLE.iter().any(|name| tool.starts_with(name)));
    let variable = |entry: Field| match entry.name.strip_prefix("EVAL_") {
        Some(rest)
            if rest
                .bytes()
                .all(|b| b.is_ascii_uppercase() || b.is_ascii_digit() || b == b'_') =>
        {
            Some((entry.name.to_owned(), entry.text()?))
        }
        _ => entry.reject(
            Code::BadValue,
            format!("a case cannot set {}", quote(entry.name)),
            "Name it like `EVAL_MODE`.",
        ),
    };
    AgentSettings {
        model: settings.execution("model").and_then(Field::text),
        system_prompt: settings
            .execution("append_system_prompt")
            .and_then(Field::text),
        allowed_tools,
        disallowed_tools: tools("disallowed_tools"),
        env: settings
            .execution("env")
            .into_iter()
            .flat_map(Field::entries)
            .filter_map(variable)
            .collect(),
        ..AgentSettings::default()
    }
}

pub fn workspace(context: &Fields, agent: &mut AgentSettings) -> Workspace {
    agent.history = context.read("history_file", path_in_case);
    agent.readable_dirs = context.each("add_dirs", path_in_case);
    let folder = context.field.folder();
    let script = context
        .read("scaffold_script", path_in_case)
        .and_then(|script| {
            let relative = script
                .strip_prefix(folder)
                .ok()?
                .to_string_lossy()
                .replace('\'', r"'\''");
            let command = format!(r#"bash "$TASK_DIR"/'{relative}'"#);
            Some(Script {
                command,
                timeout_seconds: SCAFFOLD_SECONDS,
                required: true,
            })
        });
    Workspace {
        task_dir: Some(folder.to_owned()),
        setup: script.into_iter().collect(),
        ..Workspace::default()
    }
}

fn path_in_case(field: Field) -> Option<PathBuf> {
    let path = field.existing_path()?;
    if path.starts_with(field.folder()) {
        return Some(path);
    }
    field.reject(
        Code::PathEscapes,
        format!("`{}` leads out of the case's folder", field.name),
        "Move it into the case.",
    )
}

/// The plugins that the case lists, else `--skill`, else the plugin or skill that it lies in.
pub fn installs(settings: &CaseSettings, file: &Path) -> Option<Vec<Install>> {
    let reader = settings.top.field.reader;
    let catalog = &reader.catalog;
    if let Some(plugins) = settings
        .general("plugins")
        .filter(|plugins| !plugins.node.is_blank())
    {
        let install = |entry: Field| {
            reader.problems.ok(catalog
                .installs(&entry.existing_path()?)
                .map_err(|problem| problem.at(entry.source())))
        };
        return Some(plugins.items().filter_map(install).flatten().collect());
    }
    let mut rings = reader.around.rings(paths::parent(file)).into_iter();
    let owner = rings
        .find(|ring| has_manifest(ring) || paths::is_skill(ring) || ring.join("skills").is_dir());
    match owner {
        _ if reader.request.skill.is_some() => Some(reader.given.clone()),
        Some(skill) if !has_manifest(skill) && paths::is_skill(skill) => {
            Some(catalog.installs_for(&[catalog.skill(skill)?]))
        }
        Some(root) => reader.problems.ok(catalog.installs(root)),
        None => {
            let remedy = "List the plugin under `plugins`, or pass `--skill DIR`.";
            settings
                .top
                .field
                .reject(Code::NoSkill, "the case lies in no plugin or skill", remedy)
        }
    }
}
