//! Chooses the workspace path of an input whose case does not state one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use skilltrial_core::{Input, WorkspacePath};

use crate::paths;

/// How many of a name's occurrences in a prompt are looked at.
const MAX_MENTIONS: usize = 200;

/// The path by which the prompt names the file, or else the file's own name.
pub fn destination_for(from: &Path, prompt: &str) -> WorkspacePath {
    let own_name = || WorkspacePath::new(paths::name(from));
    named_in_prompt(from, prompt)
        .or_else(own_name)
        .unwrap_or_default()
}

/// The destinations of files that are listed one by one. Those that the prompt does not name keep
/// their places relative to the others, since the files may be one small project.
pub fn destinations_for(sources: &[PathBuf], prompt: &str) -> Vec<WorkspacePath> {
    let common = common_folder(&Vec::from_iter(sources));
    // People name a project's file without its folder, and moving it would break the project.
    let is_one_project = sources.iter().any(|from| from.parent() == common)
        && sources.iter().any(|from| from.parent() != common);
    let named = |from: &PathBuf| {
        named_in_prompt(from, prompt).filter(|path| !is_one_project || path.as_str().contains('/'))
    };
    // The workspace stands for the folder from which the prompt names a file.
    let from_prompt = sources.iter().find_map(|from| {
        let named = named(from)?;
        let named: &Path = named.as_ref();
        from.ancestors().find(|above| above.join(named) == *from)
    });
    let top = from_prompt.or(common);
    let destination = |from: &PathBuf| {
        named(from)
            .or_else(|| place_below(top?, from))
            .unwrap_or_else(|| destination_for(from, prompt))
    };
    sources.iter().map(destination).collect()
}

fn place_below(top: &Path, from: &Path) -> Option<WorkspacePath> {
    let relative = from.strip_prefix(top).ok()?;
    // Such a path would tell the model that it is being tested.
    if relative.iter().any(|name| name == "evals") {
        return None;
    }
    WorkspacePath::new(relative.to_str()?)
}

fn named_in_prompt(from: &Path, prompt: &str) -> Option<WorkspacePath> {
    let name = paths::name(from);
    let mentions = prompt.match_indices(name).take(MAX_MENTIONS);
    // Of two files with one name, each takes the mention that agrees longest with its real path.
    mentions
        .filter_map(|(at, _)| mentioned_path(from, prompt, at))
        .max_by_key(|path| (shared_ending(path.as_ref(), from), path.as_str().len()))
}

/// The path that ends with the file's name at offset `at`, unless that is part of a longer name.
fn mentioned_path(from: &Path, prompt: &str, at: usize) -> Option<WorkspacePath> {
    let name = paths::name(from);
    let is_name_part = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    let (up_to_end, after) = prompt.split_at_checked(at + name.len())?;
    if after
        .strip_prefix('.')
        .unwrap_or(after)
        .starts_with(is_name_part)
    {
        return None;
    }
    let before = prompt.get(..at)?;
    let prose = before.trim_end_matches(|c| is_name_part(c) || matches!(c, '.' | '/' | '\\' | '~'));
    let folders = before.get(prose.len()..)?;
    if !folders.is_empty() && !folders.ends_with(['/', '\\']) {
        return None;
    }

    // Folders with spaces or other letters are known only from the file's real path.
    let mut written = format!("{folders}{name}");
    let tails = from
        .ancestors()
        .skip(1)
        .filter_map(|top| from.strip_prefix(top).ok()?.to_str());
    for tail in tails.take_while(|tail| up_to_end.ends_with(tail)) {
        if tail.len() > written.len() {
            written = tail.to_owned();
        }
    }
    WorkspacePath::new(&written)
}

/// How many components two paths have in common at their end.
fn shared_ending(one: &Path, other: &Path) -> usize {
    let pairs = one.iter().rev().zip(other.iter().rev());
    pairs.take_while(|(one, other)| one == other).count()
}

/// Gives copies that would overwrite each other the folders that tell them apart.
pub fn keep_apart(inputs: &mut [Input]) {
    let mut by_destination: BTreeMap<_, Vec<(&mut WorkspacePath, &PathBuf)>> = BTreeMap::new();
    for input in inputs {
        if let Input::Copy { to, from, .. } = input
            && !to.as_str().is_empty()
        {
            by_destination
                .entry(to.clone())
                .or_default()
                .push((to, from));
        }
    }
    for copies in by_destination.into_values() {
        let sources: Vec<&PathBuf> = copies.iter().map(|(_, from)| *from).collect();
        let Some(common) = common_folder(&sources) else {
            continue;
        };
        for (to, from) in copies {
            let relative = from.strip_prefix(common).ok().and_then(Path::to_str);
            if let Some(distinct) = relative.and_then(WorkspacePath::new) {
                *to = distinct;
            }
        }
    }
}

/// The deepest folder that holds all the paths. `None` if they are all the same path.
fn common_folder<'a>(paths: &[&'a PathBuf]) -> Option<&'a Path> {
    let first = *paths.first()?;
    if paths.iter().all(|path| *path == first) {
        return None;
    }
    Some(skilltrial_files::paths::common_folder(
        first.parent()?,
        paths,
    ))
}
