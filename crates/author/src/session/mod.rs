//! What every workflow works with: one skill, a model to ask and a way to run trials.
//!
//! This file opens a session. `ask`, `neighbours`, `trials` and `versions` each add to what it can
//! do.

pub mod ask;
mod checkpoint;
pub mod neighbours;
mod totals;
pub mod trials;
pub mod versions;

use std::cell::{OnceCell, RefCell};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skilltrial_core::{
    Caps, Case, Cause, Code, Config, Install, Options, Problem, Skill, Source, Suite, SuiteKind,
    Unmeasured,
};
use skilltrial_engine::{Budget, PricedModel, RunRequest};
use skilltrial_project::{Project, SkillUnderTest};
use skilltrial_store::Journal;

use crate::context::{AuthorContext, AuthorEvent};
use crate::error::AuthorError;
use crate::lookup::{open_project, skill_of_run};
use crate::proposal::Proposal;
use crate::proposal::file_change::FileChange;
use crate::skill_contents::SkillContents;
use crate::workflow::Workflow;
use checkpoint::Checkpoint;
use totals::JobTotals;

pub struct AuthorSession<'a> {
    pub context: &'a AuthorContext<'a>,
    pub request: RunRequest,
    pub workflow: Workflow,
    pub skill: Arc<Skill>,
    /// The skill with its settings, and what is silenced for it.
    pub tested: Arc<SkillUnderTest>,
    pub contents: SkillContents,
    /// Every suite that was read, also those of other skills.
    pub project_suites: Vec<Suite>,
    config: Config,
    /// The hash of the first batch that was rehearsed.
    plan_hash: OnceCell<String>,
    priced_model: OnceCell<Option<PricedModel>>,
    /// The flags, laid over the skill's settings.
    pub options: Options,
    pub journal: Journal,
    pub checkpoint: Checkpoint,
    /// The caps hold over all of the job's questions and runs, also those of an earlier start.
    budget: RefCell<Budget>,
    pub totals: RefCell<JobTotals>,
    problems: RefCell<Vec<Problem>>,
}

impl<'a> AuthorSession<'a> {
    /// Opens a session on the one skill that the context's request names.
    pub fn open(context: &'a AuthorContext<'a>, workflow: Workflow) -> Result<Self, Vec<Problem>> {
        let mut request = context.request.clone();
        let project = open_project(&request, context.host);
        let skill = project.only_skill()?;
        if project.problems().iter().any(Problem::is_error) {
            return Err(project.problems().to_vec());
        }
        // Users get a plugin whole, so a description must be tuned among the plugin's other skills.
        if workflow == Workflow::Optimize
            && let Some(plugin) = shared_plugin(&skill, &project)
        {
            let settings = &project.config().for_skill(Some(&skill.name)).options;
            let mut library = request.flags.or(settings).library.unwrap_or_default();
            library.push(plugin.to_string_lossy().into_owned());
            request.flags.library = Some(library);
        }
        Ok(Self::new(context, request, workflow, project, skill))
    }

    /// Opens a session on a skill of a stored run. Errors in the test files do not prevent that,
    /// since the run holds all that is needed of them.
    pub fn open_to_explain(
        context: &'a AuthorContext<'a>,
        request: RunRequest,
        skill_name: &str,
    ) -> Result<Self, Vec<Problem>> {
        let project = open_project(&request, context.host);
        let skill = skill_of_run(&project, skill_name)?;
        Ok(Self::new(
            context,
            request,
            Workflow::Explain,
            project,
            skill,
        ))
    }

    fn new(
        context: &'a AuthorContext<'a>,
        request: RunRequest,
        workflow: Workflow,
        project: Project,
        skill: Arc<Skill>,
    ) -> Self {
        let options = request
            .flags
            .or(&project.config().for_skill(Some(&skill.name)).options);
        let journal = Journal::of(&skill, &request.cwd);
        let is_fresh = options.fresh.unwrap_or_else(|| context.host.is_ci());
        let mut checkpoint = Checkpoint::new(workflow, &skill, is_fresh);
        if let Some(last) = checkpoint.predecessor(&journal)
            && (request.resume || (!is_fresh && last.is_recent()))
        {
            checkpoint = last;
        }
        let session = Self {
            context,
            request,
            workflow,
            contents: SkillContents::read(&skill, &answer_key(project.suites())),
            project_suites: project.suites().to_vec(),
            config: project.config().clone(),
            plan_hash: OnceCell::new(),
            priced_model: OnceCell::new(),
            tested: Arc::new(SkillUnderTest::within(project, Arc::clone(&skill))),
            skill,
            budget: RefCell::new(Budget::with_caps(Caps::of(&options))),
            totals: RefCell::new(JobTotals::NOTHING),
            options,
            journal,
            checkpoint,
            problems: RefCell::default(),
        };
        let cut = session.contents.cut_paths();
        if !cut.is_empty() {
            let message = format!("the model is shown only part of {}", cut.join(", "));
            session.report(
                Problem::note(Code::SkillTooLong, message).at(&Source::file(&session.skill.dir)),
            );
        }
        session
    }

    /// Stores the checkpoint. While the returned file is open, no other process can run this
    /// workflow on this skill.
    pub fn begin(&self) -> Result<File, AuthorError> {
        let lock = self.journal.lock(self.workflow.name())?;
        self.checkpoint.store(&self.journal, self.plan_hash.get())?;
        Ok(lock)
    }

    /// Tells the front end what is being done.
    pub fn step(&self, text: &str) {
        (self.context.listener)(AuthorEvent::Step(text));
    }

    /// Notes a problem for the outcome, unless it is silenced or noted already.
    pub fn report(&self, problem: Problem) {
        let mut problems = self.problems.borrow_mut();
        if !problems.contains(&problem) && !self.tested.silence.hides_about(&problem, &self.skill) {
            problems.push(problem);
        }
    }

    pub fn problems(&self) -> Vec<Problem> {
        self.problems.borrow().clone()
    }

    /// Without `--seed` it is always the same, so that what was held out once stays held out.
    pub fn seed(&self) -> u64 {
        self.options.seed.unwrap_or(0)
    }

    /// The skill's suites of one kind, as they were read. To run them, take
    /// [`runnable_suites`](Self::runnable_suites).
    pub fn suites(&self, kind: SuiteKind) -> impl Iterator<Item = &Suite> {
        self.all_suites().filter(move |suite| suite.kind == kind)
    }

    pub fn all_suites(&self) -> impl Iterator<Item = &Suite> {
        self.project_suites
            .iter()
            .filter(|suite| self.is_about_the_skill(suite))
    }

    pub fn cases(&self, kind: SuiteKind) -> impl Iterator<Item = &Case> {
        self.suites(kind).flat_map(|suite| &suite.cases)
    }

    pub fn propose(&self, changes: Vec<FileChange>) -> Proposal {
        Proposal {
            changes,
            workflow: self.workflow,
            tested: Arc::clone(&self.tested),
        }
    }

    /// Whether the suite tests this skill, or offers it and singles out no other.
    fn is_about_the_skill(&self, suite: &Suite) -> bool {
        let is_this_skill = |skill: &Arc<Skill>| skill.dir == self.skill.dir;
        match &suite.skill {
            Some(tested) => is_this_skill(tested),
            None => suite
                .installs
                .iter()
                .flat_map(Install::skills)
                .any(is_this_skill),
        }
    }

    /// The error for a fault that stopped a question or a run.
    fn stopped_by(&self, fault: Unmeasured) -> AuthorError {
        let budget = self.budget.borrow();
        if fault.cause == Cause::BudgetSpent
            && budget.has_unknown_cost()
            && !budget.is_out_of_trials()
        {
            let message = "the agent reports no cost, so --max-cost cannot be kept";
            let remedy = "continue with --resume and without it; --max-trials caps the trials";
            return Problem::error(Code::CostUnknown, message)
                .remedy(remedy)
                .into();
        }
        AuthorError::Stopped(fault)
    }

    fn check_cancelled(&self) -> Result<(), AuthorError> {
        if self.context.cancel.is_cancelled() {
            return Err(AuthorError::Stopped(Unmeasured::interrupted()));
        }
        Ok(())
    }
}

/// The files and folders that give away the answers of any of these suites.
fn answer_key(suites: &[Suite]) -> Vec<PathBuf> {
    suites
        .iter()
        .flat_map(|suite| &suite.answer_key)
        .cloned()
        .collect()
}

/// The root of the skill's plugin, if that has other skills.
fn shared_plugin<'p>(skill: &Skill, project: &'p Project) -> Option<&'p Path> {
    for install in project.suites().iter().flat_map(|suite| &suite.installs) {
        if let Install::Plugin(plugin) = install
            && plugin.skill_dirs.len() > 1
            && plugin.skill_dirs.contains(&skill.dir)
        {
            return Some(&plugin.root);
        }
    }
    None
}
