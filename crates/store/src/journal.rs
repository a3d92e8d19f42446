//! What `design`, `optimize` and `improve` keep about one skill.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Store, StoreError, run_dir, versioned};

/// The folder `.skilltrial/authoring/<skill>/`.
pub struct Journal {
    store: Store,
    path: PathBuf,
}

impl Journal {
    /// `name` must be fit for a folder. Nothing is written yet.
    pub fn new(cwd: &Path, name: &str) -> Self {
        let store = Store::in_folder(cwd);
        Self {
            path: store.root().join("authoring").join(name),
            store,
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Keeps other processes out of one of its folders for as long as the file is open.
    pub fn lock(&self, folder: &str) -> Result<File, StoreError> {
        self.store.create()?;
        fs_err::create_dir_all(self.path.join(folder))?;
        run_dir::lock(&self.path.join(folder))
    }

    /// Returns `None` if there is no such file.
    pub fn read<T: DeserializeOwned>(&self, file: &str) -> Result<Option<T>, StoreError> {
        versioned::read_if_present(&self.path.join(file))
    }

    /// `content` must serialise as an object.
    pub fn write(&self, file: &str, content: &impl Serialize) -> Result<(), StoreError> {
        let path = self.path.join(file);
        self.store.create()?;
        fs_err::create_dir_all(path.parent().unwrap_or(&self.path))?;
        let json = serde_json::to_value(content).map_err(io::Error::from)?;
        Ok(versioned::write(&path, json)?)
    }
}
