//! Follows the JSON lines that a program appends to its session files, which say more than its output does.

use std::collections::BTreeMap;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use serde_json::Value;
use walkdir::WalkDir;

/// Of all files together. The agent can write to them.
const MAX_BYTES: u64 = 256 << 20;

pub(crate) struct Journals {
    folder: PathBuf,
    /// Each file's number, and how much of it has been read.
    files: BTreeMap<PathBuf, (usize, u64)>,
    bytes: u64,
}

impl Journals {
    /// Every `.jsonl` file that is, or will be, below `folder`.
    pub fn below(folder: PathBuf) -> Self {
        Self {
            folder,
            files: BTreeMap::new(),
            bytes: 0,
        }
    }

    /// The new entries with the numbers of their files, merged by their `timestamp`.
    pub fn read(&mut self) -> Vec<(usize, Value)> {
        let mut entries = Vec::new();
        let found = WalkDir::new(&self.folder)
            .follow_root_links(false)
            .max_depth(5)
            .sort_by_file_name();
        for file in found
            .into_iter()
            .flatten()
            .filter(|it| it.path().extension().is_some_and(|it| it == "jsonl"))
        {
            let next_number = self.files.len();
            let (number, read) = self
                .files
                .entry(file.path().to_owned())
                .or_insert((next_number, 0));
            let lines = whole_lines(file.path(), *read, MAX_BYTES.saturating_sub(self.bytes))
                .unwrap_or_default();
            *read += lines.len() as u64;
            self.bytes += lines.len() as u64;
            // An entry that repeats an earlier one keeps that one's time, and must still come after it.
            let mut time = String::new();
            for entry in lines
                .split(|byte| *byte == b'\n')
                .flat_map(serde_json::from_slice::<Value>)
            {
                time = time.max(super::text(&entry["timestamp"]).to_owned());
                entries.push((time.clone(), *number, entry));
            }
        }
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries
            .into_iter()
            .map(|(_, number, entry)| (number, entry))
            .collect()
    }

    /// Whether some of what the program wrote will never be read.
    pub fn has_overflowed(&self) -> bool {
        self.bytes >= MAX_BYTES
    }
}

/// From `start` to the last line end, or `limit` bytes if there are that many.
fn whole_lines(path: &Path, start: u64, limit: u64) -> Option<Vec<u8>> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty()).ok()?);
    let waiting = file
        .metadata()
        .ok()
        .filter(|it| it.is_file())?
        .len()
        .saturating_sub(start);
    let mut bytes = vec![0; usize::try_from(waiting.min(limit)).ok()?];
    file.read_exact_at(&mut bytes, start).ok()?;
    if waiting < limit {
        bytes.truncate(memchr::memrchr(b'\n', &bytes)? + 1);
    }
    Some(bytes)
}
