//! Faults in what the user gave us, each with its place and remedy.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Code;

/// Where something was read. Lines count from 1.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Source {
    pub file: Arc<Path>,
    pub line: Option<u32>,
}

impl Source {
    pub fn file(file: impl AsRef<Path>) -> Self {
        Self {
            file: file.as_ref().into(),
            line: None,
        }
    }

    pub fn at_line(&self, line: u32) -> Self {
        Self {
            file: Arc::clone(&self.file),
            line: Some(line),
        }
    }
}

/// Severities sort with the gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// An error stops a run before anything is spent.
    Error,
    Warning,
    Note,
}

/// One thing to tell the user. Its code is stable, and its wording is not.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Problem {
    pub severity: Severity,
    pub code: Code,
    pub message: String,
    pub remedy: Option<String>,
    pub file: Option<PathBuf>,
    pub line: Option<u32>,
}

impl Problem {
    pub fn new(severity: Severity, code: Code, message: impl Into<String>) -> Self {
        Self {
            severity,
            code,
            message: message.into(),
            remedy: None,
            file: None,
            line: None,
        }
    }

    pub fn error(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, message)
    }

    pub fn warning(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, message)
    }

    pub fn note(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Note, code, message)
    }

    pub fn at(self, source: &Source) -> Self {
        Self {
            file: Some(source.file.to_path_buf()),
            line: source.line,
            ..self
        }
    }

    pub fn remedy(self, remedy: impl Into<String>) -> Self {
        Self {
            remedy: Some(remedy.into()),
            ..self
        }
    }

    /// Names its file relative to `folder`, if the file is inside it. A problem about the folder
    /// itself then names no file.
    pub fn make_relative(&mut self, folder: &Path) {
        let Some(file) = &self.file else { return };
        if file == folder {
            self.file = None;
        } else if let Ok(relative) = file.strip_prefix(folder) {
            self.file = Some(relative.to_owned());
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}
