//! Trials in a Docker or Podman container.
//!
//! Each trial has one container, so what its set-up installs or starts is there for the agent and the checks.
//! A command gets into it through two helpers, both this binary: `enter` on the host, which the adapters start
//! like any program, and `inside`, which the engine starts in the container. They talk over a Unix socket,
//! which keeps secrets out of command lines and carries the agent's requests to a model on the host.

mod engine;
mod enter;
mod image;
mod inside;
mod own_program;
mod relay;
mod running;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;

use serde::{Deserialize, Serialize};

pub use engine::describe_engine;
pub use image::Image;
pub(crate) use running::Running;

/// The hidden subcommand that calls [`help`].
pub const SUBCOMMAND: &str = "container";
/// Starts the last line that a helper prints when the fault is the container's and not the command's.
pub(crate) const FAULT: &str = "container: ";

/// A read-only folder of the trial's, with the sockets and these two locks.
const LINK: &str = "/sandbox/link";
/// Held by us while the trial lasts. The container ends when it is free, however we died.
const ALIVE: &str = "alive";
/// Held while any process of the agent's lives.
const BUSY: &str = "busy";

/// What `enter` asks of `inside`.
#[derive(Serialize, Deserialize)]
struct Order {
    argv: Vec<String>,
    /// Added to the image's own variables.
    env: BTreeMap<String, String>,
    /// Loopback ports whose connections go to `enter`.
    ports: Vec<u16>,
    /// The command is the suite's own, and may leave a service running.
    is_suite: bool,
}

/// The life of a helper process. Gives its exit code.
pub fn help(arguments: &[OsString]) -> io::Result<u8> {
    let arguments = Vec::from_iter(arguments.iter().map(|it| it.to_string_lossy().into_owned()));
    match arguments
        .split_first()
        .map(|(role, rest)| (role.as_str(), rest))
    {
        Some(("enter", argv)) => enter::run(argv),
        Some(("inside", [socket])) => inside::run(socket),
        Some(("keep", [])) => inside::keep_container_alive(),
        _ => Err(io::Error::other(
            "this command is only for skilltrial itself",
        )),
    }
    .map_err(|error| io::Error::other(format!("{FAULT}{error}")))
}

fn exit_code(status: std::process::ExitStatus) -> u8 {
    use std::os::unix::process::ExitStatusExt;
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    code.and_then(|code| u8::try_from(code).ok()).unwrap_or(1)
}
