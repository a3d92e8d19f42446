//! What the user asks to have read.

use std::collections::BTreeMap;
use std::path::PathBuf;

#[derive(Clone, Debug, Default)]
pub struct ReadRequest {
    /// Skills, plugins, folders, test files, globs or names of skills. None means the working directory.
    pub paths: Vec<String>,
    /// The skill for a loose test file, or for a task with no plugins.
    pub skill: Option<PathBuf>,
    /// `path=value` settings laid over every task file.
    pub overrides: Vec<String>,
    /// An experiment file, whose variants every task is read under.
    pub experiment: Option<PathBuf>,
    pub cwd: PathBuf,
    /// The environment, `HOME` included.
    pub variables: BTreeMap<String, String>,
}
