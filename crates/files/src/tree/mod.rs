//! One listing of a folder, which is both copied and hashed.

mod hash;
mod policy;

use std::fs::{FileType, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::within::{make_folder, make_way_for};
pub use policy::WalkPolicy;

/// The entries of a folder that a [`WalkPolicy`] takes, or a single file.
pub struct Tree {
    root: PathBuf,
    policy: WalkPolicy,
    /// In the order of a depth-first walk by name. The root comes first, with an empty path.
    entries: Vec<TreeEntry>,
    /// Why some entry could not be listed. Such a tree can be hashed, but not copied.
    error: Option<io::Error>,
}

struct TreeEntry {
    /// Relative to the root.
    path: PathBuf,
    kind: FileType,
}

impl Tree {
    /// Lists a folder or a file. A root that is a link is followed.
    pub fn list(root: &Path, policy: WalkPolicy) -> Self {
        Self::list_where(root, policy, |_| true)
    }

    /// Lists only the entries whose relative path `keep` accepts. A refused folder is not entered.
    pub fn list_where(root: &Path, policy: WalkPolicy, keep: impl Fn(&Path) -> bool) -> Self {
        let mut tree = Self {
            root: root.to_owned(),
            policy,
            entries: Vec::new(),
            error: None,
        };
        let walk = WalkDir::new(root)
            .follow_links(policy.follows_links())
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| {
                entry.depth() == 0 || (keep(relative(root, entry.path())) && !policy.skips(entry))
            });
        for entry in walk {
            if let Err(error) = tree.add(entry) {
                tracing::debug!(%error, "part of a folder cannot be listed");
                tree.error.get_or_insert(error);
            }
        }
        tree
    }

    fn add(&mut self, entry: walkdir::Result<walkdir::DirEntry>) -> io::Result<()> {
        let policy = self.policy;
        let entry = match entry {
            Ok(entry) => entry,
            // A dangling or circular link holds nothing that an agent could read.
            Err(error) if policy.follows_links() && error.path().is_some_and(Path::is_symlink) => {
                return Ok(());
            }
            Err(error) => return Err(error.into()),
        };
        let is_root = entry.depth() == 0;
        let kind = if is_root {
            fs_err::metadata(&self.root)?.file_type()
        } else {
            entry.file_type()
        };
        if is_root || kind.is_file() || !policy.takes_only_files() {
            let path = relative(&self.root, entry.path()).to_owned();
            self.entries.push(TreeEntry { path, kind });
        }
        Ok(())
    }

    /// Each regular file's path relative to the root, and the path at which it can be read.
    pub fn files(&self) -> impl Iterator<Item = (&Path, PathBuf)> {
        self.entries
            .iter()
            .filter(|entry| entry.kind.is_file())
            .map(|entry| (entry.path.as_path(), join(&self.root, &entry.path)))
    }

    /// Each link's path relative to the root.
    pub fn links(&self) -> impl Iterator<Item = &Path> {
        let links = self.entries.iter().filter(|entry| entry.kind.is_symlink());
        links.map(|entry| entry.path.as_path())
    }

    /// Copies the entries to `to`, which is relative to `root`. Nothing is written outside `root`.
    /// Pipes, sockets and devices are not copied.
    pub fn copy_into(&self, root: &Path, to: &Path) -> io::Result<()> {
        if let Some(error) = &self.error {
            return Err(io::Error::new(error.kind(), error.to_string()));
        }
        for entry in &self.entries {
            let source = join(&self.root, &entry.path);
            let destination = join(to, &entry.path);
            if entry.kind.is_dir() {
                make_folder(root, &destination)?;
            } else if entry.kind.is_symlink() {
                let target = fs_err::read_link(source)?;
                fs_err::os::unix::fs::symlink(target, make_way_for(root, &destination)?)?;
            } else if entry.kind.is_file() {
                copy_writable(&source, &make_way_for(root, &destination)?)?;
            }
        }
        Ok(())
    }
}

/// Copies a file, or those entries of a folder whose relative path `keep` accepts. Links stay
/// links. `to` is relative to `root`, and nothing is written outside `root`.
pub fn copy_into(
    root: &Path,
    to: &Path,
    from: &Path,
    keep: impl Fn(&Path) -> bool,
) -> io::Result<()> {
    Tree::list_where(from, WalkPolicy::Everything, keep).copy_into(root, to)
}

/// A read-only checkout says nothing about the files that users have, so a copy is always writable.
fn copy_writable(source: &Path, destination: &Path) -> io::Result<()> {
    const OWNER_MAY_WRITE: u32 = 0o200;
    fs_err::copy(source, destination)?;
    let mode = fs_err::metadata(destination)?.permissions().mode();
    if mode & OWNER_MAY_WRITE == 0 {
        fs_err::set_permissions(destination, Permissions::from_mode(mode | OWNER_MAY_WRITE))?;
    }
    Ok(())
}

fn relative<'a>(root: &Path, path: &'a Path) -> &'a Path {
    path.strip_prefix(root).unwrap_or(path)
}

/// Unlike [`Path::join`], it adds no slash for an empty path, which would make a file's path invalid.
fn join(base: &Path, path: &Path) -> PathBuf {
    if path.as_os_str().is_empty() {
        base.to_owned()
    } else {
        base.join(path)
    }
}
