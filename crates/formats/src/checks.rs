//! What the checks of all formats have in common.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use skilltrial_core::{Case, Category, Check, Rule, Source};

pub const CATEGORIES: [(&str, Category); 3] = [
    ("process", Category::Process),
    ("outcome", Category::Outcome),
    ("compliance", Category::Compliance),
];

/// How much of one file a judge is shown, unless the check says otherwise.
pub const MAX_FILE_CHARS: usize = 20_000;

/// The author's files that judges are shown. They give the answers away.
pub fn files_shown_to_judges(cases: &[Case]) -> BTreeSet<PathBuf> {
    let checks = cases.iter().flat_map(|case| &case.checks);
    checks
        .flat_map(|check| check.rule.needs().references)
        .map(Path::to_owned)
        .collect()
}

/// The check that a skill fires, or that it stays quiet.
pub fn firing_check(skill: &str, expected: bool, source: &Source) -> Check {
    let description = format!("{skill} {}", if expected { "fires" } else { "stays quiet" });
    let rule = Rule::SkillTriggered {
        skill: skill.to_owned(),
        expected,
    };
    Check::new(description, rule, source.clone())
}
