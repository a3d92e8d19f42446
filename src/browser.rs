//! Shows a file or an address in the user's browser.

use std::ffi::OsStr;
use std::process::{Command, Stdio};

use skilltrial_agents::Host;

use crate::output::tell;

/// `BROWSER` names the program, or else the system chooses. The command does not fail without one.
pub fn open(target: &OsStr, host: &Host) {
    let program = match host.variable("BROWSER") {
        Some(program) if !program.is_empty() => program,
        _ if cfg!(target_os = "macos") => "open",
        _ => "xdg-open",
    };
    let started = Command::new(program)
        .arg(target)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn();
    match started {
        Ok(mut browser) => {
            // A child that nobody waits for stays a zombie while the workbench runs.
            std::thread::spawn(move || browser.wait());
        }
        Err(error) => tell(&format!(
            "cannot start {program} ({error}); open it yourself, or set BROWSER"
        )),
    }
}
