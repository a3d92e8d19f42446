//! The fault matrix for the judge. Its faults cost a check its result, and never the agent's work.

use serde_json::{Value, json};
use skilltrial_grade::script::{self, ScriptedVerdict};
use skilltrial_models::standin::{ModelRequest, ScriptedReply};

use super::injection::{CLAUDE_SETUPS, at_first, hang_up, no_credit, refusal, stall, work};
use super::program::sabotage;
use super::subtests::{Subtest, run_subtests, subtest};
use crate::support::{
    AgentSetup, Provider, ScriptStep, TestProject, fail, load, say, step, tool, with_keys,
    write_reminder,
};

/// What the judge is asked about.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Work {
    /// A statement that a fair judge passes. The fault meets the judge's control.
    Good,
    /// A statement that a fair judge fails. The fault comes after the control.
    Bad,
    /// A rubric that a fair judge passes, beside a check by code. The fault comes after the
    /// control.
    Rubric,
}

impl Work {
    const ALL: [Self; 3] = [Self::Good, Self::Bad, Self::Rubric];

    fn project(self, setup: AgentSetup, cases: usize, fault: ScriptStep) -> TestProject {
        let project = TestProject::new(setup);
        project.configure(json!({"against": "none"}));
        let cases = vec![vec![work(), say("Kind regards")]; cases];
        match self {
            Self::Good => project.evals(cases, &["It says \"Kind regards\""]),
            Self::Bad => project.evals(cases, &["It says \"Yours truly\""]),
            Self::Rubric => project.task(cases, rubric("llm_judge", json!({})), json!({})),
        }
        project.provider.set_judge(if self == Self::Good {
            fault
        } else {
            after_control(fault)
        });
        project
    }

    /// The exit code of the run with a fair judge.
    fn fair_exit(self) -> i32 {
        i32::from(self == Self::Bad)
    }
}

fn rubric(kind: &str, more: Value) -> Value {
    let judged =
        json!({"type": kind, "prompt": "It says \"Kind regards\"", "include_agent_output": true});
    json!([{"type": "file_exists", "path": "out.txt"}, with_keys(judged, more)])
}

fn fair() -> ScriptStep {
    step(Provider::fair_judge)
}

fn after_control(fault: ScriptStep) -> ScriptStep {
    let is_control = |seen: &ModelRequest| seen.text().contains("responds to the request");
    step(move |seen| {
        if is_control(seen) {
            Provider::fair_judge(seen)
        } else {
            fault(seen)
        }
    })
}

/// A fault's name, the judge's reply, and the cause that the run must give.
type JudgeFault = (&'static str, fn() -> ScriptStep, &'static str);

const STOPPING: [JudgeFault; 4] = [
    ("401", || fail(401), "login_refused"),
    ("no credit", no_credit, "quota_spent"),
    (
        "404",
        || refusal(404, "model: not found", None),
        "unknown_model",
    ),
    (
        "429 for an hour",
        || refusal(429, "slow down", Some(3600)),
        "quota_spent",
    ),
];

const UNUSABLE: [JudgeFault; 4] = [
    ("400", || fail(400), "request_rejected"),
    (
        "prose",
        || say("It all looks fine to me."),
        "judge_unusable",
    ),
    (
        "wrong shape",
        || tool("StructuredOutput", json!({"passed": true})),
        "judge_unusable",
    ),
    (
        "output limit",
        || step(|_| ScriptedReply::Truncated("{\"verdicts\": [".into())),
        "judge_unusable",
    ),
];

const OUTAGES: [JudgeFault; 4] = [
    ("429", || fail(429), "rate_limited"),
    ("500", || fail(500), "outage"),
    ("529", || fail(529), "outage"),
    ("hang-up", hang_up, "outage"),
];

/// The fault lasts for the whole run. Of two `cases`, a fault that stops the run must keep the
/// second from starting.
fn lasting_fault(
    (name, fault, cause): JudgeFault,
    cases: usize,
    setup: AgentSetup,
    work: Work,
) -> Subtest {
    subtest(format!("judge: {name}, {work:?}, {setup:?}"), move || {
        let project = work.project(setup, cases, fault());
        assert_only_the_verdict_is_lost(&project, cause, cases);
        if setup == AgentSetup::Builtin {
            project.provider.set_judge(fair());
            assert_eq!(
                project.json("run --resume", work.fair_exit()).counts(),
                [cases as u64, 0, 0]
            );
            assert_eq!(
                project.provider.trials_started(),
                cases,
                "no trial is paid for twice"
            );
        }
        project.assert_nothing_left();
    })
}

#[track_caller]
fn assert_only_the_verdict_is_lost(project: &TestProject, cause: &str, cases: usize) {
    let run = project.json("run -j 1", 3);
    assert_eq!(run.counts(), [0, 1, cases as u64 - 1]);
    assert_eq!(run.causes(), vec![cause]);
    run.assert_no_rate();
    let result = &project.trials()[0]["result"];
    assert_eq!(result["unmeasured"], Value::Null);
    let (judged, by_code) = result["grades"].as_array().unwrap().split_last().unwrap();
    assert_eq!(judged["outcome"]["cause"], cause);
    assert!(by_code.iter().all(|grade| grade["outcome"]["score"] == 1.0));
}

/// The fault happens once, and the judge is asked again.
fn transient_fault((name, fault, _): JudgeFault, setup: AgentSetup, work: Work) -> Subtest {
    subtest(
        format!("judge: one {name}, {work:?}, {setup:?}"),
        move || {
            let project = work.project(setup, 1, at_first(1, fault(), fair()));
            assert_eq!(project.json("run", work.fair_exit()).counts(), [1, 0, 0]);
            assert_eq!(project.provider.trials_started(), 1);
            assert_eq!(project.provider.judge_requests().len(), 3);
        },
    )
}

fn passes_everything(setup: AgentSetup, work: Work) -> Subtest {
    subtest(
        format!("judge passes everything, {work:?}, {setup:?}"),
        move || {
            let project = work.project(setup, 1, fair());
            project.provider.set_judge(step(|seen| {
                let verdict = || ScriptedVerdict {
                    passed: true,
                    quote: "Please see to".into(),
                    reason: "Fine.".into(),
                };
                let input = match script::statements(&seen.text()) {
                    Some(asked) => {
                        script::statements_reply(asked.statements.iter().map(|_| verdict()))
                    }
                    None => script::rubric_reply(1.0, "Fine."),
                };
                ScriptedReply::Tool {
                    name: "StructuredOutput".into(),
                    input,
                }
            }));
            assert_only_the_verdict_is_lost(&project, "judge_unusable", 1);
        },
    )
}

/// Only a judge that explores has a time limit which a suite can set.
fn stalls(setup: AgentSetup) -> Subtest {
    subtest(format!("judge: stall, {setup:?}"), move || {
        let project = Work::Rubric.project(setup, 1, stall());
        project.task(
            vec![vec![work()]],
            rubric("agent_judge", json!({"turn_timeout": 3})),
            json!({}),
        );
        assert_only_the_verdict_is_lost(&project, "stalled", 1);
        project.assert_nothing_left();
    })
}

fn crashes(how: &'static str, setup: AgentSetup) -> Subtest {
    subtest(format!("judge: `{how}`, {setup:?}"), move || {
        let mut project = Work::Good.project(setup, 1, fair());
        sabotage(
            &mut project,
            &format!("case \"$*\" in *--json-schema*) {how};; esac; exec \"$real\" \"$@\""),
        );
        assert_only_the_verdict_is_lost(&project, "crashed", 1);
        project.assert_nothing_left();
    })
}

fn on_all_work(
    faults: &[JudgeFault],
    subtest_for: impl Fn(JudgeFault, Work) -> Subtest,
) -> Vec<Subtest> {
    faults
        .iter()
        .flat_map(|fault| Work::ALL.map(|work| subtest_for(*fault, work)))
        .collect()
}

#[test]
fn a_refused_judge_stops_the_run() {
    run_subtests(
        2,
        on_all_work(&STOPPING, |fault, work| {
            lasting_fault(fault, 2, AgentSetup::Builtin, work)
        }),
    );
}

#[test]
fn an_unusable_judge_gives_no_verdict() {
    let mut subtests = on_all_work(&UNUSABLE, |fault, work| {
        lasting_fault(fault, 1, AgentSetup::Builtin, work)
    });
    subtests.extend(Work::ALL.map(|work| passes_everything(AgentSetup::Builtin, work)));
    run_subtests(2, subtests);
}

#[test]
fn a_judge_that_answers_in_prose_once_is_asked_again() {
    run_subtests(
        2,
        Work::ALL.map(|work| transient_fault(UNUSABLE[1], AgentSetup::Builtin, work)),
    );
}

#[test]
fn a_judge_that_never_finishes_exploring_gives_no_verdict() {
    let project = Work::Rubric.project(
        AgentSetup::Builtin,
        1,
        tool("Read", json!({"file_path": "out.txt"})),
    );
    project.task(
        vec![vec![work()]],
        rubric("agent_judge", json!({"max_turns": 2})),
        json!({}),
    );
    assert_only_the_verdict_is_lost(&project, "judge_unusable", 1);
}

#[test]
fn a_quota_spent_on_blind_comparisons_stops_them_as_resumable() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.evals(
        vec![vec![load(), write_reminder()]; 3],
        &["It wrote \"reminder.txt\""],
    );
    let compares = |seen: &ModelRequest| script::comparison(&seen.text()).is_some();
    project.provider.set_judge(step(move |seen| {
        if compares(seen) {
            no_credit()(seen)
        } else {
            fair()(seen)
        }
    }));
    assert_eq!(
        project.json("run --blind -j 1", 0).json["stopped"]["cause"],
        "quota_spent"
    );
    assert!(
        project
            .provider
            .judge_requests()
            .into_iter()
            .filter(compares)
            .count()
            <= 2,
        "one pair, in two orders"
    );

    project.provider.set_judge(fair());
    assert_eq!(
        project.json("run --blind --resume", 0).json["stopped"],
        Value::Null
    );
    assert_eq!(project.provider.trials_started(), 6);
}

pub fn slow_subtests() -> Vec<Subtest> {
    let mut subtests = on_all_work(&OUTAGES, |fault, work| {
        lasting_fault(fault, 1, AgentSetup::Builtin, work)
    });
    subtests.extend(
        OUTAGES
            .into_iter()
            .zip(Work::ALL.into_iter().cycle())
            .map(|(fault, work)| transient_fault(fault, AgentSetup::Builtin, work)),
    );
    subtests.push(stalls(AgentSetup::Builtin));
    subtests
}

pub fn claude_subtests() -> Vec<Subtest> {
    let [confined, unconfined] = CLAUDE_SETUPS;
    vec![
        lasting_fault(STOPPING[0], 2, confined, Work::Good),
        lasting_fault(STOPPING[3], 2, unconfined, Work::Rubric),
        lasting_fault(UNUSABLE[1], 1, confined, Work::Good),
        transient_fault(OUTAGES[0], unconfined, Work::Bad),
        stalls(confined),
        crashes("exit 1", confined),
        crashes("exec yes", unconfined),
    ]
}
