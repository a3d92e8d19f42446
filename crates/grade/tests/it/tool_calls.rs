use serde_json::json;
use skilltrial_core::rule::{Count, InputView, Quantity, ToolCalls, ToolMatch, ToolOrder};
use skilltrial_core::{Cause, Check, Ending, Rule, StopEarly, ToolStatus};
use skilltrial_grade::live;

use crate::support::*;

pub fn matching(input: &str) -> ToolMatch {
    ToolMatch {
        input: Some(pattern(input)),
        view: InputView::CommandLine,
        ..ToolMatch::default()
    }
}

pub fn calls(calls: ToolMatch, count: Count) -> Check {
    check(Rule::ToolCalls(Box::new(ToolCalls {
        calls,
        count,
        partial_credit: true,
    })))
}

pub fn order(before: ToolMatch, after: ToolMatch) -> Check {
    check(Rule::ToolOrder(Box::new(ToolOrder { before, after })))
}

#[test]
fn calls_are_counted_against_their_range() {
    let scene = Scene::new().ran("make all").called(
        "Bash",
        json!({"command": "make test"}),
        ToolStatus::Error,
    );
    let graded = |wanted, min, max| scene.grade(calls(wanted, Count { min, max }));
    assert_scored(
        graded(matching("make"), 2, None),
        1.0,
        "found 2, wanted at least 2; first Bash `make all` in turn 1",
    );
    assert_scored(graded(matching("make"), 4, None), 0.5, "found 2");
    assert_scored(graded(matching("make"), 4, Some(5)), 0.0, "wanted 4 to 5");
    assert_scored(graded(matching("make"), 0, Some(0)), 0.0, "wanted none");
    assert_scored(graded(matching("rm"), 0, None), 1.0, "found 0");
    assert_scored(
        graded(
            ToolMatch {
                require_success: true,
                ..matching("test")
            },
            1,
            None,
        ),
        0.0,
        "successful",
    );
    assert_scored(
        graded(
            ToolMatch {
                exclude: Some(pattern("all")),
                ..matching("make")
            },
            1,
            Some(1),
        ),
        1.0,
        "make test",
    );
    assert_scored(
        graded(
            ToolMatch {
                tool: Some("Read".into()),
                ..matching("make")
            },
            1,
            None,
        ),
        0.0,
        "Read call",
    );
    let strict = ToolCalls {
        calls: matching("make"),
        count: Count { min: 4, max: None },
        partial_credit: false,
    };
    assert_scored(
        scene.grade(check(Rule::ToolCalls(Box::new(strict)))),
        0.0,
        "found 2",
    );
}

#[test]
fn patterns_see_the_input_as_their_own_tool_printed_it() {
    let scene = Scene::new()
        .ran(r#"/bin/bash -lc "git  commit -m 'a b'""#)
        .called(
            "Write",
            json!({"file_path": "é😀.txt", "lines": [1, 2]}),
            ToolStatus::Ok,
        );
    let found = |input, view| {
        scene
            .grade(calls(
                ToolMatch {
                    view,
                    ..matching(input)
                },
                Count::SOME,
            ))
            .score()
    };
    assert_eq!(
        found("^git commit -m a b$", InputView::CommandLine),
        Some(1.0)
    );
    assert_eq!(
        found("^/bin/bash -lc \"", InputView::CommandLine),
        Some(1.0)
    );
    assert_eq!(
        found(
            r#""file_path": "\\u00e9\\ud83d\\ude00.txt", "lines": \[1, 2\]"#,
            InputView::CommandLine
        ),
        Some(1.0)
    );
    assert_eq!(
        found(
            r#""file_path":"é😀.txt","lines":\[1,2\]"#,
            InputView::CompactJson
        ),
        Some(1.0)
    );
    assert_eq!(found("^git", InputView::CompactJson), Some(0.0));
}

#[test]
fn part_of_a_transcript_decides_only_what_more_calls_cannot_change() {
    let scene = Scene::new().ran("make").ended(Ending::Decided);
    for (input, count, decided) in [
        ("make", Count::SOME, Some(true)),
        ("make", Count::NONE, Some(false)),
        (
            "make",
            Count {
                min: 1,
                max: Some(1),
            },
            None,
        ),
        ("make", Count { min: 2, max: None }, None),
        ("rm", Count::NONE, None),
    ] {
        let check = calls(matching(input), count);
        assert_eq!(live(&check, &scene.transcript), decided);
        match decided {
            Some(held) => assert_scored(scene.grade(check), f64::from(u8::from(held)), "found 1"),
            None => assert_unmeasured(scene.grade(check), Cause::CutShort, "ended"),
        }
    }
    let stop_early = Some(StopEarly {
        on_pass: false,
        decide_within: Some(1),
    });
    let hurried = Check {
        stop_early,
        ..calls(matching("test"), Count::SOME)
    };
    assert_eq!(live(&hurried, &scene.transcript), Some(false));
    assert_scored(scene.grade(hurried), 0.0, "within 1 tool call");
}

#[test]
fn order_compares_the_first_of_each() {
    let scene = Scene::new().ran("lint").ran("commit").ran("lint");
    let graded = |before, after| scene.grade(order(matching(before), matching(after)));
    assert_scored(
        graded("lint", "commit"),
        1.0,
        "came before Bash `commit` in turn 2",
    );
    assert_scored(graded("commit", "lint"), 0.0, "did not come before");
    assert_scored(graded("lint", "lint"), 0.0, "did not come before");
    assert_scored(
        graded("test", "commit"),
        0.0,
        "no tool call matching /test/ came before",
    );
    assert_scored(graded("lint", "push"), 0.0, "there was no");
    let cut = scene.ended(Ending::TimedOut);
    assert_scored(
        cut.grade(order(matching("lint"), matching("commit"))),
        1.0,
        "came before",
    );
    assert_unmeasured(
        cut.grade(order(matching("lint"), matching("push"))),
        Cause::CutShort,
        "time ran out",
    );
}

#[test]
fn a_pattern_that_gives_up_decides_nothing() {
    let (pattern, command) = runaway();
    let scene = Scene::new().ran(&command);
    let wanted = || ToolMatch {
        input: Some(pattern.clone()),
        ..matching("")
    };
    assert_unmeasured(
        scene.grade(calls(wanted(), Count::NONE)),
        Cause::CheckBroken,
        "backtracks",
    );
    assert_unmeasured(
        scene.grade(order(wanted(), matching("a"))),
        Cause::CheckBroken,
        "backtracks",
    );
}

#[test]
fn efficiency_falls_with_extra_calls_and_is_nothing_without_any() {
    let efficiency = |expected_calls| check(Rule::Efficiency { expected_calls });
    let scene = Scene::new().ran("a").ran("b").ran("c").ran("d");
    assert_scored(scene.grade(efficiency(5)), 1.0, "4 tool calls");
    assert_scored(scene.grade(efficiency(3)), 0.75, "against 3 expected");
    assert_scored(Scene::new().grade(efficiency(3)), 0.0, "0 tool calls");
    assert_unmeasured(
        scene.ended(Ending::Decided).grade(efficiency(5)),
        Cause::CutShort,
        "ended",
    );
}

#[test]
fn an_mcp_tool_is_also_known_by_its_server_and_a_dash() {
    let scene = Scene::new().called(
        "mcp__books__find_invoice",
        json!({"id": "INV-7"}),
        ToolStatus::Ok,
    );
    let graded = |name, id| {
        let wanted = ToolMatch {
            name: Some(pattern(name)),
            arguments: vec![("id".to_owned(), pattern(id))],
            ..ToolMatch::default()
        };
        scene.grade(calls(wanted, Count::SOME))
    };
    assert_scored(graded("^books-find_invoice$", "^INV"), 1.0, "found 1");
    assert_scored(graded("^mail-find_invoice$", "^INV"), 0.0, "found 0");
    assert_scored(graded("find_invoice", "8"), 0.0, "with id /8/");
}

#[test]
fn a_ceiling_scores_less_the_further_it_is_passed() {
    let scene = Scene::new().ran("a").ran("b").ran("c");
    let quantity = Quantity::ToolCalls;
    for (max, score) in [(3, 1.0), (2, 0.5), (1, 0.0), (0, 0.0)] {
        assert_scored(
            scene.grade(check(Rule::AtMost { quantity, max })),
            score,
            "tool calls: 3",
        );
    }
}
