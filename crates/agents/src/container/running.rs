//! The container of one trial.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use skilltrial_core::{Cancel, Mount};

use super::enter::{self, ExecSpec};
use super::{ALIVE, BUSY, Image, LINK, SUBCOMMAND};
use crate::sandbox::{Actor, NETWORK_VARIABLES};
use crate::{Area, Sandbox, files};

/// Empty, but while one of the suite's own commands runs.
const GRADERS: &str = "/sandbox/graders";
const AGENT_END: Duration = Duration::from_secs(20);

/// Dropping it removes the container.
pub(crate) struct Running {
    image: Arc<Image>,
    name: String,
    root: PathBuf,
    is_offline: bool,
    _alive: File,
}

impl Running {
    pub fn start(image: &Arc<Image>, sandbox: &Sandbox<'_>) -> io::Result<Self> {
        let root = sandbox.root();
        let [link, graders] = ["link", "graders"].map(|name| root.join(name));
        [&link, &graders]
            .into_iter()
            .try_for_each(fs_err::create_dir)?;
        File::create(link.join(BUSY))?;
        let alive = File::create(link.join(ALIVE))?;
        alive.lock()?;
        if image.working_dir.is_some() {
            files::copy_into(
                &sandbox.outside(Area::Workspace),
                Path::new(""),
                &image.starting_files(),
                |_| true,
            )?;
        }
        let running = Self {
            image: Arc::clone(image),
            name: root
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            root: root.to_owned(),
            is_offline: image.spec.offline || !sandbox.policy.network,
            _alive: alive,
        };

        let areas = Area::ALL.map(|it| Mount {
            outside: sandbox.outside(it),
            inside: sandbox.inside(it),
            writable: true,
        });
        let certificates = NETWORK_VARIABLES
            .into_iter()
            .filter_map(|name| sandbox.host.variable(name));
        let mut lent = Vec::from_iter(
            certificates
                .map(PathBuf::from)
                .chain(sandbox.policy.readable.clone()),
        );
        lent.retain(|path| path.is_absolute() && path.exists());
        lent.sort();
        lent.dedup();
        let read_only = lent.into_iter().map(|path| (path.clone(), path));
        let read_only = read_only.chain([(link, LINK.into()), (graders, GRADERS.into())]);
        let read_only = read_only.map(|(outside, inside)| Mount {
            outside,
            inside,
            writable: false,
        });
        let mounts = areas
            .into_iter()
            .chain(read_only)
            .chain(image.own_program.iter().chain(&image.spec.mounts).cloned());

        let spec = &image.spec;
        let mut arguments = Vec::from(
            ["run", "--detach", "--stop-timeout=0", "--label=skilltrial"].map(String::from),
        );
        arguments.extend(image.engine.run_options());
        arguments.extend(mounts.map(|mount| mount_option(&mount)));
        arguments.extend(running.is_offline.then(|| "--network=none".to_owned()));
        arguments.extend(
            spec.max_memory_mb
                .iter()
                .flat_map(|mb| [format!("--memory={mb}m"), format!("--memory-swap={mb}m")]),
        );
        arguments.extend(spec.max_cpus.map(|cpus| format!("--cpus={cpus}")));
        arguments.extend(spec.max_pids.map(|pids| format!("--pids-limit={pids}")));
        arguments.push(format!("--name={}", running.name));
        arguments.push(format!(
            "--workdir={}",
            sandbox.inside(Area::Workspace).display()
        ));
        arguments.push(format!(
            "--entrypoint={}",
            sandbox.host.own_program().display()
        ));
        arguments.extend([&image.id, SUBCOMMAND, "keep"].map(String::from));
        image.engine.run(arguments).map_err(io::Error::other)?;
        Ok(running)
    }

    /// Whatever arguments and variables are added to the command reach the program in the container.
    pub fn command(&self, sandbox: &Sandbox<'_>, actor: Actor, program: &OsStr) -> Command {
        let way = ExecSpec {
            engine: self.image.engine.clone(),
            container: self.name.clone(),
            link: self.root.join("link"),
            actor,
            is_offline: self.is_offline,
            named_variables: sandbox.policy.env.keys().cloned().collect(),
        };
        let mut command = Command::new(sandbox.host.own_program());
        command
            .env_clear()
            .env(enter::WAY, serde_json::to_string(&way).unwrap_or_default());
        // The image keeps its programs in other places than this machine does.
        let program = Path::new(program)
            .file_name()
            .filter(|_| actor != Actor::Suite)
            .unwrap_or(program);
        command.args([SUBCOMMAND, "--", "enter"]).arg(program);
        command
    }

    /// Runs `work` with the author's folders in the container, once no process of the agent's is left.
    /// It is given where they are.
    pub fn with_graders<T>(
        &self,
        places: &[(&'static str, PathBuf)],
        work: impl FnOnce(Vec<(&'static str, PathBuf)>) -> T,
    ) -> io::Result<T> {
        let (busy, asked) = (
            File::open(self.root.join("link").join(BUSY))?,
            Instant::now(),
        );
        while busy.try_lock().is_err() {
            if asked.elapsed() > AGENT_END {
                return Err(io::Error::other(
                    "a process of the agent's is still running in the container",
                ));
            }
            std::thread::sleep(Cancel::POLL);
        }
        let (held, shown) = (self.root.join("graders-held"), self.root.join("graders"));
        for (name, place) in places {
            if !held.join(name).exists() {
                let is_needed =
                    |path: &Path| !path.ends_with(".git") && !path.ends_with(".skilltrial");
                files::copy_into(
                    &self.root,
                    &Path::new("graders-held").join(name),
                    place,
                    is_needed,
                )?;
            }
        }
        places
            .iter()
            .try_for_each(|(name, _)| fs_err::rename(held.join(name), shown.join(name)))?;
        let result = work(
            places
                .iter()
                .map(|(name, _)| (*name, Path::new(GRADERS).join(name)))
                .collect(),
        );
        places
            .iter()
            .try_for_each(|(name, _)| fs_err::rename(shown.join(name), held.join(name)))?;
        Ok(result)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // If this fails, the container still ends and removes itself once our lock is gone.
        _ = self
            .image
            .engine
            .run(["rm", "--force", "--volumes", &self.name]);
    }
}

/// Its value is a line of CSV.
pub(super) fn mount_option(mount: &Mount) -> String {
    let cell = |key: &str, path: &Path| {
        format!("\"{key}={}\"", path.to_string_lossy().replace('"', "\"\""))
    };
    let read_only = if mount.writable { "" } else { ",readonly" };
    format!(
        "--mount=type=bind,{},{}{read_only}",
        cell("source", &mount.outside),
        cell("target", &mount.inside)
    )
}
