//! One trial, from an empty folder to a stored result.

mod early_stop;
pub(crate) mod grading;
mod leaks;
mod review;
mod session;

use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::sync::Mutex;
use std::time::SystemTime;

use serde_json::json;
use skilltrial_agents::{AgentOutput, Area, Installed};
use skilltrial_core::{
    AgentKind, Attempt, Cancel, Case, Ending, Input, ModelSource, Spend, Transcript, TrialResult,
    Unmeasured,
};
use skilltrial_store::{RunDir, StoredTrial, TrialDir};

use crate::hash::{self, Contents};
use crate::judges::Judges;
use crate::plan::{Arm, Plan, Slot, server_sources};
use crate::schedule::{Backoff, RateLimiter};
use crate::workspace::{Changes, Snapshot, TrialWorkspace, lack_of_room, setup_failed};
use early_stop::EarlyStop;
use session::{Conversations, Stage};

/// What all the trials of a run share.
pub(crate) struct Runner<'a> {
    pub plan: &'a Plan<'a>,
    pub dir: &'a RunDir,
    pub pace: &'a RateLimiter<'a>,
    pub judges: &'a Judges<'a>,
    pub cancel: &'a Cancel,
    /// The exact model behind each name, so that it cannot change during the run.
    pub pinned: Mutex<HashMap<(AgentKind, Option<String>), String>>,
    pub conversations: Conversations,
}

/// One try at a trial, with its workspace still standing.
struct Try<'a> {
    bench: Option<TrialWorkspace<'a>>,
    installed: Vec<Installed>,
    ran: AgentOutput,
    /// What the simulated user took.
    user_spend: Spend,
    changes: Option<Changes>,
}

/// Of the prompt, the user and the starting files.
pub(crate) fn case_hash(case: &Case, contents: &Contents) -> String {
    hash::of(&(
        &case.prompt,
        &case.user,
        &case.workspace,
        copied_inputs(case, contents),
    ))
}

pub(crate) fn copied_inputs(case: &Case, contents: &Contents) -> Vec<String> {
    let copied = case
        .workspace
        .inputs
        .iter()
        .filter_map(|input| match input {
            Input::Copy { from, .. } => Some(contents.of(from)),
            _ => None,
        });
    copied.collect()
}

/// The author's folders that the set-up reads.
fn set_up_sources<'c>(case: &'c Case, arm: &'c Arm) -> impl Iterator<Item = &'c Path> {
    let workspace = &case.workspace;
    let scripts = arm.needs.setup.iter().chain(&workspace.setup);
    let repositories = workspace.inputs.iter().filter_map(|input| match input {
        Input::Repo { url, .. } => Some(Path::new(url)).filter(|path| path.is_absolute()),
        _ => None,
    });
    scripts
        .flat_map(|script| workspace.places_named_in(&script.command))
        .chain(repositories)
}

/// Of all that a trial depends on but the files of the skills it goes on to use, which are known only after.
pub(crate) fn fingerprint(plan: &Plan<'_>, slot: Slot, setup_hash: &str) -> String {
    let arm = plan.arm(slot);
    let case = &arm.cases[slot.case];
    let lent = arm
        .settings
        .history
        .iter()
        .chain(&arm.settings.readable_dirs)
        .map(AsRef::as_ref);
    let read = lent
        .chain(set_up_sources(case, arm))
        .chain(server_sources(arm))
        .map(|path| plan.contents.of(path));
    // `--method simulated` and `--method both` make the same simulated trials.
    let realism = Some(plan.manifest.plan.model_source)
        .filter(|it| *it != ModelSource::Simulated)
        .unwrap_or(ModelSource::Model);
    hash::of(&json!([
        [
            plan.key(slot),
            setup_hash,
            arm.rehearsed_model,
            arm.limits,
            arm.window,
            realism
        ],
        [
            case_hash(case, &plan.contents),
            arm.skills.listing_hash(),
            EarlyStop::new(case, arm).identity(),
            early_stop::checks_that_end_it(case),
            Vec::from_iter(read)
        ],
    ]))
}

impl Runner<'_> {
    /// Fails only when the result cannot be stored.
    pub fn run(&self, slot: Slot, budget: Option<f64>) -> io::Result<TrialResult> {
        let dir = self
            .dir
            .trial(&self.plan.key(slot))
            .ok_or_else(|| io::Error::other("it is not in the plan"))?;
        let stored = match self.plan.recalled.source(slot) {
            Some(source) => self.take_stored(slot, source, &dir)?,
            None => self.run_afresh(slot, budget, &dir)?,
        };
        if stored.result.unmeasured.is_none() {
            _ = self.plan.store.remember(&stored.result.fingerprint, &dir);
        }
        Ok(stored.result)
    }

    fn run_afresh(
        &self,
        slot: Slot,
        mut budget: Option<f64>,
        dir: &TrialDir,
    ) -> io::Result<StoredTrial> {
        let started_at = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
        let (mut retried, mut backoff, mut log) =
            (earlier_attempts(dir), Backoff::default(), String::new());
        let mut last = loop {
            let mut attempt = self.attempt(slot, budget);
            let Ending::Fault(fault) = &mut attempt.ran.transcript.ending else {
                break attempt;
            };
            if let Err(lasting) = self
                .pace
                .wait_out(fault, attempt.ran.retry_after, &mut backoff)
            {
                *fault = lasting;
                break attempt;
            }
            let spend = attempt.ran.transcript.spend + attempt.user_spend;
            budget = budget.map(|share| share - spend.cost.known().unwrap_or(0.0));
            if budget.is_some_and(|left| left <= 0.0) {
                *fault = Unmeasured::share_spent();
                break attempt;
            }
            log += &format!("--- tried again after {fault} ---\n");
            retried.push(Attempt {
                fault: fault.clone(),
                spend,
            });
            log += &attempt
                .bench
                .as_ref()
                .map(TrialWorkspace::tear_down)
                .unwrap_or_default();
        };
        log += &last.ran.log;
        let mut trial = self.record(slot, &mut last, retried, started_at);
        let stored = self.grade_and_store(slot, &mut trial, &mut last, &log, dir);
        dir.append_log(
            &last
                .bench
                .as_ref()
                .map(TrialWorkspace::tear_down)
                .unwrap_or_default(),
            &self.plan.redactor(),
        );
        stored.map(|()| trial)
    }

    fn attempt(&self, slot: Slot, budget: Option<f64>) -> Try<'_> {
        let arm = self.plan.arm(slot);
        let case = &arm.cases[slot.case];
        let failed = |bench, fault| {
            let fault = lack_of_room(&self.plan.host.temp_dir()).unwrap_or(fault);
            Try {
                bench,
                installed: Vec::new(),
                ran: AgentOutput::failed(fault),
                user_spend: Spend::NOTHING,
                changes: None,
            }
        };
        let bench =
            match TrialWorkspace::new(self.plan.host, &arm.policy, &case.workspace, self.cancel) {
                Ok(bench) => bench,
                Err(fault) => return failed(None, fault),
            };
        let installed = match bench
            .set_up(&arm.needs)
            .and_then(|()| install_skills(arm, &bench))
        {
            Ok(installed) => installed,
            Err(fault) => return failed(Some(bench), fault),
        };
        let before = Snapshot::take(&bench.sandbox);
        let stage = Stage {
            slot,
            bench: &bench,
            installed: &installed,
            before: &before,
            budget,
        };
        let mut user_spend = Spend::NOTHING;
        let mut ran = self
            .pace
            .take_turn(|| self.hold_session(&stage, &mut user_spend));
        if let Some(fault) = bench.lack_of_room() {
            ran.transcript.ending = Ending::Fault(fault);
        }
        let changes = Some(Snapshot::take(&bench.sandbox).since(&before));
        Try {
            bench: Some(bench),
            installed,
            ran,
            user_spend,
            changes,
        }
    }

    /// The trial as it stands before grading.
    fn record(
        &self,
        slot: Slot,
        last: &mut Try<'_>,
        retried: Vec<Attempt>,
        started_at: String,
    ) -> StoredTrial {
        let (suite, arm) = (&self.plan.suites[slot.suite], self.plan.arm(slot));
        let case = &arm.cases[slot.case];
        let mut transcript = std::mem::replace(
            &mut last.ran.transcript,
            Transcript::empty(Ending::Completed),
        );
        for activation in &mut transcript.activations {
            if suite
                .subjects
                .iter()
                .any(|skill| skill.answers_to(&activation.skill) && arm.lacks(&skill.name))
            {
                activation.skill += " (built in)";
            }
        }
        let (unmeasured, forfeited) = review::before_grading(
            suite,
            arm,
            case,
            &transcript,
            last.ran.listing.as_ref(),
            &last.installed,
        );
        let subject = last.installed.iter().find(|it| {
            suite
                .subjects
                .iter()
                .any(|skill| skill.name == it.skill.name)
        });
        StoredTrial {
            prompt: case.prompt.clone(),
            case_hash: case_hash(case, &self.plan.contents),
            checks: Vec::new(),
            result: TrialResult {
                key: self.plan.key(slot),
                fingerprint: fingerprint(self.plan, slot, &arm.setup_hash()),
                started_at,
                retried,
                ending: transcript.ending.clone(),
                unmeasured,
                forfeited,
                grades: Vec::new(),
                activations: transcript.activations.clone(),
                model: transcript.model.clone(),
                turns: transcript.turns,
                duration_ms: transcript.duration_ms,
                spend: transcript.spend,
                judge_spend: last.user_spend,
                artifacts: Vec::new(),
                skill_files_read: subject
                    .map(|it| review::files_read(it, &arm.skills, &transcript))
                    .unwrap_or_default(),
                reused: false,
            },
            skills_used: review::skills_used(&last.installed, &arm.skills, &transcript),
            skill_dirs: last
                .installed
                .iter()
                .map(|it| it.dir.to_string_lossy().into_owned())
                .collect(),
            skills_withheld: review::skills_withheld(suite, arm),
            imposed_denial: review::imposed_denial(suite, arm, &transcript),
            restorable: false,
            transcript,
        }
    }

    fn grade_and_store(
        &self,
        slot: Slot,
        trial: &mut StoredTrial,
        last: &mut Try<'_>,
        log: &str,
        dir: &TrialDir,
    ) -> io::Result<()> {
        let redactor = self.plan.redactor();
        dir.begin(log, &redactor)?;
        if let (Some(bench), Some(changes)) = (&last.bench, &mut last.changes) {
            changes.keep(&bench.sandbox.outside(Area::Workspace), dir, &redactor)?;
            // A command may have changed any part of a container, and only its workspace is kept.
            let ran_commands = || {
                trial
                    .transcript
                    .tool_calls()
                    .any(|call| !["Skill", "Read"].contains(&call.name.as_str()))
            };
            trial.restorable = changes.is_restorable()
                && !(self.plan.arm(slot).policy.image.is_some() && ran_commands());
            trial.result.artifacts = std::mem::take(&mut changes.artifacts);
        }
        if let Some(bench) = last
            .bench
            .as_ref()
            .filter(|_| trial.result.unmeasured.is_none())
        {
            let grading = self.grading(slot);
            if grading.may_be_slow() {
                // What the agent was paid for is safe before any judge is asked.
                dir.save(trial, &redactor)?;
            }
            grading.grade_live(trial, bench);
        }
        dir.save(trial, &redactor)
    }

    /// A trial of this run before it was resumed, or of an earlier run.
    fn take_stored(
        &self,
        slot: Slot,
        source: &TrialDir,
        dir: &TrialDir,
    ) -> io::Result<StoredTrial> {
        let mut trial = source
            .load()
            .map_err(io::Error::other)?
            .ok_or_else(|| io::Error::other("a stored trial has gone"))?;
        let redactor = self.plan.redactor();
        if source != dir {
            grading::copy_trial(&mut trial, source, dir, &redactor)?;
        }
        if self.grading(slot).grade_stored(&mut trial, dir) || source != dir {
            dir.save(&mut trial, &redactor)?;
        }
        Ok(trial)
    }

    fn grading(&self, slot: Slot) -> grading::Grading<'_> {
        self.plan.grading(slot, Some(self.judges), self.cancel)
    }
}

/// What a resumed run paid for this trial without getting a result.
fn earlier_attempts(dir: &TrialDir) -> Vec<Attempt> {
    let Ok(Some(StoredTrial { result, .. })) = dir.load() else {
        return Vec::new();
    };
    let fault = result.unmeasured.unwrap_or_else(Unmeasured::interrupted);
    if result.reused {
        return vec![Attempt {
            fault,
            spend: result.judge_spend,
        }];
    }
    [
        result.retried,
        vec![Attempt {
            fault,
            spend: result.spend + result.judge_spend,
        }],
    ]
    .concat()
}

pub(crate) fn install_skills(
    arm: &Arm,
    bench: &TrialWorkspace<'_>,
) -> Result<Vec<Installed>, Unmeasured> {
    let Some(agent) = &arm.agent else {
        return Ok(Vec::new());
    };
    let mut installed = arm
        .skills
        .install(&bench.sandbox, agent.skills_folder())
        .map_err(setup_failed)?;
    if !agent.names_plugins() {
        installed.iter_mut().for_each(|it| it.plugin = None);
    }
    Ok(installed)
}
