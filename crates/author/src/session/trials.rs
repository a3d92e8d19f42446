//! Runs some cases on some versions of the skill, by the engine's ordinary path.

use std::num::NonZeroU32;
use std::path::Path;

use skilltrial_core::{
    Code, Method, Only, Options, PlannedSuite, Problem, Rehearsal, Suite, SuiteKind,
};
use skilltrial_engine::{Approver, RehearsedPlan, RunRequest, Selection, prepare, select};
use skilltrial_history::StoredRun;
use skilltrial_store::short_hash;
use skilltrial_summary::CostEstimate;

use super::AuthorSession;
use super::versions::{CURRENT, SkillVersion};
use crate::context::AuthorEvent;
use crate::error::AuthorError;

/// The trials of one run.
#[derive(Default)]
pub struct TrialBatch<'a> {
    /// Suites from [`AuthorSession::runnable_suites`], with the cases to run.
    pub suites: Vec<Suite>,
    /// With no version, the skill runs as it is, and the trials of ordinary runs can be reused.
    pub versions: &'a [SkillVersion],
    /// By default there are as many repeats as in an ordinary run.
    pub repeats: Option<u32>,
    /// A verdict rests on this run, so it runs on the real agent and reuses nothing.
    pub decides_verdict: bool,
    /// Its number among the rounds of a job that draws each round from the results of those before.
    pub round: Option<usize>,
}

/// What a batch would run, and what that would take if nothing were reused.
pub struct RehearsedBatch {
    pub suites: Vec<PlannedSuite>,
    pub estimate: CostEstimate,
    pub rehearsals: Vec<Rehearsal>,
}

/// Whether enough of a run's trials have a result to build on.
pub fn is_mostly_measured(run: &StoredRun) -> bool {
    let trials = run.summary().trials;
    4 * trials.measured >= 3 * trials.planned
}

impl AuthorSession<'_> {
    /// The skill's suites of one kind, as a run would have them before it samples.
    pub fn runnable_suites(&self, kind: SuiteKind) -> Result<Vec<Suite>, Vec<Problem>> {
        let only = match kind {
            SuiteKind::Trigger => Only::Triggers,
            SuiteKind::Task => Only::Tasks,
        };
        let mut selection = self.select(Options {
            only: Some(only),
            ..Options::default()
        });
        if selection.has_errors() {
            return Err(selection.problems);
        }
        selection
            .suites
            .retain(|suite| self.is_about_the_skill(suite) && !suite.agent.absent);
        Ok(selection.suites)
    }

    pub fn rehearse(&self, batch: &TrialBatch<'_>) -> Result<RehearsedBatch, Vec<Problem>> {
        self.step("checking the set-up, for free");
        let options = Options {
            fresh: Some(true),
            ..Options::default()
        };
        self.with_plan(batch, &options, |plan| {
            for problem in plan.problems() {
                self.report(problem.clone());
            }
            self.plan_hash
                .get_or_init(|| plan.record().plan_hash.clone());
            RehearsedBatch {
                estimate: plan.summary().estimate,
                suites: plan.record().suites.clone(),
                rehearsals: plan.record().rehearsals.clone(),
            }
        })
    }

    /// Runs the batch, or what an earlier start left of it. An error means that the run was
    /// stopped; single trials may be unmeasured without one.
    pub fn run(&self, step: &str, batch: &TrialBatch<'_>) -> Result<StoredRun, AuthorError> {
        self.check_cancelled()?;
        let has_room = self.budget.borrow().allow_trial();
        has_room.map_err(|cap| self.stopped_by(cap))?;
        self.step(step);
        let has_changed = |problem: &Problem| problem.code == Code::ResumeChanged;
        let mut name = batch.run_name();
        let mut number = 1;
        let (run, earlier) = loop {
            let folder = self.journal.path().join(self.checkpoint.entry(&name));
            let earlier = StoredRun::load(&folder).ok();
            match self.run_in(&folder, batch, earlier.as_ref()) {
                // An earlier start had another agent or other flags. Its run was paid for, so it stays.
                Err(problems) if problems.iter().any(has_changed) => {
                    number += 1;
                    name = format!("{}-{number}", batch.run_name());
                }
                other => break (other?, earlier),
            }
        };
        let earlier_results = earlier.map(|run| run.results).unwrap_or_default();
        self.totals.borrow_mut().add_run(&run, &earlier_results);
        match run.manifest.outcome.stopped.clone() {
            Some(fault) => Err(self.stopped_by(fault)),
            None => Ok(run),
        }
    }

    /// `earlier` is the run that an earlier start left in the folder.
    fn run_in(
        &self,
        folder: &Path,
        batch: &TrialBatch<'_>,
        earlier: Option<&StoredRun>,
    ) -> Result<StoredRun, Vec<Problem>> {
        let options = Options {
            run_dir: Some(folder.to_owned()),
            ..Options::default()
        };
        let context = self.context;
        self.with_plan(batch, &options, |mut plan| {
            let mut budget = self.budget.borrow_mut();
            if let Some(earlier) = earlier
                && batch.is_settled_by(earlier)
                && earlier.manifest.plan.plan_hash == plan.record().plan_hash
            {
                budget.add_run(&earlier.results, earlier.manifest.outcome.other_spend);
                return Ok(earlier.clone());
            }
            plan.leave_latest_alone();
            plan.approve(Approver::AlreadyGiven)?
                .run(&mut budget, context.cancel, &|event| {
                    (context.listener)(AuthorEvent::Run(event))
                })
                // A later start reads the run from its folder, and must see the same as this one.
                .and_then(|_| StoredRun::load(folder))
                .map_err(|problem| vec![problem])
        })?
    }

    /// Rehearses the batch, and calls `work` while the copies of its versions still exist.
    fn with_plan<T>(
        &self,
        batch: &TrialBatch<'_>,
        options: &Options,
        work: impl FnOnce(RehearsedPlan<'_>) -> T,
    ) -> Result<T, Vec<Problem>> {
        let mut selection = self.select(options.or(&batch.options(&self.options)));
        let copies = self.copy_versions(batch.versions).map_err(|error| {
            let problem = Problem::error(
                Code::SkillUnreadable,
                format!("the skill cannot be copied: {error}"),
            );
            vec![problem.remedy("check its permissions, and the room in TMPDIR")]
        })?;
        let with_cases = batch.suites.iter().filter(|suite| !suite.cases.is_empty());
        selection.suites = with_cases
            .map(|suite| copies.as_variants_of(suite))
            .collect();
        let plan = prepare(&selection, self.context.host, self.context.cancel)
            .map_err(|problem| vec![problem])?;
        if plan.problems().iter().any(Problem::is_error) {
            return Err(plan.problems().to_vec());
        }
        Ok(work(plan))
    }

    /// Selects with one agent and one model, and without the settings that add arms or leave trials
    /// out. If `options` name a run's folder, the run in it is resumed.
    fn select(&self, options: Options) -> Selection {
        let plain = Options {
            agent: first_of_several(self.options.agent.as_deref()),
            model: first_of_several(self.options.model.as_deref()),
            force_skill: Some(false),
            blind: Some(false),
            until_decided: Some(false),
            seed: Some(self.seed()),
            ..Options::default()
        };
        let request = RunRequest {
            flags: options.or(&plain).or(&self.request.flags),
            resume: options.run_dir.is_some(),
            unsampled: true,
            experiment: None,
            ..self.request.clone()
        };
        let mut selection = select(request, self.context.host);
        // Each workflow says in its own words that it lacks cases, or brings its own.
        selection
            .problems
            .retain(|problem| problem.code != Code::NoCases);
        selection
    }
}

impl TrialBatch<'_> {
    /// The name of the run's folder. The same batch always gets the same one.
    fn run_name(&self) -> String {
        let cases = Vec::from_iter(self.suites.iter().map(|suite| (&suite.id, &suite.cases)));
        let versions = Vec::from_iter(
            self.versions
                .iter()
                .map(|version| (&version.name, &version.text)),
        );
        let hash = short_hash(&(cases, versions, self.repeats, self.decides_verdict));
        match self.round {
            Some(round) => format!("round-{round}-{hash}"),
            None => format!("run-{hash}"),
        }
    }

    /// The options that this batch lays over those of its session.
    fn options(&self, of_session: &Options) -> Options {
        let has_baseline = self.versions.iter().any(|version| version.name == CURRENT);
        let against = if has_baseline { CURRENT } else { "none" };
        let mut options = Options {
            against: Some(against.to_owned()),
            repeats: self.repeats.and_then(NonZeroU32::new),
            method: Some(Method::Real),
            ..Options::default()
        };
        if self.decides_verdict {
            options.fresh = Some(true);
        } else if of_session.method == Some(Method::Simulated) {
            options.method = Some(Method::Simulated);
        }
        options
    }

    /// Whether an earlier start went on from this run as it stands. Filling its gaps now could
    /// send the job down another path than the one that was paid for.
    fn is_settled_by(&self, earlier: &StoredRun) -> bool {
        (self.round.is_some() || !self.decides_verdict)
            && earlier.manifest.outcome.stopped.is_none()
            && is_mostly_measured(earlier)
    }
}

/// Cuts a list of several down to its first entry. A shorter list needs no overriding.
fn first_of_several<T: Clone>(list: Option<&[T]>) -> Option<Vec<T>> {
    match list? {
        [first, _, ..] => Some(vec![first.clone()]),
        _ => None,
    }
}
