//! Limits on what is held in memory: one skill, or one archive or repository once it is unpacked.

use skilltrial_core::{Code, Problem};

pub const MAX_BYTES: u64 = 256 << 20;
const MAX_FILES: usize = 50_000;

/// Counts files against the limits, before their content is read.
#[derive(Default)]
pub(crate) struct SizeLimit {
    bytes: u64,
    files: usize,
}

impl SizeLimit {
    pub fn bytes_left(&self) -> u64 {
        MAX_BYTES.saturating_sub(self.bytes)
    }

    /// Counts one more file, and fails if that passes a limit.
    pub fn count(&mut self, bytes: u64, name: &str) -> Result<(), Problem> {
        self.bytes = self.bytes.saturating_add(bytes);
        self.files += 1;
        let limit = if self.bytes > MAX_BYTES {
            format!("{} MB", MAX_BYTES >> 20)
        } else if self.files > MAX_FILES {
            format!("{MAX_FILES} files")
        } else {
            return Ok(());
        };
        let message = format!("the files pass the limit of {limit} at `{name}`");
        Err(Problem::error(Code::TooLarge, message)
            .remedy("keep only the skill and its tests together, without large data"))
    }
}
