//! A task's `reference`: the answer material for its judges and commands.

use std::path::{Path, PathBuf};

use skilltrial_core::Code;

use crate::fields::Field;
use crate::paths;

/// A task's answer material.
#[derive(Default)]
pub struct TaskReference {
    pub path: Option<PathBuf>,
    pub code: Option<String>,
    is_stated: bool,
}

impl TaskReference {
    pub fn read(block: Field) -> Option<Self> {
        block.strictly(|fields| {
            let given = fields
                .at_most_one(&["directory", "file", "code"])
                .or_else(|| fields.missing("directory"))?;
            let mut reference = Self {
                is_stated: true,
                ..Self::default()
            };
            if given.name == "code" {
                reference.code = given.text();
            } else {
                reference.path = given.existing_path();
            }
            Some(reference)
        })
    }

    /// The folder that `$REFERENCE_DIR` stands for. Its absence is reported at `used_in`.
    pub fn folder(&self, used_in: Field) -> Option<&Path> {
        if !self.is_stated || self.code.is_some() {
            let message = "`$REFERENCE_DIR` is used, but the task has no reference folder";
            return used_in.reject(
                Code::MissingKey,
                message,
                "Add `reference: {directory: ...}`.",
            );
        }
        self.path.as_deref().map(|path| {
            if path.is_dir() {
                path
            } else {
                paths::parent(path)
            }
        })
    }
}
