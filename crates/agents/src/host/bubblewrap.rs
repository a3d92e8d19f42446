//! Whether bubblewrap works on this machine.

use std::path::PathBuf;
use std::process::Command;

use super::Host;
use crate::process;

/// The options that every use of bubblewrap starts with. Without a user namespace, and with its
/// capabilities, root could remount the machine writable.
pub(crate) const NAMESPACES: [&str; 6] = [
    "--unshare-user",
    "--unshare-pid",
    "--unshare-ipc",
    "--cap-drop",
    "ALL",
    "--new-session",
];

/// Runs an empty command in it, since many machines have the program but forbid its namespaces.
pub(super) fn probe(host: &Host) -> Result<PathBuf, String> {
    let program = host.program("bwrap").ok_or("`bwrap` is not on PATH")?;
    let mut command = Command::new(&program);
    command
        .env_clear()
        .args(NAMESPACES)
        .args(["--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev"])
        .args(["/bin/sh", "-c", ":"]);
    process::probe(&mut command)
        .inspect_err(|reason| tracing::debug!(reason, "bubblewrap does not work here"))?;
    Ok(program)
}
