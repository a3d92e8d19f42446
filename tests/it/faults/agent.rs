//! The fault matrix for the agent's own requests, on positive, negative and task cases.

use serde_json::json;
use skilltrial_models::standin::Reply;

use super::rigging::{
    Breakage, CLAUDE_RIGS, FOR_EVER, Scene, at_first, hang_up, no_credit, refusal, scene, stall,
    together, work,
};
use crate::support::{Project, Rig, Step, bash, fail, load, say, step};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Positive,
    Negative,
    Task,
}

impl Kind {
    pub const ALL: [Self; 3] = [Self::Positive, Self::Negative, Self::Task];

    /// The turn that passes such a case.
    fn right(self) -> Step {
        match self {
            Self::Positive => load(),
            Self::Negative => say("That is not about invoices."),
            Self::Task => work(),
        }
    }

    pub fn project(self, rig: Rig, cases: Vec<Vec<Step>>) -> Project {
        let project = Project::new(rig);
        match self {
            Self::Positive => project.triggers(cases, vec![]),
            Self::Negative => project.triggers(vec![], cases),
            Self::Task => project.file_task(cases),
        }
        project
    }

    pub fn passing_project(self, rig: Rig) -> Project {
        self.project(rig, vec![vec![self.right()]])
    }
}

#[derive(Clone, Copy, Debug)]
enum Promise {
    /// The first trial is the only one tried, and the run can be resumed.
    Stops(&'static str),
    /// Not tried again, and the run goes on.
    Unmeasured(&'static str),
    /// Unmeasured once the back-off is used up.
    Outlasts(&'static str),
    /// It happens once, and leaves no mark on the result.
    Passes,
}

use Promise::{Outlasts, Passes, Stops, Unmeasured};

type Row = (&'static str, fn() -> Step, Promise);

const QUICK: [Row; 5] = [
    ("401", || fail(401), Stops("login_refused")),
    ("no credit", no_credit, Stops("quota_spent")),
    (
        "404",
        || refusal(404, "model: not found", None),
        Stops("unknown_model"),
    ),
    (
        "429 for an hour",
        || refusal(429, "slow down", Some(3600)),
        Stops("quota_spent"),
    ),
    ("400", || fail(400), Unmeasured("request_rejected")),
];

const SLOW: [Row; 8] = [
    ("429", || fail(429), Outlasts("rate_limited")),
    ("500", || fail(500), Outlasts("outage")),
    ("529", || fail(529), Outlasts("outage")),
    ("hang-up", hang_up, Outlasts("outage")),
    ("one 429", || fail(429), Passes),
    ("one 500", || fail(500), Passes),
    ("one 529", || fail(529), Passes),
    ("one hang-up", hang_up, Passes),
];

fn play((name, fault, promise): Row, rig: Rig, kind: Kind) -> Scene {
    scene(format!("{name}, {kind:?}, {rig:?}"), move || {
        match promise {
            Stops(cause) => stops_the_run(fault(), cause, rig, kind),
            Unmeasured(cause) => spoils_one_trial(fault(), cause, rig, kind),
            Outlasts(cause) => outlasts_the_back_off(fault(), cause, rig, kind),
            Passes => leaves_no_mark(fault(), rig, kind),
        }
        .assert_nothing_left();
    })
}

fn stops_the_run(fault: Step, cause: &str, rig: Rig, kind: Kind) -> Project {
    let breakage = Breakage::default();
    let project = kind.project(rig, vec![vec![breakage.step(fault, kind.right())]; 2]);
    let ran = project.json("run", 3);
    assert_eq!((ran.counts(), ran.causes()), ([0, 1, 1], vec![cause]));
    assert_eq!(ran.json["stopped"]["cause"], cause);
    ran.assert_no_rate();
    if rig == Rig::Builtin {
        assert_eq!(project.provider.agent_requests().len(), 1);
        breakage.mend();
        let resumed = project.json("run --resume", 0);
        assert_eq!(
            (resumed.run_id(), resumed.counts()),
            (ran.run_id(), [2, 0, 0])
        );
    }
    project
}

fn spoils_one_trial(fault: Step, cause: &str, rig: Rig, kind: Kind) -> Project {
    let project = kind.project(rig, vec![vec![fault], vec![kind.right()]]);
    let ran = project.json("run", 3);
    assert_eq!((ran.counts(), ran.causes()), ([1, 1, 0], vec![cause]));
    assert_eq!(ran.metric("pass_rate"), Some(1.0));
    assert_eq!(project.trials()[0]["result"]["retried"], json!([]));
    project
}

fn outlasts_the_back_off(fault: Step, cause: &str, rig: Rig, kind: Kind) -> Project {
    let project = kind.project(rig, vec![vec![fault]]);
    let ran = project.json("run", 3);
    assert_eq!((ran.counts(), ran.causes()), ([0, 1, 0], vec![cause]));
    ran.assert_no_rate();
    assert!(ran.json["setting"]["duration_ms"].as_u64().unwrap() >= 30_000);
    assert_eq!(
        project.trials()[0]["result"]["retried"]
            .as_array()
            .unwrap()
            .len(),
        4
    );
    project
}

fn leaves_no_mark(fault: Step, rig: Rig, kind: Kind) -> Project {
    let project = kind.project(rig, vec![vec![at_first(1, fault, kind.right())]]);
    let ran = project.json("run", 0);
    assert_eq!(
        (ran.counts(), ran.metric("pass_rate")),
        ([1, 0, 0], Some(1.0))
    );
    assert_eq!(project.provider.trials_started(), 2);
    project
}

/// Silence is the provider's doing, at the start or after a turn that went well.
fn stalls(rig: Rig, kind: Kind) -> Scene {
    scene(format!("stall, {kind:?}, {rig:?}"), move || {
        let first = if kind == Kind::Task {
            work()
        } else {
            bash("pwd")
        };
        let project = kind.project(rig, vec![vec![first, stall()]]);
        let ran = project.json(&format!("run --timeout {}", timeout(rig)), 3);
        assert_eq!((ran.counts(), ran.causes()), ([0, 1, 0], vec!["stalled"]));
        ran.assert_no_rate();
        project.assert_nothing_left();
    })
}

/// The task has written its file by then, and must fail all the same.
fn times_out_while_answering(rig: Rig, kind: Kind) -> Scene {
    scene(format!("timeout, {kind:?}, {rig:?}"), move || {
        let first = if kind == Kind::Task {
            work()
        } else {
            bash("pwd")
        };
        let project = kind.project(rig, vec![vec![first, bash(FOR_EVER)]]);
        let ran = project.json(
            &format!("run --timeout {}", timeout(rig)),
            if kind == Kind::Task { 1 } else { 3 },
        );
        if kind == Kind::Task {
            assert_eq!(
                (ran.counts(), ran.metric("pass_rate")),
                ([1, 0, 0], Some(0.0))
            );
        } else {
            assert_eq!(ran.causes(), ["stalled"]);
            ran.assert_no_rate();
        }
        project.assert_nothing_left();
    })
}

/// A model that takes a third of this to answer counts as silent, so it leaves a busy machine room.
fn timeout(rig: Rig) -> u32 {
    if rig == Rig::Builtin { 27 } else { 45 }
}

/// A limit is the agent's own behaviour: it has not fired, and has not done the task.
fn is_graded(name: &str, steps: Vec<Step>, rig: Rig, kind: Kind) -> Scene {
    scene(format!("{name}, {kind:?}, {rig:?}"), move || {
        let project = kind.project(rig, vec![steps]);
        let limit = if kind == Kind::Task {
            "-D run_limits.max_turns=5"
        } else {
            "--window 5"
        };
        let passes = kind == Kind::Negative;
        let ran = project.json(&format!("run {limit}"), i32::from(!passes));
        assert_eq!(
            (ran.counts(), ran.metric("pass_rate")),
            ([1, 0, 0], Some(f64::from(passes)))
        );
        let ending = project.trials()[0]["result"]["ending"]["type"].clone();
        assert!(
            ending == "limit_reached" || ending == "window_closed",
            "{ending}"
        );
    })
}

fn limits(rig: Rig, kind: Kind) -> [Scene; 2] {
    let too_late = [
        vec![bash("pwd"); 5],
        vec![if kind == Kind::Task { work() } else { load() }],
    ]
    .concat();
    let cut_off = vec![step(|_| Reply::Truncated("First, let me".into())); 5];
    [
        is_graded("turn limit", too_late, rig, kind),
        is_graded("output limit", cut_off, rig, kind),
    ]
}

#[test]
fn refusals_count_neither_for_nor_against() {
    together(
        2,
        QUICK
            .into_iter()
            .flat_map(|row| Kind::ALL.map(|kind| play(row, Rig::Builtin, kind))),
    );
}

#[test]
fn limits_are_graded() {
    together(
        2,
        Kind::ALL
            .into_iter()
            .flat_map(|kind| limits(Rig::Builtin, kind)),
    );
}

#[test]
fn an_endless_reply_is_unmeasured() {
    spoils_one_trial(
        say(&"x".repeat(17 << 20)),
        "request_rejected",
        Rig::Builtin,
        Kind::Negative,
    );
}

#[test]
fn a_provider_that_never_answers_ends_the_run() {
    let project = Kind::Negative.project(Rig::Builtin, vec![vec![stall()]; 5]);
    let ran = project.json("run --timeout 1 -j 1", 3);
    assert_eq!((ran.counts(), ran.causes()), ([0, 3, 2], vec!["stalled"]));
    ran.assert_no_rate();
}

pub fn slow_scenes() -> Vec<Scene> {
    let of_kind = |kind| {
        let timeouts = [
            stalls(Rig::Builtin, kind),
            times_out_while_answering(Rig::Builtin, kind),
        ];
        SLOW.map(|row| play(row, Rig::Builtin, kind))
            .into_iter()
            .chain(timeouts)
    };
    Kind::ALL.into_iter().flat_map(of_kind).collect()
}

/// Starting Claude Code is dear, so the kinds of case and the rigs take turns.
pub fn claude_scenes() -> Vec<Scene> {
    let turns = CLAUDE_RIGS
        .into_iter()
        .cycle()
        .zip(Kind::ALL.into_iter().cycle());
    let mut scenes = Vec::from_iter(
        SLOW.into_iter()
            .chain(QUICK)
            .zip(turns)
            .map(|(row, (rig, kind))| play(row, rig, kind)),
    );
    scenes.extend([
        stalls(Rig::Bubblewrap, Kind::Task),
        stalls(Rig::Unconfined, Kind::Negative),
        times_out_while_answering(Rig::Bubblewrap, Kind::Task),
        times_out_while_answering(Rig::Unconfined, Kind::Negative),
    ]);
    scenes.extend(
        limits(Rig::Bubblewrap, Kind::Task)
            .into_iter()
            .chain(limits(Rig::Unconfined, Kind::Positive)),
    );
    scenes
}
