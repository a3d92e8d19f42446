//! The Docker or Podman program.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use rustix::process::{Resource, getgid, getrlimit, getuid};
use serde::{Deserialize, Serialize};
use skilltrial_core::text::{shell_quote, shorten};
use skilltrial_core::{Cancel, Code, Mount, Problem};

use crate::{Host, process};

const ENGINE_NAMES: [&str; 2] = ["docker", "podman"];
const ENGINE_VARIABLE: &str = "SKILLTRIAL_CONTAINER_ENGINE";
/// The starts of the variables by which an engine finds its daemon, settings and images.
const VARIABLE_PREFIXES: [&str; 8] = [
    "HOME",
    "PATH",
    "XDG_",
    "DBUS_",
    "DOCKER_",
    "CONTAINER",
    "PODMAN_",
    "BUILDKIT_",
];
const TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct ContainerEngine {
    pub name: String,
    program: PathBuf,
    options: Vec<String>,
    variables: BTreeMap<String, String>,
    is_rootless: bool,
}

/// The engine that `driver: docker` would use, or why there is none.
pub fn describe_engine(host: &Host) -> Result<String, Problem> {
    ContainerEngine::find(host).map(|engine| engine.name)
}

impl ContainerEngine {
    /// Finds the first engine that answers, unless the user chose one.
    pub fn find(host: &Host) -> Result<Self, Problem> {
        let names = match host.variable(ENGINE_VARIABLE) {
            Some(chosen) => vec![chosen],
            None => ENGINE_NAMES.to_vec(),
        };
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
        variables.retain(|name, _| {
            VARIABLE_PREFIXES
                .iter()
                .any(|start| name.starts_with(start))
        });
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
            // Podman's default runtime refuses a host with both versions of cgroups.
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

    /// The same as [`Self::command`], written for a shell script.
    pub fn shell_command(&self) -> String {
        let mut words = vec!["env -i".to_owned()];
        for (name, value) in &self.variables {
            words.push(shell_quote(&format!("{name}={value}")));
        }
        words.push(shell_quote(&self.program.to_string_lossy()));
        words.extend(self.options.iter().map(|option| shell_quote(option)));
        words.join(" ")
    }

    /// Runs a subcommand. Gives what it printed, or else its last complaint.
    pub fn run(
        &self,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Result<String, String> {
        run_to_end(self.command().args(arguments), TIMEOUT, &Cancel::default())
    }

    /// The options that every `run` needs on this machine.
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
            options.extend(ulimit_options());
        }
        options
    }
}

/// Podman would ask for higher limits than ours, which even root is refused on some machines.
fn ulimit_options() -> Vec<String> {
    let pid_max = std::fs::read_to_string("/proc/sys/kernel/pid_max").unwrap_or_default();
    let process_limits = [
        getrlimit(Resource::Nproc).maximum,
        pid_max.trim().parse().ok(),
    ];
    let mut options = Vec::new();
    if let Some(files) = getrlimit(Resource::Nofile).maximum {
        options.push(format!("--ulimit=nofile={files}:{files}"));
    }
    if let Some(processes) = process_limits.into_iter().flatten().min() {
        options.push(format!("--ulimit=nproc={processes}:{processes}"));
    }
    options
}

/// The `--mount` option for a bind mount. The engine reads its value as a line of CSV.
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

/// Runs one of the engine's commands. Gives what it printed, or else its last complaint.
pub(super) fn run_to_end(
    command: &mut Command,
    timeout: Duration,
    cancel: &Cancel,
) -> Result<String, String> {
    let output = process::output(command, timeout, cancel)
        .map_err(|error| error.to_string())?
        .map_err(|fault| fault.detail)?;
    let Some(code) = output.exit_code else {
        return Err(format!("it did not finish in {} s", timeout.as_secs()));
    };
    if code == 0 {
        return Ok(output.stdout);
    }
    let printed = if output.stderr.is_empty() {
        &output.stdout
    } else {
        &output.stderr
    };
    // Docker closes with a hint about `--help`, or about its own formatting.
    let is_cause = |line: &&str| {
        !line.trim().is_empty() && !line.contains("--help") && !line.contains("pretty")
    };
    Err(match printed.lines().rfind(is_cause) {
        Some(cause) => shorten(cause.trim(), 300),
        None => format!("it exited with {code}"),
    })
}
