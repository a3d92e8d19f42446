//! What all the readers of one request share.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use skilltrial_core::{Install, Skill};

use crate::paths;
use crate::paths::is_skill;
use crate::patterns::Patterns;
use crate::problems::Problems;
use crate::request::ReadRequest;
use crate::skills::{Catalog, Neighbourhood, only_skill};

pub struct Reader<'a> {
    pub request: &'a ReadRequest,
    /// This and `home` have their links resolved, like every path that the readers compare.
    pub cwd: PathBuf,
    pub home: Option<PathBuf>,
    pub problems: Problems,
    pub patterns: Patterns,
    pub catalog: Catalog,
    pub neighbourhood: Neighbourhood,
    /// What `--skill` installs.
    pub given: Vec<Install>,
}

impl<'a> Reader<'a> {
    pub fn new(request: &'a ReadRequest) -> Self {
        let cwd = paths::real(&request.cwd).unwrap_or_else(|| request.cwd.clone());
        let home = request
            .variables
            .get("HOME")
            .and_then(|home| paths::real(Path::new(home)));
        let mut reader = Self {
            request,
            neighbourhood: Neighbourhood::new(&cwd, home.clone()),
            cwd,
            home,
            problems: Problems::default(),
            patterns: Patterns::default(),
            catalog: Catalog::default(),
            given: Vec::new(),
        };
        reader.given = request
            .skill
            .as_deref()
            .and_then(|path| reader.read_given(path))
            .unwrap_or_default();

        reader
    }

    fn read_given(&self, path: &Path) -> Option<Vec<Install>> {
        let by_name = || {
            self.problems
                .ok(self.neighbourhood.skill_by_name(&path.to_string_lossy()))
        };
        let path = paths::real(&self.cwd.join(path)).or_else(by_name)?;
        if is_skill(&path) {
            return Some(self.catalog.installs_for(&[self.catalog.skill(&path)?]));
        }
        self.problems.ok(self.catalog.installs(&path))
    }

    pub fn given_skill(&self) -> Option<Arc<Skill>> {
        only_skill(&self.given)
    }

    /// The value of an environment variable, unless it is unset or empty.
    pub fn variable(&self, name: &str) -> Option<&'a str> {
        let value = self.request.variables.get(name).map(String::as_str);
        value.filter(|value| !value.is_empty())
    }

    pub fn expand_home(&self, path: &str) -> String {
        match (path.strip_prefix("~/"), &self.home) {
            (Some(rest), Some(home)) => home.join(rest).to_string_lossy().into_owned(),
            _ => path.to_owned(),
        }
    }
}
