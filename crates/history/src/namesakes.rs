//! Tells apart the stored results of skills that have the same name.
//!
//! A run records a suite's test file and the name of its skill, but not the skill's folder. Only
//! the test file can therefore say which of two namesakes was tested.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use skilltrial_core::Install;
use skilltrial_formats::read_library;

use crate::outline::SuiteOutline;

impl SuiteOutline {
    /// Whether a suite of another run is this same suite. Namesakes' suites have the same id.
    pub fn is_same_suite(&self, other: &Self) -> bool {
        if self.id != other.id {
            return false;
        }
        if self.file == other.file {
            return true;
        }
        match (self.skill_folder(), other.skill_folder()) {
            (Some(one), Some(other)) => one == other,
            // The tests may have been moved, alone or with their skill.
            _ => true,
        }
    }

    /// The real folder of the skill that was tested. It is known only if the test file lay inside a
    /// skill of that name, and the skill is still there.
    pub fn skill_folder(&self) -> Option<PathBuf> {
        let name = self.skill.as_ref()?;
        let mut folders = self.file.ancestors();
        let folder = folders.find(|folder| folder.join("SKILL.md").is_file())?;
        if holds_skill_named(folder, name) {
            folder.canonicalize().ok()
        } else {
            None
        }
    }
}

fn holds_skill_named(folder: &Path, name: &str) -> bool {
    let library = read_library(&[".".to_owned()], folder, &BTreeMap::new());
    let mut skills = library.installs.iter().flat_map(Install::skills);
    skills.any(|skill| skill.name == name)
}
