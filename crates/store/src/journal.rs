//! What `design`, `optimize` and `improve` keep about one skill: `.skilltrial/authoring/<skill>/`.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Store, StoreError, run_dir, versioned};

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

    /// `None` if there is no such file.
    pub fn read<T: DeserializeOwned>(&self, file: &str) -> Result<Option<T>, StoreError> {
        match versioned::read(&self.path.join(file)) {
            Err(StoreError::Io(error)) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            other => other.map(Some),
        }
    }

    /// `content` must serialise as an object.
    pub fn write(&self, file: &str, content: &impl Serialize) -> Result<(), StoreError> {
        let path = self.path.join(file);
        self.store.create()?;
        fs_err::create_dir_all(path.parent().unwrap_or(&self.path))?;
        Ok(versioned::write(
            &path,
            serde_json::to_value(content).map_err(io::Error::from)?,
        )?)
    }
}
