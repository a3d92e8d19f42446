use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;
use skilltrial_core::rule::{ArgvMatch, Count, FlagMatch, FlagTest, Target, Text, ToolMatch};
use skilltrial_core::{Check, Ending, Rule, Step, StopEarly, ToolStatus, Transcript};
use skilltrial_grade::{argv_matches, live};

use crate::support::*;
use crate::tool_calls::{calls, matching, order};

/// The transcript as it stood while its last call was still running.
fn prefix(transcript: &Transcript, length: usize) -> Transcript {
    let mut prefix = transcript.clone();
    prefix.steps.truncate(length);
    prefix
        .activations
        .retain(|activation| (activation.turn as usize) < length);
    if let Some(Step::Tool(call)) = prefix.steps.last_mut() {
        call.status = ToolStatus::Unfinished;
    }
    prefix
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn stopping_early_never_changes_a_result(
        steps in prop::collection::vec(0..4, 0..7),
        min in 0..3_u32,
        spread in prop::option::of(0..2_u32),
        decide_within in prop::option::of(1..4_u32),
        require_success: bool,
    ) {
        let whole = steps.iter().fold(Scene::new(), |scene, step| match step {
            0 => scene.ran("a"),
            1 => scene.ran("b"),
            2 => scene.called("Bash", json!({"command": "a"}), ToolStatus::Error),
            _ => scene.loaded("s"),
        });
        let wanted = |input| ToolMatch { require_success, ..matching(input) };
        for check in [
            calls(wanted("a"), Count { min, max: spread.map(|spread| min + spread) }),
            order(wanted("a"), wanted("b")),
            check(Rule::SkillTriggered { skill: "s".into(), expected: require_success }),
        ] {
            let check = Check { stop_early: Some(StopEarly { on_pass: true, decide_within }), ..check };
            let score = whole.grade(check.clone()).score();
            for length in 0..=steps.len() {
                let cut = Scene { transcript: prefix(&whole.transcript, length), ..Scene::new() }.ended(Ending::Decided);
                let decided = live(&check, &cut.transcript);
                prop_assert_eq!(cut.grade(check.clone()).score(), decided.and(score));
                prop_assert!(decided.is_none() || decided == score.map(|score| score >= check.pass_threshold));
            }
        }
    }

    #[test]
    fn presence_and_absence_are_opposites_on_any_arguments(argv in prop::collection::vec("[-=fé5.]{0,4}", 0..5)) {
        let holds = |test| {
            let flags = vec![FlagMatch { names: strings(&["f"]), test }];
            argv_matches(&ArgvMatch { flags, value_flags: strings(&["é"]), ..ArgvMatch::default() }, &argv)
        };
        prop_assert_ne!(holds(FlagTest::Present), holds(FlagTest::Absent));
    }

    #[test]
    fn any_part_of_a_reply_is_found_in_it(before in "(\\PC|\n){0,50}", part in "\\PC{0,5}", after in "(\\PC|\n){0,50}") {
        let scene = Scene::new().replied(&format!("{before}{part}{after}"));
        let rule = Text { target: Target::Reply, includes: vec![part], excludes: Vec::new(), patterns: Vec::new() };
        prop_assert_eq!(scene.grade(check(Rule::Text(Box::new(rule)))).score(), Some(1.0));
    }
}
