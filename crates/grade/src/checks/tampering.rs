//! Starting files that a check relies on and the agent changed.

use skilltrial_core::{Artifact, Case, Change, Check, Input, Outcome, Rule};

use crate::Trial;
use crate::folder::some_of;

/// The position of each check that names a starting file which the agent changed, with that file.
pub fn tampered(case: &Case, artifacts: &[Artifact]) -> Vec<(usize, String)> {
    let of_check = |(position, check)| {
        changed_files(check, case, artifacts)
            .into_iter()
            .map(move |path| (position, path))
    };
    case.checks.iter().enumerate().flat_map(of_check).collect()
}

/// The score stands, since changing the file may have been the task.
pub fn flag(mut outcome: Outcome, check: &Check, trial: &Trial<'_>) -> Outcome {
    let changed = changed_files(check, trial.case, trial.artifacts);
    let text = match &mut outcome {
        _ if changed.is_empty() => return outcome,
        Outcome::Scored { evidence, .. } => evidence,
        Outcome::Unmeasured(unmeasured) => &mut unmeasured.detail,
        Outcome::NotApplicable { reason } => reason,
    };
    *text = format!(
        "WARNING: the agent changed {}, which this check uses. {text}",
        some_of(&changed)
    );
    outcome
}

fn changed_files(check: &Check, case: &Case, artifacts: &[Artifact]) -> Vec<String> {
    let text = match &check.rule {
        Rule::Command(rule) => &rule.command,
        Rule::Json(rule) => rule.schema.as_deref().unwrap_or_default(),
        _ => return Vec::new(),
    };
    let is_restored = |path: &str| {
        let protects = |input: &Input| matches!(input, Input::Inline { to, protected: true, .. } if to.as_str() == path);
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

/// As a whole, or in two parts as in `cd tests && sh check.sh`.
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
