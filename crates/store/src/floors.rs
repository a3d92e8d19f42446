//! The floors that `baseline` measured, in a file for the project to commit.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::json;
use skilltrial_core::Gate;

use crate::{StoreError, versioned};

pub const FLOORS_FILE: &str = "skilltrial-floors.json";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Floors {
    /// By suite id.
    pub suites: BTreeMap<String, Vec<Gate>>,
    /// By suite id, the runs that its floors were measured from.
    #[serde(default)]
    pub measured_in: BTreeMap<String, Vec<String>>,
}

impl Floors {
    /// The nearest file in `folder` or above it in the same repository, else where a new one goes.
    fn file(folder: &Path) -> PathBuf {
        let is_end = |dir: &&Path| dir.join(FLOORS_FILE).exists() || dir.join(".git").exists();
        let nearest = folder
            .ancestors()
            .find(is_end)
            .map(|dir| dir.join(FLOORS_FILE));
        nearest
            .filter(|file| file.exists())
            .unwrap_or_else(|| folder.join(FLOORS_FILE))
    }

    /// Empty when there is no such file.
    pub fn load(folder: &Path) -> Result<Self, StoreError> {
        let file = Self::file(folder);
        if file.exists() {
            versioned::read(&file)
        } else {
            Ok(Self::default())
        }
    }

    pub fn save(&self, folder: &Path) -> io::Result<()> {
        versioned::write(&Self::file(folder), json!(self))
    }
}
