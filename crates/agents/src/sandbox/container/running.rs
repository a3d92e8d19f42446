//! The container of one trial.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use skilltrial_core::{Cancel, Container, Mount};
use skilltrial_files as files;

use super::engine::mount_option;
use super::protocol::{ALIVE_LOCK, BUSY_LOCK, EXEC_SPEC_VARIABLE, ExecSpec, LINK_FOLDER};
use super::{ContainerImage, SUBCOMMAND};
use crate::sandbox::{Actor, Area, Sandbox, is_loader_variable, network};

/// Where the container sees the author's files. It is empty unless a command of the suite's runs.
const AUTHOR_FILES: &str = "/sandbox/graders";
/// The host's side of [`AUTHOR_FILES`], below the trial's root.
const SHOWN_FOLDER: &str = "graders";
/// Where the author's files wait between commands, below the trial's root.
const WITHHELD_FOLDER: &str = "graders-held";
/// How long the agent's processes have to end before a command of the suite's gives up.
const AGENT_END_TIMEOUT: Duration = Duration::from_secs(20);

/// Dropping it removes the container.
pub(crate) struct RunningContainer {
    image: Arc<ContainerImage>,
    name: String,
    /// The trial's temporary folder on the host.
    root: PathBuf,
    link_folder: PathBuf,
    is_offline: bool,
    _alive: File,
}

impl RunningContainer {
    pub fn start(image: &Arc<ContainerImage>, sandbox: &Sandbox<'_>) -> io::Result<Self> {
        let root = sandbox.root();
        let link_folder = root.join("link");
        fs_err::create_dir(&link_folder)?;
        fs_err::create_dir(root.join(SHOWN_FOLDER))?;
        File::create(link_folder.join(BUSY_LOCK))?;
        let alive = File::create(link_folder.join(ALIVE_LOCK))?;
        alive.lock()?;
        if image.working_dir.is_some() {
            let workspace = sandbox.outside(Area::Workspace);
            files::copy_into(&workspace, Path::new(""), &image.starting_files(), |_| true)?;
        }
        let name = root.file_name().unwrap_or_default().to_string_lossy();
        let running = Self {
            image: Arc::clone(image),
            name: name.into_owned(),
            root: root.to_owned(),
            link_folder,
            is_offline: image.spec.offline || !sandbox.policy.network,
            _alive: alive,
        };
        tracing::debug!(
            name = running.name,
            image = image.id,
            "starting a container"
        );
        let arguments = running.run_arguments(sandbox);
        image.engine.run(arguments).map_err(io::Error::other)?;
        Ok(running)
    }

    fn run_arguments(&self, sandbox: &Sandbox<'_>) -> Vec<String> {
        let fixed = ["run", "--detach", "--stop-timeout=0", "--label=skilltrial"];
        let mut arguments = Vec::from(fixed.map(String::from));
        arguments.extend(self.image.engine.run_options());
        arguments.extend(self.mounts(sandbox).iter().map(mount_option));
        if self.is_offline {
            arguments.push("--network=none".to_owned());
        }
        arguments.extend(limit_options(&self.image.spec));
        arguments.extend([
            format!("--name={}", self.name),
            format!("--workdir={}", sandbox.inside(Area::Workspace).display()),
            format!("--entrypoint={}", sandbox.host.own_program().display()),
        ]);
        arguments.extend([&self.image.id, SUBCOMMAND, "keep"].map(String::from));
        arguments
    }

    fn mounts(&self, sandbox: &Sandbox<'_>) -> Vec<Mount> {
        let mut mounts = Vec::new();
        for area in Area::ALL {
            mounts.push(Mount::writable(sandbox.outside(area), sandbox.inside(area)));
        }
        let mut readable = BTreeSet::from_iter(network::certificates(sandbox.host));
        readable.extend(sandbox.policy.readable.iter().cloned());
        for path in &readable {
            if path.is_absolute() && path.exists() {
                mounts.push(Mount::read_only(path, path));
            }
        }
        mounts.push(Mount::read_only(&self.link_folder, LINK_FOLDER));
        mounts.push(Mount::read_only(self.root.join(SHOWN_FOLDER), AUTHOR_FILES));
        mounts.extend_from_slice(&self.image.own_program);
        mounts.extend_from_slice(&self.image.spec.mounts);
        mounts
    }

    /// A command on the host whose arguments and variables reach `program` in the container.
    pub fn command(&self, sandbox: &Sandbox<'_>, actor: Actor, program: &OsStr) -> Command {
        let mut loader_variables = sandbox.environment();
        loader_variables.retain(|name, _| is_loader_variable(name));
        let spec = ExecSpec {
            engine: self.image.engine.clone(),
            container: self.name.clone(),
            link_folder: self.link_folder.clone(),
            actor,
            is_offline: self.is_offline,
            suite_variables: sandbox.policy.env.keys().cloned().collect(),
            loader_variables,
        };
        let spec = serde_json::to_string(&spec).unwrap_or_default();
        // The image keeps its programs in other places than this machine does.
        let program = match Path::new(program).file_name() {
            Some(name) if actor != Actor::Suite => name,
            _ => program,
        };
        let mut command = Command::new(sandbox.host.own_program());
        command
            .env_clear()
            .env(EXEC_SPEC_VARIABLE, spec)
            .args([SUBCOMMAND, "--", "enter"])
            .arg(program);
        command
    }

    /// Shows the author's files in the container while `work` runs, once no process of the agent's
    /// is left. Each comes with a variable's name, and `work` is given their paths inside.
    pub fn with_author_files<T>(
        &self,
        author_files: &[(&'static str, PathBuf)],
        work: impl FnOnce(Vec<(&'static str, PathBuf)>) -> T,
    ) -> io::Result<T> {
        let _busy = self.wait_for_agent_to_end()?;
        let withheld = self.root.join(WITHHELD_FOLDER);
        let shown = self.root.join(SHOWN_FOLDER);
        let is_needed = |path: &Path| !path.ends_with(".git") && !path.ends_with(".skilltrial");
        for (name, source) in author_files {
            if !withheld.join(name).exists() {
                let copy = Path::new(WITHHELD_FOLDER).join(name);
                files::copy_into(&self.root, &copy, source, is_needed)?;
            }
        }
        let mut inside = Vec::new();
        for (name, _) in author_files {
            fs_err::rename(withheld.join(name), shown.join(name))?;
            inside.push((*name, Path::new(AUTHOR_FILES).join(name)));
        }
        let result = work(inside);
        for (name, _) in author_files {
            fs_err::rename(shown.join(name), withheld.join(name))?;
        }
        Ok(result)
    }

    /// Gives the locked [`BUSY_LOCK`]. No command of the agent's can start until it is dropped.
    fn wait_for_agent_to_end(&self) -> io::Result<File> {
        let busy = File::open(self.link_folder.join(BUSY_LOCK))?;
        let started = Instant::now();
        while busy.try_lock().is_err() {
            if started.elapsed() > AGENT_END_TIMEOUT {
                return Err(io::Error::other(
                    "a process of the agent's is still running in the container",
                ));
            }
            std::thread::sleep(Cancel::POLL);
        }
        Ok(busy)
    }
}

impl Drop for RunningContainer {
    fn drop(&mut self) {
        // If this fails, the container still ends and removes itself once our lock is gone.
        let engine = &self.image.engine;
        _ = engine.run(["rm", "--force", "--volumes", &self.name]);
    }
}

fn limit_options(spec: &Container) -> Vec<String> {
    let mut options = Vec::new();
    if let Some(megabytes) = spec.max_memory_mb {
        options.push(format!("--memory={megabytes}m"));
        options.push(format!("--memory-swap={megabytes}m"));
    }
    if let Some(cpus) = spec.max_cpus {
        options.push(format!("--cpus={cpus}"));
    }
    if let Some(pids) = spec.max_pids {
        options.push(format!("--pids-limit={pids}"));
    }
    options
}
