//! What every workflow works at: one skill, a model to ask, a way to run trials, and one budget for both.

mod ask;
mod ledger;
mod sitting;
mod subject;
mod trials;

use std::cell::RefCell;
use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;

use skilltrial_core::{Code, Install, Options, Problem, Severity, Skill, Source, Suite, SuiteKind};
use skilltrial_engine::Request;
use skilltrial_formats::{Frontmatter, Project};
use skilltrial_store::Journal;

use crate::outcome::Stop;
use crate::reading::Reading;
use crate::{AuthorContext, Event, Workflow};
pub use ask::Asking;
use ledger::SpendTracker;
use sitting::Checkpoint;
pub use subject::{find_skill, journal};
pub use trials::{Batch, CURRENT, Version, is_mostly_measured};

pub struct AuthorSession<'a> {
    pub studio: &'a AuthorContext<'a>,
    pub request: Request,
    pub workflow: Workflow,
    pub skill: Arc<Skill>,
    pub reading: Reading,
    /// Every suite that was read, whatever a run would filter or sample.
    pub project: Project,
    /// The flags, over the skill's settings.
    pub options: Options,
    pub journal: Journal,
    pub sitting: Checkpoint,
    pub ledger: RefCell<SpendTracker>,
    pub problems: RefCell<Vec<Problem>>,
}

impl<'a> AuthorSession<'a> {
    /// `name` chooses among several skills.
    pub fn open(
        studio: &'a AuthorContext<'a>,
        mut request: Request,
        workflow: Workflow,
        name: Option<&str>,
    ) -> Result<Self, Vec<Problem>> {
        let (skill, project) = find_skill(&request, studio.host, name)?;
        // A stored run can be explained whatever has become of its test files.
        if workflow != Workflow::Explain && project.problems.iter().any(Problem::is_error) {
            return Err(project.problems);
        }
        let settings = &project.config.for_skill(Some(&skill.name)).options;
        // Its users get a plugin whole, so a description must be tuned among the plugin's other skills.
        if let Some(plugin) =
            subject::shared_plugin(&skill, &project).filter(|_| workflow == Workflow::Optimize)
        {
            let mut library = request.flags.or(settings).library.unwrap_or_default();
            library.push(plugin.to_string_lossy().into_owned());
            request.flags.library = Some(library);
        }
        let options = request.flags.or(settings);
        let journal = journal(&skill, &request.cwd);
        let desk = Self {
            sitting: Checkpoint::find(
                &journal,
                workflow,
                &skill,
                &options,
                request.resume,
                studio.host,
            ),
            reading: Reading::of(&skill, &answer_key(&project)),
            ledger: RefCell::new(SpendTracker::new(&options)),
            problems: RefCell::default(),
            studio,
            request,
            workflow,
            skill,
            project,
            options,
            journal,
        };
        if !desk.reading.cut.is_empty() {
            let message = format!(
                "the model is shown only part of {}",
                desk.reading.cut.join(", ")
            );
            desk.report(
                Problem::note(Code::SkillTooLong, message).at(&Source::file(&desk.skill.dir)),
            );
        }
        Ok(desk)
    }

    pub fn continues(&self) -> bool {
        self.sitting.is_continued
    }

    /// No other process does this work on this skill while the file is open.
    pub fn begin(&self) -> Result<File, Stop> {
        let lock = self.journal.lock(self.workflow.name())?;
        self.sitting.begin(&self.journal)?;
        Ok(lock)
    }

    pub fn step(&self, text: &str) {
        (self.studio.listener)(Event::Step(text));
    }

    pub fn report(&self, problem: Problem) {
        let is_silenced = self
            .project
            .config
            .for_skill(Some(&self.skill.name))
            .silence
            .contains(&problem.code);
        let mut problems = self.problems.borrow_mut();
        if !problems.contains(&problem) && (problem.is_error() || !is_silenced) {
            problems.push(problem);
        }
    }

    /// Without `--seed` it is always the same, so that what was held out once stays held out.
    pub fn seed(&self) -> u64 {
        self.options.seed.unwrap_or(0)
    }

    /// Whether the suite offers this skill and singles out no other.
    pub fn is_about_the_skill(&self, suite: &Suite) -> bool {
        let is_it = |skill: &Arc<Skill>| skill.dir == self.skill.dir;
        suite.skill.as_ref().map_or_else(
            || suite.installs.iter().flat_map(Install::skills).any(is_it),
            is_it,
        )
    }

    /// As they were read. For running, see [`AuthorSession::runnable`].
    pub fn tests(&self, kind: SuiteKind) -> Vec<&Suite> {
        self.project
            .suites
            .iter()
            .filter(|suite| suite.kind == kind && self.is_about_the_skill(suite))
            .collect()
    }

    /// Refuses, before anything is spent, a skill whose file could not be written back as it is.
    pub fn check_editable(&self) -> Result<(), Vec<Problem>> {
        if fs_err::read(&self.skill.source.file)
            .is_ok_and(|bytes| bytes == self.skill.text.as_bytes())
        {
            return Ok(());
        }
        let problem = Problem::error(Code::BadEncoding, "only a file in UTF-8 can be edited");
        Err(vec![
            problem
                .at(&Source::file(&self.skill.source.file))
                .remedy("save it as UTF-8"),
        ])
    }

    /// The skill as it would be read with this text in its file.
    pub fn skill_with(&self, text: &str) -> Skill {
        let front = Frontmatter::parse(text);
        let description = front
            .key("description")
            .and_then(|key| key.value.as_ref()?.as_str());
        let description = description.unwrap_or_default().trim().to_owned();
        Skill {
            text: text.to_owned(),
            description,
            ..Skill::clone(&self.skill)
        }
    }

    /// The errors and warnings that lint would have for this text, and has not for the present one.
    pub fn new_faults(&self, text: &str) -> Vec<String> {
        let lint = |skill: Skill| {
            let (skills, config) = (vec![Arc::new(skill)], Default::default());
            skilltrial_lint::lint(&Project {
                skills,
                suites: Vec::new(),
                config,
                problems: Vec::new(),
            })
        };
        let old = lint(Skill::clone(&self.skill));
        let is_new = |it: &Problem| {
            !old.iter()
                .any(|old| (&old.code, &old.message) == (&it.code, &it.message))
        };
        let found = lint(self.skill_with(text)).into_iter();
        found
            .filter(|it| it.severity != Severity::Note && is_new(it))
            .map(|it| it.message)
            .collect()
    }
}

fn answer_key(project: &Project) -> Vec<PathBuf> {
    project
        .suites
        .iter()
        .flat_map(|suite| suite.answer_key.iter().cloned())
        .collect()
}
