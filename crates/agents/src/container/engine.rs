//! The Docker or Podman program.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use rustix::process::{Resource, getgid, getrlimit, getuid};
use serde::{Deserialize, Serialize};
use skilltrial_core::text::shorten;
use skilltrial_core::{Cancel, Code, Problem};

use crate::{Host, process, quote};

const NAMES: [&str; 2] = ["docker", "podman"];
const CHOICE: &str = "SKILLTRIAL_CONTAINER_ENGINE";
/// The starts of the variables by which an engine finds its daemon, settings and images.
const VARIABLES: [&str; 8] = [
    "HOME",
    "PATH",
    "XDG_",
    "DBUS_",
    "DOCKER_",
    "CONTAINER",
    "PODMAN_",
    "BUILDKIT_",
];
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Engine {
    pub name: String,
    program: PathBuf,
    options: Vec<String>,
    variables: BTreeMap<String, String>,
    is_rootless: bool,
}

/// The engine that `driver: docker` would use, or why there is none.
pub fn describe_engine(host: &Host) -> Result<String, Problem> {
    Engine::find(host).map(|engine| engine.name)
}

impl Engine {
    /// The first that answers, unless the user chose one.
    pub fn find(host: &Host) -> Result<Self, Problem> {
        let names = host
            .variable(CHOICE)
            .map_or(NAMES.to_vec(), |name| vec![name]);
        let mut reasons = Vec::new();
        for name in names {
            match Self::probe(name, host) {
                Ok(engine) => return Ok(engine),
                Err(why) => reasons.push(format!("{name}: {why}")),
            }
        }
        let message = format!("no container engine works here ({})", reasons.join("; "));
        Err(Problem::error(Code::NoContainerEngine, message)
            .remedy("install or start Docker or Podman"))
    }

    fn probe(name: &str, host: &Host) -> Result<Self, String> {
        let program = host.program(name).ok_or("not on PATH")?;
        let mut variables = host.variables().clone();
        variables.retain(|name, _| VARIABLES.iter().any(|start| name.starts_with(start)));
        let mut engine = Self {
            name: name.into(),
            program,
            options: Vec::new(),
            variables,
            is_rootless: false,
        };
        let info = engine.run(["info"])?;
        let says = |fact: &str| info.lines().any(|line| line.trim() == fact);
        engine.is_rootless = says("rootless") || says("rootless: true");
        // A `docker` may be Podman under another name.
        if info.contains("buildahVersion") {
            engine.name = "podman".into();
            // Its default runtime refuses a host with both versions of cgroups.
            if says("cgroupVersion: v1") && host.program("runc").is_some() {
                engine.options.push("--runtime=runc".into());
            }
        }
        Ok(engine)
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command
            .env_clear()
            .envs(&self.variables)
            .current_dir("/")
            .args(&self.options);
        command
    }

    /// The same command for a shell script.
    pub fn script(&self) -> String {
        let variables = self
            .variables
            .iter()
            .map(|(name, value)| format!("{name}={value}"));
        let words = variables
            .chain([self.program.to_string_lossy().into_owned()])
            .chain(self.options.clone());
        words.fold("env -i".to_owned(), |script, word| {
            format!("{script} {}", quote(&word))
        })
    }

    /// What it printed, else its last complaint.
    pub fn run(
        &self,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Result<String, String> {
        finish(self.command().args(arguments), PATIENCE, &Cancel::default())
    }

    /// What every `run` needs on this machine.
    pub fn run_options(&self) -> Vec<String> {
        // What the trial writes must belong to the user, who is root in a rootless container.
        let (user, group) = if self.is_rootless {
            (0, 0)
        } else {
            (getuid().as_raw(), getgid().as_raw())
        };
        let fixed = [
            "--rm",
            "--pull=never",
            "--security-opt=no-new-privileges",
            "--security-opt=label=disable",
        ];
        let mut options = Vec::from(fixed.map(String::from));
        options.push(format!("--user={user}:{group}"));
        if self.name == "podman" && !self.is_rootless {
            // It would ask for higher limits than ours, which even root is refused on some machines.
            let pid_max = std::fs::read_to_string("/proc/sys/kernel/pid_max").ok();
            let pid_max = pid_max.and_then(|text| text.trim().parse().ok());
            let processes = [getrlimit(Resource::Nproc).maximum, pid_max]
                .into_iter()
                .flatten()
                .min();
            let limits = [
                ("nofile", getrlimit(Resource::Nofile).maximum),
                ("nproc", processes),
            ];
            options.extend(
                limits
                    .into_iter()
                    .filter_map(|(name, max)| Some(format!("--ulimit={name}={0}:{0}", max?))),
            );
        }
        options
    }
}

pub(super) fn finish(
    command: &mut Command,
    timeout: Duration,
    cancel: &Cancel,
) -> Result<String, String> {
    let output = process::output(command, timeout, cancel).map_err(|error| error.to_string())?;
    let output = output.map_err(|fault| fault.detail)?;
    match output.exit_code {
        Some(0) => Ok(output.stdout),
        Some(code) => {
            let mut lines = output
                .stderr
                .lines()
                .chain(output.stdout.lines().filter(|_| output.stderr.is_empty()));
            // Docker closes with a hint about `--help`, or about its own formatting.
            let is_cause = |line: &&str| {
                !line.trim().is_empty() && !line.contains("--help") && !line.contains("pretty")
            };
            Err(lines
                .rfind(is_cause)
                .map_or(format!("it exited with {code}"), |line| {
                    shorten(line.trim(), 300)
                }))
        }
        None => Err(format!("it did not finish in {} s", timeout.as_secs())),
    }
}
