//! Keeps a run's `run.json` true while the run is under way, and when it ends.

use std::io;
use std::time::Instant;

use skilltrial_core::{
    Cause, Code, Cost, Manifest, Preference, Problem, Spend, TrialResult, Unmeasured,
};
use skilltrial_history::StoredRun;
use skilltrial_store::{RunDir, RunFile, StoreError};

use crate::agent_cache::AgentCache;

/// Stands for the spend of trials that left no record, and makes the run's total a lower bound.
pub(super) const UNRECORDED: Spend = Spend {
    tokens_complete: false,
    cost: Cost::Unknown,
    ..Spend::NOTHING
};

pub(crate) struct RunWriter<'a> {
    dir: &'a RunDir,
    agents: &'a AgentCache<'a>,
    run: RunFile,
    started: Instant,
}

impl<'a> RunWriter<'a> {
    pub fn begin(
        dir: &'a RunDir,
        run: RunFile,
        agents: &'a AgentCache<'a>,
    ) -> Result<Self, StoreError> {
        let mut writer = Self {
            dir,
            agents,
            run,
            started: Instant::now(),
        };
        writer.save_as_if_killed()?;
        Ok(writer)
    }

    pub fn manifest(&self) -> &Manifest {
        &self.run.manifest
    }

    /// Stores a blind comparison at once, so that a kill cannot lose what it cost. It takes the
    /// place of an earlier try at the same pair.
    pub fn add_preference(&mut self, preference: Preference) -> io::Result<()> {
        let preferences = &mut self.run.manifest.outcome.preferences;
        let order =
            |it: &Preference| (it.suite.clone(), it.arm.clone(), it.case.clone(), it.repeat);
        match preferences.binary_search_by_key(&order(&preference), order) {
            Ok(position) => {
                let earlier = std::mem::replace(&mut preferences[position], preference);
                self.add_spend(earlier.spend);
            }
            Err(position) => preferences.insert(position, preference),
        }
        self.save_as_if_killed()
    }

    /// Counts requests that belong to no trial.
    pub fn add_spend(&mut self, spend: Spend) {
        let outcome = &mut self.run.manifest.outcome;
        outcome.other_spend = outcome.other_spend + spend;
    }

    /// `problems` are those that arose during the run.
    pub fn finish(
        mut self,
        results: Vec<TrialResult>,
        stopped: Option<Unmeasured>,
        problems: Vec<Problem>,
    ) -> StoredRun {
        let redactor = self.agents.redactor();
        let manifest = &mut self.run.manifest;
        let elapsed = u64::try_from(self.started.elapsed().as_millis()).unwrap_or(u64::MAX);
        let before_resuming = manifest.outcome.duration_ms.unwrap_or(0);
        manifest.outcome.duration_ms = Some(before_resuming.saturating_add(elapsed));
        manifest.outcome.stopped = stopped;
        manifest.problems.extend(problems);
        // What is shown must not hold a secret either. Problems can always be serialised.
        _ = redactor.deep(&mut manifest.problems);
        if let Err(error) = self.dir.save(&self.run, &redactor) {
            self.run
                .manifest
                .problems
                .push(Problem::warning(Code::StoreIo, error.to_string()));
        }
        StoredRun {
            folder: self.dir.path().to_owned(),
            manifest: self.run.manifest,
            results,
        }
    }

    /// Saves what is to stand if the run never gets to say how it ended, or what its last trials cost.
    fn save_as_if_killed(&mut self) -> io::Result<()> {
        let outcome = self.run.manifest.outcome.clone();
        let fault = Unmeasured::new(Cause::Interrupted, "the run was killed, or is still going");
        self.run.manifest.outcome.stopped = Some(fault);
        self.add_spend(UNRECORDED);
        let saved = self.dir.save(&self.run, &self.agents.redactor());
        self.run.manifest.outcome = outcome;
        saved
    }
}
