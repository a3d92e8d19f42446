//! The whole run waits when the provider asks, slows down, and speeds up again.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

use serde_json::json;

use super::rigging::{Scene, at_first, refusal, scene};
use crate::support::{Project, Provider, Rig, Step, bash, fail, load, say, step};

/// Longer than our own first pause, so that only obeying explains the wait.
const ASKED: u64 = 7;

/// When each request came.
#[derive(Clone, Default)]
struct Arrivals(Arc<Mutex<Vec<Instant>>>);

impl Arrivals {
    fn of(&self, reply: Step) -> Step {
        let times = Arc::clone(&self.0);
        step(move |seen| {
            times.lock().unwrap().push(Instant::now());
            reply(seen)
        })
    }

    #[track_caller]
    fn assert_waited_after(&self, refused: usize) {
        let times = self.0.lock().unwrap();
        assert!(times[refused + 1] - times[refused] >= Duration::from_secs(ASKED));
    }
}

fn asks_to_wait(then: Step) -> Step {
    at_first(1, refusal(429, "slow down", Some(ASKED)), then)
}

fn agent_waits_as_asked(rig: Rig) {
    let (project, arrivals) = (Project::new(rig), Arrivals::default());
    project.triggers(vec![vec![arrivals.of(asks_to_wait(load()))]], vec![]);
    project.json("run", 0);
    arrivals.assert_waited_after(0);
}

fn judge_waits_as_asked(rig: Rig) {
    let (project, arrivals) = (Project::new(rig), Arrivals::default());
    project.evals(
        vec![vec![say("Kind regards")]],
        &["It says \"Kind regards\""],
    );
    project
        .provider
        .set_judge(arrivals.of(asks_to_wait(step(Provider::fair_judge))));
    project.json("run --against none", 0);
    arrivals.assert_waited_after(0);
}

/// Counts the requests that are open at once. Each stays open until `wanted` are, or for a while.
#[derive(Default)]
struct Crowd {
    /// How many are open, and how many were when each came.
    state: Mutex<(usize, Vec<usize>)>,
    grew: Condvar,
}

impl Crowd {
    fn join(&self, wanted: usize, patience: Duration) {
        let mut state = self.state.lock().unwrap();
        state.0 += 1;
        let open = state.0;
        state.1.push(open);
        self.grew.notify_all();
        let is_waiting = |state: &mut (usize, Vec<usize>)| !state.1.contains(&wanted);
        self.grew
            .wait_timeout_while(state, patience, is_waiting)
            .unwrap()
            .0
            .0 -= 1;
    }
}

/// Two trials are refused together. Then only one runs at a time, and later two again.
fn the_run_slows_down_together_and_speeds_up() {
    const LONG: Duration = Duration::from_secs(60);
    let (project, arrivals) = (Project::new(Rig::Builtin), Arrivals::default());
    let (crowds, asked) = (Arc::<[Crowd; 3]>::default(), AtomicUsize::new(1));
    let shared = Arc::clone(&crowds);
    let reply = arrivals.of(step(move |seen| {
        match asked.fetch_add(1, Ordering::SeqCst) {
            2 | 3 => {
                shared[0].join(2, LONG);
                return refusal(429, "slow down", Some(ASKED))(seen);
            }
            4 | 5 => shared[1].join(2, Duration::from_secs(1)),
            7 | 8 => shared[2].join(2, LONG),
            _ => {}
        }
        load()(seen)
    }));
    project.triggers(vec![vec![reply]; 7], vec![]);
    let ran = project.json("run -j 2", 0);
    assert_eq!(ran.counts(), [7, 0, 0]);
    assert!(
        ran.stderr
            .contains(&format!("waiting {ASKED} s after rate limited")),
        "{}",
        ran.stderr
    );
    arrivals.assert_waited_after(2);
    assert_eq!(
        crowds
            .each_ref()
            .map(|crowd| crowd.state.lock().unwrap().1.clone()),
        [[1, 2], [1, 1], [1, 2]]
    );
}

fn a_refusal_in_a_late_turn_does_not_restart_the_trial() {
    let project = Project::new(Rig::Builtin);
    project.triggers(
        vec![vec![bash("pwd"), at_first(1, fail(429), load())]],
        vec![],
    );
    project.json("run", 0);
    assert_eq!(project.provider.trials_started(), 1);
}

pub fn slow_scenes() -> Vec<Scene> {
    vec![
        scene("the agent waits", || agent_waits_as_asked(Rig::Builtin)),
        scene("the judge waits", || judge_waits_as_asked(Rig::Builtin)),
        scene("slowing down", the_run_slows_down_together_and_speeds_up),
        scene(
            "a late refusal",
            a_refusal_in_a_late_turn_does_not_restart_the_trial,
        ),
    ]
}

#[test]
#[ignore = "needs Claude Code"]
fn claude_code_waits_as_asked() {
    agent_waits_as_asked(Rig::Bubblewrap);
    judge_waits_as_asked(Rig::Unconfined);
}

#[test]
fn a_spent_quota_says_when_to_come_back_and_keeps_what_was_measured() {
    let project = Project::new(Rig::Builtin);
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
    assert_eq!(
        (stopped.counts(), stopped.metric("recall.yes")),
        ([2, 1, 1], Some(1.0))
    );
    assert_eq!(
        project.json("run --resume --fresh", 0).json["stopped"],
        json!(null)
    );
    assert_eq!(project.provider.trials_started(), 5);
}
