//! The user's text editor.

use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::process::Command;

use skilltrial_agents::Host;
use skilltrial_agents::supervisor::Scratch;

use crate::output::tell;

/// Lets the user edit a text, in a temporary file of this name.
pub fn edit(file_name: impl AsRef<OsStr>, text: &str, host: &Host) -> io::Result<String> {
    let scratch = Scratch::new(host)?;
    let file = scratch.path().join(file_name.as_ref());
    fs_err::write(&file, text)?;
    run_editor(&file, host)?;
    fs_err::read_to_string(&file)
}

pub fn tell_failure(error: &io::Error) {
    tell(&format!(
        "the editor failed ({error}); set VISUAL or EDITOR"
    ));
}

fn run_editor(file: &Path, host: &Host) -> io::Result<()> {
    let editor = ["VISUAL", "EDITOR"]
        .into_iter()
        .filter_map(|name| host.variable(name))
        .find(|editor| !editor.trim().is_empty())
        .unwrap_or("vi");
    // The variable may hold arguments, so a shell starts the editor, as in git. The editor writes
    // to stderr, because stdout may be taken by JSON.
    let status = Command::new("sh")
        .args(["-c", &format!("{editor} \"$1\""), "sh"])
        .arg(file)
        .stdout(io::stderr())
        .status()?;
    if !status.success() {
        return Err(io::Error::other(status.to_string()));
    }
    Ok(())
}
