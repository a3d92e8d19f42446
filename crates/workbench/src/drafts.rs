//! Authoring work in the background. Each draft is stored, so that its result can be found again
//! and applied after a restart.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use skilltrial_agents::Host;
use skilltrial_author::{
    AuthorContext, AuthorEvent, AuthorOutcome, FileChange, Workflow, WorkflowOptions, prepare,
};
use skilltrial_core::{Code, Problem, Skill};
use skilltrial_engine::{RunProgress, RunRequest};
use skilltrial_project::{Job, Jobs};
use skilltrial_store::{Journal, StoreError};

/// The folder of a skill's journal that holds its drafts, each in a file named by its number.
const FOLDER: &str = "drafts";

pub type DraftJob = Job<DraftProgress, ()>;

pub struct Drafts {
    jobs: Jobs<DraftProgress, ()>,
    cwd: PathBuf,
}

/// How far a draft that is under way has come.
#[derive(Clone, Default)]
pub struct DraftProgress {
    /// The steps that have begun so far.
    pub steps: Vec<String>,
    /// The progress of the trials that the current step is running, if it runs any.
    pub trials: Option<RunProgress>,
}

/// A draft as it is stored.
#[derive(Clone, Serialize, Deserialize)]
pub struct Draft {
    pub title: String,
    pub workflow: Workflow,
    pub skill_name: String,
    /// From the working directory.
    pub skill_path: String,
    pub started_at: String,
    /// The page that estimates the same work again.
    pub again_href: String,
    /// There is none while it is under way, or if the server stopped before its end.
    pub result: Option<DraftResult>,
    pub is_applied: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct DraftResult {
    pub headline: String,
    pub text: String,
    pub is_worth_saving: bool,
    pub problems: Vec<Problem>,
    /// Their paths start at the working directory.
    pub changes: Vec<FileChange>,
    /// The id of the run that was explained.
    pub explained_run: Option<String>,
}

pub fn href(number: usize) -> String {
    format!("/drafts/{number}")
}

impl Drafts {
    pub fn new(cwd: &Path) -> Self {
        let crash = Problem::error(Code::Crashed, "the work crashed").remedy("start it again");
        let stored = Journal::all(cwd).flat_map(|journal| numbers_in(&journal));
        Self {
            jobs: Jobs::new(crash).numbered_after(stored.max().unwrap_or(0)),
            cwd: cwd.to_owned(),
        }
    }

    /// Returns the draft's number.
    pub fn start(
        &self,
        mut draft: Draft,
        skill: &Skill,
        work: WorkflowOptions,
        request: RunRequest,
        author_model: Option<String>,
        host: Arc<Host>,
    ) -> usize {
        let journal = Journal::of(skill, &self.cwd);
        let cwd = self.cwd.clone();
        let job = self.jobs.start(DraftProgress::default(), move |job| {
            let store = |draft: &Draft| {
                let written = journal.write(&file_name(job.number()), draft);
                written.map_err(|error| vec![error.into()])
            };
            store(&draft)?;
            let explained_run = match &work {
                WorkflowOptions::Explain(options) => options.run.file_name(),
                _ => None,
            };
            let explained_run = explained_run.map(|id| id.to_string_lossy().into_owned());
            let context = AuthorContext {
                host: &host,
                request,
                author_model,
                cancel: job.cancel_flag(),
                listener: &|event| job.update(|progress| progress.record(event)),
            };
            draft.result = Some(match prepare(work, &context) {
                Ok(prepared) => DraftResult {
                    explained_run,
                    ..DraftResult::of(prepared.run(), &cwd)
                },
                Err(problems) => DraftResult {
                    headline: "the work did not start".to_owned(),
                    problems,
                    ..DraftResult::default()
                },
            });
            store(&draft)
        });
        job.number()
    }

    pub fn job(&self, number: usize) -> Option<DraftJob> {
        self.jobs.get(number)
    }

    /// The stored draft of this number, with the journal that holds it.
    pub fn stored(&self, number: usize) -> Result<Option<(Draft, Journal)>, StoreError> {
        for journal in Journal::all(&self.cwd) {
            if let Some(draft) = journal.read(&file_name(number))? {
                return Ok(Some((draft, journal)));
            }
        }
        Ok(None)
    }

    /// The skill's newest drafts, with their numbers. A damaged one is left out.
    pub fn of_skill(&self, skill: &Skill, most: usize) -> Vec<(usize, Draft)> {
        let journal = Journal::of(skill, &self.cwd);
        let mut numbers = numbers_in(&journal);
        numbers.sort_unstable();
        let read = |number| Some((number, journal.read(&file_name(number)).ok()??));
        numbers
            .into_iter()
            .rev()
            .take(most)
            .filter_map(read)
            .collect()
    }

    /// The newest draft that has not ended.
    pub fn under_way(&self) -> Option<DraftJob> {
        self.jobs.under_way()
    }

    /// Cancels every draft, and waits until each has ended.
    pub fn stop(&self) {
        self.jobs.stop();
    }
}

impl Draft {
    pub fn new(title: &str, workflow: Workflow, skill: (&str, &str), again_href: String) -> Self {
        let (name, path) = skill;
        Self {
            title: title.to_owned(),
            workflow,
            skill_name: name.to_owned(),
            skill_path: path.to_owned(),
            started_at: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            again_href,
            result: None,
            is_applied: false,
        }
    }

    pub fn save(&self, number: usize, journal: &Journal) -> Result<(), StoreError> {
        journal.write(&file_name(number), self)
    }

    pub fn changes(&self) -> &[FileChange] {
        self.result.as_ref().map_or(&[], |result| &result.changes)
    }
}

impl DraftResult {
    fn of(outcome: AuthorOutcome, cwd: &Path) -> Self {
        let mut result = Self {
            text: outcome.text(),
            headline: outcome.headline,
            is_worth_saving: outcome.verdict.is_worth_saving(),
            problems: outcome.problems,
            ..Self::default()
        };
        if let Some(proposal) = outcome.proposal {
            result.set_changes(proposal.changes, cwd);
        }
        result
    }

    pub fn set_changes(&mut self, mut changes: Vec<FileChange>, cwd: &Path) {
        for change in &mut changes {
            if let Ok(relative) = change.file.strip_prefix(cwd) {
                change.file = relative.to_owned();
            }
        }
        self.changes = changes;
    }
}

impl DraftProgress {
    fn record(&mut self, event: AuthorEvent<'_>) {
        match event {
            AuthorEvent::Step(step) => {
                self.steps.push(step.to_owned());
                self.trials = None;
            }
            AuthorEvent::Run(event) => {
                // One step may make several runs, and each is counted from zero.
                if matches!(event, skilltrial_engine::RunEvent::Started { .. }) {
                    self.trials = None;
                }
                self.trials.get_or_insert(RunProgress::NONE).add(event);
            }
        }
    }
}

fn file_name(number: usize) -> String {
    format!("{FOLDER}/{number}.json")
}

fn numbers_in(journal: &Journal) -> Vec<usize> {
    let entries = journal
        .path()
        .join(FOLDER)
        .read_dir()
        .into_iter()
        .flatten()
        .flatten();
    entries
        .filter_map(|entry| entry.path().file_stem()?.to_str()?.parse().ok())
        .collect()
}
