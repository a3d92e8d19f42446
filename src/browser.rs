//! Shows a file or an address in the user's browser.

use std::ffi::OsStr;
use std::process::{Command, Stdio};

use skilltrial_agents::Host;

use crate::output::tell;

/// `BROWSER` names the program, else the system chooses. Having none is no failure of the command.
pub fn open(target: &OsStr, host: &Host) {
    let system = if cfg!(target_os = "macos") {
        "open"
    } else {
        "xdg-open"
    };
    let program = host
        .variable("BROWSER")
        .filter(|program| !program.is_empty())
        .unwrap_or(system);
    let mut command = Command::new(program);
    match command
        .arg(target)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
    {
        Ok(mut browser) => drop(std::thread::spawn(move || browser.wait())),
        Err(error) => tell(&format!(
            "cannot start {program} ({error}); open it yourself, or set BROWSER"
        )),
    }
}
