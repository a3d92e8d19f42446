//! The user's machine: its variables, its programs, and what can confine a trial on it.

pub(crate) mod bubblewrap;
mod python;

use std::collections::BTreeMap;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use python::Python;

/// The rest of the program reads the environment only through this, so the demo can make one up.
pub struct Host {
    variables: BTreeMap<String, String>,
    own_program: PathBuf,
    bubblewrap: OnceLock<Result<PathBuf, String>>,
    python: OnceLock<Option<Python>>,
}

impl Host {
    pub fn new(variables: BTreeMap<String, String>) -> io::Result<Self> {
        let own_program = std::env::current_exe()?;
        Ok(Self {
            variables,
            own_program,
            bubblewrap: OnceLock::new(),
            python: OnceLock::new(),
        })
    }

    pub fn variables(&self) -> &BTreeMap<String, String> {
        &self.variables
    }

    /// An empty variable counts as unset.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables
            .get(name)
            .map(String::as_str)
            .filter(|value| !value.is_empty())
    }

    /// Those of the named variables that are set.
    pub(crate) fn variables_named<'a>(
        &self,
        names: impl IntoIterator<Item = &'a str>,
    ) -> BTreeMap<String, String> {
        names
            .into_iter()
            .filter_map(|name| Some((name.to_owned(), self.variable(name)?.to_owned())))
            .collect()
    }

    pub fn is_ci(&self) -> bool {
        self.variable("CI")
            .is_some_and(|value| value != "0" && value != "false")
    }

    pub fn home(&self) -> Option<&Path> {
        self.variable("HOME")
            .map(Path::new)
            .filter(|home| home.is_absolute())
    }

    /// The folder that a variable names, or else `default` below the user's home. Without a home
    /// the result is a path that does not exist.
    pub(crate) fn folder_named_by(&self, variable: &str, default: &str) -> PathBuf {
        match self.variable(variable) {
            Some(folder) => PathBuf::from(folder),
            None => self
                .home()
                .unwrap_or(Path::new("/nonexistent"))
                .join(default),
        }
    }

    /// The temporary folder with its links resolved, since agents compare resolved paths.
    pub fn temp_dir(&self) -> PathBuf {
        let dir = Path::new(self.variable("TMPDIR").unwrap_or("/tmp"));
        dir.canonicalize().unwrap_or_else(|_| dir.to_owned())
    }

    /// This binary, which also serves as the supervisor and other helpers.
    pub fn own_program(&self) -> &Path {
        &self.own_program
    }

    /// The folders on `PATH`. Relative ones are dropped: in a trial they would mean the workspace.
    pub(crate) fn path_dirs(&self) -> impl Iterator<Item = &Path> {
        self.variable("PATH")
            .unwrap_or("/usr/bin:/bin")
            .split(':')
            .map(Path::new)
            .filter(|dir| dir.is_absolute())
    }

    /// Finds a program on `PATH`.
    pub fn program(&self, name: &str) -> Option<PathBuf> {
        self.path_dirs().map(|dir| dir.join(name)).find(|path| {
            path.metadata()
                .is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
        })
    }

    /// The path of bubblewrap if it really works here, or else the reason why it does not.
    pub fn bubblewrap(&self) -> Result<&Path, &str> {
        self.bubblewrap
            .get_or_init(|| bubblewrap::probe(self))
            .as_deref()
            .map_err(String::as_str)
    }

    /// What to do where [`Self::bubblewrap`] fails.
    pub fn bubblewrap_remedy(&self) -> &'static str {
        bubblewrap::remedy(self)
    }

    pub(crate) fn python(&self) -> Option<&Python> {
        self.python.get_or_init(|| Python::probe(self)).as_ref()
    }

    pub fn python_version(&self) -> Option<&str> {
        self.python().map(|python| python.version.as_str())
    }
}
