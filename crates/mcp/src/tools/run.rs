//! Real runs: estimate, start, follow and cancel. One is under way at a time.

use std::num::{NonZeroU32, NonZeroUsize};
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use skilltrial_core::text::count;
use skilltrial_core::{Cancel, Caps, Code, MAX_REPEATS, Options, Problem, parse_choice};
use skilltrial_engine::{RunJob, RunRequest, RunStatus, select};
use skilltrial_report::words;
use skilltrial_summary::{PlanSummary, SuiteSize};

use super::arguments::agent_description;
use super::{
    Arguments, CallContext, ToolError, ToolProgress, ToolResult, bad_argument, results, text,
};

/// Many clients give up on a call after a minute.
const USUAL_WAIT: u64 = 45;
const LONGEST_WAIT: u64 = 600;
const MOST_SUITES: usize = 20;
const MOST_REASONS: usize = 6;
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
    fn request(&self, call: &CallContext) -> Result<RunRequest, Problem> {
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
        Ok(RunRequest {
            paths: vec![self.skill.clone()],
            cwd: call.environment().cwd.clone(),
            flags,
            // As flags, the client's caps would beat the user's.
            ceiling: Caps {
                max_cost: self.max_cost,
                max_trials: self.max_trials.map(usize::from),
            },
            resume: self.resume,
            ..RunRequest::default()
        })
    }
}

fn choice<T: DeserializeOwned>(argument: &str, name: Option<&str>) -> Result<Option<T>, Problem> {
    name.map(parse_choice).transpose().map_err(|error| {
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
        let caps = select(request.clone(), call.server.jobs.host())
            .settings
            .caps;
        let job = {
            let _alone = call.lock_writes();
            if let Some(busy) = call.server.jobs.under_way() {
                let paths = busy.status().progress.request.paths.join(", ");
                let message = format!("a run of {paths} is under way");
                return Err(Problem::error(Code::RunBusy, message)
                    .remedy("call follow_run or cancel_run first")
                    .into());
            }
            call.server.jobs.start(request)
        };
        Ok(follow(&job, self.wait_seconds, call)? + &describe_caps(caps))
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
        let plan = call.server.jobs.preview(request, &call.cancel)?;
        if plan.has_errors() {
            return Err(refused(&plan.problems));
        }
        let problems = text::problems(&plan.problems, call.environment());
        Ok(format!("{}\n{problems}", describe_plan(&plan)))
    }
}

fn describe_plan(plan: &PlanSummary) -> String {
    let mut lines = vec![format!("Ready to run, in {}.", plan.isolation)];
    lines.extend(plan.suites.iter().take(MOST_SUITES).map(describe_suite));
    if plan.suites.len() > MOST_SUITES {
        lines.push(format!("… and {} more", plan.suites.len() - MOST_SUITES));
    }
    lines.push(words::plan::estimate(&plan.estimate));
    if !plan.is_paid() {
        lines.push("No real model is used, so it is free.".to_owned());
    }
    lines.join("\n") + &describe_caps(plan.caps)
}

fn describe_suite(suite: &SuiteSize) -> String {
    let arms = suite
        .arms
        .iter()
        .map(|arm| format!("{} × {} on {}", arm.id, arm.repeats, arm.agent));
    format!(
        "- {}: {}; {}",
        suite.id,
        count(suite.cases, "test"),
        Vec::from_iter(arms).join(", ")
    )
}

fn describe_caps(caps: Caps) -> String {
    match words::plan::caps(caps) {
        Some(caps) => format!("\nThe run is capped at {caps}."),
        None => String::new(),
    }
}

fn refused(problems: &[Problem]) -> ToolError {
    let errors = problems.iter().filter(|problem| problem.is_error());
    let mut reasons = Vec::from_iter(errors.take(MOST_REASONS).cloned());
    reasons.push(Problem::note(Code::RunRefused, "nothing was run or spent").remedy(FALL_BACK));
    ToolError(reasons)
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

/// The run that is under way, or else the last one.
fn newest(call: &CallContext) -> Result<RunJob, Problem> {
    let jobs = &call.server.jobs;
    let newest = jobs
        .under_way()
        .or_else(|| jobs.newest_first().into_iter().next());
    newest.ok_or_else(|| {
        Problem::error(Code::NoSuchRun, "no run was started since the server was")
            .remedy("start_run starts one, and get_results reads an earlier one")
    })
}

/// Waits for the run's end, and meanwhile tells the client of its progress.
fn follow(job: &RunJob, wait_seconds: Option<u64>, call: &CallContext) -> ToolResult {
    let wait = Duration::from_secs(wait_seconds.unwrap_or(USUAL_WAIT).min(LONGEST_WAIT));
    let deadline = Instant::now() + wait;
    let mut status = job.status();
    let mut last_reported = None;
    loop {
        let counts = status.progress.counts;
        let message = describe_progress(&status.progress);
        // The protocol wants each report to be further on than the last.
        if last_reported != Some(counts.done) {
            last_reported = Some(counts.done);
            call.report_progress(ToolProgress {
                done: counts.done,
                total: counts.planned,
                message: message.clone(),
            });
        }
        match status.result() {
            Some(Ok(summary)) => return Ok(results::describe(summary)),
            Some(Err(problems)) => return Err(refused(problems)),
            None => {}
        }
        // A client also cancels a call that it finds too slow, so that ends only the wait.
        if call.cancel.is_cancelled() || Instant::now() >= deadline {
            let seconds = status.elapsed.as_secs();
            return Ok(format!(
                "Still running after {seconds} s: {message}. Call follow_run to wait, or cancel_run."
            ));
        }
        status = job.status_after(status.revision, Cancel::POLL * 4);
    }
}

fn describe_progress(status: &RunStatus) -> String {
    match (&status.run, &status.note) {
        (None, _) => "rehearsing".to_owned(),
        (Some(_), Some(note)) => format!("{}; {note}", status.counts),
        (Some(_), None) => status.counts.to_string(),
    }
}
