//! One skill or sub-agent with its tests.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skilltrial_core::{Config, Problem, Skill, Suite, SuiteKind};
use skilltrial_formats::edit::{TestList, read_unsaved};
use skilltrial_formats::{Frontmatter, ReadResult};

use crate::project::tests;
use crate::{Environment, Project, Silence, Target, TestCounts, which_skill};

#[derive(Clone, Debug)]
pub struct SkillUnderTest {
    pub skill: Arc<Skill>,
    /// These include the suites that lie elsewhere in the project.
    pub suites: Vec<Suite>,
    /// The problems of reading it, less those that are silenced.
    pub problems: Vec<Problem>,
    pub config: Config,
    /// This skill is the only one selected, so its list also covers problems that name no file.
    pub silence: Silence,
    pub environment: Environment,
    /// What the project was opened with.
    target: Target,
    /// This is unknown where only the one skill was read.
    has_namesake: Option<bool>,
}

impl SkillUnderTest {
    /// Reads one skill, given its name, its folder, a sub-agent's file, or a folder that holds it
    /// and no other.
    pub fn find(path_or_name: &str, environment: &Environment) -> Result<Self, Problem> {
        let mut project = Project::open(&Target::path(path_or_name), environment);
        if let Some(skill) = project.skill_meant_by(Path::new(path_or_name))? {
            return Ok(Self::new(project, skill));
        }
        let skill = match project.skills() {
            [] => return Err(project.why_no_skill(path_or_name)),
            [only] => Arc::clone(only),
            several => return Err(which_skill(path_or_name, several, "name one of them")),
        };
        // Only a skill that is asked for by itself has its tests looked for elsewhere.
        if skill.dir.is_dir() && skill.dir.to_str().is_some() {
            project = Project::open(&Target::path(&skill.dir), environment);
        }
        Ok(Self::new(project, skill))
    }

    /// Takes one skill out of a wider project, with only the problems of its own files.
    pub fn within(project: Project, skill: Arc<Skill>) -> Self {
        let has_namesake = project.has_namesake(&skill);
        let mut tested = Self::new(project, skill);
        tested.has_namesake = Some(has_namesake);
        let problems = std::mem::take(&mut tested.problems).into_iter();
        tested.problems = problems.filter(|problem| tested.owns(problem)).collect();
        tested
    }

    fn new(project: Project, skill: Arc<Skill>) -> Self {
        let ReadResult {
            mut suites,
            mut problems,
            config,
            ..
        } = project.contents;
        suites.retain(|suite| tests(suite, &skill));
        let silence = project.silence.selecting([&*skill]);
        silence.apply(&mut problems);
        Self {
            skill,
            suites,
            problems,
            config,
            has_namesake: None,
            silence,
            environment: project.environment,
            target: project.target,
        }
    }

    /// Whether another skill of the project has its name. For a skill that was read by itself,
    /// this reads the working directory.
    pub fn has_namesake(&self) -> bool {
        self.has_namesake.unwrap_or_else(|| {
            Project::open(&Target::default(), &self.environment).has_namesake(&self.skill)
        })
    }

    pub fn counts(&self) -> TestCounts {
        TestCounts::of(&self.suites)
    }

    /// The files and folders that give its tests' answers away.
    pub fn answer_key(&self) -> impl Iterator<Item = &PathBuf> {
        self.suites.iter().flat_map(|suite| &suite.answer_key)
    }

    /// Its test files, and those of its files that could not be read.
    pub fn test_files(&self) -> BTreeSet<&Path> {
        let mut files = BTreeSet::from_iter(self.suites.iter().map(|suite| &*suite.source.file));
        for problem in &self.problems {
            if problem.is_error() && self.owns(problem) {
                files.extend(problem.file.as_deref());
            }
        }
        files.remove(&*self.skill.source.file);
        files
    }

    /// Where its first trigger file and its first task file would be written.
    pub fn default_test_files(&self) -> [PathBuf; 2] {
        [SuiteKind::Trigger, SuiteKind::Task].map(|kind| TestList::path_for(kind, &self.skill, &[]))
    }

    /// A target that selects this skill alone, with its test files that lie elsewhere.
    pub fn target(&self) -> Target {
        let files = self.suites.iter().map(|suite| &*suite.source.file);
        let elsewhere: BTreeSet<&Path> = files
            .filter(|file| !file.starts_with(&self.skill.dir))
            .collect();
        let mut paths = vec![self.environment.display_path(&self.skill.dir)];
        for file in elsewhere {
            paths.push(self.environment.display_path(file));
        }
        Target {
            paths,
            ..self.target.clone()
        }
    }

    /// The problems of reading and the linter's findings, less those that are silenced. Notes are
    /// among them, since whoever works on one skill has room for advice.
    pub fn lint(&self) -> Vec<Problem> {
        self.lint_with(
            Arc::clone(&self.skill),
            self.suites.clone(),
            self.problems.clone(),
        )
    }

    /// What [`lint`](Self::lint) would say about one of its files, if that had this text.
    pub fn lint_unsaved(&self, file: &Path, text: &str) -> Vec<Problem> {
        let mut problems = if *file == *self.skill.source.file {
            self.lint_with(Arc::new(self.skill_with_text(text)), Vec::new(), Vec::new())
        } else {
            let request = self.target.read_request(&self.environment);
            let (mut suites, problems) = read_unsaved(file, text, &request).unwrap_or_default();
            let saved = self.suites.iter();
            suites.extend(saved.filter(|suite| *suite.source.file != *file).cloned());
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
        let contents = ReadResult {
            skills: vec![skill],
            suites,
            config: self.config.clone(),
            problems,
        };
        let mut findings = skilltrial_lint::lint(&contents);
        self.silence.apply_to_findings(&mut findings);
        let mut problems = contents.problems;
        self.silence.apply(&mut problems);
        problems.extend(skilltrial_lint::fold_repeats(findings));
        problems
    }

    /// The skill as it would be read with this text in its file.
    pub fn skill_with_text(&self, text: &str) -> Skill {
        let frontmatter = Frontmatter::parse(text);
        let description = frontmatter
            .key("description")
            .and_then(|key| key.value.as_ref()?.as_str());
        Skill {
            text: text.to_owned(),
            description: description.unwrap_or_default().trim().to_owned(),
            ..Skill::clone(&self.skill)
        }
    }

    /// Whether the problem is in one of this skill's files or tests.
    fn owns(&self, problem: &Problem) -> bool {
        problem.file.as_ref().is_some_and(|file| {
            file.starts_with(&self.skill.dir)
                || self.answer_key().any(|key| key == file)
                || self.default_test_files().contains(file)
        })
    }
}
