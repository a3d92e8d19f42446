//! Finds what the agent changed, and keeps a copy of it.

use std::collections::BTreeMap;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use skilltrial_agents::{Area, Sandbox, files};
use skilltrial_core::text::count;
use skilltrial_core::{Artifact, Change};
use skilltrial_store::{Redactor, TrialDir};
use walkdir::WalkDir;

/// What tools leave behind. It is not the agent's work, and is never an artifact.
const BY_PRODUCTS: [&str; 7] = [
    ".git",
    "node_modules",
    ".venv",
    "venv",
    "__pycache__",
    ".pytest_cache",
    ".ruff_cache",
];
const MAX_FILE: u64 = 20 << 20;
const MAX_TOTAL: u64 = 100 << 20;
const MAX_FILES: usize = 2000;
/// New files past this many are only counted.
const MAX_LISTED: usize = 2 * MAX_FILES;
/// A file up to this size is compared by content, so that touching it is no change.
const MAX_COMPARED: u64 = 1 << 20;

pub(crate) struct Snapshot {
    files: BTreeMap<PathBuf, Entry>,
    folders: Vec<PathBuf>,
    /// Changes whenever a by-product or an installed package does.
    rest: blake3::Hash,
}

#[derive(PartialEq)]
struct Entry {
    bytes: u64,
    is_regular: bool,
    is_program: bool,
    identity: Identity,
}

#[derive(PartialEq)]
enum Identity {
    Content(blake3::Hash),
    /// Unlike the time of modification, a program cannot set this back.
    ChangedAt(i64, i64),
}

pub(crate) struct Changes {
    pub artifacts: Vec<Artifact>,
    new_folders: Vec<PathBuf>,
    rest_changed: bool,
}

impl Snapshot {
    /// Links are recorded and never followed.
    pub fn take(sandbox: &Sandbox<'_>) -> Self {
        let root = sandbox.outside(Area::Workspace);
        let (mut files, mut folders, mut rest) =
            (BTreeMap::new(), Vec::new(), blake3::Hasher::new());
        let walk = |dir: PathBuf| {
            WalkDir::new(dir)
                .follow_root_links(false)
                .min_depth(1)
                .sort_by_file_name()
                .into_iter()
                .flatten()
        };
        for entry in walk(root.clone()).chain(walk(sandbox.outside(Area::Tools))) {
            let Ok(found) = entry.metadata() else {
                continue;
            };
            let is_work = |path: &&Path| {
                !path
                    .iter()
                    .any(|name| BY_PRODUCTS.iter().any(|it| name == *it))
            };
            match entry.path().strip_prefix(&root).ok().filter(is_work) {
                Some(path) if found.is_dir() => folders.push(path.to_owned()),
                Some(path) => {
                    let content = (found.is_file() && found.len() <= MAX_COMPARED)
                        .then(|| files::read_within(&root, path, MAX_COMPARED).ok());
                    let changed_at = Identity::ChangedAt(found.ctime(), found.ctime_nsec());
                    let identity = content
                        .flatten()
                        .map_or(changed_at, |bytes| Identity::Content(blake3::hash(&bytes)));
                    let is_program = found.mode() & 0o100 != 0;
                    files.insert(
                        path.to_owned(),
                        Entry {
                            bytes: found.len(),
                            is_regular: found.is_file(),
                            is_program,
                            identity,
                        },
                    );
                }
                None if found.is_dir()
                    || entry.path().extension().is_some_and(|it| it == "pyc") => {}
                None => {
                    _ = rest
                        .update(format!("{}\0{}\0", entry.path().display(), found.len()).as_bytes())
                }
            }
        }
        folders.sort();
        Self {
            files,
            folders,
            rest: rest.finalize(),
        }
    }

    pub fn since(self, before: &Self) -> Changes {
        let (mut artifacts, mut total, mut unlisted) = (Vec::new(), 0, 0);
        for (path, entry) in self
            .files
            .iter()
            .filter(|(path, entry)| before.files.get(*path) != Some(entry))
        {
            let change = if before.files.contains_key(path) {
                Change::Modified
            } else {
                Change::Created
            };
            if change == Change::Created && artifacts.len() >= MAX_LISTED {
                unlisted += 1;
                continue;
            }
            let not_kept = if !entry.is_regular {
                Some("it is a link or a special file".to_owned())
            } else if path.to_str().is_none() {
                Some("its name is not UTF-8".to_owned())
            } else if entry.bytes > MAX_FILE {
                Some(format!("it is over {} MB", MAX_FILE >> 20))
            } else if total + entry.bytes > MAX_TOTAL || artifacts.len() >= MAX_FILES {
                Some(format!(
                    "a trial keeps at most {} MB in {MAX_FILES} files",
                    MAX_TOTAL >> 20
                ))
            } else {
                total += entry.bytes;
                None
            };
            artifacts.push(Artifact {
                path: path.to_string_lossy().into_owned(),
                change,
                bytes: entry.bytes,
                not_kept,
            });
        }
        if let Some(why) = artifacts
            .last_mut()
            .and_then(|it| it.not_kept.as_mut())
            .filter(|_| unlisted > 0)
        {
            *why += &format!("; not listed: {}", count(unlisted, "more new file"));
        }
        let deleted = before
            .files
            .keys()
            .filter(|path| !self.files.contains_key(*path));
        artifacts.extend(deleted.map(|path| Artifact {
            path: path.to_string_lossy().into_owned(),
            change: Change::Deleted,
            bytes: 0,
            not_kept: None,
        }));
        let lost_a_folder = before
            .folders
            .iter()
            .any(|folder| self.folders.binary_search(folder).is_err());
        let new_folders = self
            .folders
            .into_iter()
            .filter(|it| before.folders.binary_search(it).is_err());
        Changes {
            artifacts,
            new_folders: new_folders.take(MAX_FILES).collect(),
            rest_changed: self.rest != before.rest || lost_a_folder,
        }
    }
}

impl Changes {
    /// Whether the starting files and the kept artifacts make up all that the agent left.
    pub fn is_restorable(&self) -> bool {
        !self.rest_changed
            && self
                .artifacts
                .iter()
                .all(|artifact| artifact.not_kept.is_none())
    }

    pub fn keep(
        &mut self,
        workspace: &Path,
        trial: &TrialDir,
        redactor: &Redactor,
    ) -> io::Result<()> {
        for folder in &self.new_folders {
            _ = files::make_folder(&trial.artifacts(), folder);
        }
        for artifact in self
            .artifacts
            .iter_mut()
            .filter(|it| it.change != Change::Deleted && it.not_kept.is_none())
        {
            let path = Path::new(&artifact.path);
            let kept = files::read_within(workspace, path, MAX_FILE).and_then(|content| {
                trial.keep_artifact(
                    path,
                    &content,
                    workspace.join(path).symlink_metadata()?.mode(),
                    redactor,
                )
            });
            // A trial without a copy of one file is still worth more than none, also on a full disk.
            artifact.not_kept = kept
                .err()
                .map(|error| format!("it could not be copied: {}", error.kind()));
        }
        Ok(())
    }

    /// Lays a stored trial's work over its starting files.
    pub fn restore(artifacts: &[Artifact], trial: &TrialDir, workspace: &Path) -> io::Result<()> {
        for deleted in artifacts
            .iter()
            .filter(|artifact| artifact.change == Change::Deleted)
        {
            let path = Path::new(&deleted.path);
            if let (Some(folder), Some(name)) = (path.parent(), path.file_name()) {
                files::remove(&files::make_folder(workspace, folder)?.join(name))?;
            }
        }
        files::copy_into(workspace, Path::new(""), &trial.artifacts(), |_| true)
    }
}
