//! What a trial starts with. A stimulus adds to its suite's environment, and either may name one
//! from `.vally.yaml`.

use std::path::{Path, PathBuf};

use skilltrial_core::{AgentSettings, Code, Input, Script, Workspace, WorkspacePath};

use super::values;
use crate::document::{self, Node};
use crate::fields::{Field, Fields};
use crate::problems::{quote, suggest};
use crate::reader::Reader;
use crate::skills::offered;
use crate::{copilot_suite, paths, project_files};

pub const GRADER_FILES_REMEDY: &str =
    "Give the files under `environment.files`, where the agent sees them too.";
const PROJECT_FILE: &str = ".vally.yaml";
const COMMAND_SECONDS: u64 = 60;

/// The surroundings of a suite's file.
pub struct Project {
    /// The nearest `.vally.yaml`.
    pub file: Option<PathBuf>,
    /// The suite's file and the suites beside it, which a copy of their folder must not bring.
    suites: Vec<PathBuf>,
}

impl Project {
    pub fn around(suite: &Path, reader: &Reader) -> Self {
        let folder = paths::parent(suite);
        let ancestors = reader.neighbourhood.project_ancestors(folder);
        let mut files = ancestors.iter().map(|above| above.join(PROJECT_FILE));
        let mut suites = paths::children(folder);
        suites.retain(|path| {
            let is_yaml = matches!(paths::extension(path).as_str(), "yaml" | "yml");
            path == suite || (is_yaml && paths::stem(path).split('.').any(|part| part == "eval"))
        });
        Self {
            file: files.find(|file| file.is_file()),
            suites,
        }
    }

    fn environment(&self, name: Field) -> Option<Node> {
        let written = name.nonblank()?;
        let message = format!(
            "no {PROJECT_FILE} above this file has the environment {}",
            quote(written)
        );
        let root = match &self.file {
            Some(file) => Some(document::load(file, &name.reader.problems)?),
            None => None,
        };
        let Some(all) = root.as_ref().and_then(|root| root.find("environments")) else {
            let remedy = format!("Add it under `environments` in {PROJECT_FILE}.");
            return name.reject(Code::BadValue, message, remedy);
        };
        let names = Vec::from_iter(all.entries().iter().map(|(name, _)| &**name));
        let found = all.get(written).cloned();
        found.or_else(|| name.reject(Code::BadValue, message, suggest(written, &names)))
    }
}

#[derive(Clone, Default)]
pub struct Environment {
    /// The folders of the skills, if any are listed.
    pub skills: Option<Vec<PathBuf>>,
    pub agent: AgentSettings,
    inputs: Vec<Input>,
    commands: Vec<String>,
    command_seconds: Option<u64>,
}

impl Environment {
    /// This environment, with that of a suite or a stimulus added.
    pub fn with(&self, owner: &Fields, project: &Project) -> Self {
        let mut merged = self.clone();
        let Some(field) = owner.at_most_one(&["agent_environment", "environment"]) else {
            return merged;
        };
        let node = match field.node.as_str() {
            Some(_) => project.environment(field),
            None => Some(field.node.clone()),
        };
        if let Some(node) = node {
            field.reader.field(field.name, &node).strictly(|fields| {
                merged.add(fields, project);
                Some(())
            });
        }
        merged
    }

    fn add(&mut self, fields: &Fields, project: &Project) {
        if let Some(list) = fields.get("skills") {
            let listed = list.items().filter_map(skill_folders).flatten();
            self.skills.get_or_insert_default().extend(listed);
        }
        if let Some(repository) = fields.read("git", repository) {
            self.inputs
                .retain(|input| !matches!(input, Input::Repo { .. }));
            self.inputs.insert(0, repository);
        }
        let read_file = |entry: Field| entry.strictly(|file| starting_file(file, project));
        self.inputs.extend(fields.each("files", read_file));
        let inherited = self.commands.clone();
        let commands = fields.texts("commands").into_iter();
        self.commands
            .extend(commands.filter(|it| !inherited.contains(it)));
        self.command_seconds = fields
            .read("commandTimeout", values::seconds)
            .or(self.command_seconds);
        if let Some(servers) = fields.get("mcpServers") {
            self.agent
                .mcp_servers
                .extend(copilot_suite::servers(servers));
        }
        if let Some(variables) = fields.get("env") {
            self.agent.env.extend(variables.text_map());
        }
    }

    pub fn workspace(&self) -> Workspace {
        let script = |command: &String| Script {
            command: command.clone(),
            timeout_seconds: self.command_seconds.unwrap_or(COMMAND_SECONDS),
            required: true,
        };
        Workspace {
            inputs: self.inputs.clone(),
            setup: self.commands.iter().map(script).collect(),
            ..Workspace::default()
        }
    }
}

fn skill_folders(entry: Field) -> Option<Vec<PathBuf>> {
    let installs = entry.reader.catalog.installs(&entry.existing_path()?);
    let installs = entry
        .reader
        .problems
        .ok(installs.map_err(|it| it.at(entry.source())))?;
    Some(offered(&installs).map(|skill| skill.dir.clone()).collect())
}

fn starting_file(file: &Fields, project: &Project) -> Option<Input> {
    if let Some(root) = file.get("dest_root")
        && root.node.as_str() != Some("workdir")
    {
        root.unsupported(GRADER_FILES_REMEDY);
    }
    let to = file.need("dest", Field::workspace_path);
    let from = file.need("src", |src| project_files::find(src, &[src.folder()]))?;
    Some(project_files::copy(from, to?, &project.suites))
}

fn repository(field: Field) -> Option<Input> {
    field.strictly(|git| {
        git.allow(&["type", "shallow", "timeout"]);
        git.refuse(&["sparse"], "Remove it, to check out the whole repository.");
        let commit = git.read("ref", Field::text);
        let url = match git
            .at_most_one(&["url", "source"])
            .or_else(|| git.missing("url"))?
        {
            source if source.name == "source" => {
                let folder = project_files::find(source, &[source.folder()])?;
                folder.to_string_lossy().into_owned()
            }
            url => url.nonblank()?.to_owned(),
        };
        let to = WorkspacePath::default();
        Some(Input::Repo { to, url, commit })
    })
}
