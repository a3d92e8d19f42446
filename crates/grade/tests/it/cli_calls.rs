use skilltrial_core::rule::{ArgvMatch, CliCalled, Count, FlagMatch, FlagTest};
use skilltrial_core::{Cause, Check, FakeCli, Rule};
use skilltrial_grade::argv_matches;

use crate::support::*;

fn words(line: &str) -> Vec<String> {
    line.split_whitespace().map(Into::into).collect()
}

fn verb(verb: &str) -> ArgvMatch {
    ArgvMatch {
        verbs: vec![words(verb)],
        ..ArgvMatch::default()
    }
}

fn flag(names: &str, test: FlagTest) -> ArgvMatch {
    ArgvMatch {
        flags: vec![FlagMatch {
            names: words(names),
            test,
        }],
        ..ArgvMatch::default()
    }
}

fn called(argv: ArgvMatch, count: Count) -> Check {
    check(Rule::CliCalled(Box::new(CliCalled {
        log: FakeCli::LOG.into(),
        tool: Some("gh".into()),
        argv,
        count,
    })))
}

#[track_caller]
fn assert_matches(wanted: &ArgvMatch, matching: &[&str], others: &[&str]) {
    for line in matching.iter().chain(others) {
        assert_eq!(
            argv_matches(wanted, &words(line)),
            matching.contains(line),
            "{line}"
        );
    }
}

#[test]
fn verbs_and_positionals_start_the_words() {
    assert_matches(
        &verb("pr list"),
        &["pr list x", "--all pr --n=1 list"],
        &["pr", "x pr list", "--repo x pr list"],
    );
    let either = ArgvMatch {
        verbs: vec![words("rm"), words("delete")],
        positional: words("-5"),
        ..verb("")
    };
    assert_matches(
        &either,
        &["rm -5", "delete -f -5 more"],
        &["rm 5", "list -5"],
    );
    let valued = ArgvMatch {
        value_flags: words("output"),
        ignore_flags: words("output"),
        ..verb("get")
    };
    assert_matches(
        &valued,
        &["--output json get", "--output=json get"],
        &["--output get"],
    );
    assert_matches(
        &ArgvMatch {
            positional: words("--x"),
            ..verb("rm")
        },
        &["rm -- --x"],
        &["rm --x"],
    );
}

#[test]
fn flags_are_tested_under_any_alias() {
    let state = flag("state s", FlagTest::AnyOf(words("open all")));
    assert_matches(
        &state,
        &[
            "--state open",
            "--state=all",
            "-s open",
            "-vs open",
            "-s x -s all",
        ],
        &["--state closed", "--state", "open"],
    );
    assert_matches(
        &flag("force f", FlagTest::Present),
        &["--force", "-rf x", "--force=1"],
        &["--forced", "-- -f", "-r"],
    );
    assert_matches(&flag("force f", FlagTest::Absent), &["rm x"], &["rm -fr x"]);
    assert_matches(
        &flag("body", FlagTest::Contains("fix".into())),
        &["--body a=fix"],
        &["--body x fix"],
    );
    assert_matches(
        &flag("n", FlagTest::Matches(pattern(r"^-?\d$"))),
        &["-n 5", "-n -5", "-n5"],
        &["-n 55"],
    );
}

#[test]
fn recorded_calls_are_counted() {
    let log =
        "{\"tool\":\"gh\",\"argv\":[\"pr\",\"list\"]}\n\n{\"tool\":\"az\",\"argv\":[\"login\"]}\n";
    let scene = Scene::new().given(FakeCli::LOG, log);
    assert_scored(
        scene.grade(called(verb("pr"), Count::SOME)),
        1.0,
        r#"first "gh pr list""#,
    );
    assert_scored(
        scene.grade(called(verb("pr"), Count::NONE)),
        0.0,
        "found 1, wanted none",
    );
    assert_scored(
        scene.grade(called(verb("login"), Count::SOME)),
        0.0,
        r#"was "az login""#,
    );
    assert_scored(
        Scene::new()
            .given(FakeCli::LOG, "")
            .grade(called(verb("pr"), Count::NONE)),
        1.0,
        "no call",
    );
}

#[test]
fn a_log_that_is_gone_or_damaged_proves_no_absence() {
    let never = || called(verb("delete"), Count::NONE);
    assert_scored(Scene::new().grade(never()), 0.0, "does not exist");
    assert_scored(
        Scene::new()
            .given(FakeCli::LOG, "{\"tool\":\"gh\",\"ar")
            .grade(never()),
        0.0,
        "line 1",
    );
    let (pattern, value) = runaway();
    let scene = Scene::new().given(
        FakeCli::LOG,
        format!(r#"{{"tool":"gh","argv":["--x","{value}"]}}"#),
    );
    let outcome = scene.grade(called(flag("x", FlagTest::Matches(pattern)), Count::NONE));
    assert_unmeasured(outcome, Cause::CheckBroken, "backtracks");
}
