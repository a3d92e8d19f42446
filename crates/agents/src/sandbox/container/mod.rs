//! Trials in a Docker or Podman container.
//!
//! Each trial has one container, so what its set-up installs or starts is there for the agent and
//! the checks. A command gets into it through two helpers, both this binary: `enter` on the host,
//! which the adapters start like any program, and `inside`, which the engine starts in the
//! container. They talk over a Unix socket, which keeps secrets out of command lines and carries
//! the agent's requests to a model on the host.

mod address;
mod engine;
mod enter;
mod image;
mod inside;
mod own_program;
mod protocol;
mod relay;
mod running;

use std::ffi::OsString;
use std::io;

pub use engine::describe_engine;
pub use image::ContainerImage;
pub(super) use running::RunningContainer;

/// The hidden subcommand that calls [`run_helper`].
pub const SUBCOMMAND: &str = "container";
/// A helper's last line starts with this when the fault is the container's, not the command's.
pub(super) const FAULT: &str = "container: ";

/// The main function of a helper process. Gives its exit code.
pub fn run_helper(arguments: &[OsString]) -> io::Result<u8> {
    let arguments: Vec<String> = arguments
        .iter()
        .map(|argument| argument.to_string_lossy().into_owned())
        .collect();
    let result = match arguments.as_slice() {
        [role, argv @ ..] if role == "enter" => enter::run(argv),
        [role, socket] if role == "inside" => inside::run(socket),
        [role] if role == "keep" => inside::keep_container_alive(),
        _ => Err(io::Error::other(
            "this command is only for skilltrial itself",
        )),
    };
    result.map_err(|error| io::Error::other(format!("{FAULT}{error}")))
}
