//! What a job has taken, for its outcome.

use std::collections::{BTreeSet, HashSet};

use skilltrial_core::{ModelSource, Spend, TrialResult};
use skilltrial_history::StoredRun;

/// The totals include what an earlier start of the job paid for.
pub struct JobTotals {
    pub spend: Spend,
    pub trials: usize,
    pub questions: usize,
    /// How many of the trials and questions an earlier start paid for.
    pub replayed: usize,
    pub models: BTreeSet<String>,
    pub model_source: Option<ModelSource>,
}

impl JobTotals {
    pub const NOTHING: Self = Self {
        spend: Spend::NOTHING,
        trials: 0,
        questions: 0,
        replayed: 0,
        models: BTreeSet::new(),
        model_source: None,
    };

    pub fn add_question(&mut self, spend: Spend) {
        self.questions += 1;
        self.spend = self.spend + spend;
    }

    /// `earlier` has the results that the run's folder held before this start.
    pub fn add_run(&mut self, run: &StoredRun, earlier: &[TrialResult]) {
        let earlier: HashSet<_> = earlier
            .iter()
            .map(|result| (&result.key, &result.started_at, result.duration_ms))
            .collect();
        for result in run.results.iter().filter(|result| !result.reused) {
            self.trials += 1;
            if earlier.contains(&(&result.key, &result.started_at, result.duration_ms)) {
                self.replayed += 1;
            }
        }
        self.spend = self.spend + run.summary().spend;
        self.model_source = Some(run.manifest.plan.model_source);
    }
}
