//! A skill's files in memory, as saved versions and packages hold them.

use std::collections::BTreeMap;
use std::fs::Permissions;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use skilltrial_core::{Code, Problem};

/// Files by their path from the skill's folder, with `/` between its parts. Only the paths of tests
/// outside that folder start with `../`.
pub type SkillFiles = BTreeMap<String, SkillFile>;

#[derive(Clone, Debug)]
pub struct SkillFile {
    pub bytes: Vec<u8>,
    pub executable: bool,
    /// Whether it belongs to the tests, which no agent under test may see.
    pub is_test: bool,
}

impl SkillFile {
    /// A file that is neither a program nor a test.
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

    /// Writes the file, replacing whatever file is there in one step.
    pub fn write(&self, path: &Path) -> io::Result<()> {
        let folder = path.parent().unwrap_or(path);
        fs_err::create_dir_all(folder)?;
        // The user's umask narrows this mode.
        let mode = if self.executable { 0o777 } else { 0o666 };
        let mut partial = tempfile::Builder::new()
            .permissions(Permissions::from_mode(mode))
            .tempfile_in(folder)?;
        if let Ok(old) = path.metadata()
            && old.is_file()
        {
            // A private file stays private, and only those who may read a program may run it.
            let mut mode = old.permissions().mode() & 0o666;
            if self.executable {
                mode |= (mode & 0o444) >> 2;
            }
            let permissions = Permissions::from_mode(mode);
            partial.as_file().set_permissions(permissions)?;
        }
        partial.write_all(&self.bytes)?;
        partial.persist(path).map(drop).map_err(|failure| {
            let message = format!("cannot write {}: {}", path.display(), failure.error);
            io::Error::new(failure.error.kind(), message)
        })
    }
}

/// `is_test` is not compared, since it depends on the rest of the project.
impl PartialEq for SkillFile {
    fn eq(&self, other: &Self) -> bool {
        self.executable == other.executable && self.bytes == other.bytes
    }
}

/// Writes each file at its path from `folder`.
pub fn write_all(files: &SkillFiles, folder: &Path) -> Result<(), Problem> {
    for (path, file) in files {
        file.write(&folder.join(path)).map_err(io_problem)?;
    }
    Ok(())
}

/// The problem for a file of the user's that cannot be read or written.
pub fn io_problem(error: impl ToString) -> Problem {
    Problem::error(Code::FileIo, error.to_string())
        .remedy("check the permissions and the free space")
}
