//! The skill or sub-agent that a request is about. A page can reach no files but that skill's.

use std::path::{Path, PathBuf};

use maud::{Markup, html};
use skilltrial_core::{Code, Problem, Skill, Suite};
use skilltrial_engine::RunRequest;
use skilltrial_project::{Project, SkillUnderTest};

use crate::app::App;
use crate::layout;
use crate::web::{PageError, PageRequest, url};

/// One of the skills that the workbench was started on, with its tests.
pub struct ServedSkill {
    pub tested: SkillUnderTest,
    /// What URLs call it: its folder, or a sub-agent's file, relative to the project.
    pub path: String,
}

impl ServedSkill {
    /// The skill that the field `path` names, by its path or else by its name.
    pub fn find(app: &App, request: &PageRequest) -> Result<Self, PageError> {
        Self::named(app, request.field("path"))
    }

    /// The skill that lies at this path, and no namesake elsewhere.
    pub fn at(app: &App, path: &str) -> Result<Self, PageError> {
        let found = Self::named(app, path)?;
        if found.path != path {
            return Err(PageError::not_found("skill"));
        }
        Ok(found)
    }

    fn named(app: &App, wanted: &str) -> Result<Self, PageError> {
        let project = app.project();
        let skill = match project.find_skill(wanted) {
            Ok(skill) => skill,
            Err(problem) if problem.code == Code::NoSkill => {
                return Err(PageError::not_found("skill"));
            }
            Err(problem) => {
                let choices = links_to_namesakes(app, &project, wanted);
                return Err(PageError::with_details(problem, choices));
            }
        };
        Ok(Self {
            path: app.relative(&skill.dir),
            tested: SkillUnderTest::within(project, skill),
        })
    }

    pub fn skill(&self) -> &Skill {
        &self.tested.skill
    }

    pub fn name(&self) -> &str {
        &self.tested.skill.name
    }

    pub fn suites(&self) -> &[Suite] {
        &self.tested.suites
    }

    pub fn href(&self) -> String {
        skill_href(&self.path)
    }

    /// The page that estimates this kind of work on the skill.
    pub fn draft_href(&self, work: &str) -> String {
        url("/drafts", &[("path", &self.path), ("work", work)])
    }

    /// The breadcrumbs of a page below the skill's own.
    pub fn crumbs(&self) -> Markup {
        layout::crumbs(&[("Skills", "/"), (self.name(), &self.href())])
    }

    /// A list of problems, less those that are silenced for this skill.
    pub fn problem_list(&self, app: &App, mut problems: Vec<Problem>) -> Markup {
        self.tested.silence.apply(&mut problems);
        layout::problems(app, problems)
    }

    /// A request to run this skill alone, with the defaults that `serve` was given.
    pub fn run_request(&self, app: &App) -> RunRequest {
        RunRequest {
            paths: self.tested.target().paths,
            ..app.request.clone()
        }
    }

    /// The file that a URL calls `name`. It must be the skill's own file or one of its test files,
    /// and no link may lead it out of the project.
    pub fn editable_file(&self, app: &App, name: &str) -> Result<PathBuf, PageError> {
        let new_test_files = self.tested.default_test_files();
        let mut own_files = self.tested.test_files();
        own_files.extend(new_test_files.iter().map(PathBuf::as_path));
        own_files.insert(&self.skill().source.file);
        let Some(file) = own_files.iter().find(|file| app.relative(file) == name) else {
            return Err(PageError::not_found("file"));
        };
        if !self.stays_in_project(app, file) {
            let message = format!("{name} leads out of the project");
            let problem = Problem::error(Code::PathEscapes, message)
                .remedy("edit it where it lies, or name its folder to `skilltrial serve`");
            return Err(problem.into());
        }
        Ok(file.to_path_buf())
    }

    /// The full path of a file that a stored proposal would write. It must lie in the skill's folder
    /// or beside one of its test files.
    pub fn own_file(&self, app: &App, stored: &Path) -> Result<PathBuf, PageError> {
        let file = app.environment.cwd.join(stored);
        let new_test_files = self.tested.default_test_files();
        let mut test_files = self.tested.test_files();
        test_files.extend(new_test_files.iter().map(PathBuf::as_path));
        let is_own = file.starts_with(&self.skill().dir)
            || test_files.iter().any(|test| test.parent() == file.parent());
        if !is_own || stored.iter().any(|part| part == "..") || !self.stays_in_project(app, &file) {
            return Err(PageError::not_found("file"));
        }
        Ok(file)
    }

    /// For a page that leaves it to others which test file is written.
    pub fn check_tests_stay_in_project(&self, app: &App) -> Result<(), PageError> {
        let new_test_files = self.tested.default_test_files();
        let new_test_files = new_test_files.iter().map(PathBuf::as_path);
        for file in new_test_files.chain(self.tested.test_files()) {
            self.editable_file(app, &app.relative(file))?;
        }
        Ok(())
    }

    /// Whether the file really lies in the working directory, in the skill's folder, or in a folder
    /// that `serve` was given. Of a file that does not exist yet, its nearest folder counts.
    fn stays_in_project(&self, app: &App, file: &Path) -> bool {
        let Some(real) = file.ancestors().find_map(|path| path.canonicalize().ok()) else {
            return false;
        };
        let cwd = &app.environment.cwd;
        let skill_folder = self.skill().source.file.parent();
        let served_paths = app.request.paths.iter();
        let mut served_folders = served_paths.filter_map(|path| cwd.join(path).canonicalize().ok());
        real.starts_with(cwd)
            || skill_folder.is_some_and(|folder| real.starts_with(folder))
            || served_folders.any(|folder| real.starts_with(folder))
    }
}

/// A link to each skill that has this name. A run's page knows its skill only by the name.
fn links_to_namesakes(app: &App, project: &Project, name: &str) -> Markup {
    html! {
        div.actions {
            @for skill in project.skills().iter().filter(|skill| skill.answers_to(name)) {
                @let path = app.relative(&skill.dir);
                a.button href=(skill_href(&path)) { (path) }
            }
        }
    }
}

/// The URL of the page of the skill with this path or name.
pub fn skill_href(path_or_name: &str) -> String {
    url("/skill", &[("path", path_or_name)])
}
