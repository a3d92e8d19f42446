//! Starting files that a check relies on and the agent changed.

use skilltrial_core::{Artifact, Case, Change, Check, Input, Outcome};

use crate::folder::first_few;
use crate::trial::Trial;

/// The position of each check that names a starting file which the agent changed, with that file.
pub fn tampered(case: &Case, artifacts: &[Artifact]) -> Vec<(usize, String)> {
    let mut found = Vec::new();
    for (position, check) in case.checks.iter().enumerate() {
        for path in changed_files(check, case, artifacts) {
            found.push((position, path));
        }
    }
    found
}

/// Says in the evidence that such a file changed. The score stands, since changing the file may
/// have been the task.
pub fn add_warning(mut outcome: Outcome, check: &Check, trial: &Trial<'_>) -> Outcome {
    let changed = changed_files(check, trial.case, trial.artifacts);
    if changed.is_empty() {
        return outcome;
    }
    let text = match &mut outcome {
        Outcome::Scored { evidence, .. } => evidence,
        Outcome::Unmeasured(unmeasured) => &mut unmeasured.detail,
        Outcome::NotApplicable { reason } => reason,
    };
    *text = format!(
        "WARNING: the agent changed {}, which this check uses. {text}",
        first_few(&changed)
    );
    outcome
}

fn changed_files(check: &Check, case: &Case, artifacts: &[Artifact]) -> Vec<String> {
    let needs = check.rule.needs();
    let Some(text) = needs.command.or(needs.schema) else {
        return Vec::new();
    };
    let is_restored = |path: &str| {
        let protects = |input: &Input| {
            matches!(
                input,
                Input::Inline {
                    protected: true,
                    ..
                }
            ) && input.destination().as_str() == path
        };
        case.workspace.inputs.iter().any(protects)
    };
    let changed = artifacts
        .iter()
        .filter(|artifact| artifact.change != Change::Created);
    changed
        .map(|artifact| &artifact.path)
        .filter(|path| names(text, path) && !is_restored(path))
        .cloned()
        .collect()
}

/// Whether the command names the path, as a whole or in two parts as in `cd tests && sh check.sh`.
fn names(command: &str, path: &str) -> bool {
    has_word(command, path)
        || path.match_indices('/').any(|(slash, _)| {
            has_word(command, &format!("cd {}", &path[..slash]))
                && has_word(command, &path[slash + 1..])
        })
}

fn has_word(command: &str, word: &str) -> bool {
    let continues = |next: char| next.is_alphanumeric() || "_-.".contains(next);
    command.match_indices(word).any(|(start, _)| {
        let before = &command[..start];
        let before = before.strip_suffix("./").unwrap_or(before);
        !before.ends_with(|last| last == '/' || continues(last))
            && !command[start + word.len()..].starts_with(continues)
    })
}
