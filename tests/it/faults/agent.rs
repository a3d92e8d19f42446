//! The fault matrix for the agent's own requests, on positive, negative and task cases.

use serde_json::json;
use skilltrial_models::standin::ScriptedReply;

use super::injection::{
    Breakage, CLAUDE_SETUPS, FOR_EVER, at_first, hang_up, no_credit, refusal, stall, work,
};
use super::subtests::{Subtest, run_subtests, subtest};
use crate::support::{AgentSetup, ScriptStep, TestProject, bash, fail, load, say, step};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CaseKind {
    Positive,
    Negative,
    Task,
}

impl CaseKind {
    pub const ALL: [Self; 3] = [Self::Positive, Self::Negative, Self::Task];

    /// The turn that passes such a case.
    fn passing_turn(self) -> ScriptStep {
        match self {
            Self::Positive => load(),
            Self::Negative => say("That is not about invoices."),
            Self::Task => work(),
        }
    }

    /// A turn that goes well, and does not end the trial.
    fn first_turn(self) -> ScriptStep {
        match self {
            Self::Positive | Self::Negative => bash("pwd"),
            Self::Task => work(),
        }
    }

    pub fn project(self, setup: AgentSetup, cases: Vec<Vec<ScriptStep>>) -> TestProject {
        let project = TestProject::new(setup);
        match self {
            Self::Positive => project.triggers(cases, vec![]),
            Self::Negative => project.triggers(vec![], cases),
            Self::Task => project.file_task(cases),
        }
        project
    }

    pub fn passing_project(self, setup: AgentSetup) -> TestProject {
        self.project(setup, vec![vec![self.passing_turn()]])
    }
}

/// How a run must end after a fault. The text is the cause that it reports.
#[derive(Clone, Copy, Debug)]
enum Expected {
    /// The first trial is the only one tried, and the run can be resumed.
    Stops(&'static str),
    /// The trial is not tried again, and the run goes on.
    Unmeasured(&'static str),
    /// The trial is unmeasured once the back-off is used up.
    Outlasts(&'static str),
    /// It happens once, and leaves no mark on the result.
    Passes,
}

use Expected::{Outlasts, Passes, Stops, Unmeasured};

/// A name, the faulty turn, and how the run must end.
type Fault = (&'static str, fn() -> ScriptStep, Expected);

const QUICK_FAULTS: [Fault; 5] = [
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

const SLOW_FAULTS: [Fault; 8] = [
    ("429", || fail(429), Outlasts("rate_limited")),
    ("500", || fail(500), Outlasts("outage")),
    ("529", || fail(529), Outlasts("outage")),
    ("hang-up", hang_up, Outlasts("outage")),
    ("one 429", || fail(429), Passes),
    ("one 500", || fail(500), Passes),
    ("one 529", || fail(529), Passes),
    ("one hang-up", hang_up, Passes),
];

fn fault_subtest((name, fault, expected): Fault, setup: AgentSetup, kind: CaseKind) -> Subtest {
    subtest(format!("{name}, {kind:?}, {setup:?}"), move || {
        let project = match expected {
            Stops(cause) => stops_the_run(fault(), cause, setup, kind),
            Unmeasured(cause) => spoils_one_trial(fault(), cause, setup, kind),
            Outlasts(cause) => outlasts_the_back_off(fault(), cause, setup, kind),
            Passes => leaves_no_mark(fault(), setup, kind),
        };
        project.assert_nothing_left();
    })
}

fn stops_the_run(fault: ScriptStep, cause: &str, setup: AgentSetup, kind: CaseKind) -> TestProject {
    let breakage = Breakage::default();
    let project = kind.project(
        setup,
        vec![vec![breakage.step(fault, kind.passing_turn())]; 2],
    );
    let run = project.json("run", 3);
    assert_eq!(run.counts(), [0, 1, 1]);
    assert_eq!(run.causes(), vec![cause]);
    assert_eq!(run.json["stopped"]["cause"], cause);
    run.assert_no_rate();
    if setup == AgentSetup::Builtin {
        assert_eq!(project.provider.agent_requests().len(), 1);
        breakage.mend();
        let resumed = project.json("run --resume", 0);
        assert_eq!(resumed.run_id(), run.run_id());
        assert_eq!(resumed.counts(), [2, 0, 0]);
    }
    project
}

fn spoils_one_trial(
    fault: ScriptStep,
    cause: &str,
    setup: AgentSetup,
    kind: CaseKind,
) -> TestProject {
    let project = kind.project(setup, vec![vec![fault], vec![kind.passing_turn()]]);
    let run = project.json("run", 3);
    assert_eq!(run.counts(), [1, 1, 0]);
    assert_eq!(run.causes(), vec![cause]);
    assert_eq!(run.metric("pass_rate"), Some(1.0));
    assert_eq!(project.trials()[0]["result"]["retried"], json!([]));
    project
}

fn outlasts_the_back_off(
    fault: ScriptStep,
    cause: &str,
    setup: AgentSetup,
    kind: CaseKind,
) -> TestProject {
    let project = kind.project(setup, vec![vec![fault]]);
    let run = project.json("run", 3);
    assert_eq!(run.counts(), [0, 1, 0]);
    assert_eq!(run.causes(), vec![cause]);
    run.assert_no_rate();
    assert!(run.json["setting"]["duration_ms"].as_u64().unwrap() >= 30_000);
    assert_eq!(
        project.trials()[0]["result"]["retried"]
            .as_array()
            .unwrap()
            .len(),
        4
    );
    project
}

fn leaves_no_mark(fault: ScriptStep, setup: AgentSetup, kind: CaseKind) -> TestProject {
    let project = kind.project(setup, vec![vec![at_first(1, fault, kind.passing_turn())]]);
    let run = project.json("run", 0);
    assert_eq!(run.counts(), [1, 0, 0]);
    assert_eq!(run.metric("pass_rate"), Some(1.0));
    assert_eq!(project.provider.trials_started(), 2);
    project
}

/// Silence is the provider's doing, at the start or after a turn that went well.
fn stalls(setup: AgentSetup, kind: CaseKind) -> Subtest {
    subtest(format!("stall, {kind:?}, {setup:?}"), move || {
        let project = kind.project(setup, vec![vec![kind.first_turn(), stall()]]);
        let run = project.json(&format!("run --timeout {}", timeout(setup)), 3);
        assert_eq!(run.counts(), [0, 1, 0]);
        assert_eq!(run.causes(), ["stalled"]);
        run.assert_no_rate();
        project.assert_nothing_left();
    })
}

/// The task has written its file by then, and must fail all the same.
fn times_out_while_answering(setup: AgentSetup, kind: CaseKind) -> Subtest {
    subtest(format!("timeout, {kind:?}, {setup:?}"), move || {
        let project = kind.project(setup, vec![vec![kind.first_turn(), bash(FOR_EVER)]]);
        let run = project.json(
            &format!("run --timeout {}", timeout(setup)),
            if kind == CaseKind::Task { 1 } else { 3 },
        );
        if kind == CaseKind::Task {
            assert_eq!(run.counts(), [1, 0, 0]);
            assert_eq!(run.metric("pass_rate"), Some(0.0));
        } else {
            assert_eq!(run.causes(), ["stalled"]);
            run.assert_no_rate();
        }
        project.assert_nothing_left();
    })
}

/// A model that takes a third of the timeout to answer counts as silent, so the timeout must leave
/// room for a busy machine.
fn timeout(setup: AgentSetup) -> u32 {
    if setup == AgentSetup::Builtin { 27 } else { 45 }
}

/// A limit is the agent's own behaviour: it has not fired, and has not done the task.
fn is_graded(name: &str, steps: Vec<ScriptStep>, setup: AgentSetup, kind: CaseKind) -> Subtest {
    subtest(format!("{name}, {kind:?}, {setup:?}"), move || {
        let project = kind.project(setup, vec![steps]);
        let limit = if kind == CaseKind::Task {
            "-D run_limits.max_turns=5"
        } else {
            "--window 5"
        };
        let passes = kind == CaseKind::Negative;
        let run = project.json(&format!("run {limit}"), i32::from(!passes));
        assert_eq!(run.counts(), [1, 0, 0]);
        assert_eq!(run.metric("pass_rate"), Some(f64::from(passes)));
        let ending = project.trials()[0]["result"]["ending"]["type"].clone();
        assert!(
            ending == "limit_reached" || ending == "window_closed",
            "{ending}"
        );
    })
}

fn limits(setup: AgentSetup, kind: CaseKind) -> Vec<Subtest> {
    let too_late = [
        vec![bash("pwd"); 5],
        vec![if kind == CaseKind::Task {
            work()
        } else {
            load()
        }],
    ]
    .concat();
    let cut_off = vec![step(|_| ScriptedReply::Truncated("First, let me".into())); 5];
    let output_limit = if setup == AgentSetup::Builtin {
        // This limit is ours, and not that of an agent which people use.
        subtest(format!("our output limit, {kind:?}"), move || {
            spoils_one_trial(cut_off[0].clone(), "cut_short", setup, kind);
        })
    } else {
        is_graded("output limit", cut_off, setup, kind)
    };
    vec![is_graded("turn limit", too_late, setup, kind), output_limit]
}

#[test]
fn refusals_count_neither_for_nor_against() {
    run_subtests(
        2,
        QUICK_FAULTS.into_iter().flat_map(|fault| {
            CaseKind::ALL.map(|kind| fault_subtest(fault, AgentSetup::Builtin, kind))
        }),
    );
}

#[test]
fn limits_are_graded() {
    run_subtests(
        2,
        CaseKind::ALL
            .into_iter()
            .flat_map(|kind| limits(AgentSetup::Builtin, kind)),
    );
}

#[test]
fn an_endless_reply_is_unmeasured() {
    spoils_one_trial(
        say(&"x".repeat(17 << 20)),
        "request_rejected",
        AgentSetup::Builtin,
        CaseKind::Negative,
    );
}

#[test]
fn a_provider_that_never_answers_ends_the_run() {
    let project = CaseKind::Negative.project(AgentSetup::Builtin, vec![vec![stall()]; 5]);
    let run = project.json("run --timeout 1 -j 1", 3);
    assert_eq!(run.counts(), [0, 3, 2]);
    assert_eq!(run.causes(), ["stalled"]);
    run.assert_no_rate();
}

pub fn slow_subtests() -> Vec<Subtest> {
    let mut subtests = Vec::new();
    for kind in CaseKind::ALL {
        subtests.extend(SLOW_FAULTS.map(|fault| fault_subtest(fault, AgentSetup::Builtin, kind)));
        subtests.push(stalls(AgentSetup::Builtin, kind));
        subtests.push(times_out_while_answering(AgentSetup::Builtin, kind));
    }
    subtests
}

/// Claude Code is slow to start, so the kinds of case and the setups take turns.
pub fn claude_subtests() -> Vec<Subtest> {
    let mut subtests = Vec::new();
    for (fault, (setup, kind)) in SLOW_FAULTS
        .into_iter()
        .chain(QUICK_FAULTS)
        .zip(claude_combinations())
    {
        subtests.push(fault_subtest(fault, setup, kind));
    }
    subtests.extend([
        stalls(AgentSetup::Bubblewrap, CaseKind::Task),
        stalls(AgentSetup::Unconfined, CaseKind::Negative),
        times_out_while_answering(AgentSetup::Bubblewrap, CaseKind::Task),
        times_out_while_answering(AgentSetup::Unconfined, CaseKind::Negative),
    ]);
    subtests.extend(limits(AgentSetup::Bubblewrap, CaseKind::Task));
    subtests.extend(limits(AgentSetup::Unconfined, CaseKind::Positive));
    subtests
}

/// Every pair of a Claude Code setup and a kind of case, over and over.
pub fn claude_combinations() -> impl Iterator<Item = (AgentSetup, CaseKind)> {
    let setups = CLAUDE_SETUPS.into_iter().cycle();
    setups.zip(CaseKind::ALL.into_iter().cycle())
}
