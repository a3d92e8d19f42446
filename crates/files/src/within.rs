//! Reads and writes that stay inside a root folder, whatever links an agent has put there.

use std::fs::{File, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use rustix::fs::{Mode, OFlags, openat};

/// Reads a regular file below `root`, of at most `limit` bytes. It follows no link and never
/// blocks, even if something that the agent left running swaps the file or a folder above it.
pub fn read_within(root: &Path, relative: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let flags =
        OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let mut descriptor = rustix::fs::open(root, flags, Mode::empty())?;
    for part in relative.components() {
        let Component::Normal(name) = part else {
            return Err(io::ErrorKind::InvalidFilename.into());
        };
        descriptor = openat(&descriptor, name, flags, Mode::empty())?;
    }
    let file = File::from(descriptor);
    if !file.metadata()?.is_file() {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    let mut bytes = Vec::new();
    file.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    Ok(bytes)
}

/// Writes a file below `root`, replacing whatever is in the way instead of following it.
pub fn write_into(root: &Path, to: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    fs_err::write(make_way_for(root, to)?, content)
}

/// Writes an executable script.
pub fn write_program(path: &Path, script: &str) -> io::Result<()> {
    fs_err::write(path, script)?;
    make_executable(path)
}

pub fn make_executable(path: &Path) -> io::Result<()> {
    fs_err::set_permissions(path, Permissions::from_mode(0o755))
}

/// Makes a real folder at each step from `root` down, and returns the last one.
pub fn make_folder(root: &Path, relative: &Path) -> io::Result<PathBuf> {
    let mut path = root.to_owned();
    for part in relative.components() {
        match part {
            Component::Normal(name) => path.push(name),
            Component::CurDir => continue,
            _ => {
                let message = format!("{} leaves its folder", relative.display());
                return Err(io::Error::other(message));
            }
        }
        if !path.symlink_metadata().is_ok_and(|found| found.is_dir()) {
            remove(&path)?;
            fs_err::create_dir(&path)?;
        }
    }
    Ok(path)
}

/// Returns the path for a new file, with its folders made and nothing in its place.
pub(crate) fn make_way_for(root: &Path, relative: &Path) -> io::Result<PathBuf> {
    let Some(name) = relative.file_name() else {
        return Err(io::Error::other("a file needs a name"));
    };
    let path = make_folder(root, relative.parent().unwrap_or(Path::new("")))?.join(name);
    remove(&path)?;
    Ok(path)
}

/// Removes a file, link or folder if it is there, also when folders in it were made read-only.
pub fn remove(path: &Path) -> io::Result<()> {
    let Ok(found) = path.symlink_metadata() else {
        return Ok(());
    };
    if !found.is_dir() {
        return fs_err::remove_file(path);
    }
    fs_err::remove_dir_all(path).or_else(|_| {
        make_folders_writable(path);
        fs_err::remove_dir_all(path)
    })
}

fn make_folders_writable(root: &Path) {
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        _ = fs_err::set_permissions(&folder, Permissions::from_mode(0o700));
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push(entry.path());
            }
        }
    }
}
