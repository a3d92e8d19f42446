//! What `design`, `optimize`, `improve` and `ablate` keep about one skill.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use skilltrial_core::Skill;
use skilltrial_files::real_path;

use crate::{Store, StoreError, run_dir, versioned};

const FOLDER: &str = "authoring";

/// The folder `.skilltrial/authoring/<skill>/`.
pub struct Journal {
    store: Store,
    path: PathBuf,
}

impl Journal {
    /// The journal is named after the skill and its relative path. So two skills of one name get two
    /// journals, and both are still found after the project is moved. Nothing is written yet.
    pub fn of(skill: &Skill, cwd: &Path) -> Self {
        let relative = skill.dir.strip_prefix(real_path(cwd)).unwrap_or(&skill.dir);
        let hash = short_hash(&relative.to_string_lossy());
        let name = skill.name.chars().take(50);
        let name: String = name
            .map(|c| if c.is_alphanumeric() { c } else { '-' })
            .collect();
        Self::named(cwd, format!("{name}-{}", &hash[..6]))
    }

    /// Every journal of the project.
    pub fn all(cwd: &Path) -> impl Iterator<Item = Self> {
        let entries = Store::in_folder(cwd).root().join(FOLDER).read_dir();
        let entries = entries.into_iter().flatten().flatten();
        entries.map(|entry| Self::named(cwd, entry.file_name()))
    }

    fn named(cwd: &Path, name: impl AsRef<Path>) -> Self {
        let store = Store::in_folder(cwd);
        Self {
            path: store.root().join(FOLDER).join(name),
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

/// Sixteen hex digits that change with the value's JSON. They name entries of a journal, so a
/// change to what is hashed makes a continued job pay again.
pub fn short_hash(value: &impl Serialize) -> String {
    let bytes = serde_json::to_vec(value).unwrap_or_default();
    blake3::hash(&bytes).to_hex().chars().take(16).collect()
}
