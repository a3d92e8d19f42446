//! One piece of authoring work, from its estimate to its outcome.

use serde::{Deserialize, Serialize};
use skilltrial_agents::Host;
use skilltrial_core::{Cancel, Code, Problem};
use skilltrial_engine::Request;

use crate::desk::AuthorSession;
use crate::outcome::{Conclusion, Stop};
use crate::{DesignOptions, Estimate, ExplainOptions, ImproveOptions, OptimizeOptions, Outcome};
use crate::{design, explain, improve, optimize};

/// As for a run.
const REFUSE_ABOVE: usize = 1000;

/// What all the work is done with.
pub struct AuthorContext<'a> {
    pub host: &'a Host,
    /// Names one skill. Its caps hold for the whole job. `resume` continues an earlier job however old it is.
    pub request: Request,
    /// The model that drafts and proposes. By default it is the judge's.
    pub author_model: Option<String>,
    pub cancel: &'a Cancel,
    pub listener: &'a (dyn Fn(Event<'_>) + Sync),
}

#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// What is being done now, for people.
    Step(&'a str),
    /// A job makes several runs, and each starts its count anew.
    Run(skilltrial_engine::Event<'a>),
}

#[derive(Clone, Debug)]
pub enum Work {
    Design(DesignOptions),
    Optimize(OptimizeOptions),
    Improve(ImproveOptions),
    Explain(ExplainOptions),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Workflow {
    Design,
    Optimize,
    Improve,
    Explain,
}

impl Workflow {
    pub fn name(self) -> &'static str {
        match self {
            Self::Design => "design",
            Self::Optimize => "optimize",
            Self::Improve => "improve",
            Self::Explain => "explain",
        }
    }
}

/// A workflow that has done all that is free.
pub(crate) trait Task {
    fn estimate(&self, desk: &AuthorSession<'_>) -> Estimate;

    fn run(&self, desk: &AuthorSession<'_>) -> Result<Conclusion, Stop>;
}

pub struct Job<'a> {
    desk: AuthorSession<'a>,
    task: Box<dyn Task>,
}

/// Reads, and rehearses where there will be trials. An error means bad input.
pub fn prepare<'a>(work: Work, studio: &'a AuthorContext<'a>) -> Result<Job<'a>, Vec<Problem>> {
    fn job<'a>(task: impl Task + 'static, desk: AuthorSession<'a>) -> Job<'a> {
        Job {
            desk,
            task: Box::new(task),
        }
    }
    let open = |workflow| AuthorSession::open(studio, studio.request.clone(), workflow, None);
    match work {
        Work::Design(options) => {
            let desk = open(Workflow::Design)?;
            desk.find_author()?;
            Ok(match &options.from_run {
                Some(run) => job(design::MoreChecks::new(run, &desk)?, desk),
                None => job(design::Design::new(&options, &desk), desk),
            })
        }
        Work::Optimize(options) => {
            let desk = open(Workflow::Optimize)?;
            desk.find_author()?;
            Ok(job(optimize::Optimize::new(options, &desk)?, desk))
        }
        Work::Improve(options) => {
            let desk = open(Workflow::Improve)?;
            desk.find_author()?;
            Ok(job(improve::Improve::new(options, &desk)?, desk))
        }
        Work::Explain(options) => {
            explain::Explain::new(&options, studio).map(|(task, desk)| job(task, desk))
        }
    }
}

impl Job<'_> {
    pub fn estimate(&self) -> Estimate {
        self.task.estimate(&self.desk)
    }

    /// What is already known to be amiss, short of an error.
    pub fn problems(&self) -> Vec<Problem> {
        self.desk.problems.borrow().clone()
    }

    /// Whether the flags or the settings say not to ask.
    pub fn is_approved(&self) -> bool {
        self.desk.options.yes == Some(true)
    }

    /// Refuses a very large job that has no cap, where nobody can be asked.
    pub fn allow_unattended(&self, Estimate { trials, .. }: &Estimate) -> Result<(), Problem> {
        let options = &self.desk.options;
        if *trials <= REFUSE_ABOVE || options.max_trials.is_some() || options.max_cost.is_some() {
            return Ok(());
        }
        let message = format!(
            "up to {trials} trials are planned, and without a terminal more than {REFUSE_ABOVE} need a cap"
        );
        Err(Problem::error(Code::UncappedRun, message).remedy("pass --max-cost or --max-trials"))
    }

    /// Spends. Every reply and trial is kept, so the same job done again pays only for what is missing.
    pub fn run(self) -> Outcome {
        let ended = self
            .desk
            .begin()
            .and_then(|_lock| self.task.run(&self.desk));
        Outcome::new(ended, self.desk)
    }
}
