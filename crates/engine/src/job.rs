//! Runs in the background, for the servers.

use std::path::PathBuf;
use std::sync::Arc;

use skilltrial_agents::Host;
use skilltrial_core::{Cancel, Code, Problem};
use skilltrial_project::{Job, Jobs};
use skilltrial_summary::{PlanSummary, Summary};

use crate::event::RunEvent;
use crate::progress::RunProgress;
use crate::regrade::Regrade;
use crate::run::{prepare, prepare_despite_errors};
use crate::schedule::Budget;
use crate::select::{RunRequest, select};
use crate::workload::{Approver, refuse_uncapped};

/// A run that is cancelled or meets a cap still ends with its summary, and can be resumed. One that
/// is refused ends with the reasons.
pub type RunJob = Job<RunStatus, Summary>;

/// The runs of one server. Clones share them.
#[derive(Clone)]
pub struct RunJobs {
    host: Arc<Host>,
    jobs: Arc<Jobs<RunStatus, Summary>>,
}

#[derive(Clone)]
pub struct RunStatus {
    pub request: Arc<RunRequest>,
    /// The run's id in the store. It is `None` until the rehearsal is over.
    pub run: Option<String>,
    pub counts: RunProgress,
    /// What the run is busy with, when that is not trials.
    pub note: Option<String>,
}

impl RunJobs {
    pub fn new(host: Arc<Host>) -> Self {
        let crash = Problem::error(Code::Crashed, "the run crashed")
            .remedy("`skilltrial run --resume` goes on");
        Self {
            host,
            jobs: Arc::new(Jobs::new(crash)),
        }
    }

    pub fn host(&self) -> &Arc<Host> {
        &self.host
    }

    /// Rehearses and estimates, which is free but takes some seconds. The summary's problems have
    /// every reason why [`Self::start`] would refuse the request.
    pub fn preview(&self, request: RunRequest, cancel: &Cancel) -> Result<PlanSummary, Problem> {
        let request = RunRequest {
            is_preview: true,
            ..request
        };
        let selection = select(request, &self.host);
        let mut summary = prepare_despite_errors(&selection, &self.host, cancel)?.summary();
        summary.problems.extend(refuse_uncapped(summary.paid));
        Ok(summary)
    }

    /// Returns at once.
    pub fn start(&self, request: RunRequest) -> RunJob {
        self.start_work(request, run)
    }

    /// Grades the run in `folder` again, with the request's flags. Returns at once.
    pub fn regrade(&self, folder: PathBuf, request: RunRequest) -> RunJob {
        self.start_work(request, move |request, host, job| {
            let plan = Regrade::plan(&folder, request.flags, &request.cwd, host)?;
            let listener = listener(job, plan.record().id.clone());
            let mut budget = Budget::new(plan.settings());
            let finished = plan
                .approve(Approver::Nobody)?
                .run(&mut budget, job.cancel_flag(), &listener)
                .map_err(|problem| vec![problem])?;
            Ok(finished.summary())
        })
    }

    fn start_work(
        &self,
        request: RunRequest,
        work: impl FnOnce(RunRequest, &Host, &RunJob) -> Result<Summary, Vec<Problem>> + Send + 'static,
    ) -> RunJob {
        let status = RunStatus {
            request: Arc::new(request.clone()),
            run: None,
            counts: RunProgress::NONE,
            note: None,
        };
        let host = Arc::clone(&self.host);
        self.jobs.start(status, move |job| {
            let cwd = request.cwd.clone();
            work(request, &host, job).map_err(|mut problems| {
                for problem in &mut problems {
                    problem.make_relative(&cwd);
                }
                problems.sort_by_key(|problem| problem.severity);
                problems
            })
        })
    }

    pub fn get(&self, number: usize) -> Option<RunJob> {
        self.jobs.get(number)
    }

    pub fn newest_first(&self) -> Vec<RunJob> {
        self.jobs.newest_first()
    }

    pub fn under_way(&self) -> Option<RunJob> {
        self.jobs.under_way()
    }

    /// Cancels every run, and waits until each has stored what it has.
    pub fn stop(&self) {
        self.jobs.stop();
    }
}

fn run(request: RunRequest, host: &Host, job: &RunJob) -> Result<Summary, Vec<Problem>> {
    let cancel = job.cancel_flag();
    let selection = select(request, host);
    let plan = prepare(&selection, host, cancel).map_err(|problem| vec![problem])?;
    let listener = listener(job, plan.record().id.clone());
    let mut budget = Budget::new(plan.settings());
    let approved = plan.approve(Approver::Nobody)?;
    let finished = approved
        .run(&mut budget, cancel, &listener)
        .map_err(|problem| vec![problem])?;
    Ok(finished.summary())
}

/// Keeps the job's status up to date with the run of this id.
fn listener(job: &RunJob, id: String) -> impl Fn(RunEvent<'_>) + Sync {
    move |event| {
        job.update(|status| {
            status.run = Some(id.clone());
            status.counts.add(event);
            status.note = RunProgress::remark(event);
        });
    }
}
