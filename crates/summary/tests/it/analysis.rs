//! The findings of a run, and the advice that follows from them.

use skilltrial_core::{ArmRole, Artifact, Category, Change, CheckKind, Purpose};
use skilltrial_summary::FindingKind::{self, *};

use crate::fixture::{FixtureRun, gate, tasks, triggers};

fn kinds(run: &FixtureRun) -> Vec<FindingKind> {
    run.summary()
        .findings
        .iter()
        .map(|finding| finding.kind)
        .collect()
}

fn subjects(run: &FixtureRun, kind: FindingKind) -> Vec<String> {
    run.summary()
        .findings
        .into_iter()
        .filter(|finding| finding.kind == kind)
        .flat_map(|finding| finding.subjects)
        .collect()
}

fn next(run: &FixtureRun) -> String {
    run.summary().next.map(|next| next.text).unwrap_or_default()
}

fn unfired(run: FixtureRun) -> FixtureRun {
    run.each_result(|result| {
        result
            .activations
            .retain(|_| result.key.arm != "with_skill")
    })
}

#[test]
fn advice_on_triggers_follows_the_polarity_of_what_failed() {
    assert!(next(&triggers(&["+ 0 0", "! 1 1"])).contains("cover the missed"));
    assert!(next(&triggers(&["+ 1 1", "! 0 0"])).starts_with("narrow"));
    let both = triggers(&["+ 1 1 0", "! 1 1 0"]);
    assert!(next(&both.clone().gates(&[gate("recall.no", 0.9)])).starts_with("narrow"));
    assert!(next(&both.gates(&[gate("recall.yes", 0.9)])).contains("cover the missed"));
}

#[test]
fn a_failed_task_blames_the_body_only_if_the_skill_fired() {
    let run = tasks(&["0 0"]);
    assert!(next(&run).contains("revise its body"));
    assert!(next(&unfired(run)).starts_with("reword the description"));
    let when_unfired = tasks(&["1 0 0"])
        .each_result(|result| result.activations.retain(|_| result.key.repeat == 0));
    assert_eq!(kinds(&when_unfired)[0], FailsWhenNotFired);
}

#[test]
fn advice_is_about_the_suite_that_failed() {
    let run = triggers(&["+ 1 1 1 1 1 1 1 1 1 0"]).suite("evals", &["0"]);
    assert!(next(&run).contains("revise its body"));
}

#[test]
fn the_forced_arm_tells_not_firing_from_not_helping() {
    let forced = |result| {
        unfired(tasks(&["0 0"; 4]).without(&["0 0"; 4])).arm(
            "forced",
            ArmRole::Forced,
            &[result; 4],
        )
    };
    assert_eq!(kinds(&forced("1 1"))[0], HelpsWhenForced);
    assert_eq!(kinds(&forced("0 0"))[0], NoHelpWhenForced);
}

#[test]
fn checks_are_sorted_by_how_the_arms_differ() {
    let run = tasks(&["110 110"]).without(&["101 101"]);
    assert_eq!(subjects(&run, PassesInBoth), ["The file is a PDF"]);
    assert_eq!(subjects(&run, PassesOnlyWith), ["Every field is filled"]);
    assert_eq!(subjects(&run, PassesOnlyWithout), ["The form is flattened"]);
    assert_eq!(kinds(&run)[0], PassesOnlyWithout);
    let run = tasks(&["01 00"]).without(&["0? 0?"]);
    assert_eq!(subjects(&run, FailsInBoth), ["The file is a PDF"]);
    assert_eq!(subjects(&run, Flips), ["Every field is filled"]);
    assert!(
        !kinds(&tasks(&["1 1", "0 0"])).contains(&Flips),
        "cases that differ are not repeats that do"
    );
}

#[test]
fn extra_tokens_are_weighed_against_the_gain() {
    assert!(kinds(&tasks(&["1 1"; 4]).without(&["0 0"; 4])).contains(&CostOfGain));
    assert!(kinds(&tasks(&["1 1"; 4]).without(&["1 1"; 4])).contains(&CostWithoutGain));
}

#[test]
fn unread_references_and_rewritten_scripts_are_named() {
    let created = |path: &str| Artifact {
        path: path.into(),
        change: Change::Created,
        bytes: 1,
        not_kept: None,
    };
    let run = tasks(&["1 1"])
        .edit(|suite| {
            suite.skill_files = [
                "references/a.md",
                "references/b.md",
                "LICENSE.txt",
                "assets/logo.png",
            ]
            .map(String::from)
            .into();
            suite.cases[0].prompt = "write main.py".into();
        })
        .each_result(|result| {
            result.skill_files_read = vec!["references/a.md".into()];
            let own = format!("try{}.py", result.key.repeat);
            result.artifacts = ["tmp/fill.py", "main.py", "out.pdf", &own]
                .map(created)
                .into();
        });
    assert_eq!(subjects(&run, UnreadFiles), ["references/b.md"]);
    assert_eq!(subjects(&run, RepeatedScript), ["fill.py"]);
}

#[test]
fn retiring_needs_a_gain_to_be_ruled_out() {
    let uplift = |cases, own, bare| {
        tasks(&vec![own; cases])
            .without(&vec![bare; cases])
            .edit(|suite| suite.purpose = Some(Purpose::CapabilityUplift))
    };
    assert!(kinds(&uplift(30, "1 1", "1 1")).contains(&Retire));
    let kept = [
        uplift(5, "1 1", "1 1"),
        uplift(30, "10 10", "00 00"),
        uplift(30, "1 1", "1 E"),
        uplift(30, "1 1", "1 1").each_result(|result| result.reused = true),
        unfired(uplift(30, "1 1", "1 1")),
    ];
    assert_eq!(kept.map(|run| kinds(&run).contains(&Retire)), [false; 5]);
}

#[test]
fn an_encoded_preference_reports_its_fidelity() {
    let run = tasks(&["110 100"]).edit(|suite| {
        suite.purpose = Some(Purpose::EncodedPreference);
        suite.cases[0].checks[0].kind = CheckKind::ToolOrder;
        suite.cases[0].checks[1].category = Some(Category::Compliance);
    });
    let finding = run
        .summary()
        .findings
        .into_iter()
        .find(|finding| finding.kind == WorkflowFidelity)
        .unwrap();
    assert_eq!(
        finding.message,
        "workflow fidelity: step order 100%, format and rules 50%"
    );
}
