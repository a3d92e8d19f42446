//! The folder of each trial in a run: `<arm>/<suite>/<case>/<NN>`.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use skilltrial_core::{Manifest, TrialKey};

const MAX_NAME: usize = 80;

/// Made from the manifest alone, so the same run always has the same folders.
pub(crate) struct Layout {
    arms: HashMap<String, String>,
    /// By suite, then by case.
    cases: HashMap<String, HashMap<String, PathBuf>>,
}

impl Layout {
    pub fn new(manifest: &Manifest) -> Self {
        let (mut arms, mut cases) = (HashMap::new(), HashMap::new());
        let (mut arm_names, mut suite_names) = (Names::default(), Names::default());
        for suite in &manifest.plan.suites {
            for arm in &suite.arms {
                arms.entry(arm.id.to_string())
                    .or_insert_with(|| arm_names.claim(arm.id.name()));
            }
            let folder = PathBuf::from(suite_names.claim(&suite.id));
            let mut case_names = Names::default();
            let is_single_task = matches!(suite.cases.as_slice(), [case] if case.id == suite.id);
            let folders = suite.cases.iter().map(|case| {
                (
                    case.id.clone(),
                    if is_single_task {
                        folder.clone()
                    } else {
                        folder.join(case_names.claim(&case.id))
                    },
                )
            });
            cases.insert(suite.id.clone(), folders.collect());
        }
        Self { arms, cases }
    }

    pub fn folder(&self, key: &TrialKey) -> Option<PathBuf> {
        let case = self.cases.get(&key.suite)?.get(&key.case)?;
        Some(
            PathBuf::from(self.arms.get(&key.arm)?)
                .join(case)
                .join(format!("{:02}", key.repeat)),
        )
    }
}

/// Hands out safe folder names that differ even where the file system ignores case.
#[derive(Default)]
struct Names(HashSet<String>);

impl Names {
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
    use super::Names;

    #[test]
    fn names_are_safe_and_distinct() {
        let mut names = Names::default();
        let claimed = ["a/b", "A-b", "a b", "..", "", "кейс"].map(|id| names.claim(id));
        assert_eq!(claimed, ["a-b", "A-b~1", "a-b~2", "_..", "_", "кейс"]);
    }
}
