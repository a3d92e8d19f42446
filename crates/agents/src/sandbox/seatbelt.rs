//! Confinement of a suite's own commands on macOS: they may write only in the trial's folders.

use std::ffi::OsString;
use std::process::Command;
use std::sync::OnceLock;

use super::Sandbox;
use crate::process;

const PROFILE: &str = r#"(version 1)
(allow default)
(deny file-write*)
(allow file-write* (subpath (param "TRIAL")) (subpath "/dev"))"#;

/// `sandbox-exec` with all its arguments but the program to run, if it works on this machine.
pub(super) fn command(sandbox: &Sandbox<'_>) -> Option<Command> {
    static WORKS: OnceLock<bool> = OnceLock::new();
    let wrapper = || {
        let mut parameter = OsString::from("TRIAL=");
        parameter.push(sandbox.root());
        let mut command = Command::new("/usr/bin/sandbox-exec");
        command.arg("-D").arg(parameter).args(["-p", PROFILE]);
        command
    };
    let works =
        WORKS.get_or_init(|| process::probe(wrapper().args(["/bin/sh", "-c", ":"])).is_ok());
    works.then(wrapper)
}
