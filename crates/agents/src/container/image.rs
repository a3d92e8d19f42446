//! An image that is known to start, with all that its trials share.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use skilltrial_core::{
    AgentKind, Cancel, Code, Container, ImageSource, Mount, Problem, WorkingDir,
};

use super::engine::{self, Engine};
use super::own_program;
use crate::sandbox::Actor;
use crate::supervisor::Scratch;
use crate::{Agent, Host, Policy, Sandbox, files, kinds, process, quote};

const BUILD_TIMEOUT: Duration = Duration::from_secs(3600);
const USUAL_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

pub struct Image {
    /// Trials use the id, so that a tag which moves cannot change a run, and reuse notices a new image.
    pub id: String,
    pub(super) spec: Container,
    pub(super) engine: Engine,
    pub(super) own_program: Vec<Mount>,
    /// The image's `PATH`.
    pub(crate) path: String,
    pub(crate) working_dir: Option<PathBuf>,
    name: String,
    scratch: Scratch,
}

impl fmt::Debug for Image {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.id)
    }
}

impl Image {
    /// Finds or builds the image, and proves that a container of it starts. Nothing is pulled unasked.
    pub fn prepare(spec: &Container, host: &Host) -> Result<Arc<Self>, Problem> {
        if !cfg!(target_os = "linux") {
            return Err(
                Problem::error(Code::NoContainerEngine, "containers need a Linux host")
                    .remedy("use Linux"),
            );
        }
        let Some(source) = &spec.image else {
            return Err(
                Problem::error(Code::NoImage, "`driver: docker` names no image")
                    .remedy("set `sandbox.docker.image` or `dockerfile_path`"),
            );
        };
        if let Some(mount) = spec.mounts.iter().find(|mount| !mount.outside.exists()) {
            let message = format!(
                "{} is to be mounted, but is not there",
                mount.outside.display()
            );
            return Err(Problem::error(Code::MissingFile, message).remedy("correct `extra_mounts`"));
        }
        let engine = Engine::find(host)?;
        let scratch = Scratch::new(host).map_err(unusable)?;
        let (name, reference) = match source {
            ImageSource::Named(name) => (format!("the image {name}"), name.clone()),
            ImageSource::Dockerfile {
                path,
                args,
                secrets,
            } => {
                let options = args
                    .iter()
                    .map(|(name, value)| format!("--build-arg={name}={value}"));
                let options =
                    options.chain(secrets.iter().map(|secret| format!("--secret={secret}")));
                (
                    format!("the image of {}", path.display()),
                    build(&engine, path, options, &scratch, host)?,
                )
            }
        };
        let details = engine
            .run(["image", "inspect", &reference])
            .map_err(|why| {
                Problem::error(
                    Code::NoImage,
                    format!("{} does not have {name}: {why}", engine.name),
                )
                .remedy(format!(
                    "build it, or run `{} pull {}`",
                    engine.name,
                    quote(&reference)
                ))
            })?;
        let details = &serde_json::from_str::<Value>(&details).unwrap_or_default()[0];
        let mut variables = details["Config"]["Env"].as_array().into_iter().flatten();
        let path = variables
            .find_map(|entry| entry.as_str()?.strip_prefix("PATH="))
            .unwrap_or(USUAL_PATH);
        let working_dir = match &spec.working_dir {
            WorkingDir::Ours => None,
            WorkingDir::OfImage => details["Config"]["WorkingDir"].as_str().map(PathBuf::from),
            WorkingDir::At(folder) => Some(folder.clone()),
        };
        let image = Arc::new(Self {
            id: details["Id"].as_str().unwrap_or(&reference).to_owned(),
            spec: spec.clone(),
            own_program: own_program::mounts(host, scratch.path()).map_err(unusable)?,
            path: path.to_owned(),
            working_dir: working_dir.filter(|folder| folder.parent().is_some()),
            engine,
            name,
            scratch,
        });
        image.save_starting_files().and_then(|()| image.try_out(host)).map_err(|why| {
            Problem::error(Code::ContainerFailed, format!("a container of {} does not start: {why}", image.name))
                .remedy("the image needs /bin/sh and this machine's architecture, and limits that leave room")
        })?;
        Ok(image)
    }

    fn try_out(self: &Arc<Self>, host: &Host) -> Result<(), String> {
        let policy = Policy::in_container(self);
        let sandbox = Sandbox::new(host, policy).map_err(|error| error.to_string())?;
        process::probe(
            sandbox
                .command(Actor::Suite, "/bin/sh", Default::default())
                .args(["-c", ":"]),
        )
        .map(drop)
    }

    /// The workspace is mounted over the working directory, so what the image has there is copied out once.
    fn save_starting_files(&self) -> Result<(), String> {
        let Some(folder) = &self.working_dir else {
            return Ok(());
        };
        fs_err::create_dir(self.starting_files()).map_err(|error| error.to_string())?;
        let mount = Mount {
            outside: self.starting_files(),
            inside: "/sandbox/copy".into(),
            writable: true,
        };
        let script = r#"[ ! -d "$0" ] || cp -RPp "$0/." /sandbox/copy"#;
        let mut arguments = [vec!["run".to_owned()], self.engine.run_options()].concat();
        arguments.extend([
            super::running::mount_option(&mount),
            "--network=none".into(),
        ]);
        arguments.extend(
            [
                "--entrypoint=/bin/sh",
                &self.id,
                "-c",
                script,
                &folder.to_string_lossy(),
            ]
            .map(String::from),
        );
        self.engine.run(arguments).map(drop)
    }

    pub(super) fn starting_files(&self) -> PathBuf {
        self.scratch.path().join("working-dir")
    }

    /// The agent program of the image, signed in as the user's own would be. The builtin agent stays
    /// outside, and runs only its commands in the container.
    pub fn agent(
        &self,
        kind: AgentKind,
        model: Option<&str>,
        host: &Host,
    ) -> Result<Arc<dyn Agent>, Problem> {
        let Some(program) = kinds::program(kind) else {
            return crate::find(kind, model, host);
        };
        let seen_from_here = self.stand_in_for(program, host).map_err(unusable)?;
        let agent =
            crate::find(kind, model, &seen_from_here).map_err(|problem| match problem.code {
                Code::AgentMissing => Problem::error(
                    Code::AgentMissing,
                    format!("`{program}` does not run in {}", self.name),
                )
                .remedy("install it in the image, or pass --agent builtin"),
                _ => problem,
            })?;
        if agent
            .sign_in()
            .caveat
            .is_some_and(|caveat| caveat.code == Code::StoredLogin)
        {
            return Err(Problem::error(
                Code::StoredLogin,
                format!("your stored login to {kind} cannot be used in a container"),
            )
            .remedy(
                "put an API key or a token in the environment; for Claude Code, see `claude setup-token`",
            ));
        }
        Ok(agent)
    }

    /// A host on which `program` is the image's, so that its adapter learns the version that trials will run.
    fn stand_in_for(&self, program: &str, host: &Host) -> io::Result<Host> {
        let folder = files::make_folder(self.scratch.path(), Path::new("agents"))?;
        let options = self.engine.run_options().join(" ");
        let script = format!(
            "#!/bin/sh\nexec {} run {options} --network=none --env=HOME=/tmp --entrypoint={program} {} \"$@\"\n",
            self.engine.script(),
            quote(&self.id),
        );
        files::write_program(&folder.join(program), &script)?;
        let mut variables = host.variables().clone();
        variables.insert(
            "PATH".into(),
            format!(
                "{}:{}",
                folder.display(),
                host.variable("PATH").unwrap_or(USUAL_PATH)
            ),
        );
        Host::new(variables)
    }
}

/// Gives the new image's id.
fn build(
    engine: &Engine,
    dockerfile: &Path,
    options: impl Iterator<Item = String>,
    scratch: &Scratch,
    host: &Host,
) -> Result<String, Problem> {
    let id_file = scratch.path().join("image-id");
    let mut command = engine.command();
    // A build's secrets and proxies come from the user's variables.
    command
        .envs(host.variables())
        .arg("build")
        .args(options)
        .arg("--iidfile")
        .arg(&id_file);
    command
        .arg("--file")
        .arg(dockerfile)
        .arg(dockerfile.parent().unwrap_or(dockerfile));
    engine::finish(&mut command, BUILD_TIMEOUT, &Cancel::default()).map_err(|why| {
        Problem::error(
            Code::ImageBuildFailed,
            format!("{} does not build: {why}", dockerfile.display()),
        )
        .remedy(format!(
            "`{} build` in its folder shows the whole output",
            engine.name
        ))
    })?;
    Ok(fs_err::read_to_string(id_file)
        .map_err(unusable)?
        .trim()
        .to_owned())
}

fn unusable(error: io::Error) -> Problem {
    Problem::error(Code::ContainerFailed, error.to_string())
        .remedy("set TMPDIR to a folder that you can write to")
}
