//! The state of a workspace at one moment. Two of them give what the agent changed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use skilltrial_agents::{Area, Sandbox};
use skilltrial_core::text::count;
use skilltrial_core::{Artifact, Change};
use skilltrial_files::{read_within, skip};
use walkdir::WalkDir;

use super::changes::{Changes, MAX_FILE_BYTES};

const MAX_KEPT_BYTES: u64 = 100 << 20;
const MAX_KEPT_FILES: usize = 2000;
/// New files past this many are only counted.
const MAX_LISTED_FILES: usize = 2 * MAX_KEPT_FILES;
/// A file up to this size is compared by content, so that touching it is no change.
const MAX_COMPARED_BYTES: u64 = 1 << 20;

/// Paths are relative to the workspace.
pub(crate) struct Snapshot {
    files: BTreeMap<PathBuf, FileState>,
    folders: BTreeSet<PathBuf>,
    /// A hash of the names and sizes of by-products and installed packages.
    by_products: blake3::Hash,
}

#[derive(PartialEq)]
struct FileState {
    bytes: u64,
    is_regular: bool,
    is_program: bool,
    version: FileVersion,
}

#[derive(PartialEq)]
enum FileVersion {
    Content(blake3::Hash),
    /// Unlike the time of modification, a program cannot set this back.
    ChangedAt {
        seconds: i64,
        nanoseconds: i64,
    },
}

impl Snapshot {
    /// Links are recorded and never followed.
    pub fn take(sandbox: &Sandbox<'_>) -> Self {
        let root = sandbox.outside(Area::Workspace);
        let tools = sandbox.outside(Area::Tools);
        let mut files = BTreeMap::new();
        let mut folders = BTreeSet::new();
        let mut by_products = blake3::Hasher::new();
        for (path, metadata) in entries_below(&root).chain(entries_below(&tools)) {
            if let Ok(relative) = path.strip_prefix(&root)
                && !is_by_product(relative)
            {
                if metadata.is_dir() {
                    folders.insert(relative.to_owned());
                } else {
                    let state = FileState::read(&root, relative, &metadata);
                    files.insert(relative.to_owned(), state);
                }
            } else if !metadata.is_dir() && path.extension() != Some("pyc".as_ref()) {
                by_products.update(format!("{}\0{}\0", path.display(), metadata.len()).as_bytes());
            }
        }
        Self {
            files,
            folders,
            by_products: by_products.finalize(),
        }
    }

    pub fn since(self, before: &Self) -> Changes {
        let mut artifacts = self.written_since(before);
        for path in before.files.keys() {
            if !self.files.contains_key(path) {
                artifacts.push(Artifact {
                    path: path.to_string_lossy().into_owned(),
                    change: Change::Deleted,
                    bytes: 0,
                    not_kept: None,
                });
            }
        }
        let new_folders = self.folders.difference(&before.folders);
        let lost_a_folder = !self.folders.is_superset(&before.folders);
        Changes {
            artifacts,
            new_folders: new_folders.take(MAX_KEPT_FILES).cloned().collect(),
            has_unrecorded_changes: self.by_products != before.by_products || lost_a_folder,
        }
    }

    /// The files that were created or modified. Each says why it will not be kept, if it will not.
    fn written_since(&self, before: &Self) -> Vec<Artifact> {
        let mut artifacts = Vec::new();
        let mut kept_bytes = 0;
        let mut unlisted = 0;
        for (path, file) in &self.files {
            let change = match before.files.get(path) {
                Some(earlier) if earlier == file => continue,
                Some(_) => Change::Modified,
                None if artifacts.len() >= MAX_LISTED_FILES => {
                    unlisted += 1;
                    continue;
                }
                None => Change::Created,
            };
            let not_kept = why_not_kept(path, file, kept_bytes, artifacts.len());
            if not_kept.is_none() {
                kept_bytes += file.bytes;
            }
            artifacts.push(Artifact {
                path: path.to_string_lossy().into_owned(),
                change,
                bytes: file.bytes,
                not_kept,
            });
        }
        if unlisted > 0
            && let Some(last) = artifacts.last_mut()
            && let Some(why) = &mut last.not_kept
        {
            *why += &format!("; not listed: {}", count(unlisted, "more new file"));
        }
        artifacts
    }
}

impl FileState {
    fn read(root: &Path, relative: &Path, metadata: &Metadata) -> Self {
        let version = if metadata.is_file()
            && metadata.len() <= MAX_COMPARED_BYTES
            && let Ok(content) = read_within(root, relative, MAX_COMPARED_BYTES)
        {
            FileVersion::Content(blake3::hash(&content))
        } else {
            FileVersion::ChangedAt {
                seconds: metadata.ctime(),
                nanoseconds: metadata.ctime_nsec(),
            }
        };
        Self {
            bytes: metadata.len(),
            is_regular: metadata.is_file(),
            is_program: metadata.mode() & 0o100 != 0,
            version,
        }
    }
}

fn why_not_kept(path: &Path, file: &FileState, kept_bytes: u64, listed: usize) -> Option<String> {
    if !file.is_regular {
        Some("it is a link or a special file".to_owned())
    } else if path.to_str().is_none() {
        Some("its name is not UTF-8".to_owned())
    } else if file.bytes > MAX_FILE_BYTES {
        Some(format!("it is over {} MB", MAX_FILE_BYTES >> 20))
    } else if kept_bytes + file.bytes > MAX_KEPT_BYTES || listed >= MAX_KEPT_FILES {
        let megabytes = MAX_KEPT_BYTES >> 20;
        Some(format!(
            "a trial keeps at most {megabytes} MB in {MAX_KEPT_FILES} files"
        ))
    } else {
        None
    }
}

fn entries_below(folder: &Path) -> impl Iterator<Item = (PathBuf, Metadata)> {
    let walk = WalkDir::new(folder)
        .follow_root_links(false)
        .min_depth(1)
        .sort_by_file_name();
    walk.into_iter().flatten().filter_map(|entry| {
        let metadata = entry.metadata().ok()?;
        Some((entry.into_path(), metadata))
    })
}

fn is_by_product(relative: &Path) -> bool {
    let mut names = relative.iter();
    names.any(|name| skip::contains(skip::BY_PRODUCTS, name))
}
