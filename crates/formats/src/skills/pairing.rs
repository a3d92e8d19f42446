//! Finds the skill of a test file that lies outside it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use skilltrial_core::{Form, Skill};

use super::{Catalog, has_manifest, is_skill, subagent};
use crate::{paths, walk};

/// How far up to look where neither a repository nor the working directory marks the project's top.
const LEVELS_WITHOUT_ROOT: usize = 5;

/// The folders around test files, each searched for skills once.
pub struct Neighbourhood {
    cwd: PathBuf,
    home: Option<PathBuf>,
    searched: RefCell<HashMap<PathBuf, Rc<[Arc<Skill>]>>>,
    /// Keeps faults in skills that are only passed by out of the report.
    glanced: Catalog,
}

impl Neighbourhood {
    pub fn new(cwd: &Path, home: Option<PathBuf>) -> Self {
        Self {
            cwd: cwd.to_owned(),
            home,
            searched: RefCell::default(),
            glanced: Catalog::default(),
        }
    }

    /// `folder` and those above it that belong to the same project, nearest first.
    pub fn rings<'a>(&self, folder: &'a Path) -> Vec<&'a Path> {
        let is_shared = |path: &Path| {
            self.home
                .as_deref()
                .is_some_and(|home| home.starts_with(path))
                || (path.components().count() <= 2
                    && !path.join(".git").exists()
                    && path != self.cwd)
                || path.parent().is_none()
        };
        let mut rings = vec![folder];
        rings.extend(
            folder
                .ancestors()
                .skip(1)
                .take_while(|path| !is_shared(path)),
        );
        let top = rings.iter().position(|path| path.join(".git").exists());
        let top = top.or_else(|| {
            rings
                .iter()
                .position(|path| *path == self.cwd)
                .map(|cwd| cwd.max(2))
        });
        rings.truncate(top.map_or(LEVELS_WITHOUT_ROOT, |top| top + 1));
        rings
    }

    /// The folder of the skill that holds this file.
    pub fn enclosing(&self, file: &Path) -> Option<PathBuf> {
        self.rings(paths::parent(file))
            .into_iter()
            .find(|folder| is_skill(folder))
            .map(Path::to_owned)
    }

    /// The folder of the closest skill of this name.
    pub fn named(&self, file: &Path, name: &str) -> Option<PathBuf> {
        self.rings(paths::parent(file))
            .into_iter()
            .find_map(|ring| self.named_under(ring, name).into_iter().next())
    }

    /// The folder of the closest skill that the file or one of its folders is named after.
    pub fn namesake(&self, file: &Path) -> Option<PathBuf> {
        let rings = self.rings(paths::parent(file));
        let stem = paths::stem(file).split('.').next().unwrap_or_default();
        let names: Vec<&str> = [stem]
            .into_iter()
            .chain(rings.iter().map(|ring| paths::name(ring)))
            .collect();
        // `pdf-forms-evals.json` belongs to `pdf-forms`.
        let without_suffix = |name: &'_ str| {
            name.rsplit_once(['-', '_'])
                .filter(|(_, last)| paths::speaks_of_tests(last))
                .map(|s| s.0.to_owned())
        };
        rings.iter().find_map(|ring| {
            let find = |name: &str| self.named_under(ring, name).into_iter().next();
            names
                .iter()
                .find_map(|name| find(name).or_else(|| find(&without_suffix(name)?)))
        })
    }

    /// The folder of the closest skill, if no other is as close.
    pub fn only_one_near(&self, file: &Path) -> Option<PathBuf> {
        let skills = |ring| {
            Vec::from_iter(
                self.skills_under(ring)
                    .iter()
                    .filter(|it| it.form == Form::Skill)
                    .cloned(),
            )
        };
        let mut rings = self.rings(paths::parent(file)).into_iter().map(skills);
        match &*rings.find(|skills| !skills.is_empty())? {
            [only] => Some(only.dir.clone()),
            _ => None,
        }
    }

    /// Folders of skills with this name, the copies that agents install from last.
    pub fn named_under(&self, folder: &Path, name: &str) -> Vec<PathBuf> {
        let skills = self.skills_under(folder);
        let is_called = |it: &&Arc<Skill>| {
            it.answers_to(name) || (it.form == Form::Subagent && paths::stem(&it.dir) == name)
        };
        // A sub-agent gives way to a skill of the same name.
        let form = skills.iter().find(is_called).map(|it| it.form);
        let mut found: Vec<_> = skills
            .iter()
            .filter(is_called)
            .filter(|it| Some(it.form) == form)
            .map(|it| it.dir.clone())
            .collect();
        found.sort_by_key(|dir| {
            dir.iter()
                .filter(|part| part.as_encoded_bytes().starts_with(b"."))
                .count()
        });
        found
    }

    pub fn skills_under(&self, folder: &Path) -> Rc<[Arc<Skill>]> {
        let search = || {
            let folders = walk::nearby_folders(folder);
            // An `agents` folder inside a skill holds that skill's own prompts.
            let is_in_a_skill =
                |dir: &&PathBuf| is_skill(paths::parent(dir)) && !has_manifest(paths::parent(dir));
            let subagents = folders
                .iter()
                .filter(|dir| !is_in_a_skill(dir))
                .flat_map(|dir| subagent::files_in(dir));
            let skills = folders.iter().filter(|dir| is_skill(dir)).cloned();
            skills
                .chain(subagents)
                .filter_map(|place| self.glanced.skill(&place))
                .collect()
        };
        Rc::clone(
            self.searched
                .borrow_mut()
                .entry(folder.to_owned())
                .or_insert_with(search),
        )
    }
}
