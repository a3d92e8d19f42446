//! Real runs: estimate, start, follow and cancel. One is under way at a time.

use std::num::{NonZeroU32, NonZeroUsize};
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IntoDeserializer, value};
use skilltrial_core::text::count;
use skilltrial_core::{Cancel, Code, ModelSource, Options, Problem};
use skilltrial_engine::{Job, Request, Stage, select};
use skilltrial_summary::Verdict;

use super::arguments::agent_description;
use super::{
    Arguments, CallContext, ToolError, ToolProgress, ToolResult, bad_argument, results, text,
};

/// Many clients give up on a call after a minute.
const USUAL_WAIT: u64 = 45;
const LONGEST_WAIT: u64 = 600;
const MAX_REPEATS: u32 = 1000;
const FALL_BACK: &str = "If the cause cannot be fixed, run the tests in your own fresh contexts and record \
    them with update_evaluation; list_templates with guidance `routine` has the steps.";

/// Nothing here can grant a tool, pass a variable or weaken the confinement. Only the user's own files can.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct StartRun {
    /// A skill's name or folder, a plugin, or a test file
    #[serde(alias = "name")]
    skill: String,
    /// `triggers` or `tasks`, instead of both
    only: Option<String>,
    #[schemars(description = agent_description())]
    agent: Option<String>,
    /// A model of that agent's
    model: Option<String>,
    /// The baseline: `without-skill` (usual for tasks), `none`, `version:N`, `git:REF` or a skill's folder
    against: Option<String>,
    /// Trials of each test; usually 3
    repeats: Option<NonZeroU32>,
    /// Only this many tests of each file
    sample: Option<NonZeroUsize>,
    /// In US dollars. It can lower the user's cap, never raise it
    max_cost: Option<f64>,
    /// The most paid trials to start. It can lower the user's cap, never raise it
    max_trials: Option<NonZeroUsize>,
    /// Reuse no stored trial
    #[serde(default)]
    fresh: bool,
    /// Go on with the latest run, which must have had the same arguments
    #[serde(default)]
    resume: bool,
    /// How long to wait for the end before replying; 45 unless given, at most 600
    wait_seconds: Option<u64>,
}

impl StartRun {
    fn request(&self, call: &CallContext) -> Result<Request, Problem> {
        if self.max_cost.is_some_and(|usd| usd <= 0.0) {
            return Err(bad_argument(
                "`max_cost` is not above 0",
                "give an amount in dollars, such as 2.5",
            ));
        }
        if self
            .repeats
            .is_some_and(|repeats| repeats.get() > MAX_REPEATS)
        {
            return Err(bad_argument(
                format!("`repeats` is above {MAX_REPEATS}"),
                "3 is usual",
            ));
        }
        let flags = Options {
            only: choice("only", self.only.as_deref())?,
            agent: choice("agent", self.agent.as_deref())?.map(|agent| vec![agent]),
            model: self.model.clone().map(|model| vec![model]),
            against: self.against.clone(),
            repeats: self.repeats,
            sample: self.sample,
            fresh: self.fresh.then_some(true),
            ..Options::default()
        }
        .or(&call.server.flags);
        let (paths, cwd) = (vec![self.skill.clone()], call.environment().cwd.clone());
        let mut request = Request {
            paths,
            cwd,
            flags,
            resume: self.resume,
            ..Request::default()
        };
        // As flags, the client's caps would beat the user's. The lower must hold instead.
        let user = select(request.clone(), call.server.jobs.host()).options;
        request.flags.max_cost = user
            .max_cost
            .into_iter()
            .chain(self.max_cost)
            .reduce(f64::min);
        request.flags.max_trials = user.max_trials.into_iter().chain(self.max_trials).min();
        Ok(request)
    }
}

/// Reads a choice as `skilltrial.yaml` spells it.
fn choice<T: DeserializeOwned>(argument: &str, name: Option<&str>) -> Result<Option<T>, Problem> {
    name.map(|name| T::deserialize(name.into_deserializer()))
        .transpose()
        .map_err(|error: value::Error| {
            bad_argument(
                format!("`{argument}`: {error}"),
                "use one of these, or leave it out",
            )
        })
}

impl Arguments for StartRun {
    const DESCRIPTION: &str = "Runs a skill's tests on a real agent, each in a fresh workspace, tasks with and \
        without the skill, then grades and stores them. It spends the user's money or quota: call plan_run and ask \
        first. Replies with the results, or with the progress if the run outlasts the wait.";
    const EXAMPLE: &str = r#"{"skill": "pdf-forms", "only": "triggers", "max_cost": 2}"#;

    fn carry_out(self, call: &CallContext) -> ToolResult {
        let request = self.request(call)?;
        let caps = caps(&request.flags);
        let job = {
            let _alone = call.lock_writes();
            if let Some(busy) = under_way(call) {
                let message = format!("a run of {} is under way", busy.request().paths.join(", "));
                return Err(Problem::error(Code::RunBusy, message)
                    .remedy("call follow_run or cancel_run first")
                    .into());
            }
            call.server.jobs.start(request)
        };
        Ok(follow(&job, self.wait_seconds, call)? + &caps)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
pub(super) struct PlanRun(StartRun);

impl Arguments for PlanRun {
    const DESCRIPTION: &str = "Free. Takes the arguments of start_run, checks on the real agent that the skill is \
        offered and loads, and estimates the trials and the cost.";
    const EXAMPLE: &str = r#"{"skill": "pdf-forms"}"#;

    fn carry_out(self, call: &CallContext) -> ToolResult {
        let request = self.0.request(call)?;
        let caps = caps(&request.flags);
        let preview = call.server.jobs.preview(request, &call.cancel)?;
        let (manifest, estimate) = (&preview.manifest, &preview.estimate);
        let problems = text::problems(&manifest.problems, call.environment());
        if manifest.problems.iter().any(Problem::is_error) {
            return Err(refused(&manifest.problems));
        }
        let suites = Vec::from_iter(manifest.plan.suites.iter().map(|suite| {
            let arms = suite
                .arms
                .iter()
                .map(|arm| format!("{} × {} on {}", arm.id.name(), arm.repeats, arm.agent));
            format!(
                "- {}: {}; {}",
                suite.id,
                count(suite.cases.len(), "test"),
                Vec::from_iter(arms).join(", ")
            )
        }));
        let more = if suites.len() > 20 {
            format!("\n… and {} more", suites.len() - 20)
        } else {
            String::new()
        };
        let free = if manifest.plan.model_source == ModelSource::Model {
            ""
        } else {
            "\nNo real model is used, so it is free."
        };
        Ok(format!(
            "Ready to run, in {}.\n{}{more}\n{estimate}{free}{caps}\n{problems}",
            manifest.plan.isolation,
            Vec::from_iter(suites.into_iter().take(20)).join("\n")
        ))
    }
}

fn refused(problems: &[Problem]) -> ToolError {
    let mut reasons = Vec::from_iter(
        problems
            .iter()
            .filter(|problem| problem.is_error())
            .take(6)
            .cloned(),
    );
    reasons.push(Problem::note(Code::RunRefused, "nothing was run or spent").remedy(FALL_BACK));
    ToolError(reasons)
}

fn caps(flags: &Options) -> String {
    let cost = flags.max_cost.map(|usd| format!("${usd}"));
    let caps = Vec::from_iter(
        cost.into_iter()
            .chain(flags.max_trials.map(|it| count(it.get(), "paid trial"))),
    );
    if caps.is_empty() {
        String::new()
    } else {
        format!("\nThe run is capped at {}.", caps.join(" and "))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct FollowRun {
    /// How long to wait for the end before replying; 45 unless given, at most 600
    wait_seconds: Option<u64>,
}

impl Arguments for FollowRun {
    const DESCRIPTION: &str =
        "Waits for the run that is under way, and replies with its results or its progress.";
    const EXAMPLE: &str = "{}";

    fn carry_out(self, call: &CallContext) -> ToolResult {
        follow(&newest(call)?, self.wait_seconds, call)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct CancelRun {}

impl Arguments for CancelRun {
    const DESCRIPTION: &str =
        "Stops the run that is under way. Finished trials are kept, and start_run can resume.";
    const EXAMPLE: &str = "{}";

    fn carry_out(self, call: &CallContext) -> ToolResult {
        let job = newest(call)?;
        job.cancel();
        follow(&job, None, call)
    }
}

fn under_way(call: &CallContext) -> Option<Job> {
    call.server
        .jobs
        .newest_first()
        .into_iter()
        .find(|job| !job.status().has_ended())
}

fn newest(call: &CallContext) -> Result<Job, Problem> {
    under_way(call)
        .or_else(|| call.server.jobs.newest_first().into_iter().next())
        .ok_or_else(|| {
            Problem::error(Code::NoSuchRun, "no run was started since the server was")
                .remedy("start_run starts one, and get_results reads an earlier one")
        })
}

/// A client that cancels the wait has been told to stop by its user, so the spending stops too.
fn follow(job: &Job, wait_seconds: Option<u64>, call: &CallContext) -> ToolResult {
    let deadline =
        Instant::now() + Duration::from_secs(wait_seconds.unwrap_or(USUAL_WAIT).min(LONGEST_WAIT));
    let (mut status, mut told) = (job.status(), None);
    loop {
        let headway = status.headway;
        let message = match (&status.stage, &status.note) {
            (Stage::Rehearsing, _) => "rehearsing".to_owned(),
            (_, Some(note)) => format!("{headway}; {note}"),
            (_, None) => headway.to_string(),
        };
        // The protocol wants each report to be further on than the last.
        if told.replace(headway.done) != Some(headway.done) {
            call.report_progress(ToolProgress {
                done: headway.done,
                total: headway.planned,
                message: message.clone(),
            });
        }
        match &status.stage {
            Stage::Ended(summary) if summary.verdict == Verdict::Invalid => {
                return Err(refused(&summary.problems));
            }
            Stage::Ended(summary) => return Ok(results::describe(summary)),
            _ if call.cancel.is_cancelled() => job.cancel(),
            _ if Instant::now() >= deadline => {
                let seconds = status.elapsed.as_secs();
                return Ok(format!(
                    "Still running after {seconds} s: {message}. Call follow_run to wait, or cancel_run."
                ));
            }
            _ => {}
        }
        status = job.status_after(status.revision, Cancel::POLL * 4);
    }
}
