//! The whole run waits when the provider asks, slows down, and speeds up again.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

use serde_json::json;

use super::injection::{at_first, refusal};
use super::subtests::{Subtest, subtest};
use crate::support::{AgentSetup, Provider, ScriptStep, TestProject, bash, fail, load, say, step};

/// The provider asks for a wait that is longer than our own first pause, so that only obeying it
/// explains the delay.
const RETRY_AFTER: u64 = 7;

/// When each request came.
#[derive(Clone, Default)]
struct Arrivals(Arc<Mutex<Vec<Instant>>>);

impl Arrivals {
    fn record(&self, reply: ScriptStep) -> ScriptStep {
        let times = Arc::clone(&self.0);
        step(move |seen| {
            times.lock().unwrap().push(Instant::now());
            reply(seen)
        })
    }

    #[track_caller]
    fn assert_waited_after(&self, refused: usize) {
        let times = self.0.lock().unwrap();
        assert!(times[refused + 1] - times[refused] >= Duration::from_secs(RETRY_AFTER));
    }
}

fn asks_to_wait(then: ScriptStep) -> ScriptStep {
    at_first(1, refusal(429, "slow down", Some(RETRY_AFTER)), then)
}

fn agent_waits_as_asked(setup: AgentSetup) {
    let project = TestProject::new(setup);
    let arrivals = Arrivals::default();
    project.triggers(vec![vec![arrivals.record(asks_to_wait(load()))]], vec![]);
    project.json("run", 0);
    arrivals.assert_waited_after(0);
}

fn judge_waits_as_asked(setup: AgentSetup) {
    let project = TestProject::new(setup);
    let arrivals = Arrivals::default();
    project.evals(
        vec![vec![say("CaseKind regards")]],
        &["It says \"CaseKind regards\""],
    );
    project
        .provider
        .set_judge(arrivals.record(asks_to_wait(step(Provider::fair_judge))));
    project.json("run --against none", 0);
    arrivals.assert_waited_after(0);
}

/// Counts the requests that are open at once.
#[derive(Default)]
struct ConcurrencyMeter {
    requests: Mutex<OpenRequests>,
    grew: Condvar,
}

#[derive(Default)]
struct OpenRequests {
    now: usize,
    /// How many were open when each came, itself included.
    on_arrival: Vec<usize>,
}

impl ConcurrencyMeter {
    /// Keeps a request open until `wanted` have been open at once, or the time is up.
    fn hold(&self, wanted: usize, timeout: Duration) {
        let mut requests = self.requests.lock().unwrap();
        requests.now += 1;
        let open = requests.now;
        requests.on_arrival.push(open);
        self.grew.notify_all();
        let too_few = |requests: &mut OpenRequests| !requests.on_arrival.contains(&wanted);
        let waited = self.grew.wait_timeout_while(requests, timeout, too_few);
        let (mut requests, _) = waited.unwrap();
        requests.now -= 1;
    }
}

/// Two trials are refused together. Then only one runs at a time, and later two again.
fn the_run_slows_down_together_and_speeds_up() {
    const LONG: Duration = Duration::from_secs(60);
    let project = TestProject::new(AgentSetup::Builtin);
    let arrivals = Arrivals::default();
    let meters = Arc::<[ConcurrencyMeter; 3]>::default();
    let asked = AtomicUsize::new(1);
    let shared = Arc::clone(&meters);
    let reply = arrivals.record(step(move |seen| {
        match asked.fetch_add(1, Ordering::SeqCst) {
            2 | 3 => {
                shared[0].hold(2, LONG);
                return refusal(429, "slow down", Some(RETRY_AFTER))(seen);
            }
            4 | 5 => shared[1].hold(2, Duration::from_secs(1)),
            7 | 8 => shared[2].hold(2, LONG),
            _ => {}
        }
        load()(seen)
    }));
    project.triggers(vec![vec![reply]; 7], vec![]);
    let run = project.json("run -j 2", 0);
    assert_eq!(run.counts(), [7, 0, 0]);
    assert!(
        run.stderr
            .contains(&format!("waiting {RETRY_AFTER} s after rate limited")),
        "{}",
        run.stderr
    );
    arrivals.assert_waited_after(2);
    assert_eq!(
        meters
            .each_ref()
            .map(|meter| meter.requests.lock().unwrap().on_arrival.clone()),
        [[1, 2], [1, 1], [1, 2]]
    );
}

fn a_refusal_in_a_late_turn_does_not_restart_the_trial() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(
        vec![vec![bash("pwd"), at_first(1, fail(429), load())]],
        vec![],
    );
    project.json("run", 0);
    assert_eq!(project.provider.trials_started(), 1);
}

pub fn slow_subtests() -> Vec<Subtest> {
    vec![
        subtest("the agent waits", || {
            agent_waits_as_asked(AgentSetup::Builtin)
        }),
        subtest("the judge waits", || {
            judge_waits_as_asked(AgentSetup::Builtin)
        }),
        subtest("slowing down", the_run_slows_down_together_and_speeds_up),
        subtest(
            "a late refusal",
            a_refusal_in_a_late_turn_does_not_restart_the_trial,
        ),
    ]
}

#[test]
#[ignore = "needs Claude Code"]
fn claude_code_waits_as_asked() {
    agent_waits_as_asked(AgentSetup::Bubblewrap);
    judge_waits_as_asked(AgentSetup::Unconfined);
}

#[test]
fn a_spent_quota_says_when_to_come_back_and_keeps_what_was_measured() {
    let project = TestProject::new(AgentSetup::Builtin);
    let spent = at_first(1, refusal(429, "slow down", Some(3590)), load());
    project.triggers(
        vec![vec![load()], vec![load()], vec![spent], vec![load()]],
        vec![],
    );
    project
        .text("run -j 1", 3)
        .says("come back in 1h, at")
        .says("--resume");
    let stopped = project.json("report", 3);
    assert_eq!(stopped.counts(), [2, 1, 1]);
    assert_eq!(stopped.metric("recall.yes"), Some(1.0));
    assert_eq!(
        project.json("run --resume --fresh", 0).json["stopped"],
        json!(null)
    );
    assert_eq!(project.provider.trials_started(), 5);
}
