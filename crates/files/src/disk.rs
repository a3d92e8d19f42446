//! Questions for the file system that fall back to a harmless answer.

use std::path::{Path, PathBuf};

/// With fewer bytes than this left, a disk counts as full.
const MIN_FREE_BYTES: u64 = 64 << 10;

/// The path with its links resolved, or as it is if it does not exist.
pub fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// Returns false when the folder's disk is known to be full.
pub fn has_room(folder: &Path) -> bool {
    let Ok(disk) = rustix::fs::statvfs(folder) else {
        return true;
    };
    // The blocks that are reserved for root are free, but not available to others.
    let free_blocks = if rustix::process::geteuid().is_root() {
        disk.f_bfree
    } else {
        disk.f_bavail
    };
    // Some file systems report no size, or no number of files.
    let has_bytes =
        disk.f_blocks == 0 || free_blocks.saturating_mul(disk.f_frsize) >= MIN_FREE_BYTES;
    let has_inodes = disk.f_files == 0 || disk.f_ffree > 0;
    has_bytes && has_inodes
}
