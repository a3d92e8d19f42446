//! Reads a log that has a JSON record on each line, with one line in memory at a time.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use ruzstd::decoding::StreamingDecoder;

use super::{Collector, Conversation};

/// A longer line holds a tool's output or pictures, and is skipped without being kept in memory.
const MOST_LINE_BYTES: u64 = 32 << 20;
const BUFFER_BYTES: usize = 256 << 10;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Builds a conversation from the lines of one agent's log.
pub(crate) trait LineReader {
    /// Fails if the line is not JSON of the shape that this agent writes.
    fn read(&mut self, line: &[u8]) -> serde_json::Result<Record>;
    fn conversation(&self) -> &Conversation;
    fn finish(self) -> Conversation;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Record {
    Known,
    Unknown,
}

pub(super) fn is_line_by_line(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(".jsonl") || name.ends_with(".jsonl.zst")
}

/// The text of the file. Codex compresses the logs that it has not used for a while.
pub(super) fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    let file = File::open(path)?;
    if path.extension().is_some_and(|extension| extension == "zst") {
        let decoder = StreamingDecoder::new(BufReader::new(file)).map_err(io::Error::other)?;
        return Ok(Box::new(decoder));
    }
    Ok(Box::new(file))
}

pub(super) fn read(file: &Path, mut reader: impl LineReader, collector: &mut Collector) {
    let mut is_wanted = None;
    if feed(file, &mut reader, &mut is_wanted, collector).is_err() {
        collector.passed_over().unreadable_files += 1;
    }
    let conversation = reader.finish();
    if conversation.requests.is_empty() && conversation.loaded.is_empty() {
        return;
    }
    if is_wanted.unwrap_or_else(|| collector.wants(None)) {
        collector.add(conversation);
    }
}

/// Stops as soon as the log shows that it is not wanted.
fn feed(
    file: &Path,
    reader: &mut impl LineReader,
    is_wanted: &mut Option<bool>,
    collector: &mut Collector,
) -> io::Result<()> {
    let mut text = BufReader::with_capacity(BUFFER_BYTES, open(file)?);
    let mut line = Vec::new();
    loop {
        if is_wanted.is_none()
            && let Some(cwd) = &reader.conversation().cwd
        {
            *is_wanted = Some(collector.wants(Some(cwd)));
        }
        line.clear();
        let mut limited = text.by_ref().take(MOST_LINE_BYTES);
        if *is_wanted == Some(false) || limited.read_until(b'\n', &mut line)? == 0 {
            return Ok(());
        }
        let passed_over = collector.passed_over();
        let is_whole = line.ends_with(b"\n");
        if !is_whole && limited.limit() == 0 {
            text.skip_until(b'\n')?;
            passed_over.oversized_records += 1;
            continue;
        }
        let record = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&line);
        if record.trim_ascii().is_empty() {
            continue;
        }
        match reader.read(record) {
            Ok(Record::Known) => {}
            Ok(Record::Unknown) => passed_over.unknown_records += 1,
            Err(error) if error.is_eof() && !is_whole => passed_over.unfinished_files += 1,
            Err(_) => passed_over.damaged_records += 1,
        }
    }
}
