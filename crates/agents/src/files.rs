//! File operations for folders that an agent may have filled with links and odd permissions.

use std::fs::{File, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use rustix::fs::{Mode, OFlags, openat, statvfs};
use walkdir::WalkDir;

/// With less than this left, a disk counts as full.
const LEAST_ROOM: u64 = 64 << 10;

/// False when the folder's disk is known to be full.
pub fn has_room(folder: &Path) -> bool {
    let Ok(disk) = statvfs(folder) else {
        return true;
    };
    // The blocks that are reserved for root are free, but not available to others.
    let blocks = if rustix::process::geteuid().is_root() {
        disk.f_bfree
    } else {
        disk.f_bavail
    };
    // Some file systems report no size, or no number of files.
    (disk.f_blocks == 0 || blocks.saturating_mul(disk.f_frsize) >= LEAST_ROOM)
        && (disk.f_files == 0 || disk.f_ffree > 0)
}

/// Reads a regular file below `root`, of at most `limit` bytes. It follows no link and never blocks, even
/// if something that the agent left running swaps the file or a folder above it.
pub fn read_within(root: &Path, relative: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let flags =
        OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let mut place = rustix::fs::open(root, flags, Mode::empty())?;
    for part in relative.components() {
        let Component::Normal(name) = part else {
            return Err(io::ErrorKind::InvalidFilename.into());
        };
        place = openat(&place, name, flags, Mode::empty())?;
    }
    let (file, mut bytes) = (File::from(place), Vec::new());
    if !file.metadata()?.is_file() {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    let read = file.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
    if read as u64 > limit {
        Err(io::ErrorKind::FileTooLarge.into())
    } else {
        Ok(bytes)
    }
}

/// Copies a file, or a folder's entries that `keep` accepts by their relative path. Links stay links.
/// `to` is relative to `root`, and nothing is written outside `root`.
pub fn copy_into(
    root: &Path,
    to: &Path,
    from: &Path,
    keep: impl Fn(&Path) -> bool,
) -> io::Result<()> {
    let relative = |path: &Path| path.strip_prefix(from).unwrap_or(path).to_owned();
    for entry in WalkDir::new(from)
        .into_iter()
        .filter_entry(|it| it.depth() == 0 || keep(&relative(it.path())))
    {
        let entry = entry?;
        let place = to.join(relative(entry.path()));
        // The root is followed if it is a link; entries below it are not.
        let kind = if entry.depth() == 0 {
            fs_err::metadata(from)?.file_type()
        } else {
            entry.file_type()
        };
        if kind.is_dir() {
            make_folder(root, &place)?;
        } else if kind.is_symlink() {
            fs_err::os::unix::fs::symlink(fs_err::read_link(entry.path())?, clear(root, &place)?)?;
        } else if kind.is_file() {
            fs_err::copy(entry.path(), clear(root, &place)?)?;
        }
    }
    Ok(())
}

/// Writes a file below `root`, replacing whatever is in the way instead of following it.
pub fn write_into(root: &Path, to: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    fs_err::write(clear(root, to)?, content)
}

pub fn write_program(path: &Path, script: &str) -> io::Result<()> {
    fs_err::write(path, script)?;
    make_executable(path)
}

pub fn make_executable(path: &Path) -> io::Result<()> {
    fs_err::set_permissions(path, Permissions::from_mode(0o755))
}

/// Makes a real folder at each step from `root` down.
pub fn make_folder(root: &Path, relative: &Path) -> io::Result<PathBuf> {
    let mut path = root.to_owned();
    for part in relative.components() {
        match part {
            Component::Normal(name) => path.push(name),
            Component::CurDir => continue,
            _ => {
                return Err(io::Error::other(format!(
                    "{} leaves its folder",
                    relative.display()
                )));
            }
        }
        if !path.symlink_metadata().is_ok_and(|it| it.is_dir()) {
            remove(&path)?;
            fs_err::create_dir(&path)?;
        }
    }
    Ok(path)
}

/// The path for a new file, with its folders made and nothing in its place.
fn clear(root: &Path, relative: &Path) -> io::Result<PathBuf> {
    let name = relative
        .file_name()
        .ok_or_else(|| io::Error::other("a file needs a name"))?;
    let path = make_folder(root, relative.parent().unwrap_or(Path::new("")))?.join(name);
    remove(&path)?;
    Ok(path)
}

/// Removes a file, link or folder if it is there, also when folders in it were made read-only.
pub fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Err(_) => Ok(()),
        Ok(found) if !found.is_dir() => fs_err::remove_file(path),
        Ok(_) => fs_err::remove_dir_all(path).or_else(|_| {
            let mut folders = vec![path.to_owned()];
            while let Some(folder) = folders.pop() {
                _ = fs_err::set_permissions(&folder, Permissions::from_mode(0o700));
                let entries = folder.read_dir().into_iter().flatten().flatten();
                folders.extend(
                    entries
                        .filter(|it| it.file_type().is_ok_and(|it| it.is_dir()))
                        .map(|it| it.path()),
                );
            }
            fs_err::remove_dir_all(path)
        }),
    }
}
