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

/// Ubuntu turns this on from 24.04.
const APPARMOR_RESTRICTION: &str = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";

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

/// What would make it work on a machine where it does not.
pub(super) fn remedy(host: &Host) -> &'static str {
    let restriction = fs_err::read_to_string(APPARMOR_RESTRICTION).unwrap_or_default();
    remedy_for(host.program("bwrap").is_some(), &restriction)
}

fn remedy_for(is_installed: bool, apparmor_restriction: &str) -> &'static str {
    if !is_installed {
        "install bubblewrap"
    } else if apparmor_restriction.trim() == "1" {
        "AppArmor denies bubblewrap its user namespaces: give `bwrap` a profile that allows them, \
         or run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`"
    } else {
        "allow bubblewrap to make user namespaces"
    }
}

#[cfg(test)]
mod tests {
    use super::remedy_for;

    #[test]
    fn the_remedy_fits_the_cause() {
        assert_eq!(remedy_for(false, "1\n"), "install bubblewrap");
        assert!(remedy_for(true, "1\n").starts_with("AppArmor"));
        assert!(remedy_for(true, "0\n").starts_with("allow"));
    }
}
