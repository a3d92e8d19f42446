//! Finds a skill by its name, or by lying near a test file.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use skilltrial_core::{Code, Form, Problem, Skill};

use super::catalog::Catalog;
use super::plugin::has_manifest;
use super::subagent;
use crate::paths::is_skill;
use crate::problems::{nearest, quote};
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

    /// The folder of an installed skill, or of the only one of this name under the working
    /// directory.
    pub fn skill_by_name(&self, name: &str) -> Result<PathBuf, Problem> {
        const REMEDY: &str = "Give a skill's folder or name, a plugin, a test file or a glob.";
        let message = format!("there is no file, folder or skill {}", quote(name));
        let missing = Problem::error(Code::NoSuchPath, message);
        if name.is_empty() || name.contains(['/', '\\']) {
            return Err(missing.remedy(REMEDY));
        }
        let mut project = self.rings(&self.cwd).into_iter();
        if let Some(folder) = project.find_map(|base| installed_under(base, name)) {
            return Ok(folder);
        }
        // The copy being worked on comes before the one installed in the user's home.
        match &self.named_under(&self.cwd, name)[..] {
            [] => {}
            [only] => return Ok(only.clone()),
            [first, second, ..] => {
                let message = format!(
                    "{} and {} are both called {}",
                    first.display(),
                    second.display(),
                    quote(name)
                );
                return Err(Problem::error(Code::AmbiguousSkill, message)
                    .remedy("Give the folder instead of the name."));
            }
        }
        if let Some(home) = &self.home
            && let Some(folder) = installed_under(home, name)
        {
            return Ok(folder);
        }
        let skills = self.skills_under(&self.cwd);
        Err(
            match nearest(name, skills.iter().map(|skill| skill.name.as_str())) {
                Some(meant) => missing.remedy(format!("Did you mean `{meant}`?")),
                None => missing.remedy(REMEDY),
            },
        )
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

/// The skill of this name that agents find in a project or a home folder.
fn installed_under(base: &Path, name: &str) -> Option<PathBuf> {
    let folders = [".claude/skills", ".agents/skills"].map(|home| base.join(home).join(name));
    paths::real(folders.iter().find(|folder| is_skill(folder))?)
}
