//! The hashes of a [`Tree`]. Two of them are stored with runs, so their values must never change.

use std::fs::{File, Metadata};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::SystemTime;

use blake3::Hasher;
use walkdir::WalkDir;

use super::{Tree, WalkPolicy, join};

/// A link may lead anywhere, even to `/`, so the walk behind one ends after this many entries.
const MAX_BEHIND_LINK: usize = 100_000;

impl Tree {
    /// A hash of names and contents, which is the same on every machine. It is stored with a run,
    /// and says whether two runs had the same tests.
    pub fn portable_hash(&self) -> String {
        let mut hasher = Hasher::new();
        for entry in &self.entries {
            hasher.update(format!("\0{}\0", entry.path.display()).as_bytes());
            let path = join(&self.root, &entry.path);
            if path.is_file() {
                _ = add_content(&mut hasher, &path);
            }
        }
        hex(&hasher, 32)
    }

    /// A hash of all that a trial could notice: names, contents, permissions, the targets of links
    /// and what lies behind them. It says whether a trial may be reused, and holds on one machine.
    pub fn exact_hash(&self) -> String {
        let mut hasher = Hasher::new();
        for entry in &self.entries {
            add_name(&mut hasher, &entry.path);
            let path = join(&self.root, &entry.path);
            let added = if entry.kind.is_file() && self.policy.hashes_by_stamp(&entry.path) {
                path.metadata().map(|file| add_stamp(&mut hasher, &file))
            } else if entry.kind.is_file() {
                add_file(&mut hasher, &path)
            } else if entry.kind.is_symlink() {
                self.add_link(&mut hasher, &path)
            } else {
                hasher.update(&[u8::from(entry.kind.is_dir())]);
                Ok(())
            };
            hasher.update(&[u8::from(added.is_ok())]);
        }
        hasher.update(&[u8::from(self.error.is_none())]);
        hex(&hasher, 32)
    }

    /// Copies the tree as [`Tree::copy_into`] does, and returns a hash of the copy: of each file's
    /// path, executable bit and content. It is stored with a run, and identifies an installed skill.
    pub fn copy_and_hash(&self, root: &Path, to: &Path) -> io::Result<String> {
        self.copy_into(root, to)?;
        let mut hasher = Hasher::new();
        for (relative, _) in self.files() {
            let name = join(to, relative);
            let copy = fs_err::File::open(root.join(&name))?;
            let metadata = copy.metadata()?;
            let is_program = metadata.mode() & 0o111 != 0;
            let header = format!("{}\0{is_program}\0{}\0", name.display(), metadata.len());
            hasher.update(header.as_bytes()).update_reader(copy)?;
        }
        Ok(hex(&hasher, 16))
    }

    fn add_link(&self, hasher: &mut Hasher, link: &Path) -> io::Result<()> {
        hasher.update(b"link");
        add_name(hasher, &link.read_link()?);
        let target = link.canonicalize()?;
        if !self.lists(&target) {
            add_what_lies_at(hasher, &target);
        }
        Ok(())
    }

    /// Whether a real path is one of the entries, and so is hashed anyway.
    fn lists(&self, real: &Path) -> bool {
        let root = self.root.canonicalize().ok();
        let Some(path) = root.and_then(|root| real.strip_prefix(root).ok()) else {
            return false;
        };
        // Paths compare part by part, which is the order of the walk.
        self.entries
            .binary_search_by(|entry| entry.path.as_path().cmp(path))
            .is_ok()
    }
}

/// Adds the names, sizes and times of what a link leads to, which may be too much to read.
fn add_what_lies_at(hasher: &mut Hasher, target: &Path) {
    let mut entries = WalkDir::new(target)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| entry.depth() == 0 || !WalkPolicy::ReadInPlace.skips(entry));
    for entry in entries.by_ref().take(MAX_BEHIND_LINK).flatten() {
        add_name(hasher, entry.path());
        if let Ok(metadata) = entry.metadata()
            && metadata.is_file()
        {
            add_stamp(hasher, &metadata);
        }
    }
    if entries.next().is_some() {
        // An edit in the rest would go unseen, so the hash must match no earlier one.
        tracing::debug!(target = %target.display(), "too much lies behind a link to reuse trials");
        hasher.update(format!("{:?}", SystemTime::now()).as_bytes());
    }
}

/// Adds a file's size and time of change. Unlike the time of modification, a program cannot set
/// that back.
fn add_stamp(hasher: &mut Hasher, file: &Metadata) {
    let stamp = format!("{} {} {}", file.len(), file.ctime(), file.ctime_nsec());
    hasher.update(stamp.as_bytes());
}

fn add_name(hasher: &mut Hasher, path: &Path) {
    hasher.update(b"\0");
    hasher.update(path.as_os_str().as_bytes());
    hasher.update(b"\0");
}

fn add_file(hasher: &mut Hasher, path: &Path) -> io::Result<()> {
    let metadata = path.metadata()?;
    // A trial runs as the owner of the copy, so only the owner's permissions matter.
    let header = format!("file {:o} {}\0", metadata.mode() & 0o700, metadata.len());
    hasher.update(header.as_bytes());
    add_content(hasher, path)
}

fn add_content(hasher: &mut Hasher, path: &Path) -> io::Result<()> {
    hasher.update_reader(File::open(path)?)?;
    Ok(())
}

fn hex(hasher: &Hasher, digits: usize) -> String {
    hasher.finalize().to_hex().chars().take(digits).collect()
}
