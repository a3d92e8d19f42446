//! What a trial's folder holds before the agent starts.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::rule::ArgvMatch;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Workspace {
    /// Applied in order; later ones overwrite earlier ones.
    pub inputs: Vec<Input>,
    pub python_packages: Vec<String>,
    pub node_packages: Vec<String>,
    /// Run before the agent.
    pub setup: Vec<Script>,
    /// Run after grading, however the trial ended.
    pub teardown: Vec<Script>,
    /// Folders whose files are made executable and put first on `PATH`.
    pub path_dirs: Vec<WorkspacePath>,
    pub fake_clis: Vec<FakeCli>,
    /// `$TASK_DIR` for the suite's own commands.
    pub task_dir: Option<PathBuf>,
    /// Answer material for graders, a file or a folder: `$REFERENCE_DIR`.
    pub reference: Option<PathBuf>,
}

impl Workspace {
    /// The author's files that a command of the suite's reaches through `$TASK_DIR` or `$REFERENCE_DIR`.
    pub fn places_named_in(&self, command: &str) -> Vec<&Path> {
        let places = [
            ("TASK_DIR", &self.task_dir),
            ("REFERENCE_DIR", &self.reference),
        ]
        .into_iter();
        places
            .filter(|(name, _)| command.contains(name))
            .filter_map(|(_, path)| path.as_deref())
            .collect()
    }
}

/// Paths that are a `PathBuf` are absolute, on the author's machine.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Input {
    /// A protected file is restored before grading.
    Inline {
        to: WorkspacePath,
        content: String,
        protected: bool,
    },
    /// A file, or a folder with all it holds. An entry is left out if its name matches a glob in `ignore`,
    /// unless its path in the folder matches one in `include`. A glob in `ignore` that starts with `./`
    /// is for that path too.
    Copy {
        to: WorkspacePath,
        from: PathBuf,
        ignore: Vec<String>,
        include: Vec<String>,
    },
    Repo {
        to: WorkspacePath,
        url: String,
        commit: Option<String>,
    },
}

impl Input {
    pub fn destination(&self) -> &WorkspacePath {
        match self {
            Self::Inline { to, .. } | Self::Copy { to, .. } | Self::Repo { to, .. } => to,
        }
    }
}

/// A shell command of the suite's, run in the workspace.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Script {
    pub command: String,
    pub timeout_seconds: u64,
    /// Its failure leaves the trial unmeasured.
    pub required: bool,
}

/// A program that records how it was called and answers from a script.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FakeCli {
    pub tool: String,
    /// The first that matches answers.
    pub responses: Vec<(ArgvMatch, FakeResponse)>,
    pub otherwise: FakeResponse,
}

impl FakeCli {
    /// Where calls are recorded, in the workspace.
    pub const LOG: &str = "cli_mocks/calls.jsonl";
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FakeResponse {
    pub exit_code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// What every workspace of a suite needs. All but `repository` is set in `skilltrial.yaml`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct SetupNeeds {
    pub python_packages: Vec<String>,
    pub node_packages: Vec<String>,
    pub setup: Vec<Script>,
    /// Whether the agent's commands may use the network. They may by default.
    pub network: Option<bool>,
    /// Files and folders in the hidden home folder that trials may read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub readable: Vec<PathBuf>,
    /// A workspace that is no git repository is made one.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub repository: bool,
}

/// A relative path that cannot leave the workspace. The empty path is the workspace itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct WorkspacePath(String);

impl WorkspacePath {
    /// `None` for a path that is absolute or climbs out. Backslashes separate folders too.
    pub fn new(path: &str) -> Option<Self> {
        let has_drive = matches!(path.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic());
        if path.starts_with(['/', '\\'])
            || path.starts_with("~/")
            || has_drive
            || path.contains('\0')
        {
            return None;
        }
        let mut parts = Vec::new();
        for part in path.split(['/', '\\']) {
            match part {
                "" | "." => {}
                ".." => _ = parts.pop()?,
                name => parts.push(name),
            }
        }
        Some(Self(parts.join("/")))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl AsRef<Path> for WorkspacePath {
    fn as_ref(&self) -> &Path {
        Path::new(&self.0)
    }
}

impl fmt::Display for WorkspacePath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(if self.0.is_empty() { "." } else { &self.0 })
    }
}

#[cfg(test)]
mod tests {
    use super::WorkspacePath;

    #[test]
    fn paths_are_normalised_and_never_leave() {
        assert_eq!(
            WorkspacePath::new("./a//b/../c\\d").unwrap().as_str(),
            "a/c/d"
        );
        for escaping in [
            "/etc/passwd",
            "../a",
            "a/../../b",
            "~/a",
            "C:\\a",
            "\\\\host\\a",
            "a\0b",
        ] {
            assert_eq!(WorkspacePath::new(escaping), None, "{escaping}");
        }
    }
}
