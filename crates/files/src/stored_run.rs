//! Recognises the folder of a stored run. It holds every label, and copies of skills and tests.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use memchr::memmem;

/// The keys that identify a run come first in its `run.json`, after at most a list of paths.
const HEAD_BYTES: u64 = 1 << 20;

/// The tool that wrote a stored run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunOwner {
    Skilltrial,
    CoderEval,
}

/// Says whose run the folder holds, if any. A `run.json` alone proves nothing, since many other
/// tools and fixtures have one.
///
/// The file is searched and not parsed, so a large, damaged or newer run is recognised too.
pub fn stored_run(folder: &Path) -> Option<RunOwner> {
    let path = folder.join("run.json");
    // Opening a named pipe would block.
    if !path.is_file() {
        return None;
    }
    let mut head = Vec::new();
    let file = File::open(path).ok()?;
    file.take(HEAD_BYTES).read_to_end(&mut head).ok()?;
    let has_key = |key: &str| memmem::find(&head, format!("\"{key}\"").as_bytes()).is_some();
    if has_key("manifest") && has_key("plan_hash") {
        Some(RunOwner::Skilltrial)
    } else if has_key("run_id") && has_key("tasks_run") {
        Some(RunOwner::CoderEval)
    } else {
        None
    }
}
