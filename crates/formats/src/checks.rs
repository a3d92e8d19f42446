//! What the checks of all formats have in common.

use std::collections::BTreeSet;
use std::path::PathBuf;

use skilltrial_core::rule::Material;
use skilltrial_core::{Case, Category, Rule};

pub const CATEGORIES: [(&str, Category); 3] = [
    ("process", Category::Process),
    ("outcome", Category::Outcome),
    ("compliance", Category::Compliance),
];

/// How much of one file a judge is shown, unless the check says otherwise.
pub const MAX_FILE_CHARS: usize = 20_000;

/// The author's files that judges are shown.
pub fn files_shown_to_judges(cases: &[Case]) -> BTreeSet<PathBuf> {
    let rubrics = cases
        .iter()
        .flat_map(|case| &case.checks)
        .filter_map(|check| match &check.rule {
            Rule::Rubric(rubric) => Some(rubric),
            _ => None,
        });
    let files = rubrics
        .flat_map(|rubric| &rubric.material)
        .filter_map(|material| match material {
            Material::Reference(path) => Some(path.clone()),
            _ => None,
        });
    files.collect()
}
