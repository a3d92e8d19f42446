//! A case's settings: its agent, its workspace and what it installs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use skilltrial_core::{AgentSettings, Code, Install, Script, Severity, User, Workspace};

use crate::document::Node;
use crate::fields::{Field, Fields};
use crate::problems::quote;
use crate::skills::has_manifest;
use crate::{paths, user};

const SCAFFOLD_SECONDS: u64 = 300;

/// Tools that only the person who runs the suite can grant.
const UNGRANTABLE: [&str; 5] = ["Bash", "PowerShell", "WebFetch", "WebSearch", "mcp__"];

/// The places where a setting may stand. `prompt.md` wins.
pub struct CaseSettings<'a> {
    /// The frontmatter of `prompt.md`.
    pub page: Option<Fields<'a>>,
    /// The top level of `case.yaml`.
    pub top: Fields<'a>,
    /// The `execution` block of `case.yaml`.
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

    /// The `body` of `prompt.md`, or else `execution.prompt`.
    pub fn prompt(&self, body: Option<&'a Node>) -> Option<Field<'a>> {
        let stated = self
            .execution
            .as_ref()
            .and_then(|execution| execution.get("prompt"));
        if let Some(body) = body {
            return Some(self.top.field.reader.field("prompt", body));
        }
        stated.or_else(|| {
            self.top.field.reject(
                Code::MissingKey,
                "the case has no prompt",
                "Write it in prompt.md, or under `execution.prompt`.",
            )
        })
    }

    pub fn user(&self) -> Option<Arc<User>> {
        let in_page = self
            .page
            .as_ref()
            .and_then(|page| user::of_case(page, None));
        let in_top = user::of_case(&self.top, None);
        in_page.or(in_top)
    }

    pub fn report_unknown_keys(&self) {
        if let Some(page) = &self.page {
            page.report_unknown(Severity::Error);
        }
        if let Some(execution) = &self.execution {
            execution.report_unknown(Severity::Warning);
        }
        self.top.report_unknown(Severity::Warning);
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

fn variable(entry: Field) -> Option<(String, String)> {
    let is_name_part = |c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_';
    if entry.name.starts_with("EVAL_") && entry.name.chars().all(is_name_part) {
        return Some((entry.name.to_owned(), entry.text()?));
    }
    let message = format!("a case cannot set {}", quote(entry.name));
    entry.reject(Code::BadValue, message, "Name it like `EVAL_MODE`.")
}

/// Reads the `context` block, two of whose keys are settings of the agent.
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
    if reader.request.skill.is_some() {
        return Some(reader.given.clone());
    }
    let ancestors = reader.neighbourhood.project_ancestors(paths::parent(file));
    let owner = ancestors.into_iter().find(|folder| {
        has_manifest(folder) || paths::is_skill(folder) || folder.join("skills").is_dir()
    });
    match owner {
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
