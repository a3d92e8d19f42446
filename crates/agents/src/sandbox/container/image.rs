//! An image that is known to start, with all that its trials share.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use skilltrial_core::text::shell_quote;
use skilltrial_core::{Cancel, Code, Container, ImageSource, Mount, Problem, WorkingDir};
use skilltrial_files as files;

use super::engine::{self, ContainerEngine, mount_option};
use super::own_program;
use crate::sandbox::{Access, Actor, Policy, Sandbox};
use crate::supervisor::Scratch;
use crate::{Host, process};

const BUILD_TIMEOUT: Duration = Duration::from_secs(3600);
const USUAL_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

pub struct ContainerImage {
    /// Trials use the id, so a tag that moves cannot change a run, and reuse notices a new image.
    pub id: String,
    /// What messages call it.
    pub(crate) name: String,
    pub(super) spec: Container,
    pub(super) engine: ContainerEngine,
    /// The mounts that make this binary work in its containers.
    pub(super) own_program: Vec<Mount>,
    /// The image's `PATH`.
    pub(crate) path: String,
    /// Where the workspace is mounted, if not in our usual place.
    pub(crate) working_dir: Option<PathBuf>,
    scratch: Scratch,
}

impl fmt::Debug for ContainerImage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.id)
    }
}

impl ContainerImage {
    /// Finds or builds the image, and proves that a container of it starts. It is never pulled.
    pub fn prepare(spec: &Container, host: &Host) -> Result<Arc<Self>, Problem> {
        let source = usable_source(spec)?;
        let engine = ContainerEngine::find(host)?;
        let scratch = Scratch::new(host).map_err(unusable_temp_dir)?;
        let (name, reference) = match source {
            ImageSource::Named(name) => (format!("the image {name}"), name.clone()),
            ImageSource::Dockerfile {
                path,
                args,
                secrets,
            } => {
                let mut options = Vec::new();
                for (name, value) in args {
                    options.push(format!("--build-arg={name}={value}"));
                }
                options.extend(secrets.iter().map(|secret| format!("--secret={secret}")));
                let id = build(&engine, path, &options, &scratch, host)?;
                (format!("the image of {}", path.display()), id)
            }
        };
        let details = inspect(&engine, &name, &reference)?;
        let mut variables = details["Config"]["Env"].as_array().into_iter().flatten();
        let path = variables.find_map(|entry| entry.as_str()?.strip_prefix("PATH="));
        let working_dir = match &spec.working_dir {
            WorkingDir::Ours => None,
            WorkingDir::OfImage => details["Config"]["WorkingDir"].as_str().map(PathBuf::from),
            WorkingDir::At(folder) => Some(folder.clone()),
        };
        let image = Arc::new(Self {
            id: details["Id"].as_str().unwrap_or(&reference).to_owned(),
            spec: spec.clone(),
            own_program: own_program::mounts(host, scratch.path()).map_err(unusable_temp_dir)?,
            path: path.unwrap_or(USUAL_PATH).to_owned(),
            // The workspace cannot be mounted over the root.
            working_dir: working_dir.filter(|folder| folder.parent().is_some()),
            engine,
            name,
            scratch,
        });
        if let Err(why) = image
            .save_starting_files()
            .and_then(|()| image.try_out(host))
        {
            let message = format!("a container of {} does not start: {why}", image.name);
            return Err(Problem::error(Code::ContainerFailed, message).remedy(
                "the image needs /bin/sh and this machine's architecture, \
                 and limits that leave room",
            ));
        }
        Ok(image)
    }

    fn try_out(self: &Arc<Self>, host: &Host) -> Result<(), String> {
        let policy = Policy::in_container(self);
        let sandbox = Sandbox::new(host, policy).map_err(|error| error.to_string())?;
        let mut command = sandbox.command(Actor::Suite, "/bin/sh", Access::default());
        process::probe(command.args(["-c", ":"])).map(drop)
    }

    /// The workspace is mounted over the working directory, so what the image has there is copied
    /// out once, for each trial to start with.
    fn save_starting_files(&self) -> Result<(), String> {
        let Some(folder) = &self.working_dir else {
            return Ok(());
        };
        fs_err::create_dir(self.starting_files()).map_err(|error| error.to_string())?;
        let mount = Mount::writable(self.starting_files(), "/sandbox/copy");
        let script = r#"[ ! -d "$0" ] || cp -RPp "$0/." /sandbox/copy"#;
        let folder = folder.to_string_lossy();
        let mut arguments = vec!["run".to_owned()];
        arguments.extend(self.engine.run_options());
        arguments.push(mount_option(&mount));
        arguments.extend(["--network=none", "--entrypoint=/bin/sh"].map(String::from));
        arguments.extend([&self.id, "-c", script, &folder].map(String::from));
        self.engine.run(arguments).map(drop)
    }

    pub(super) fn starting_files(&self) -> PathBuf {
        self.scratch.path().join("working-dir")
    }

    /// A copy of `host` on whose `PATH` the name `program` runs the image's program.
    pub(crate) fn host_with_program(&self, program: &str, host: &Host) -> Result<Host, Problem> {
        let script = format!(
            "#!/bin/sh\nexec {} run {} --network=none --env=HOME=/tmp \
             --entrypoint={program} {} \"$@\"\n",
            self.engine.shell_command(),
            self.engine.run_options().join(" "),
            shell_quote(&self.id),
        );
        let folder = files::make_folder(self.scratch.path(), Path::new("agents"))
            .map_err(unusable_temp_dir)?;
        files::write_program(&folder.join(program), &script).map_err(unusable_temp_dir)?;
        let users_path = host.variable("PATH").unwrap_or(USUAL_PATH);
        let mut variables = host.variables().clone();
        variables.insert("PATH".into(), format!("{}:{users_path}", folder.display()));
        Host::new(variables).map_err(unusable_temp_dir)
    }
}

/// Where the image comes from, after every check that needs no engine.
fn usable_source(spec: &Container) -> Result<&ImageSource, Problem> {
    if !cfg!(target_os = "linux") {
        let message = "containers need a Linux host";
        return Err(Problem::error(Code::NoContainerEngine, message).remedy("use Linux"));
    }
    let Some(source) = &spec.image else {
        let problem = Problem::error(Code::NoImage, "`driver: docker` names no image");
        return Err(problem.remedy("set `sandbox.docker.image` or `dockerfile_path`"));
    };
    if let Some(mount) = spec.mounts.iter().find(|mount| !mount.outside.exists()) {
        let path = mount.outside.display();
        let message = format!("{path} is to be mounted, but is not there");
        return Err(Problem::error(Code::MissingFile, message).remedy("correct `extra_mounts`"));
    }
    Ok(source)
}

/// The engine's description of an image that it has.
fn inspect(engine: &ContainerEngine, name: &str, reference: &str) -> Result<Value, Problem> {
    let printed = engine.run(["image", "inspect", reference]).map_err(|why| {
        let message = format!("{} does not have {name}: {why}", engine.name);
        let remedy = format!(
            "build it, or run `{} pull {}`",
            engine.name,
            shell_quote(reference)
        );
        Problem::error(Code::NoImage, message).remedy(remedy)
    })?;
    let images: Value = serde_json::from_str(&printed).unwrap_or_default();
    Ok(images[0].clone())
}

/// Builds a Dockerfile, and gives the new image's id.
fn build(
    engine: &ContainerEngine,
    dockerfile: &Path,
    options: &[String],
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
        .arg(&id_file)
        .arg("--file")
        .arg(dockerfile)
        .arg(dockerfile.parent().unwrap_or(dockerfile));
    engine::run_to_end(&mut command, BUILD_TIMEOUT, &Cancel::default()).map_err(|why| {
        let message = format!("{} does not build: {why}", dockerfile.display());
        let remedy = format!(
            "`{} build` in its folder shows the whole output",
            engine.name
        );
        Problem::error(Code::ImageBuildFailed, message).remedy(remedy)
    })?;
    let id = fs_err::read_to_string(id_file).map_err(unusable_temp_dir)?;
    Ok(id.trim().to_owned())
}

fn unusable_temp_dir(error: io::Error) -> Problem {
    Problem::error(Code::ContainerFailed, error.to_string())
        .remedy("set TMPDIR to a folder that you can write to")
}
