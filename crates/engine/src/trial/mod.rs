//! One trial, from an empty folder to a stored result.
//!
//! [`Runner::run`] makes attempts until one has no transient fault, turns the last into a record,
//! and grades and stores that.

mod attempt;
mod conversations;
mod leaks;
mod models;
mod premises;
mod progress;
mod record;
mod skill_files;
mod skills_used;
mod validity;

use std::io;
use std::sync::atomic::Ordering;
use std::time::SystemTime;

use skilltrial_agents::Area;
use skilltrial_core::{
    Attempt, Cancel, Code, Ending, Problem, Slot, Transcript, TrialResult, Unmeasured,
};
use skilltrial_store::{RunDir, StoredTrial, TrialDir};

use crate::grading::{Grading, copy_trial};
use crate::judges::Judges;
use crate::plan::Plan;
use crate::reuse::{Fingerprints, ReusedTrials};
use crate::schedule::{Allowance, Backoff, RateLimiter};
use attempt::{AgentRunner, LiveAttempt};
use record::Provenance;

/// What all the trials of a run share.
pub(crate) struct Runner<'a> {
    plan: &'a Plan<'a>,
    fingerprints: &'a Fingerprints<'a>,
    reused: &'a ReusedTrials,
    dir: &'a RunDir,
    judges: &'a Judges<'a>,
    limiter: &'a RateLimiter<'a>,
    cancel: &'a Cancel,
    agent_runner: AgentRunner<'a>,
}

impl<'a> Runner<'a> {
    pub fn new(
        plan: &'a Plan<'a>,
        fingerprints: &'a Fingerprints<'a>,
        reused: &'a ReusedTrials,
        dir: &'a RunDir,
        judges: &'a Judges<'a>,
        limiter: &'a RateLimiter<'a>,
        cancel: &'a Cancel,
    ) -> Self {
        Self {
            plan,
            fingerprints,
            reused,
            dir,
            judges,
            limiter,
            cancel,
            agent_runner: AgentRunner::new(plan, reused, limiter, cancel),
        }
    }

    /// A fault of the agent is part of the result, so this fails only when that cannot be stored.
    pub fn run(&self, slot: Slot, allowance: Allowance<'_>) -> io::Result<TrialResult> {
        let key = self.plan.record.trial_key(slot);
        let _span =
            tracing::debug_span!("trial", key.suite, key.case, key.arm, key.repeat).entered();
        let Some(dir) = self.dir.trial(&key) else {
            return Err(io::Error::other("it is not in the plan"));
        };
        let stored = match self.reused.dir(slot) {
            Some(source) => self.reuse(slot, source, &dir)?,
            None => self.run_afresh(slot, allowance, &dir)?,
        };
        let result = stored.result;
        tracing::debug!(ending = ?result.ending, reused = result.reused, "stored");
        if result.unmeasured.is_none() {
            // Without this entry the trial is merely not reused.
            _ = self.plan.store.index_for_reuse(&result.fingerprint, &dir);
        }
        Ok(result)
    }

    /// Warns of the conversations that a limit cut off, and of paid overage.
    pub fn problems(&self) -> Vec<Problem> {
        let mut problems = self.agent_runner.conversations.problems();
        if self.agent_runner.paid_overage.load(Ordering::Relaxed) {
            let message =
                "your subscription's allowance is used up, so trials were billed as extra usage";
            let remedy = "wait for the limit to reset, or cap the next run with --max-cost";
            problems.push(Problem::warning(Code::PaidOverage, message).remedy(remedy));
        }
        problems
    }

    fn run_afresh(
        &self,
        slot: Slot,
        allowance: Allowance<'_>,
        dir: &TrialDir,
    ) -> io::Result<StoredTrial> {
        let mut provenance = Provenance {
            fingerprint: self.fingerprints.of(slot),
            started_at: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            retried: attempts_before_resuming(dir),
        };
        let mut log = String::new();
        let mut last =
            self.attempt_with_retries(slot, allowance, &mut provenance.retried, &mut log);
        log += &last.output.log;

        let mut trial = record::ungraded_trial(self.plan, slot, &mut last, provenance);
        let stored = self.grade_and_store(slot, &mut trial, &mut last, &log, dir);
        dir.append_log(&last.tear_down(), &self.plan.agents.redactor());
        stored.map(|()| trial)
    }

    /// Gives the last attempt, and adds those before it to `retried` and to `log`.
    fn attempt_with_retries(
        &self,
        slot: Slot,
        mut allowance: Allowance<'_>,
        retried: &mut Vec<Attempt>,
        log: &mut String,
    ) -> LiveAttempt<'_> {
        let mut backoff = Backoff::new();
        loop {
            let mut attempt = self.agent_runner.attempt(slot, allowance);
            let spend = attempt.output.transcript.spend + attempt.user_spend;
            let Ending::Fault(fault) = &mut attempt.output.transcript.ending else {
                return attempt;
            };
            if let Err(lasting) =
                self.limiter
                    .allow_retry(fault, attempt.output.retry_after, &mut backoff)
            {
                *fault = lasting;
                return attempt;
            }
            allowance.cost_limit = allowance
                .cost_limit
                .map(|limit| limit - spend.usd_at_least());
            if allowance.cost_limit.is_some_and(|left| left <= 0.0) {
                *fault = Unmeasured::share_spent();
                return attempt;
            }
            *log += &format!("--- tried again after {fault} ---\n");
            retried.push(Attempt {
                fault: fault.clone(),
                spend,
            });
            *log += &attempt.tear_down();
        }
    }

    fn grade_and_store(
        &self,
        slot: Slot,
        trial: &mut StoredTrial,
        last: &mut LiveAttempt<'_>,
        log: &str,
        dir: &TrialDir,
    ) -> io::Result<()> {
        let redactor = self.plan.agents.redactor();
        dir.begin(log, &redactor)?;
        let Some(workspace) = &last.workspace else {
            return dir.save(trial, &redactor);
        };
        if let Some(mut changes) = last.changes.take() {
            trial.masked.artifacts =
                changes.keep(&workspace.sandbox.outside(Area::Workspace), dir, &redactor)?;
            // A command may have changed any part of a container, and only its workspace is kept.
            let is_in_container = self.plan.arm(slot).policy.image.is_some();
            let changed_container = is_in_container && may_have_run_commands(&trial.transcript);
            trial.restorable = changes.is_restorable() && !changed_container;
            trial.result.artifacts = changes.artifacts;
        }
        if trial.result.unmeasured.is_none() {
            let grading = self.grading(slot);
            if grading.may_be_slow() {
                // What the agent was paid for is safe before any judge is asked.
                dir.save(&mut trial.clone(), &redactor)?;
            }
            grading.grade_live(trial, dir, workspace);
        }
        dir.save(trial, &redactor)
    }

    /// `source` is a trial of an earlier run, or of this run before it was resumed.
    fn reuse(&self, slot: Slot, source: &TrialDir, dir: &TrialDir) -> io::Result<StoredTrial> {
        let Some(mut trial) = source.load().map_err(io::Error::other)? else {
            return Err(io::Error::other("a stored trial has gone"));
        };
        let redactor = self.plan.agents.redactor();
        let is_from_another_run = source != dir;
        if is_from_another_run {
            copy_trial(&mut trial, source, dir, &redactor)?;
            // Damaged notes are no reason to pay for the trial again.
            _ = self
                .dir
                .take_note_of(source, &self.plan.record.trial_key(slot));
        }
        let has_new_grades = self.grading(slot).grade_stored(&mut trial, dir);
        if has_new_grades || is_from_another_run {
            dir.save(&mut trial, &redactor)?;
        }
        Ok(trial)
    }

    fn grading(&self, slot: Slot) -> Grading<'_> {
        self.plan.grading(slot, Some(self.judges), self.cancel)
    }
}

fn may_have_run_commands(transcript: &Transcript) -> bool {
    transcript
        .tool_calls()
        .any(|call| call.name != "Skill" && call.name != "Read")
}

/// What a resumed run paid for this trial without getting a result.
fn attempts_before_resuming(dir: &TrialDir) -> Vec<Attempt> {
    let Ok(Some(StoredTrial { result, .. })) = dir.load() else {
        return Vec::new();
    };
    let fault = result.unmeasured.unwrap_or_else(Unmeasured::interrupted);
    if result.reused {
        // An earlier run paid for the agent.
        let spend = result.judge_spend;
        return vec![Attempt { fault, spend }];
    }
    let spend = result.spend + result.judge_spend;
    let mut attempts = result.retried;
    attempts.push(Attempt { fault, spend });
    attempts
}
