//! One start of an agent program, and the parts of setting it up that all of them need.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use skilltrial_core::Unmeasured;
use skilltrial_models::{ASK_FOR_OBJECT, Image};

use super::{Credentials, Installation, Variables};
use crate::credentials::link_into;
use crate::{AgentRequest, Area, Installed, Sandbox, files, quote};

pub(super) const SKILLS_FOLDER: &str = "skills";

/// One message for the program.
pub(crate) struct Call<'a> {
    pub brief: &'a AgentRequest<'a>,
    pub sandbox: &'a Sandbox<'a>,
    pub prompt: &'a str,
    /// Present for a follow-up.
    pub session: Option<&'a str>,
}

#[derive(Default)]
pub(crate) struct Launch {
    pub arguments: Vec<String>,
    pub variables: Variables,
    /// A prompt goes by standard input, where no length limit or leading dash can harm it.
    pub input: String,
    /// Files of the user's that it reads.
    pub readable: Vec<PathBuf>,
    /// The skill that these arguments load, where the program would not report it.
    pub explicit_skill: Option<String>,
}

impl Launch {
    pub fn arguments(&mut self, arguments: &[&str]) {
        self.arguments
            .extend(arguments.iter().map(|&argument| argument.to_owned()));
    }

    /// `--flag=value`, if there is a value.
    pub fn option(&mut self, flag: &str, value: Option<&str>) {
        self.arguments
            .extend(value.map(|value| format!("{flag}={value}")));
    }

    pub fn set(&mut self, variable: &str, value: impl Into<String>) {
        self.variables.insert(variable.to_owned(), value.into());
    }

    /// Without its arguments.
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

impl Call<'_> {
    /// Whether it serves a model role, such as the judge, and so gets only the granted tools and no skills.
    pub fn is_role(&self) -> bool {
        self.brief.answer_schema.is_some()
    }

    /// A path in one of the trial's folders, as the program sees it.
    pub fn path(&self, area: Area, relative: &str) -> String {
        let path: PathBuf = self
            .sandbox
            .inside(area)
            .join(relative)
            .components()
            .collect();
        path.to_string_lossy().into_owned()
    }

    /// Writes a file of the program's configuration, and gives its path.
    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> io::Result<String> {
        files::write_into(
            &self.sandbox.outside(Area::Config),
            Path::new(relative),
            content,
        )?;
        Ok(self.path(Area::Config, relative))
    }

    /// The suite's or the role's system prompt. None of these programs enforces a schema, so it is asked for.
    pub fn system_prompt(&self) -> Option<String> {
        let asked = self
            .brief
            .answer_schema
            .map(|schema| format!("{ASK_FOR_OBJECT}{schema}"));
        self.brief
            .settings
            .system_prompt
            .iter()
            .cloned()
            .chain(asked)
            .reduce(|own, asked| format!("{own}\n\n{asked}"))
    }

    /// The skill that the prompt calls as `/name`, and the rest of the prompt.
    pub fn explicit_skill(&self) -> Option<(&Installed, &str)> {
        let command = self.prompt.trim_start().strip_prefix('/')?;
        let (called, rest) = command
            .split_once(char::is_whitespace)
            .unwrap_or((command, ""));
        let name = called.rsplit(':').next()?;
        Some((
            self.brief
                .skills
                .iter()
                .find(|it| it.skill.name == name || it.folder == name)?,
            rest,
        ))
    }

    /// Writes the prompt's images into one of the trial's folders, and gives their paths.
    pub fn write_images(&self, area: Area) -> io::Result<Vec<String>> {
        let images = self.brief.images.iter().filter(|_| self.session.is_none());
        let write = |(number, image): (u32, &Image)| {
            let name = format!(
                "attached-{number}.{}",
                image.media_type.rsplit('/').next().unwrap_or("png")
            );
            files::write_into(&self.sandbox.outside(area), Path::new(&name), &image.bytes)?;
            Ok(self.path(area, &name))
        };
        (1..).zip(images).map(write).collect()
    }

    /// Gathers all the skills in one folder, and gives its path. These programs do not load Claude Code's
    /// plugins, so a plugin's skills are linked in, which keeps them beside the files that they share.
    pub fn gather_skills(&self) -> io::Result<String> {
        let area = self.sandbox.outside(Area::Skills);
        let folder = self.sandbox.inside(Area::Skills).join(SKILLS_FOLDER);
        for skill in self
            .brief
            .skills
            .iter()
            .filter(|it| !it.dir.starts_with(&folder))
        {
            link_into(
                &area,
                &Path::new(SKILLS_FOLDER).join(&skill.folder),
                &skill.dir,
            )?;
        }
        // Codex would put the name in a manifest before those of the skills.
        for plugin in area
            .join("plugins")
            .read_dir()
            .into_iter()
            .flatten()
            .filter(|_| self.session.is_none())
        {
            files::remove(&plugin?.path().join(".claude-plugin"))?;
        }
        Ok(self.path(Area::Skills, SKILLS_FOLDER))
    }

    /// Makes the skills appear at `place`, in the area where the program looks for its user's own.
    pub fn link_skills(&self, area: Area, place: &str) -> io::Result<()> {
        link_into(
            &self.sandbox.outside(area),
            Path::new(place),
            Path::new(&self.gather_skills()?),
        )
    }

    /// Under `network: false`, gives the program a `bash` that has no network. It needs one itself.
    pub fn cut_shell_off(&self, launch: &mut Launch) -> io::Result<()> {
        let sandbox = self.sandbox;
        let Some(offline) = sandbox.offline_shell_prefix() else {
            return Ok(());
        };
        let path = sandbox.environment().remove("PATH").unwrap_or_default();
        let search = quote(&path);
        let script = format!("#!/bin/sh\nPATH={search} exec {offline} bash \"$@\"\n");
        launch.set("SHELL", self.write("offline/bash", script)?);
        launch.set(
            "PATH",
            format!("{}:{path}", self.path(Area::Config, "offline")),
        );
        files::make_executable(&sandbox.outside(Area::Config).join("offline/bash"))
    }
}
