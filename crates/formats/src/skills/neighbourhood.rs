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
    /// A catalog of its own, so that faults in skills that are only searched are not reported.
    catalog: Catalog,
}

impl Neighbourhood {
    pub fn new(cwd: &Path, home: Option<PathBuf>) -> Self {
        Self {
            cwd: cwd.to_owned(),
            home,
            searched: RefCell::default(),
            catalog: Catalog::default(),
        }
    }

    /// `folder` and those above it that belong to the same project, nearest first.
    pub fn project_ancestors<'a>(&self, folder: &'a Path) -> Vec<&'a Path> {
        // The home folder, those above it, and those such as `/tmp` hold many projects.
        let is_shared = |path: &Path| {
            self.home
                .as_deref()
                .is_some_and(|home| home.starts_with(path))
                || (path.components().count() <= 2
                    && !path.join(".git").exists()
                    && path != self.cwd)
                || path.parent().is_none()
        };
        let mut ancestors = vec![folder];
        ancestors.extend(
            folder
                .ancestors()
                .skip(1)
                .take_while(|path| !is_shared(path)),
        );
        let top = ancestors.iter().position(|path| path.join(".git").exists());
        let top = top.or_else(|| {
            ancestors
                .iter()
                .position(|path| *path == self.cwd)
                .map(|cwd| cwd.max(2))
        });
        ancestors.truncate(top.map_or(LEVELS_WITHOUT_ROOT, |top| top + 1));
        ancestors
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
        let mut project = self.project_ancestors(&self.cwd).into_iter();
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
        self.project_ancestors(paths::parent(file))
            .into_iter()
            .find(|folder| is_skill(folder))
            .map(Path::to_owned)
    }

    /// The outermost folder of tests around the file. A skill, a plugin or the project itself is
    /// none, whatever it is called.
    pub fn test_folder<'a>(&self, file: &'a Path) -> Option<&'a Path> {
        let is_named_so = |folder: &&Path| paths::speaks_of_tests(paths::name(folder));
        // Most files are settled by their path, without a look at the disk.
        file.ancestors().skip(1).find(is_named_so)?;
        let mut folders = self.project_ancestors(paths::parent(file));
        folders.retain(|folder| !folder.join(".git").exists());
        let is_inside = |folder: &&Path| !is_skill(folder) && !has_manifest(folder);
        let below_skill = folders.into_iter().take_while(is_inside);
        below_skill.filter(is_named_so).last()
    }

    /// The folder of the closest skill of this name.
    pub fn named(&self, file: &Path, name: &str) -> Option<PathBuf> {
        let ancestors = self.project_ancestors(paths::parent(file));
        ancestors
            .iter()
            .find_map(|folder| self.first_named_under(folder, name))
    }

    /// The folder of the closest skill that the file or one of its folders is named after.
    pub fn namesake(&self, file: &Path) -> Option<PathBuf> {
        let ancestors = self.project_ancestors(paths::parent(file));
        let stem = paths::stem(file).split('.').next().unwrap_or_default();
        let folder_names = ancestors.iter().map(|folder| paths::name(folder));
        let mut names = Vec::new();
        for name in [stem].into_iter().chain(folder_names) {
            names.push(name);
            // `pdf-forms-evals.json` belongs to `pdf-forms`.
            if let Some((start, suffix)) = name.rsplit_once(['-', '_'])
                && paths::speaks_of_tests(suffix)
            {
                names.push(start);
            }
        }
        ancestors.iter().find_map(|folder| {
            names
                .iter()
                .find_map(|name| self.first_named_under(folder, name))
        })
    }

    /// The folder of the closest skill, if no other is as close.
    pub fn only_one_near(&self, file: &Path) -> Option<PathBuf> {
        for folder in self.project_ancestors(paths::parent(file)) {
            let all = self.skills_under(folder);
            let skills: Vec<_> = all.iter().filter(|it| it.form == Form::Skill).collect();
            match skills[..] {
                [] => {}
                [only] => return Some(only.dir.clone()),
                _ => return None,
            }
        }
        None
    }

    pub fn first_named_under(&self, folder: &Path, name: &str) -> Option<PathBuf> {
        self.named_under(folder, name).into_iter().next()
    }

    /// The folders of the skills with this name. Copies in hidden folders such as `.claude` come last.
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

    fn skills_under(&self, folder: &Path) -> Rc<[Arc<Skill>]> {
        let search = || {
            let folders = walk::nearby(folder).folders;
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
                .filter_map(|place| self.catalog.skill(&place))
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
