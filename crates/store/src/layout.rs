//! The folder of each trial in a run: `<arm>/<suite>/<case>/<NN>`.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use skilltrial_core::{Manifest, PlannedSuite, TrialKey};

const MAX_NAME: usize = 80;

/// The folders are made from the manifest alone, so the same run always has the same ones.
pub(crate) struct TrialFolders {
    /// The folder of each arm, by its name.
    arms: HashMap<String, String>,
    /// The folder of each case in an arm's, by the ids of its suite and itself.
    cases: HashMap<String, HashMap<String, PathBuf>>,
}

impl TrialFolders {
    pub fn new(manifest: &Manifest) -> Self {
        let mut arms = HashMap::new();
        let mut cases = HashMap::new();
        let mut arm_names = FolderNames::default();
        let mut suite_names = FolderNames::default();
        for suite in &manifest.plan.suites {
            for arm in &suite.arms {
                arms.entry(arm.id.to_string())
                    .or_insert_with(|| arm_names.claim(arm.id.name()));
            }
            let suite_folder = PathBuf::from(suite_names.claim(&suite.id));
            cases.insert(suite.id.clone(), case_folders(suite, suite_folder));
        }
        Self { arms, cases }
    }

    /// The trial's folder, relative to the run's.
    pub fn of(&self, key: &TrialKey) -> Option<PathBuf> {
        let arm = self.arms.get(&key.arm)?;
        let case = self.cases.get(&key.suite)?.get(&key.case)?;
        Some(Path::new(arm).join(case).join(format!("{:02}", key.repeat)))
    }
}

fn case_folders(suite: &PlannedSuite, suite_folder: PathBuf) -> HashMap<String, PathBuf> {
    // A task file without a dataset has no level for its one case.
    if let [only] = suite.cases.as_slice()
        && only.id == suite.id
    {
        return HashMap::from([(only.id.clone(), suite_folder)]);
    }
    let mut names = FolderNames::default();
    let mut folders = HashMap::new();
    for case in &suite.cases {
        folders.insert(case.id.clone(), suite_folder.join(names.claim(&case.id)));
    }
    folders
}

/// Hands out safe folder names that differ even where the file system ignores case.
#[derive(Default)]
struct FolderNames(HashSet<String>);

impl FolderNames {
    fn claim(&mut self, id: &str) -> String {
        let is_safe = |letter: char| letter.is_alphanumeric() || "-_.@+".contains(letter);
        let mut base: String = id
            .chars()
            .map(|letter| if is_safe(letter) { letter } else { '-' })
            .collect();
        base.truncate(base.floor_char_boundary(MAX_NAME));
        if base.is_empty() || base.starts_with('.') || base == "run.json" {
            base.insert(0, '_');
        }
        let mut name = base.clone();
        // No id keeps a `~`, and the count never repeats, so this runs at most once.
        while !self.0.insert(name.to_lowercase()) {
            name = format!("{base}~{}", self.0.len());
        }
        name
    }
}

#[cfg(test)]
mod tests {
    use super::FolderNames;

    #[test]
    fn names_are_safe_and_distinct() {
        let mut names = FolderNames::default();
        let claimed = ["a/b", "A-b", "a b", "..", "", "кейс"].map(|id| names.claim(id));
        assert_eq!(claimed, ["a-b", "A-b~1", "a-b~2", "_..", "_", "кейс"]);
    }
}
