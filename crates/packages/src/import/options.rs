//! Which skills an import takes, and where it puts them.

use std::path::PathBuf;

#[derive(Clone, Debug, Default)]
pub struct ImportOptions {
    /// The names of the skills to take. With none, the source must hold one skill, unless `all` is
    /// set.
    pub skills: Vec<String>,
    pub all: bool,
    /// The folder that receives them, if not the default one.
    pub into: Option<PathBuf>,
    /// Whether a skill that is already there is replaced, after it is saved as a version.
    pub replace: bool,
}
