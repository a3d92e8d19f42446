//! What a command is pointed at.

use std::path::{Path, PathBuf};

use skilltrial_formats::ReadRequest;

use crate::Environment;

/// The files that a command works on, as the user named them.
#[derive(Clone, Debug, Default)]
pub struct Target {
    /// Skills, plugins, folders, test files, globs or names of skills. With none, the target is the
    /// working directory.
    pub paths: Vec<String>,
    /// The skill for a loose test file, or for a task with no plugins.
    pub skill: Option<PathBuf>,
    /// An experiment file, under whose variants every task is read.
    pub experiment: Option<PathBuf>,
    /// `path=value` settings that are laid over every task file.
    pub overrides: Vec<String>,
}

impl Target {
    /// One PATH, and nothing else.
    pub fn path(path: impl AsRef<Path>) -> Self {
        Self {
            paths: vec![path.as_ref().to_string_lossy().into_owned()],
            ..Self::default()
        }
    }

    pub(crate) fn read_request(&self, environment: &Environment) -> ReadRequest {
        ReadRequest {
            paths: self.paths.clone(),
            skill: self.skill.clone(),
            overrides: self.overrides.clone(),
            experiment: self.experiment.clone(),
            cwd: environment.cwd.clone(),
            variables: environment.variables.clone(),
        }
    }
}
