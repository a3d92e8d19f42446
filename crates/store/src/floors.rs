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
    /// The gates of each suite, by its id.
    pub suites: BTreeMap<String, Vec<Gate>>,
    /// The ids of the runs that each suite's floors were measured from, by the suite's id.
    #[serde(default)]
    pub measured_in: BTreeMap<String, Vec<String>>,
}

impl Floors {
    /// The nearest file in `folder` or above it in the same repository, else where a new one goes.
    fn file(folder: &Path) -> PathBuf {
        for dir in folder.ancestors() {
            if dir.join(FLOORS_FILE).exists() {
                return dir.join(FLOORS_FILE);
            }
            if dir.join(".git").exists() {
                break;
            }
        }
        folder.join(FLOORS_FILE)
    }

    /// Reads the nearest file. Without one, there are no floors.
    pub fn load(folder: &Path) -> Result<Self, StoreError> {
        let file = Self::file(folder);
        if !file.exists() {
            return Ok(Self::default());
        }
        versioned::read(&file)
    }

    /// Takes the gates that were measured in these runs, in place of their suites' earlier ones.
    pub fn set(&mut self, gates_by_suite: BTreeMap<String, Vec<Gate>>, runs: &[String]) {
        for (suite, gates) in gates_by_suite {
            self.measured_in.insert(suite.clone(), runs.to_vec());
            self.suites.insert(suite, gates);
        }
    }

    pub fn save(&self, folder: &Path) -> io::Result<()> {
        versioned::write(&Self::file(folder), json!(self))
    }
}
