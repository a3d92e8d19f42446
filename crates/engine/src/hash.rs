//! Short hashes that tell whether something has changed.

use std::collections::HashMap;
use std::io::BufWriter;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use serde::Serialize;
use skilltrial_core::Input;
use skilltrial_files::{Tree, WalkPolicy};

use crate::workspace::list_starting_files;

/// The parts of a repository that say which commit a clone gets.
const GIT_REFS: [&str; 4] = ["HEAD", "refs", "packed-refs", "reftable"];

/// Hashes a value's JSON form.
pub(crate) fn of(value: &impl Serialize) -> String {
    let mut hasher = blake3::Hasher::new();
    // Only a path that is not UTF-8 fails, and `Selection::check_paths` has refused those.
    _ = serde_json::to_writer(BufWriter::new(&mut hasher), value);
    hasher.finalize().to_hex()[..32].to_owned()
}

/// Hashes of the author's files and folders, each computed once.
#[derive(Default)]
pub(crate) struct FileHashes(Mutex<HashMap<CacheKey, String>>);

#[derive(PartialEq, Eq, Hash)]
enum CacheKey {
    Portable(PathBuf),
    Exact(PathBuf),
    /// A source, with its `ignore` and `include` patterns.
    Copied(PathBuf, Vec<String>, Vec<String>),
}

impl FileHashes {
    /// The hash that is stored with a run, to say whether two runs had the same tests. It is the
    /// same in every checkout, so it is too coarse to decide whether a trial may be reused.
    pub fn portable(&self, path: &Path) -> String {
        self.cached(CacheKey::Portable(path.to_owned()), || {
            Tree::list(path, WalkPolicy::Authored).portable_hash()
        })
    }

    /// The hash that decides reuse, for a file or folder that a trial reads where it lies.
    pub fn exact(&self, path: &Path) -> String {
        self.cached(CacheKey::Exact(path.to_owned()), || {
            Tree::list(path, WalkPolicy::ReadInPlace).exact_hash()
        })
    }

    /// The hash that decides reuse, for all that an input brings into a workspace from this machine.
    pub fn exact_input(&self, input: &Input) -> Option<String> {
        match input {
            Input::Copy {
                from,
                ignore,
                include,
                ..
            } => {
                let key = CacheKey::Copied(from.clone(), ignore.clone(), include.clone());
                // An invalid pattern fails the trial's set-up, which leaves nothing to reuse.
                Some(self.cached(key, || {
                    list_starting_files(from, ignore, include)
                        .map(|tree| tree.exact_hash())
                        .unwrap_or_default()
                }))
            }
            Input::Repo { url, .. } => {
                let repository = Path::new(url.strip_prefix("file://").unwrap_or(url));
                if !repository.is_absolute() {
                    return None;
                }
                let git_dirs = [repository.join(".git"), repository.to_owned()];
                let refs = git_dirs.map(|dir| GIT_REFS.map(|name| self.exact(&dir.join(name))));
                Some(of(&refs))
            }
            Input::Inline { .. } => None,
        }
    }

    fn cached(&self, key: CacheKey, compute: impl FnOnce() -> String) -> String {
        self.0.lock().entry(key).or_insert_with(compute).clone()
    }
}
