//! Short hashes that tell whether something has changed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::Serialize;
use walkdir::WalkDir;

use crate::schedule::lock;

pub(crate) fn of(value: &impl Serialize) -> String {
    let mut hasher = blake3::Hasher::new();
    // Only a path that is not UTF-8 fails, and then the hash covers what came before it.
    _ = serde_json::to_writer(std::io::BufWriter::new(&mut hasher), value);
    short(&hasher)
}

fn short(hasher: &blake3::Hasher) -> String {
    hasher.finalize().to_hex()[..32].to_owned()
}

/// Hashes of the author's files and folders, each read once.
#[derive(Default)]
pub(crate) struct Contents(Mutex<HashMap<PathBuf, String>>);

impl Contents {
    pub fn of(&self, path: &Path) -> String {
        lock(&self.0)
            .entry(path.to_owned())
            .or_insert_with(|| of_tree(path))
            .clone()
    }
}

fn of_tree(root: &Path) -> String {
    let mut hasher = blake3::Hasher::new();
    for entry in WalkDir::new(root)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|it| !is_ours_or_derived(it))
        .flatten()
    {
        let name = entry.path().strip_prefix(root).unwrap_or(entry.path());
        hasher.update(format!("\0{}\0", name.display()).as_bytes());
        if entry.path().is_file() {
            _ = std::fs::File::open(entry.path())
                .and_then(|file| hasher.update_reader(file).map(drop));
        }
    }
    short(&hasher)
}

pub(crate) fn is_ours_or_derived(entry: &walkdir::DirEntry) -> bool {
    entry.depth() > 0
        && entry.file_type().is_dir()
        && ([".git", ".skilltrial", "node_modules", "__pycache__"]
            .iter()
            .any(|name| entry.file_name() == *name)
            || ["run.json", "CACHEDIR.TAG"]
                .iter()
                .any(|name| entry.path().join(name).exists()))
}
