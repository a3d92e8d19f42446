//! Where in the workspace an input lands when its case does not say.

use std::path::Path;

use skilltrial_core::{Input, WorkspacePath};

use crate::paths;

/// How many of a name's occurrences in a prompt are looked at.
const MENTIONS: usize = 200;

/// The path by which the prompt names the file, else its own name.
pub fn landing(from: &Path, prompt: &str) -> WorkspacePath {
    let name = paths::name(from);
    let is_name_part = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    let mentions = prompt
        .match_indices(name)
        .take(MENTIONS)
        .filter_map(|(at, _)| {
            let (before, after) = (prompt.get(..at)?, prompt.get(at + name.len()..)?);
            let goes_on = after
                .strip_prefix('.')
                .unwrap_or(after)
                .starts_with(is_name_part);
            let lead =
                before.trim_end_matches(|c| is_name_part(c) || matches!(c, '.' | '/' | '\\' | '~'));
            let folders = before.get(lead.len()..)?;
            let is_whole = !goes_on && (folders.is_empty() || folders.ends_with(['/', '\\']));
            // Folders with spaces or other letters are known only from the file's real path.
            let mut tails = from
                .ancestors()
                .skip(1)
                .filter_map(|top| from.strip_prefix(top).ok()?.to_str());
            let upto = prompt.get(..at + name.len())?;
            let tail = tails
                .by_ref()
                .take_while(|tail| upto.ends_with(tail))
                .last()
                .unwrap_or(name);
            let written = if tail.len() > folders.len() + name.len() {
                tail.to_owned()
            } else {
                format!("{folders}{name}")
            };
            WorkspacePath::new(&written).filter(|_| is_whole)
        });
    // Of two files with one name, each takes the mention that agrees longest with its real path.
    let agreement = |path: &WorkspacePath| {
        let shared = path
            .as_ref()
            .iter()
            .rev()
            .zip(from.iter().rev())
            .take_while(|(one, other)| one == other);
        (shared.count(), path.as_str().len())
    };
    mentions
        .max_by_key(agreement)
        .or_else(|| WorkspacePath::new(name))
        .unwrap_or_default()
}

/// Copies that would overwrite each other keep the folders that tell them apart.
pub fn keep_apart(inputs: &mut [Input]) {
    let mut groups = std::collections::BTreeMap::<WorkspacePath, Vec<_>>::new();
    for input in inputs {
        if let Input::Copy { to, from, .. } = input
            && !to.as_str().is_empty()
        {
            groups.entry(to.clone()).or_default().push((to, &*from));
        }
    }
    for group in groups.into_values() {
        let Some((_, first)) = group
            .first()
            .filter(|(_, first)| group.iter().any(|(_, from)| from != first))
        else {
            continue;
        };
        let common = first
            .ancestors()
            .skip(1)
            .find(|top| group.iter().all(|(_, from)| from.starts_with(top)));
        for (to, from) in group {
            let distinct =
                common.and_then(|top| WorkspacePath::new(from.strip_prefix(top).ok()?.to_str()?));
            *to = distinct.unwrap_or_else(|| to.clone());
        }
    }
}
