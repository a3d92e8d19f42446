//! Drafts tests and optimises descriptions in the background. What a draft proposes waits here
//! until a person applies it.

use std::sync::Arc;

use skilltrial_agents::Host;
use skilltrial_author::{AuthorContext, AuthorEvent, AuthorOutcome, WorkflowOptions, prepare};
use skilltrial_core::{Code, Problem};
use skilltrial_engine::{RunProgress, RunRequest};
use skilltrial_project::{Job, Jobs};

pub type DraftJob = Job<DraftState, AuthorOutcome>;

/// The drafts that this server has started.
pub struct Drafts(Jobs<DraftState, AuthorOutcome>);

/// What a draft's page shows, apart from its result.
#[derive(Clone, Default)]
pub struct DraftState {
    pub title: &'static str,
    pub skill_name: String,
    pub skill_href: String,
    /// The steps that have begun so far.
    pub steps: Vec<String>,
    /// The progress of the trials that the current step is running, if it runs any.
    pub trials: Option<RunProgress>,
    /// Whether a person has applied the proposal.
    pub is_applied: bool,
}

impl Drafts {
    pub fn new() -> Self {
        let crash = Problem::error(Code::Crashed, "the work crashed").remedy("start it again");
        Self(Jobs::new(crash))
    }

    pub fn start(
        &self,
        state: DraftState,
        work: WorkflowOptions,
        request: RunRequest,
        host: Arc<Host>,
    ) -> DraftJob {
        self.0.start(state, move |job| {
            let context = AuthorContext {
                host: &host,
                request,
                author_model: None,
                cancel: job.cancel_flag(),
                listener: &|event| job.update(|state| state.record(event)),
            };
            Ok(prepare(work, &context)?.run())
        })
    }

    pub fn get(&self, number: usize) -> Option<DraftJob> {
        self.0.get(number)
    }

    /// The newest draft that has not ended.
    pub fn under_way(&self) -> Option<DraftJob> {
        self.0.under_way()
    }

    /// Cancels every draft, and waits until each has ended.
    pub fn stop(&self) {
        self.0.stop();
    }
}

impl DraftState {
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
