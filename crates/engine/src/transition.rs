//! TRANSITION: the engine's earlier API.

use std::path::Path;

use skilltrial_agents::Host;
use skilltrial_core::{AgentKind, Cancel, Manifest, Options, Problem, RunOutcome};
use skilltrial_history::StoredRun;
use skilltrial_models::{Answer, Model, Question};
use skilltrial_summary::CostEstimate;

use crate::{Approver, Budget, Listener, ModelRole, RehearsedPlan, Selection};

pub fn load(folder: &Path) -> Result<StoredRun, Problem> {
    StoredRun::load(folder)
}

pub struct Plan<'a> {
    pub manifest: Manifest,
    inner: RehearsedPlan<'a>,
}

impl<'a> Plan<'a> {
    pub fn prepare(
        selection: &Selection,
        host: &'a Host,
        cancel: &Cancel,
        _: bool,
    ) -> Result<Self, Problem> {
        let inner = crate::prepare(selection, host, cancel)?;
        let manifest = Manifest {
            plan: inner.record().clone(),
            outcome: RunOutcome::NOT_STARTED,
            problems: inner.problems().to_vec(),
        };
        Ok(Self { manifest, inner })
    }

    pub fn cleared(self) -> Result<Self, Vec<Problem>> {
        if self.manifest.problems.iter().any(Problem::is_error) {
            Err(self.manifest.problems)
        } else {
            Ok(self)
        }
    }

    pub fn estimate(&self) -> CostEstimate {
        self.inner.summary().estimate
    }

    pub fn set_aside(&mut self) {
        self.inner.leave_latest_alone();
    }

    pub fn run(self, cancel: &Cancel, listener: Listener<'_>) -> Result<StoredRun, Problem> {
        let mut budget = Budget::new(self.inner.settings());
        let approved = self
            .inner
            .approve(Approver::AlreadyGiven)
            .map_err(|mut all| all.remove(0))?;
        approved.run(&mut budget, cancel, listener)
    }
}

pub struct Role<'a>(ModelRole<'a>);

impl<'a> Role<'a> {
    pub fn new(
        agent: AgentKind,
        options: &Options,
        host: &'a Host,
        cancel: &'a Cancel,
        listener: Listener<'a>,
    ) -> Result<Self, Problem> {
        let model = options.model.iter().flatten().next().map(String::as_str);
        ModelRole::new(
            agent,
            model,
            &skilltrial_core::JudgeSettings::of(options),
            host,
            cancel,
            listener,
        )
        .map(Self)
    }

    pub fn usd_per_token(&self) -> Option<f64> {
        self.0.usd_per_token()
    }
}

impl Model for Role<'_> {
    fn ask(&self, question: &Question) -> Answer {
        self.0.ask_uncounted(question)
    }
}
