//! The one way to run the user's git.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// With these settings git starts no hook and no helper in the background.
const SETTINGS: [&str; 4] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "maintenance.auto=false",
    "gc.auto=0",
];
/// These point git at a repository. They are set when we are started from one of its hooks.
const REPOSITORY_VARIABLES: [&str; 5] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_COMMON_DIR",
];

/// The git command line, with the given variables as its whole environment.
#[derive(Clone, Copy)]
pub struct Git<'a> {
    variables: &'a BTreeMap<String, String>,
}

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("git: {0}")]
    Io(#[from] io::Error),
    #[error("git knows no such commit")]
    NoSuchCommit,
    /// Holds the first line of git's complaint.
    #[error("{0}")]
    Failed(String),
}

impl<'a> Git<'a> {
    pub fn new(variables: &'a BTreeMap<String, String>) -> Self {
        Self { variables }
    }

    /// The real path of the top folder of the repository that holds `folder`.
    pub fn repository_of(self, folder: &Path) -> Result<PathBuf, GitError> {
        let printed = self.run(folder, &["rev-parse", "--show-toplevel"])?;
        let top = printed.strip_suffix(b"\n").unwrap_or(&printed);
        Ok(Path::new(OsStr::from_bytes(top)).canonicalize()?)
    }

    /// The files that differ between the working tree and the commit at which the current branch
    /// left `revision`, untracked files included. The paths are absolute.
    pub fn changed_files(
        self,
        repository: &Path,
        revision: &str,
    ) -> Result<Vec<PathBuf>, GitError> {
        let commit_from = |arguments: &[&str]| {
            let id = self.run(repository, arguments).ok()?;
            Some(String::from_utf8_lossy(&id).trim().to_owned())
        };
        let revision = format!("{revision}^{{commit}}");
        let commit = commit_from(&["rev-parse", "--verify", "--end-of-options", &revision])
            .ok_or(GitError::NoSuchCommit)?;
        // A shallow clone may lack the fork point. Comparing with the commit itself then finds
        // more changes, not fewer.
        let base = commit_from(&["merge-base", &commit, "HEAD"]).unwrap_or(commit);

        let diff = ["diff", "--name-only", "--no-renames", "--no-ext-diff"];
        let mut names = self.run(repository, &[&diff[..], &["-z", &base, "--"]].concat())?;
        let untracked = ["ls-files", "--others", "--exclude-standard", "-z"];
        names.extend(self.run(repository, &untracked)?);
        Ok(names
            .split(|&byte| byte == 0)
            .filter(|name| !name.is_empty())
            .map(|name| repository.join(OsStr::from_bytes(name)))
            .collect())
    }

    /// Writes the files of `revision` to a new folder in `scratch`, which is named as the
    /// repository is, and returns that folder.
    pub fn check_out(
        self,
        repository: &Path,
        revision: &str,
        scratch: &Path,
    ) -> Result<PathBuf, GitError> {
        let name = repository.file_name().unwrap_or("repository".as_ref());
        let folder = scratch.join("files").join(name);
        fs_err::create_dir_all(&folder)?;
        // With an index of our own, nothing in the user's repository changes.
        let index = scratch.join("index");
        let run = |arguments: &[&str]| {
            let mut command = self.command(repository, arguments);
            output_of(command.env("GIT_INDEX_FILE", &index))
        };
        run(&[
            "read-tree",
            "--no-sparse-checkout",
            "--end-of-options",
            revision,
        ])?;
        let prefix = format!("--prefix={}/", folder.display());
        run(&["checkout-index", "--all", &prefix])?;
        Ok(folder)
    }

    /// A command for a temporary repository of ours in `folder`. It never touches the user's own
    /// repository, and never asks for a password.
    pub fn scratch_command(self, folder: &Path, arguments: &[&str]) -> Command {
        let mut command = self.command(folder, arguments);
        for variable in REPOSITORY_VARIABLES {
            command.env_remove(variable);
        }
        command.env("GIT_TERMINAL_PROMPT", "0");
        command
    }

    fn run(self, folder: &Path, arguments: &[&str]) -> Result<Vec<u8>, GitError> {
        output_of(&mut self.command(folder, arguments))
    }

    fn command(self, folder: &Path, arguments: &[&str]) -> Command {
        // The other arguments may hold a URL with a password.
        tracing::debug!(subcommand = arguments.first(), folder = %folder.display(), "running git");
        let mut command = Command::new("git");
        command.env_clear().envs(self.variables);
        command.arg("-C").arg(folder).arg("--no-optional-locks");
        for setting in SETTINGS {
            command.args(["-c", setting]);
        }
        command.args(arguments).stdin(Stdio::null());
        command
    }
}

fn output_of(command: &mut Command) -> Result<Vec<u8>, GitError> {
    let output = command.output()?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    let first_line = complaint.lines().next().unwrap_or_default();
    Err(GitError::Failed(first_line.to_owned()))
}
