//! The floors that `baseline` measured, in a file for the project to commit.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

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
    /// Empty when the folder has no such file.
    pub fn load(folder: &Path) -> Result<Self, StoreError> {
        let file = folder.join(FLOORS_FILE);
        if file.exists() { versioned::read(&file) } else { Ok(Self::default()) }
    }

    pub fn save(&self, folder: &Path) -> io::Result<()> {
        versioned::write(&folder.join(FLOORS_FILE), json!(self))
    }
}
