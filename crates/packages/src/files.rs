//! A set of files in memory, by their relative paths.

use std::collections::BTreeMap;
use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use skilltrial_core::{Code, Problem};

/// Of one skill, or of one archive or repository once unpacked.
pub const MAX_BYTES: u64 = 256 << 20;
pub(crate) const MAX_FILES: usize = 50_000;

/// Paths have `/` between their parts. Only those of tests outside a skill's folder start with `../`.
pub(crate) type Files = BTreeMap<String, File>;

#[derive(Clone, Debug)]
pub(crate) struct File {
    pub bytes: Vec<u8>,
    pub executable: bool,
    /// No agent under test may see it.
    pub is_test: bool,
}

impl File {
    pub fn plain(bytes: Vec<u8>) -> Self {
        Self {
            bytes,
            executable: false,
            is_test: false,
        }
    }

    pub fn hash(&self) -> String {
        blake3::hash(&self.bytes).to_hex().to_string()
    }

    /// Replaces whatever file is there in one step.
    pub fn write(&self, path: &Path) -> io::Result<()> {
        let folder = path.parent().unwrap_or(path);
        fs_err::create_dir_all(folder)?;
        // The user's umask narrows it.
        let mode = Permissions::from_mode(if self.executable { 0o777 } else { 0o666 });
        let mut partial = tempfile::Builder::new()
            .permissions(mode)
            .tempfile_in(folder)?;
        if let Some(old) = path
            .metadata()
            .ok()
            .filter(|it| it.is_file())
            .map(|it| it.permissions().mode())
        {
            // A private file stays private.
            let runs = if self.executable {
                (old & 0o444) >> 2
            } else {
                0
            };
            partial
                .as_file()
                .set_permissions(Permissions::from_mode(old & 0o666 | runs))?;
        }
        partial.write_all(&self.bytes)?;
        partial.persist(path).map(drop).map_err(|failure| {
            io::Error::new(
                failure.error.kind(),
                format!("cannot write {}: {}", path.display(), failure.error),
            )
        })
    }
}

impl PartialEq for File {
    fn eq(&self, other: &Self) -> bool {
        self.executable == other.executable && self.bytes == other.bytes
    }
}

pub(crate) fn write_all(files: &Files, folder: &Path) -> Result<(), Problem> {
    files
        .iter()
        .try_for_each(|(path, file)| file.write(&folder.join(path)))
        .map_err(io_problem)
}

/// Makes `folder` appear whole or not at all. Fails if it holds anything.
pub(crate) fn create_folder(files: &Files, folder: &Path) -> Result<(), Problem> {
    let parent = folder.parent().unwrap_or(folder);
    fs_err::create_dir_all(parent).map_err(io_problem)?;
    let staging = tempfile::tempdir_in(parent).map_err(io_problem)?;
    write_all(files, &staging.path().join("new"))?;
    fs_err::rename(staging.path().join("new"), folder).map_err(io_problem)
}

/// An empty folder is as good as none.
pub(crate) fn is_taken(path: &Path) -> bool {
    path.is_file()
        || path
            .read_dir()
            .is_ok_and(|mut entries| entries.next().is_some())
}

/// Counts files against the limits, before their content is held.
#[derive(Default)]
pub(crate) struct Allowance {
    bytes: u64,
    files: usize,
}

impl Allowance {
    pub fn bytes_left(&self) -> u64 {
        MAX_BYTES.saturating_sub(self.bytes)
    }

    pub fn take(&mut self, bytes: u64, name: &str) -> Result<(), Problem> {
        (self.bytes, self.files) = (self.bytes.saturating_add(bytes), self.files + 1);
        let limit = match (self.bytes > MAX_BYTES, self.files > MAX_FILES) {
            (true, _) => format!("{} MB", MAX_BYTES >> 20),
            (_, true) => format!("{MAX_FILES} files"),
            _ => return Ok(()),
        };
        Err(Problem::error(
            Code::TooLarge,
            format!("the files pass the limit of {limit} at `{name}`"),
        )
        .remedy("keep only the skill and its tests together, without large data"))
    }
}

/// The way from the folder `base` to `path`. Both are absolute.
pub(crate) fn relative(base: &Path, path: &Path) -> Option<String> {
    let shared = base.ancestors().find(|folder| path.starts_with(folder))?;
    let up = "../".repeat(base.strip_prefix(shared).ok()?.components().count());
    Some(up + path.strip_prefix(shared).ok()?.to_str()?)
}

/// The reverse of [`relative`]. It follows no link.
pub(crate) fn absolute(base: &Path, path: impl AsRef<Path>) -> PathBuf {
    let mut whole = base.to_owned();
    for part in path.as_ref().components() {
        match part {
            Component::ParentDir => _ = whole.pop(),
            Component::CurDir => {}
            part => whole.push(part),
        }
    }
    whole
}

pub(crate) fn common_folder<'a>(first: &'a Path, others: &[&Path]) -> &'a Path {
    first
        .ancestors()
        .find(|folder| others.iter().all(|other| other.starts_with(folder)))
        .unwrap_or(first)
}

pub(crate) fn io_problem(error: impl ToString) -> Problem {
    Problem::error(Code::FileIo, error.to_string())
        .remedy("check the permissions and the free space")
}
