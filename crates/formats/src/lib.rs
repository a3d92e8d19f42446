//! Reads users' files into the types of `core`: skills, plugins, test files, datasets and settings.
//!
//! Reading runs nothing and never fails: it returns all it could read, with every problem it met.
//! Each test format is one module, registered in `test_file`. All walk the tree of `document`.

mod case_list;
mod config;
mod dataset;
mod discover;
mod document;
pub mod edit;
mod encoding;
mod fields;
pub mod frontmatter;
mod gates;
mod limits;
mod mcp;
mod paths;
mod patterns;
mod plugin_eval;
mod problems;
mod project;
mod reader;
mod schema;
mod skills;
mod task;
mod test_file;
mod user;
mod walk;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skilltrial_core::{Code, Config, Install, Problem, Skill, Suite};

pub use dataset::table_cells;
pub use frontmatter::Frontmatter;
pub use paths::speaks_of_tests;
pub use schema::schemas;
pub use skills::subagents_in;
pub use skills::with_description;
pub use skills::{Library, read_library};

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Skills, plugins, folders, test files, globs or names of skills. None means the working directory.
    pub paths: Vec<String>,
    /// The skill for a loose test file, or for a task with no plugins.
    pub skill: Option<PathBuf>,
    /// `path=value` settings laid over every task file.
    pub overrides: Vec<String>,
    /// An experiment file, whose variants every task is read under.
    pub experiment: Option<PathBuf>,
    pub cwd: PathBuf,
    /// The environment, `HOME` included.
    pub variables: BTreeMap<String, String>,
}

#[derive(Debug)]
pub struct Project {
    /// The skills under the paths, and those that the suites test.
    pub skills: Vec<Arc<Skill>>,
    pub suites: Vec<Suite>,
    pub config: Config,
    pub problems: Vec<Problem>,
}

pub fn read(request: &Request) -> Project {
    project::read(request)
}

/// What a skill, a plugin or a bare folder of skills installs.
pub fn read_installs(path: &Path) -> (Vec<Install>, Vec<Problem>) {
    let catalog = skills::Catalog::default();
    let real = paths::real(path).ok_or_else(|| {
        Problem::error(
            Code::NoSuchPath,
            format!("{} does not exist", path.display()),
        )
        .remedy("Give the folder of a skill, of a plugin, or of several skills.")
    });
    let installs = catalog
        .problems
        .ok(real.and_then(|path| catalog.installs(&path)));
    (installs.unwrap_or_default(), catalog.problems.take())
}
