//! Reads a folder that an agent has written to, without leaving it or blocking on it.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use skilltrial_core::WorkspacePath;
use walkdir::WalkDir;

use crate::check_error::CheckError;

const MAX_FILE_BYTES: u64 = 32 << 20;

/// What tools leave behind, and where agents keep installed skills. A `*` stands for any start.
const CLUTTER: &str = ".venv venv ENV env virtualenv .git .svn .hg __pycache__ *.pyc *.pyo *.pyd \
    .pytest_cache .ruff_cache *.egg-info .eggs dist build .vscode .idea *.swp *.swo *~ .DS_Store Thumbs.db \
    node_modules .npm bower_components .coverage htmlcov .tox .nox *.so *.dylib *.dll cli_mocks .claude .agents";

pub struct Folder(PathBuf);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EntryKind {
    Files,
    Folders,
}

impl Folder {
    pub fn open(path: &Path) -> Result<Self, CheckError> {
        let unreadable =
            |error| CheckError::Broken(format!("{} cannot be opened: {error}", path.display()));
        path.canonicalize().map(Self).map_err(unreadable)
    }

    /// Where a path really is, provided that it exists and is inside.
    pub fn locate(&self, path: &str) -> Result<PathBuf, CheckError> {
        let real = self.0.join(inside(path)?).canonicalize();
        let real = real.map_err(|_| CheckError::Fails(format!("{path} does not exist")))?;
        if real.starts_with(&self.0) {
            Ok(real)
        } else {
            Err(CheckError::Fails(format!(
                "{path} is a link that leads out of the workspace"
            )))
        }
    }

    /// The path itself if it exists, else what it matches as a glob, sorted.
    pub fn find(&self, pattern: &str, wanted: EntryKind) -> Result<Vec<String>, CheckError> {
        let pattern = inside(pattern)?.as_str().to_owned();
        if let Ok(real) = self.locate(&pattern) {
            if wanted == EntryKind::Folders && !real.is_dir() {
                return Ok(Vec::new());
            }
            return Ok(vec![pattern]);
        }
        let Some(glob) = glob(&pattern) else {
            return Ok(Vec::new());
        };
        let depth = if pattern.contains("**") {
            usize::MAX
        } else {
            pattern.split('/').count()
        };
        let walk = WalkDir::new(&self.0)
            .min_depth(1)
            .max_depth(depth)
            .sort_by_file_name()
            .into_iter();
        let is_wanted = |real: PathBuf| {
            if wanted == EntryKind::Files {
                real.is_file()
            } else {
                real.is_dir()
            }
        };
        let entries =
            walk.filter_entry(|entry| !is_skipped(&entry.file_name().to_string_lossy(), &pattern));
        let mut found = Vec::new();
        for entry in entries.flatten() {
            if let Ok(relative) = entry.path().strip_prefix(&self.0)
                && let Some(path) = relative.to_str()
                && glob.is_match(path)
                && self.locate(path).is_ok_and(is_wanted)
            {
                found.push(path.to_owned());
            }
        }
        Ok(found)
    }

    /// Like [`Self::find`], but finding no file is an error.
    pub fn find_some(&self, pattern: &str) -> Result<Vec<String>, CheckError> {
        let found = self.find(pattern, EntryKind::Files)?;
        if found.is_empty() {
            Err(CheckError::Fails(self.why_absent(pattern)))
        } else {
            Ok(found)
        }
    }

    pub fn find_one(&self, pattern: &str) -> Result<String, CheckError> {
        match self.find_some(pattern)?.as_slice() {
            [path] => Ok(path.clone()),
            many => Err(CheckError::Fails(format!(
                "{pattern} must match one file, but matches {}: {}",
                many.len(),
                first_few(many)
            ))),
        }
    }

    pub fn why_absent(&self, pattern: &str) -> String {
        match self.locate(pattern) {
            Ok(_) => format!("{pattern} is not a folder"),
            Err(_) if glob(pattern).is_some() => format!("nothing matches {pattern}"),
            Err(error) => error.into_reason(),
        }
    }

    pub fn read(&self, path: &str) -> Result<Vec<u8>, CheckError> {
        let real = self.locate(path)?;
        // Opening a FIFO would block, and a device may never end.
        if !fs::metadata(&real).is_ok_and(|metadata| metadata.is_file()) {
            return Err(CheckError::Fails(format!("{path} is not a regular file")));
        }
        let mut bytes = Vec::new();
        File::open(real)
            .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| CheckError::Fails(format!("{path} cannot be read: {error}")))?;
        within_limit(path, bytes.len())?;
        Ok(bytes)
    }

    /// Reads strict UTF-8. The text comes without a byte-order mark, and with `\n` for every kind of line end.
    pub fn read_text(&self, path: &str) -> Result<String, CheckError> {
        let text = String::from_utf8(self.read(path)?)
            .map_err(|_| CheckError::Fails(format!("{path} is not UTF-8 text")))?;
        Ok(text
            .trim_start_matches('\u{feff}')
            .replace("\r\n", "\n")
            .replace('\r', "\n"))
    }
}

pub fn within_limit(what: &str, bytes: usize) -> Result<(), CheckError> {
    if bytes as u64 <= MAX_FILE_BYTES {
        return Ok(());
    }
    Err(CheckError::Broken(format!(
        "{what} is over the {} MiB that a check reads",
        MAX_FILE_BYTES >> 20
    )))
}

pub fn inside(path: &str) -> Result<WorkspacePath, CheckError> {
    WorkspacePath::new(path).ok_or_else(|| {
        CheckError::Broken(format!(
            "{path} is outside the workspace; give a path relative to it"
        ))
    })
}

/// Compiles a glob. `None` for a plain path, and for one that only looks like a glob, as `a[b` does.
pub fn glob(pattern: &str) -> Option<GlobMatcher> {
    if !pattern.contains(['*', '?', '[', '{']) {
        return None;
    }
    Some(
        GlobBuilder::new(pattern)
            .literal_separator(true)
            .build()
            .ok()?
            .compile_matcher(),
    )
}

pub fn is_clutter(name: &str) -> bool {
    clutter_rule(name).is_some()
}

fn clutter_rule(name: &str) -> Option<&'static str> {
    CLUTTER.split(' ').find(|rule| {
        rule.strip_prefix('*')
            .map_or(name == *rule, |end| name.ends_with(end))
    })
}

/// A glob skips clutter, unless the glob itself names that kind of clutter.
fn is_skipped(name: &str, pattern: &str) -> bool {
    clutter_rule(name).is_some_and(|rule| {
        !pattern
            .split('/')
            .any(|part| clutter_rule(part) == Some(rule))
    })
}

/// The first few of a list, for evidence.
pub fn first_few(items: &[String]) -> String {
    const SHOWN: usize = 5;
    let shown = items
        .iter()
        .take(SHOWN)
        .map(String::as_str)
        .collect::<Vec<_>>()
        .join(", ");
    match items.len().saturating_sub(SHOWN) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
