//! What can go wrong with stored files.

use std::io;
use std::path::PathBuf;

use skilltrial_core::{Code, Problem, Severity, Source};

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("it cannot be read: {cause}")]
    Damaged {
        file: PathBuf,
        cause: serde_json::Error,
    },
    #[error("it has format {format}, which is newer than this skilltrial")]
    TooNew { file: PathBuf, format: u32 },
    #[error("there is no run `{0}`")]
    NoSuchRun(String),
    #[error("{} is not empty", .0.display())]
    Occupied(PathBuf),
    #[error("another skilltrial is working in {}", .0.display())]
    Busy(PathBuf),
}

impl StoreError {
    /// For an error that costs one file, while the command goes on.
    pub fn into_warning(self) -> Problem {
        Problem {
            severity: Severity::Warning,
            ..self.into()
        }
    }
}

impl From<StoreError> for Problem {
    fn from(error: StoreError) -> Self {
        let problem = |code| Self::error(code, error.to_string());
        match &error {
            StoreError::Io(_) => problem(Code::StoreIo).remedy(
                "check the folder's permissions and the free space; --run-dir puts a run elsewhere",
            ),
            StoreError::Damaged { file, cause } => problem(Code::StoreDamaged)
                .at(&Source::file(file).at_line(u32::try_from(cause.line()).unwrap_or(1).max(1)))
                .remedy("restore the file, or delete it"),
            StoreError::TooNew { file, .. } => problem(Code::StoreTooNew)
                .at(&Source::file(file))
                .remedy("upgrade skilltrial"),
            StoreError::NoSuchRun(_) => problem(Code::NoSuchRun).remedy(
                "name a run's id or folder, or `latest`; runs are kept in .skilltrial/runs where \
                 they were started",
            ),
            StoreError::Occupied(_) => problem(Code::RunDirOccupied)
                .remedy("choose a new --run-dir, or pass --resume to continue the run in it"),
            StoreError::Busy(_) => problem(Code::RunBusy).remedy("wait for it to finish"),
        }
    }
}
