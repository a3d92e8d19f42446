//! The builtin agent's tools. The file tools run in our own process, so they check every path themselves.

use std::io::Read;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::{Map, Value, json};
use skilltrial_core::{MockTool, ToolStatus};
use skilltrial_models::{ToolSpec, mock_mcp};

use super::dialog;
use crate::sandbox::{Access, Actor};
use crate::{AgentRequest, Area, Installed, Sandbox, files, process};

const MAX_FILE: u64 = 8 << 20;
const COMMAND_TIMEOUT: Duration = Duration::from_secs(300);

/// Each tool's name, description and text arguments.
const TOOLS: [(&str, &str, &[&str]); 5] = [
    (
        "Skill",
        "Loads the instructions of one of the listed skills.",
        &["skill"],
    ),
    (
        "Read",
        "Returns the text of a file, or the names in a folder.",
        &["file_path"],
    ),
    (
        "Write",
        "Creates or replaces a text file.",
        &["file_path", "content"],
    ),
    (
        "Edit",
        "Replaces the one place in a file where old_string occurs.",
        &["file_path", "old_string", "new_string"],
    ),
    (
        "Bash",
        "Runs a shell command in the working directory and returns its output.",
        &["command"],
    ),
];

/// A trial is offered every tool, granted or not, so that its choices do not depend on the isolation.
pub(super) fn offered(brief: &AgentRequest<'_>) -> Vec<ToolSpec> {
    let is_offered = |name: &str| match brief.answer_schema {
        Some(_) => brief.grants.allows(name),
        None => !brief.grants.disallowed.iter().any(|tool| tool == name),
    };
    let specs = TOOLS.into_iter().filter(|(name, ..)| is_offered(name)).map(
        |(name, description, arguments)| {
            let properties: Map<_, _> = arguments
                .iter()
                .map(|&name| (name.to_owned(), json!({"type": "string"})))
                .collect();
            let input_schema =
                json!({"type": "object", "properties": properties, "required": arguments});
            ToolSpec {
                name: name.to_owned(),
                description: description.to_owned(),
                input_schema,
            }
        },
    );
    let mocks = mocked(brief).map(|(name, tool)| ToolSpec {
        name,
        description: tool.description.clone(),
        input_schema: tool.input_schema.clone(),
    });
    let extras = brief
        .user
        .map(|_| dialog::question_tool())
        .into_iter()
        .chain(mocks);
    specs
        .chain(extras.filter(|tool| is_offered(&tool.name)))
        .collect()
}

/// Mocks answer in our own process, since they are nothing but data.
fn mocked<'a>(brief: &AgentRequest<'a>) -> impl Iterator<Item = (String, &'a MockTool)> {
    brief
        .settings
        .mocks
        .iter()
        .flat_map(|server| server.tool_names().zip(&server.tools))
}

pub(super) fn instructions(skill: &Installed) -> String {
    format!(
        "This skill's files are in {}\n\n{}",
        skill.dir.display(),
        skill.skill.text
    )
}

pub(super) struct Tools<'a> {
    pub brief: &'a AgentRequest<'a>,
    pub sandbox: &'a Sandbox<'a>,
    /// Moved on by the time that the user takes.
    pub started: Instant,
}

type Failure = (ToolStatus, String);

fn error(message: impl ToString) -> Failure {
    (ToolStatus::Error, message.to_string())
}

impl<'a> Tools<'a> {
    pub fn time_left(&self) -> Duration {
        self.brief.timeout.saturating_sub(self.started.elapsed())
    }

    pub fn skill(&self, name: &str) -> Option<&'a Installed> {
        self.brief
            .skills
            .iter()
            .find(|it| it.skill.answers_to(name) || it.listed_names().iter().any(|it| it == name))
    }

    pub fn offers(&self, name: &str) -> bool {
        offered(self.brief).iter().any(|tool| tool.name == name)
    }

    pub fn call(&self, name: &str, input: &Value) -> (ToolStatus, String) {
        self.dispatch(name, input)
            .map_or_else(|failure| failure, |output| (ToolStatus::Ok, output))
    }

    fn dispatch(&self, name: &str, input: &Value) -> Result<String, Failure> {
        if !self.offers(name) {
            return Err(error(format!("There is no tool called {name}.")));
        }
        if let Some((_, tool)) = mocked(self.brief).find(|(mocked, _)| mocked == name) {
            return mock_mcp::call(tool, input).map_err(error);
        }
        let text = |key: &str| {
            input[key]
                .as_str()
                .ok_or_else(|| error(format!("`{key}` must be a string.")))
        };
        match name {
            "Skill" => {
                let skill = self
                    .skill(text("skill")?)
                    .filter(|it| it.skill.model_invocable);
                skill
                    .map(instructions)
                    .ok_or_else(|| error("There is no such skill."))
            }
            "Read" => self.read(text("file_path")?),
            "Write" => self.write(text("file_path")?, text("content")?),
            "Edit" => {
                let (path, old) = (text("file_path")?, text("old_string")?);
                let content = self.read(path)?;
                match content.matches(old).count() {
                    1 => self.write(path, &content.replacen(old, text("new_string")?, 1)),
                    found => Err(error(format!("old_string occurs {found} times, not once."))),
                }
            }
            _ => self.bash(text("command")?),
        }
    }

    /// The real place of a path, which must be in the trial's own folders once links are followed.
    fn locate(&self, path: &str, to_write: bool) -> Result<PathBuf, Failure> {
        let outside = || {
            (
                ToolStatus::Denied,
                format!("{path} is outside the working directory."),
            )
        };
        let wanted = self.sandbox.inside(Area::Workspace).join(path);
        let lent = if to_write {
            &[]
        } else {
            self.brief.settings.readable_dirs.as_slice()
        };
        let place = self.sandbox.to_outside(&wanted).unwrap_or(wanted);
        let existing = place
            .ancestors()
            .find(|it| it.symlink_metadata().is_ok())
            .ok_or_else(outside)?;
        let mut real = existing.canonicalize().map_err(error)?;
        real.extend(place.strip_prefix(existing).map_err(error)?);
        let is_own = Area::ALL
            .iter()
            .any(|&area| real.starts_with(self.sandbox.outside(area)));
        if is_own || lent.iter().any(|dir| real.starts_with(dir)) {
            Ok(real)
        } else {
            Err(outside())
        }
    }

    fn read(&self, path: &str) -> Result<String, Failure> {
        let real = self.locate(path, false)?;
        let unreadable = |cause: std::io::Error| error(format!("Cannot read {path}: {cause}"));
        let found = real.metadata().map_err(unreadable)?;
        if found.is_dir() {
            let entries = real.read_dir().map_err(unreadable)?.flatten();
            let mut names: Vec<_> = entries
                .map(|entry| entry.file_name().to_string_lossy().into_owned())
                .collect();
            names.sort();
            return Ok(names.join("\n"));
        }
        if !found.is_file() || found.len() > MAX_FILE {
            return Err(error(format!(
                "{path} is not a text file of at most {} MB.",
                MAX_FILE >> 20
            )));
        }
        let mut content = String::new();
        std::fs::File::open(real)
            .and_then(|mut file| file.read_to_string(&mut content))
            .map_err(unreadable)?;
        Ok(content)
    }

    fn write(&self, path: &str, content: &str) -> Result<String, Failure> {
        let real = self.locate(path, true)?;
        if real.is_dir() {
            return Err(error(format!("{path} is a folder.")));
        }
        let written = if real.is_file() {
            std::fs::write(&real, content)
        } else {
            files::write_into(
                self.sandbox.root(),
                real.strip_prefix(self.sandbox.root()).map_err(error)?,
                content,
            )
        };
        written.map_err(|cause| error(format!("Cannot write {path}: {}", cause.kind())))?;
        Ok(format!("Wrote {path}."))
    }

    fn bash(&self, script: &str) -> Result<String, Failure> {
        if !self.brief.grants.allows("Bash") {
            return Err((
                ToolStatus::Denied,
                "Shell commands are not permitted here.".to_owned(),
            ));
        }
        let shell = self
            .sandbox
            .host
            .program("bash")
            .unwrap_or_else(|| "/bin/sh".into());
        let mut command = self.sandbox.command(Actor::Model, shell, Access::default());
        let timeout = self.time_left().min(COMMAND_TIMEOUT);
        let output = process::output(command.args(["-c", script]), timeout, self.brief.cancel)
            .map_err(error)?
            .map_err(|fault| (ToolStatus::Unfinished, fault.detail))?;
        let text = output.stdout + &output.stderr;
        match output.exit_code {
            Some(0) => Ok(text),
            Some(code) => Err(error(format!("Exit code {code}\n{text}"))),
            None => Err(error(format!(
                "Timed out after {} s\n{text}",
                timeout.as_secs()
            ))),
        }
    }
}
