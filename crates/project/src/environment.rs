//! Where the user works.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// The working directory and the variables with which a command was started.
#[derive(Clone, Debug)]
pub struct Environment {
    pub cwd: PathBuf,
    /// These include `HOME`.
    pub variables: BTreeMap<String, String>,
}

impl Environment {
    pub fn new(cwd: &Path, variables: &BTreeMap<String, String>) -> Self {
        Self {
            cwd: cwd.to_owned(),
            variables: variables.clone(),
        }
    }

    /// A path as it is shown to the user: relative to the working directory, if it lies there.
    pub fn display_path(&self, path: &Path) -> String {
        let relative = path.strip_prefix(&self.cwd).unwrap_or(path);
        if relative.as_os_str().is_empty() {
            ".".to_owned()
        } else {
            relative.display().to_string()
        }
    }

    /// The `skilltrial.yaml` that holds for the working directory, there or in a folder above.
    pub fn settings_file(&self) -> Option<PathBuf> {
        skilltrial_formats::settings_file(&self.cwd)
    }

    /// The real place of a path that the user wrote, if something is there.
    pub(crate) fn resolve(&self, written: impl AsRef<Path>) -> Option<PathBuf> {
        self.cwd.join(written).canonicalize().ok()
    }
}
