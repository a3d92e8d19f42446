//! One piece of authoring work, from its estimate to its outcome.

use skilltrial_core::{Caps, Problem};
use skilltrial_engine::refuse_uncapped;
use skilltrial_summary::PaidWork;

use crate::ablate::{AblateOptions, AblateWorkflow};
use crate::context::AuthorContext;
use crate::design::more_checks::MoreChecksWorkflow;
use crate::design::untested::UntestedPartsWorkflow;
use crate::design::{DesignOptions, DesignWorkflow};
use crate::error::AuthorError;
use crate::estimate::AuthorEstimate;
use crate::explain::{ExplainOptions, ExplainWorkflow};
use crate::improve::{ImproveOptions, ImproveWorkflow};
use crate::optimize::{OptimizeOptions, OptimizeWorkflow};
use crate::outcome::AuthorOutcome;
use crate::prepared::{Conclusion, PreparedWorkflow};
use crate::session::AuthorSession;
use crate::workflow::Workflow;

/// A workflow that is ready to spend.
pub struct AuthorJob<'a> {
    session: AuthorSession<'a>,
    workflow: Box<dyn PreparedWorkflow>,
}

/// Which workflow to run, with its own options.
#[derive(Clone, Debug)]
pub enum WorkflowOptions {
    Design(DesignOptions),
    Optimize(OptimizeOptions),
    Improve(ImproveOptions),
    Explain(ExplainOptions),
    Ablate(AblateOptions),
}

impl WorkflowOptions {
    pub fn workflow(&self) -> Workflow {
        match self {
            Self::Design(_) => Workflow::Design,
            Self::Optimize(_) => Workflow::Optimize,
            Self::Improve(_) => Workflow::Improve,
            Self::Explain(_) => Workflow::Explain,
            Self::Ablate(_) => Workflow::Ablate,
        }
    }
}

/// Reads the skill, and rehearses where there will be trials. An error means bad input.
pub fn prepare<'a>(
    options: WorkflowOptions,
    context: &'a AuthorContext<'a>,
) -> Result<AuthorJob<'a>, Vec<Problem>> {
    let workflow = options.workflow();
    let open_session = || -> Result<AuthorSession<'a>, Vec<Problem>> {
        let session = AuthorSession::open(context, workflow)?;
        session.check_author_model()?;
        Ok(session)
    };
    match options {
        WorkflowOptions::Design(options) => {
            let session = open_session()?;
            if let Some(run) = &options.from_run {
                let workflow =
                    MoreChecksWorkflow::new(run, &session).map_err(|problem| vec![problem])?;
                AuthorJob::new(workflow, session)
            } else if options.untested {
                let workflow = UntestedPartsWorkflow::new(&options, &session)
                    .map_err(|problem| vec![problem])?;
                AuthorJob::new(workflow, session)
            } else {
                AuthorJob::new(DesignWorkflow::new(&options, &session), session)
            }
        }
        WorkflowOptions::Optimize(options) => {
            let session = open_session()?;
            AuthorJob::new(OptimizeWorkflow::new(options, &session)?, session)
        }
        WorkflowOptions::Improve(options) => {
            let session = open_session()?;
            AuthorJob::new(ImproveWorkflow::new(options, &session)?, session)
        }
        WorkflowOptions::Ablate(options) => {
            let session = open_session()?;
            AuthorJob::new(AblateWorkflow::new(options, &session)?, session)
        }
        WorkflowOptions::Explain(options) => {
            let workflow = ExplainWorkflow::new(&options).map_err(|problem| vec![problem])?;
            let session = workflow.open_session(context)?;
            AuthorJob::new(workflow, session)
        }
    }
}

impl<'a> AuthorJob<'a> {
    fn new(
        workflow: impl PreparedWorkflow + 'static,
        session: AuthorSession<'a>,
    ) -> Result<Self, Vec<Problem>> {
        if let Some(problem) = session.unworkable_cap() {
            return Err(vec![problem]);
        }
        Ok(Self {
            session,
            workflow: Box::new(workflow),
        })
    }

    /// The error to give in place of asking for approval, if the agent has no login.
    pub fn signed_out(&self) -> Option<Problem> {
        self.session.signed_out()
    }

    pub fn estimate(&self) -> AuthorEstimate {
        self.workflow.estimate(&self.session)
    }

    /// The warnings and notes that preparing gave.
    pub fn problems(&self) -> Vec<Problem> {
        self.session.problems()
    }

    /// Whether the flags or the settings say not to ask.
    pub fn is_approved(&self) -> bool {
        self.session.options.yes == Some(true)
    }

    /// Refuses a very large job that has no cap, where nobody can be asked.
    pub fn allow_unattended(&self, estimate: &AuthorEstimate) -> Result<(), Problem> {
        if !Caps::of(&self.session.options).is_unlimited() {
            return Ok(());
        }
        let paid = PaidWork {
            trials: estimate.trials,
            uncapped_trials: estimate.trials,
            ..PaidWork::default()
        };
        match refuse_uncapped(paid) {
            // Unlike a run, a job takes no `--sample`.
            Some(refusal) => Err(refusal.remedy("pass --max-cost or --max-trials")),
            None => Ok(()),
        }
    }

    /// Spends. Every reply and trial is stored, so the same job pays again only for what is missing.
    pub fn run(self) -> AuthorOutcome {
        let conclusion = self
            .run_locked()
            .unwrap_or_else(|error| Conclusion::stopped(error, &self.session));
        let session = &self.session;
        let mut problems = session.problems();
        for problem in &mut problems {
            problem.make_relative(&session.request.cwd);
        }
        let totals = session.totals.borrow();
        AuthorOutcome {
            workflow: session.workflow,
            skill: session.skill.name.clone(),
            verdict: conclusion.verdict,
            headline: format!("{}: {}", conclusion.verdict.label(), conclusion.reason),
            details: conclusion.details,
            proposal: conclusion.proposal,
            trials: totals.trials,
            questions: totals.questions,
            replayed: totals.replayed,
            spend: totals.spend,
            models: totals.models.iter().cloned().collect(),
            model_source: totals.model_source,
            problems,
            coverage: conclusion.coverage,
            lines: conclusion.lines,
        }
    }

    fn run_locked(&self) -> Result<Conclusion, AuthorError> {
        let _lock = self.session.begin()?;
        self.workflow.run(&self.session)
    }
}
