//! What the agent changed in its workspace. A copy is kept with the trial, and can be put back.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use skilltrial_core::{Artifact, Change};
use skilltrial_files::{self as files, Tree, WalkPolicy};
use skilltrial_store::{Masked, Redactor, TrialDir};

/// A larger artifact is listed, but not kept.
pub(super) const MAX_FILE_BYTES: u64 = 20 << 20;

pub(crate) struct Changes {
    pub artifacts: Vec<Artifact>,
    pub(super) new_folders: Vec<PathBuf>,
    /// Whether something changed that no artifact shows, such as an installed package.
    pub(super) has_unrecorded_changes: bool,
}

impl Changes {
    /// Whether the starting files and the kept artifacts make up all that the agent left.
    pub fn is_restorable(&self) -> bool {
        let is_kept = |artifact: &Artifact| artifact.not_kept.is_none();
        !self.has_unrecorded_changes && self.artifacts.iter().all(is_kept)
    }

    /// Copies the artifacts into the trial's folder. One that cannot be copied is marked so: a trial
    /// that lacks a file is worth more than no trial, also on a full disk.
    pub fn keep(
        &mut self,
        workspace: &Path,
        trial: &TrialDir,
        redactor: &Redactor,
    ) -> io::Result<Masked> {
        for folder in &self.new_folders {
            _ = files::make_folder(&trial.artifacts(), &redactor.path(folder));
        }
        let mut masked = Masked::Nothing;
        let mut keep_file = |path: &Path| -> io::Result<()> {
            let content = files::read_within(workspace, path, MAX_FILE_BYTES)?;
            let mode = workspace.join(path).symlink_metadata()?.mode();
            masked = masked.max(trial.keep_artifact(path, &content, mode, redactor)?);
            Ok(())
        };
        for artifact in &mut self.artifacts {
            if artifact.change != Change::Deleted
                && artifact.not_kept.is_none()
                && let Err(error) = keep_file(artifact.path.as_ref())
            {
                artifact.not_kept = Some(format!("it could not be copied: {}", error.kind()));
            }
        }
        Ok(masked)
    }

    /// Lays a stored trial's work over its starting files.
    pub fn restore(artifacts: &[Artifact], trial: &TrialDir, workspace: &Path) -> io::Result<()> {
        for artifact in artifacts {
            let path = Path::new(&artifact.path);
            if artifact.change == Change::Deleted
                && let (Some(folder), Some(name)) = (path.parent(), path.file_name())
            {
                files::remove(&files::make_folder(workspace, folder)?.join(name))?;
            }
        }
        Tree::list(&trial.artifacts(), WalkPolicy::Everything).copy_into(workspace, Path::new(""))
    }
}
