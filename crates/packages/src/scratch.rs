//! A temporary project, in which a package is read apart from the user's files.

use skilltrial_core::Problem;
use skilltrial_files::io_problem;
use skilltrial_project::Environment;
use tempfile::TempDir;

/// Makes an empty project, and returns it with an environment that works in it. The project is
/// deleted when the `TempDir` is dropped.
pub(crate) fn scratch_project(user: &Environment) -> Result<(TempDir, Environment), Problem> {
    let folder = TempDir::with_prefix("skill-package-").map_err(io_problem)?;
    let cwd = folder.path().canonicalize().map_err(io_problem)?;
    // The readers look for tests and settings no higher than the top of a repository.
    fs_err::create_dir(cwd.join(".git")).map_err(io_problem)?;
    Ok((folder, Environment::new(&cwd, &user.variables)))
}
