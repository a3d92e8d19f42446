//! Follows the JSON lines that a program appends to its session files, which say more than its
//! output does.

use std::collections::BTreeMap;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use walkdir::WalkDir;

use crate::wire::{self, lenient_structs};

/// The most that is read of all files together. There is a limit because the agent can write to them.
const MAX_BYTES: u64 = 256 << 20;

pub(super) struct SessionFiles {
    folder: PathBuf,
    files: BTreeMap<PathBuf, FollowedFile>,
    bytes_read: u64,
}

struct FollowedFile {
    number: usize,
    bytes_read: u64,
}

pub(super) struct SessionLine {
    /// The number of its file.
    pub file: usize,
    pub bytes: Vec<u8>,
    timestamp: String,
}

lenient_structs! {
    struct Dated {
        timestamp: String,
    }
}

impl SessionFiles {
    /// Follows every `.jsonl` file that is, or will be, below `folder`.
    pub fn below(folder: PathBuf) -> Self {
        Self {
            folder,
            files: BTreeMap::new(),
            bytes_read: 0,
        }
    }

    /// The lines that have been added since the last call, merged by their `timestamp`.
    pub fn new_lines(&mut self) -> Vec<SessionLine> {
        let entries = WalkDir::new(&self.folder)
            .follow_root_links(false)
            .max_depth(5)
            .sort_by_file_name();
        let mut lines = Vec::new();
        for entry in entries.into_iter().flatten() {
            if entry.path().extension().is_some_and(|it| it == "jsonl") {
                lines.extend(self.new_lines_of(entry.path()));
            }
        }
        lines.sort_by(|a, b| a.timestamp.cmp(&b.timestamp));
        lines
    }

    /// Whether some of what the program wrote will never be read.
    pub fn has_overflowed(&self) -> bool {
        self.bytes_read >= MAX_BYTES
    }

    fn new_lines_of(&mut self, path: &Path) -> Vec<SessionLine> {
        let unread = FollowedFile {
            number: self.files.len(),
            bytes_read: 0,
        };
        let file = self.files.entry(path.to_owned()).or_insert(unread);
        let limit = MAX_BYTES.saturating_sub(self.bytes_read);
        let added = whole_lines(path, file.bytes_read, limit).unwrap_or_default();
        file.bytes_read += added.len() as u64;
        self.bytes_read += added.len() as u64;

        let mut lines = Vec::new();
        let mut latest = String::new();
        for line in added.split(|byte| *byte == b'\n') {
            let Some(Dated { timestamp }) = wire::parse(line) else {
                continue;
            };
            // A line that repeats an earlier one keeps that one's time, and must still come after it.
            latest = latest.max(timestamp);
            lines.push(SessionLine {
                file: file.number,
                bytes: line.to_vec(),
                timestamp: latest.clone(),
            });
        }
        lines
    }
}

/// The bytes from `start` to the last line end, or `limit` bytes if there are that many.
fn whole_lines(path: &Path, start: u64, limit: u64) -> Option<Vec<u8>> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty()).ok()?);
    let metadata = file.metadata().ok()?;
    if !metadata.is_file() {
        return None;
    }
    let unread = metadata.len().saturating_sub(start);
    let mut bytes = vec![0; usize::try_from(unread.min(limit)).ok()?];
    file.read_exact_at(&mut bytes, start).ok()?;
    if unread < limit {
        bytes.truncate(memchr::memrchr(b'\n', &bytes)? + 1);
    }
    Some(bytes)
}
