//! Runs a program on a hostile file. It has no network, little time, and sees only the system's
//! programs and fonts, since whatever it can read could end up in a picture.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use skilltrial_core::text::{one_line, shorten};
use skilltrial_core::{Cancel, Rendering};
use skilltrial_files as files;

use crate::host::bubblewrap::NAMESPACES;
use crate::supervisor::Scratch;
use crate::{Host, process};

/// Where the program sees the agent's files, which it cannot change.
pub(super) const INPUT: &str = "/input";
/// Its working folder.
pub(super) const OUTPUT: &str = "/output";
const TIMEOUT: Duration = Duration::from_secs(60);
const LARGEST_FILE: u64 = 64 << 20;
/// In blocks of 512 bytes and in kilobytes. These keep a program from filling the disk or the memory.
const LIMITS: &str = "ulimit -f 262144; ulimit -d 4194304; exec \"$@\"";
const SYSTEM: [&str; 15] = [
    "/bin",
    "/etc/alternatives",
    "/etc/chromium",
    "/etc/chromium.d",
    "/etc/fonts",
    "/etc/ld.so.cache",
    "/etc/libreoffice",
    "/lib",
    "/lib64",
    "/nix/store",
    "/sbin",
    "/usr",
    "/var/cache/fontconfig",
    "/var/lib/libreoffice",
    "/var/spool/libreoffice",
];

pub(super) fn bubblewrap(host: &Host) -> Result<&Path, String> {
    host.bubblewrap()
        .map_err(|_| "rendering needs bubblewrap, which does not work here".to_owned())
}

pub(super) struct Confinement<'a> {
    bwrap: &'a Path,
    input: &'a Path,
    output: Scratch,
    cancel: &'a Cancel,
    has_timed_out: Cell<bool>,
}

impl<'a> Confinement<'a> {
    pub fn new(input: &'a Path, host: &'a Host, cancel: &'a Cancel) -> Result<Self, String> {
        let confinement = Self {
            bwrap: bubblewrap(host)?,
            input,
            output: Scratch::new(host).map_err(|error| error.to_string())?,
            cancel,
            has_timed_out: Cell::new(false),
        };
        fs_err::create_dir(confinement.folder()).map_err(|error| error.to_string())?;
        Ok(confinement)
    }

    pub fn run(&self, program: &Path, arguments: &[&str]) -> Result<(), String> {
        let program = files::real_path(program);
        let mut command = Command::new(self.bwrap);
        command.env_clear().envs([
            ("HOME", "/tmp"),
            ("LANG", "C.UTF-8"),
            ("PATH", "/usr/bin:/bin"),
        ]);
        command
            .args(NAMESPACES)
            .args(["--unshare-net", "--die-with-parent"]);
        command.args(["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]);
        for folder in SYSTEM
            .map(Path::new)
            .into_iter()
            .chain(installation_of(&program))
        {
            command.arg("--ro-bind-try").arg(folder).arg(folder);
        }
        command.arg("--ro-bind").arg(self.input).arg(INPUT);
        command.arg("--bind").arg(self.folder()).arg(OUTPUT);
        command.args(["--chdir", OUTPUT, "--", "/bin/sh", "-c", LIMITS, "sh"]);
        command.arg(&program).args(arguments);

        let name = program.file_name().unwrap_or_default().display();
        let output = process::output(&mut command, TIMEOUT, self.cancel)
            .map_err(|error| format!("{name} did not start: {error}"))?
            .map_err(|fault| fault.detail)?;
        match output.exit_code {
            Some(0) => Ok(()),
            Some(_) => {
                let last_line = output.stderr.lines().last().unwrap_or_default();
                Err(format!(
                    "{name} failed on it: {}",
                    shorten(&one_line(last_line), 160)
                ))
            }
            None => {
                self.has_timed_out.set(true);
                Err(format!("{name} took over {} s on it", TIMEOUT.as_secs()))
            }
        }
    }

    pub fn has_timed_out(&self) -> bool {
        self.has_timed_out.get()
    }

    /// Copies a file of `folder` into the working folder.
    pub fn copy_in(&self, folder: &Path, path: &str, name: &str) -> Result<(), String> {
        let bytes = files::read_within(folder, Path::new(path), LARGEST_FILE);
        self.write(name, bytes.map_err(|error| error.to_string())?)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<(), String> {
        files::write_into(&self.folder(), Path::new(name), content)
            .map_err(|error| error.to_string())
    }

    pub fn read(&self, name: &str) -> Result<Vec<u8>, String> {
        files::read_within(&self.folder(), Path::new(name), LARGEST_FILE)
            .map_err(|error| error.to_string())
    }

    /// The PNG files in the working folder, in the order of their names.
    pub fn pictures(&self) -> Result<Vec<Vec<u8>>, String> {
        let entries = fs_err::read_dir(self.folder()).map_err(|error| error.to_string())?;
        let mut names = Vec::from_iter(
            entries
                .flatten()
                .filter_map(|entry| entry.file_name().into_string().ok()),
        );
        names.retain(|name| name.ends_with(".png"));
        names.sort();
        names
            .iter()
            .take(Rendering::MOST_PAGES + 1)
            .map(|name| self.read(name))
            .collect()
    }

    fn folder(&self) -> PathBuf {
        self.output.path().join("output")
    }
}

/// The folder that a program outside the system's needs. That is its own, as with
/// `/opt/google/chrome`, unless it is part of a larger installation.
fn installation_of(program: &Path) -> Option<&Path> {
    let folder = program.parent().filter(|_| !program.starts_with("/usr"))?;
    let above = folder.parent()?;
    let is_whole_installation = above.join("conda-meta").is_dir() || folder.ends_with("program");
    Some(if is_whole_installation { above } else { folder })
}
