//! Runs the builtin agent's tools. The file tools run in our own process, so they check every path
//! themselves.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use serde_json::Value;
use skilltrial_core::ToolStatus;
use skilltrial_models::mock_mcp;

use super::tool_specs;
use crate::sandbox::{Access, Actor};
use crate::{AgentRequest, Area, Installed, Sandbox, process};

const MAX_FILE: u64 = 8 << 20;
const COMMAND_TIMEOUT: Duration = Duration::from_secs(300);

pub(super) struct Tools<'a> {
    pub request: &'a AgentRequest<'a>,
    pub sandbox: &'a Sandbox<'a>,
}

/// A call that did not succeed, and what the model is told of it.
pub(super) struct ToolFailure {
    pub status: ToolStatus,
    pub message: String,
}

impl ToolFailure {
    pub fn error(message: impl ToString) -> Self {
        Self::new(ToolStatus::Error, message)
    }

    fn new(status: ToolStatus, message: impl ToString) -> Self {
        Self {
            status,
            message: message.to_string(),
        }
    }
}

type CallResult = Result<String, ToolFailure>;

impl<'a> Tools<'a> {
    pub fn call(&self, tool: &str, input: &Value, time_left: Duration) -> CallResult {
        if !self.offers(tool) {
            return Err(ToolFailure::error(format!(
                "There is no tool called {tool}."
            )));
        }
        // Mocks answer in our own process, since they are nothing but data.
        if let Some((_, mock)) = tool_specs::mocked(self.request).find(|(name, _)| name == tool) {
            return mock_mcp::call(mock, input).map_err(ToolFailure::error);
        }
        let text = |key: &str| {
            let missing = || ToolFailure::error(format!("`{key}` must be a string."));
            input[key].as_str().ok_or_else(missing)
        };
        match tool {
            "Skill" => self.load(text("skill")?),
            "Read" => self.read(text("file_path")?),
            "Write" => self.write(text("file_path")?, text("content")?),
            "Edit" => self.edit(text("file_path")?, text("old_string")?, text("new_string")?),
            _ => self.bash(text("command")?, time_left.min(COMMAND_TIMEOUT)),
        }
    }

    pub fn offers(&self, tool: &str) -> bool {
        let offered = tool_specs::offered(self.request);
        offered.iter().any(|spec| spec.name == tool)
    }

    pub fn skill(&self, name: &str) -> Option<&'a Installed> {
        self.request.skills.iter().find(|installed| {
            installed.skill.answers_to(name) || installed.listed_names().iter().any(|it| it == name)
        })
    }

    fn load(&self, name: &str) -> CallResult {
        match self.skill(name) {
            Some(installed) if installed.skill.model_invocable => Ok(instructions(installed)),
            _ => Err(ToolFailure::error("There is no such skill.")),
        }
    }

    fn read(&self, path: &str) -> CallResult {
        let real = self.locate(path, &self.request.settings.readable_dirs)?;
        let unreadable =
            |cause: io::Error| ToolFailure::error(format!("Cannot read {path}: {cause}"));
        let metadata = real.metadata().map_err(unreadable)?;
        if metadata.is_dir() {
            return list(&real).map_err(unreadable);
        }
        if !metadata.is_file() || metadata.len() > MAX_FILE {
            let megabytes = MAX_FILE >> 20;
            let message = format!("{path} is not a text file of at most {megabytes} MB.");
            return Err(ToolFailure::error(message));
        }
        fs::read_to_string(real).map_err(unreadable)
    }

    fn write(&self, path: &str, content: &str) -> CallResult {
        let real = self.locate(path, &[])?;
        if real.is_dir() {
            return Err(ToolFailure::error(format!("{path} is a folder.")));
        }
        let written = if real.is_file() {
            fs::write(&real, content)
        } else {
            let root = self.sandbox.root();
            let relative = real.strip_prefix(root).map_err(ToolFailure::error)?;
            skilltrial_files::write_into(root, relative, content)
        };
        match written {
            Ok(()) => Ok(format!("Wrote {path}.")),
            Err(cause) => Err(ToolFailure::error(format!(
                "Cannot write {path}: {}",
                cause.kind()
            ))),
        }
    }

    fn edit(&self, path: &str, old: &str, new: &str) -> CallResult {
        let content = self.read(path)?;
        let found = content.matches(old).count();
        if found != 1 {
            let message = format!("old_string occurs {found} times, not once.");
            return Err(ToolFailure::error(message));
        }
        self.write(path, &content.replacen(old, new, 1))
    }

    fn bash(&self, script: &str, timeout: Duration) -> CallResult {
        if !self.request.grants.allows("Bash") {
            let message = "Shell commands are not permitted here.";
            return Err(ToolFailure::new(ToolStatus::Denied, message));
        }
        let shell = self.sandbox.host.program("bash");
        let shell = shell.unwrap_or_else(|| "/bin/sh".into());
        let mut command = self.sandbox.command(Actor::Model, shell, Access::default());
        let output = process::output(command.args(["-c", script]), timeout, self.request.cancel)
            .map_err(ToolFailure::error)?
            .map_err(|fault| ToolFailure::new(ToolStatus::Unfinished, fault.detail))?;
        let text = output.stdout + &output.stderr;
        let failure = match output.exit_code {
            Some(0) => return Ok(text),
            Some(code) => format!("Exit code {code}"),
            None => format!("Timed out after {} s", timeout.as_secs()),
        };
        Err(ToolFailure::error(format!("{failure}\n{text}")))
    }

    /// The real place of a path. Once links are followed, it must be in one of the trial's own
    /// folders or of `other_folders`.
    fn locate(&self, path: &str, other_folders: &[PathBuf]) -> Result<PathBuf, ToolFailure> {
        let outside = || {
            let message = format!("{path} is outside the working directory.");
            ToolFailure::new(ToolStatus::Denied, message)
        };
        let wanted = self.sandbox.inside(Area::Workspace).join(path);
        let place = self.sandbox.to_outside(&wanted).unwrap_or(wanted);
        let existing = place
            .ancestors()
            .find(|it| it.symlink_metadata().is_ok())
            .ok_or_else(outside)?;
        let mut real = existing.canonicalize().map_err(ToolFailure::error)?;
        real.extend(place.strip_prefix(existing).map_err(ToolFailure::error)?);
        let own_folders = Area::ALL.map(|area| self.sandbox.outside(area));
        let mut folders = own_folders.iter().chain(other_folders);
        if folders.any(|folder| real.starts_with(folder)) {
            Ok(real)
        } else {
            Err(outside())
        }
    }
}

/// What the model is given when a skill loads.
pub(super) fn instructions(installed: &Installed) -> String {
    let folder = installed.dir.display().to_string();
    // Claude Code fills this in, and skills that were written for it run their scripts through it.
    let text = installed.skill.text.replace("${CLAUDE_SKILL_DIR}", &folder);
    format!("This skill's files are in {folder}\n\n{text}")
}

fn list(folder: &Path) -> io::Result<String> {
    let mut names = Vec::new();
    for entry in folder.read_dir()?.flatten() {
        names.push(entry.file_name().to_string_lossy().into_owned());
    }
    names.sort();
    Ok(names.join("\n"))
}
