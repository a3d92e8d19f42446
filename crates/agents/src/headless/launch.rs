//! One start of an agent program, and the parts of setting it up that all of them need.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use skilltrial_core::text::shell_quote;
use skilltrial_core::{SlashCommand, Unmeasured};
use skilltrial_files as files;
use skilltrial_models::ASK_FOR_OBJECT;

use super::tool_names::ToolName;
use crate::credentials::{Credentials, Variables, link_into};
use crate::installation::Installation;
use crate::{AgentRequest, AgentSpec, Area, Installed, Sandbox};

/// How to start the program for one message.
#[derive(Default)]
pub(crate) struct Launch {
    pub arguments: Vec<String>,
    pub variables: Variables,
    /// A prompt goes by standard input, where no length limit or leading dash can harm it.
    pub input: String,
    /// Files of the user's that the program reads.
    pub readable: Vec<PathBuf>,
    /// The skill that these arguments load, where the program would not report it.
    pub explicit_skill: Option<String>,
}

impl Launch {
    pub fn arguments(&mut self, arguments: &[&str]) {
        for &argument in arguments {
            self.arguments.push(argument.to_owned());
        }
    }

    /// Adds `--flag=value`, if there is a value.
    pub fn option(&mut self, flag: &str, value: Option<&str>) {
        if let Some(value) = value {
            self.arguments.push(format!("{flag}={value}"));
        }
    }

    pub fn set(&mut self, variable: &str, value: impl Into<String>) {
        self.variables.insert(variable.to_owned(), value.into());
    }

    /// The program in its sandbox and with its environment, but without its arguments.
    pub(super) fn command(
        &self,
        installation: &Installation,
        credentials: &Credentials,
        sandbox: &Sandbox<'_>,
    ) -> Result<Command, Unmeasured> {
        let readable = [&installation.readable[..], &self.readable].concat();
        let mut command = credentials.command(sandbox, &installation.program, readable)?;
        command.envs(&self.variables);
        Ok(command)
    }
}

/// What an adapter makes a [`Launch`] from.
pub(crate) struct LaunchContext<'a> {
    pub(super) spec: &'static AgentSpec,
    pub request: &'a AgentRequest<'a>,
    pub sandbox: &'a Sandbox<'a>,
    /// The request's prompt, or a follow-up message.
    pub prompt: &'a str,
    /// The session that a follow-up resumes.
    pub session: Option<&'a str>,
}

/// A skill that a prompt calls as `/name`.
pub(crate) struct ExplicitSkill<'a> {
    pub name: &'a str,
    /// The prompt after the name.
    pub rest: &'a str,
}

impl LaunchContext<'_> {
    /// Whether the agent serves a model role, such as the judge. It then gets only the granted
    /// tools, and no skills.
    pub fn is_role(&self) -> bool {
        self.request.answer_schema.is_some()
    }

    /// Whether the model may use a tool. A harmless one needs no grant, except in a role.
    pub fn permits(&self, tool: &ToolName) -> bool {
        let grants = self.request.grants;
        grants.allows(tool.common)
            || (tool.is_harmless() && !self.is_role() && !grants.forbids(tool.common))
    }

    /// A path in one of the trial's folders, as the program sees it.
    pub fn path(&self, area: Area, relative: &str) -> String {
        let joined = self.sandbox.inside(area).join(relative);
        // An empty `relative` would otherwise leave a slash at the end.
        let path: PathBuf = joined.components().collect();
        path.to_string_lossy().into_owned()
    }

    /// Writes a file of the program's configuration, and gives its path.
    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> io::Result<String> {
        let folder = self.sandbox.outside(Area::Config);
        files::write_into(&folder, Path::new(relative), content)?;
        Ok(self.path(Area::Config, relative))
    }

    /// The suite's or the role's system prompt. None of these programs enforces a schema, so the
    /// prompt asks for it.
    pub fn system_prompt(&self) -> Option<String> {
        let own = self.request.settings.system_prompt.clone();
        let Some(schema) = self.request.answer_schema else {
            return own;
        };
        Some(match own {
            Some(own) => format!("{own}\n\n{ASK_FOR_OBJECT}{schema}"),
            None => format!("{ASK_FOR_OBJECT}{schema}"),
        })
    }

    pub fn explicit_skill(&self) -> Option<ExplicitSkill<'_>> {
        let command = SlashCommand::parse(self.prompt)?;
        let name = command.skill_name()?;
        let is_called = |it: &&Installed| it.skill.name == name || it.folder == name;
        Some(ExplicitSkill {
            name: &self.request.skills.iter().find(is_called)?.skill.name,
            rest: command.rest,
        })
    }

    /// Writes the images of the first message into one of the trial's folders, and gives their paths.
    pub fn write_images(&self, area: Area) -> io::Result<Vec<String>> {
        let mut paths = Vec::new();
        if self.is_follow_up() {
            return Ok(paths);
        }
        for (number, image) in (1..).zip(self.request.images) {
            let extension = image.media_type.rsplit('/').next().unwrap_or("png");
            let name = format!("attached-{number}.{extension}");
            files::write_into(&self.sandbox.outside(area), Path::new(&name), &image.bytes)?;
            paths.push(self.path(area, &name));
        }
        Ok(paths)
    }

    /// Gathers all the skills in one folder, and gives its path. These programs do not load Claude
    /// Code's plugins, so a plugin's skills are linked in, which keeps them beside the files that
    /// they share.
    pub fn gather_skills(&self) -> io::Result<String> {
        let area = self.sandbox.outside(Area::Skills);
        let relative = Path::new(self.spec.skills_folder);
        let folder = self.sandbox.inside(Area::Skills).join(relative);
        for skill in self.request.skills {
            if !skill.dir.starts_with(&folder) {
                link_into(&area, &relative.join(&skill.folder), &skill.dir)?;
            }
        }
        if !self.is_follow_up()
            && let Ok(plugins) = area.join("plugins").read_dir()
        {
            // Codex would put the name in a plugin's manifest before the names of its skills.
            for plugin in plugins {
                files::remove(&plugin?.path().join(".claude-plugin"))?;
            }
        }
        Ok(self.path(Area::Skills, self.spec.skills_folder))
    }

    /// Makes the skills appear at `place`, in the area where the program looks for its user's own.
    pub fn link_skills(&self, area: Area, place: &str) -> io::Result<()> {
        let skills = self.gather_skills()?;
        link_into(
            &self.sandbox.outside(area),
            Path::new(place),
            Path::new(&skills),
        )
    }

    /// Under `network: false`, gives the program a `bash` that has no network. The program itself
    /// needs one, to reach its model.
    pub fn use_offline_shell(&self, launch: &mut Launch) -> io::Result<()> {
        let Some(offline) = self.sandbox.offline_shell_prefix() else {
            return Ok(());
        };
        let search_path = self
            .sandbox
            .environment()
            .remove("PATH")
            .unwrap_or_default();
        let quoted = shell_quote(&search_path);
        let script = format!("#!/bin/sh\nPATH={quoted} exec {offline} bash \"$@\"\n");
        launch.set("SHELL", self.write("offline/bash", script)?);
        let folder = self.path(Area::Config, "offline");
        launch.set("PATH", format!("{folder}:{search_path}"));
        files::make_executable(&self.sandbox.outside(Area::Config).join("offline/bash"))
    }

    fn is_follow_up(&self) -> bool {
        self.session.is_some()
    }
}
