//! What all the readers of one request share.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use skilltrial_core::{Install, Skill};

use crate::document::Node;
use crate::fields::Field;
use crate::patterns::Patterns;
use crate::problems::Problems;
use crate::skills::{Catalog, Neighbourhood, is_skill, only_skill};
use crate::task::Layers;
use crate::{Request, discover, paths};

pub struct Reader<'a> {
    pub request: &'a Request,
    /// Real paths, as are all that the readers compare.
    pub cwd: PathBuf,
    pub home: Option<PathBuf>,
    pub problems: Problems,
    pub patterns: Patterns,
    pub catalog: Catalog,
    pub around: Neighbourhood,
    /// What `--skill` installs.
    pub given: Vec<Install>,
    /// The experiment and the `-D` overrides.
    pub layers: Layers,
}

impl<'a> Reader<'a> {
    pub fn new(request: &'a Request) -> Self {
        let cwd = paths::real(&request.cwd).unwrap_or_else(|| request.cwd.clone());
        let home = request
            .variables
            .get("HOME")
            .and_then(|home| paths::real(Path::new(home)));
        let mut reader = Self {
            request,
            around: Neighbourhood::new(&cwd, home.clone()),
            cwd,
            home,
            problems: Problems::default(),
            patterns: Patterns::default(),
            catalog: Catalog::default(),
            given: Vec::new(),
            layers: Layers::default(),
        };
        reader.given = request
            .skill
            .as_deref()
            .and_then(|path| reader.read_given(path))
            .unwrap_or_default();
        reader.layers = Layers::read(&reader);
        reader
    }

    fn read_given(&self, path: &Path) -> Option<Vec<Install>> {
        let by_name = || {
            self.problems
                .ok(discover::skill_by_name(&path.to_string_lossy(), self))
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

    pub fn field(&'a self, name: &'a str, node: &'a Node) -> Field<'a> {
        Field {
            name,
            node,
            reader: self,
        }
    }

    pub fn expand_home(&self, path: &str) -> String {
        match (path.strip_prefix("~/"), &self.home) {
            (Some(rest), Some(home)) => home.join(rest).to_string_lossy().into_owned(),
            _ => path.to_owned(),
        }
    }
}
