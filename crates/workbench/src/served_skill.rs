//! One skill or sub-agent of the project, with its tests. A page can reach no file but theirs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skilltrial_core::{Code, Config, Problem, Skill, Suite, SuiteKind};
use skilltrial_engine::Request;
use skilltrial_formats::edit::{TestList, read_unsaved};
use skilltrial_formats::{Frontmatter, Project};

use crate::app::App;
use crate::runs::Owner;
use crate::web::{PageError, PageRequest, url};

pub struct ServedSkill {
    pub skill: Arc<Skill>,
    /// What addresses call it.
    pub path: String,
    pub suites: Vec<Suite>,
    /// From reading its files.
    problems: Vec<Problem>,
    has_namesake: bool,
    config: Config,
}

impl ServedSkill {
    /// The one that the field `path` names, by its place or else by its name.
    pub fn find(app: &App, ask: &PageRequest) -> Result<Self, PageError> {
        let Project {
            skills,
            mut suites,
            config,
            mut problems,
        } = app.project();
        let skill = skills
            .iter()
            .find(|skill| app.relative(&skill.dir) == ask.field("path"));
        let skill = skill.or_else(|| skills.iter().find(|skill| skill.name == ask.field("path")));
        let skill = Arc::clone(skill.ok_or_else(|| PageError::not_found("skill"))?);
        let path = app.relative(&skill.dir);
        suites.retain(|suite| {
            suite
                .skill
                .as_ref()
                .is_some_and(|tested| tested.dir == skill.dir)
        });
        let keys: Vec<_> = suites
            .iter()
            .flat_map(|suite| &suite.answer_key)
            .cloned()
            .collect();
        let usual =
            [SuiteKind::Trigger, SuiteKind::Task].map(|kind| TestList::path_for(kind, &skill, &[]));
        let is_its_own = |file: &PathBuf| {
            file.starts_with(&skill.dir) || keys.contains(file) || usual.contains(file)
        };
        problems.retain(|problem| problem.file.as_ref().is_some_and(is_its_own));
        let has_namesake = skills
            .iter()
            .filter(|other| other.name == skill.name)
            .count()
            > 1;
        Ok(Self {
            skill,
            path,
            suites,
            problems,
            has_namesake,
            config,
        })
    }

    pub fn href(&self) -> String {
        url("/skill", &[("path", &self.path)])
    }

    pub fn owner(&self) -> Owner<'_> {
        Owner {
            skill: &self.skill,
            suites: self.suites.iter().collect(),
            has_namesake: self.has_namesake,
        }
    }

    /// Runs this skill alone.
    pub fn request(&self, app: &App) -> Request {
        let files = self.suites.iter().map(|suite| &*suite.source.file);
        let elsewhere: BTreeSet<_> = files
            .filter(|file| !file.starts_with(&self.skill.dir))
            .collect();
        let paths = [self.path.clone()]
            .into_iter()
            .chain(elsewhere.into_iter().map(|file| app.relative(file)));
        Request {
            paths: paths.collect(),
            ..app.request.clone()
        }
    }

    /// Its test files, and those of its files that could not be read.
    pub fn test_files(&self) -> BTreeSet<&Path> {
        let broken = self
            .problems
            .iter()
            .filter(|it| it.is_error())
            .filter_map(|it| it.file.as_deref());
        let files = self
            .suites
            .iter()
            .map(|suite| &*suite.source.file)
            .chain(broken);
        files
            .filter(|file| **file != *self.skill.source.file)
            .collect()
    }

    /// The file that `name` stands for, if it is one of its own and no link leads it out of the project.
    pub fn file(&self, app: &App, name: &str) -> Result<PathBuf, PageError> {
        let new = [SuiteKind::Trigger, SuiteKind::Task]
            .map(|kind| TestList::path_for(kind, &self.skill, &[]));
        let mut own = self
            .test_files()
            .into_iter()
            .chain(new.iter().map(PathBuf::as_path))
            .chain([&*self.skill.source.file]);
        let file = own
            .find(|file| app.relative(file) == name)
            .ok_or_else(|| PageError::not_found("file"))?;
        let real = file
            .ancestors()
            .find_map(|path| path.canonicalize().ok())
            .unwrap_or_default();
        let named = app
            .request
            .paths
            .iter()
            .filter_map(|path| app.request.cwd.join(path).canonicalize().ok());
        let home = self.skill.source.file.parent().map(Path::to_owned);
        if [app.request.cwd.clone()]
            .into_iter()
            .chain(home)
            .chain(named)
            .any(|root| real.starts_with(root))
        {
            return Ok(file.to_owned());
        }
        let problem = Problem::error(
            Code::PathEscapes,
            format!("{name} leads out of the project"),
        );
        Err(problem
            .remedy("edit it where it lies, or name its folder to `skilltrial serve`")
            .into())
    }

    /// The problems of reading and the linter's findings, less those that are silenced.
    pub fn lint(&self) -> Vec<Problem> {
        self.lint_with(
            Arc::clone(&self.skill),
            self.suites.clone(),
            self.problems.clone(),
        )
    }

    /// The same about one of its files, if that had this text.
    pub fn lint_unsaved(&self, app: &App, file: &Path, text: &str) -> Vec<Problem> {
        let mut problems = if *file == *self.skill.source.file {
            let front = Frontmatter::parse(text);
            let description = front
                .key("description")
                .and_then(|key| key.value.as_ref()?.as_str());
            let description = description.unwrap_or_default().trim().to_owned();
            let skill = Skill {
                text: text.to_owned(),
                description,
                ..Skill::clone(&self.skill)
            };
            self.lint_with(Arc::new(skill), Vec::new(), Vec::new())
        } else {
            let (mut suites, problems) =
                read_unsaved(file, text, &app.reading()).unwrap_or_default();
            suites.extend(
                self.suites
                    .iter()
                    .filter(|suite| *suite.source.file != *file)
                    .cloned(),
            );
            self.lint_with(Arc::clone(&self.skill), suites, problems)
        };
        problems.retain(|problem| problem.file.as_deref() == Some(file));
        problems
    }

    fn lint_with(
        &self,
        skill: Arc<Skill>,
        suites: Vec<Suite>,
        problems: Vec<Problem>,
    ) -> Vec<Problem> {
        let silenced = &self.config.for_skill(Some(&self.skill.name)).silence;
        let mut project = Project {
            skills: vec![skill],
            suites,
            config: self.config.clone(),
            problems,
        };
        let findings = skilltrial_lint::lint(&project)
            .into_iter()
            .filter(|it| !silenced.contains(&it.code));
        project
            .problems
            .retain(|problem| problem.is_error() || !silenced.contains(&problem.code));
        project.problems.into_iter().chain(findings).collect()
    }
}

pub use ServedSkill as Subject; // TRANSITION
