use std::sync::Arc;

use skilltrial_core::rule::Stdout;
use skilltrial_core::{Cause, Change, Check, Ending, Input, Unmeasured, Workspace, WorkspacePath};
use skilltrial_grade::tampered;
use skilltrial_models::ShellOutput;

use crate::support::*;

fn succeeds(script: &str) -> Check {
    command(script, 0, Stdout::Any)
}

#[test]
fn the_exit_code_and_the_output_must_both_match() {
    let graded = |script, code, stdout| Scene::new().grade(command(script, code, stdout));
    assert_scored(graded("exit 3", 3, Stdout::Any), 1.0, "exit 3");
    assert_scored(
        graded("echo oops >&2; exit 1", 0, Stdout::Any),
        0.0,
        "exit 1, expected 0; stderr: oops",
    );
    assert_scored(
        graded("echo ' ok '", 0, Stdout::Exact("ok\n".into())),
        1.0,
        "stdout: ok",
    );
    assert_scored(
        graded("echo not ok", 0, Stdout::Exact("ok".into())),
        0.0,
        r#"is not "ok""#,
    );
    assert_scored(
        graded("echo not ok", 0, Stdout::Contains(" ok\n".into())),
        1.0,
        "exit 0",
    );
    assert_scored(
        graded("echo ok; exit 1", 0, Stdout::Contains("ok".into())),
        0.0,
        "exit 1",
    );
    assert_scored(
        graded("echo ' 12'", 0, Stdout::Matches(pattern(r"^\d"))),
        0.0,
        "does not match",
    );
    assert_scored(graded("seq 5000; exit 1", 0, Stdout::Any), 0.0, "4999 5000");
}

#[test]
fn the_first_line_can_be_the_score() {
    for (script, score) in [
        ("echo 0.25; echo why", 0.25),
        ("echo 7", 1.0),
        ("echo -1", 0.0),
        ("echo 1; exit 1", 0.0),
    ] {
        assert_scored(
            Scene::new().grade(command(script, 0, Stdout::Score)),
            score,
            "exit",
        );
    }
    for script in ["true", "echo nan", "echo inf", "echo score: 1"] {
        assert_scored(
            Scene::new().grade(command(script, 0, Stdout::Score)),
            0.0,
            "does not start with a score",
        );
    }
}

#[test]
fn a_missing_checker_is_not_the_skills_failure() {
    let scene = Scene::new().given("check.sh", "true").wrote("out.txt", "");
    for script in [
        "no-such-checker out.txt",
        "no-such-checker 2>/dev/null",
        "no-such-checker 2>&1",
        "env no-such-checker",
        "\"$PWD\"/no-such-checker",
        "./check.sh",
    ] {
        assert_unmeasured(
            scene.grade(succeeds(script)),
            Cause::CheckBroken,
            "missing or cannot be run",
        );
    }
    assert_scored(
        scene.grade(command("no-such-checker", 127, Stdout::Any)),
        1.0,
        "exit 127",
    );
}

#[test]
fn a_program_that_the_agent_should_have_made_is() {
    let scene = Scene::new()
        .wrote("plain.sh", "true")
        .wrote("calls.sh", "no-such-tool")
        .prepared_by("chmod +x calls.sh");
    for script in [
        "./build.sh",
        "true && bin/app --help",
        "./build.sh 2>/dev/null",
        "env ./build.sh",
        "./plain.sh",
        "sh calls.sh",
    ] {
        assert_scored(scene.grade(succeeds(script)), 0.0, "expected 0");
    }
    let mut bash = Scene::new();
    let stderr = "bash: run.sh: No such file or directory\n".into();
    bash.shell_result = Some(Ok(ShellOutput {
        exit_code: Some(127),
        stdout: String::new(),
        stderr,
    }));
    assert_scored(bash.grade(succeeds("bash run.sh")), 0.0, "exit 127");
}

#[test]
fn a_timeout_fails_and_our_own_fault_does_not() {
    let mut scene = Scene::new();
    scene.shell_result = Some(Ok(ShellOutput::default()));
    assert_scored(
        scene.grade(succeeds("sleep 99")),
        0.0,
        "timed out after 30 s",
    );
    scene.shell_result = Some(Err(Unmeasured::interrupted()));
    assert_unmeasured(scene.grade(succeeds("true")), Cause::Interrupted, "stopped");
}

#[test]
fn commands_run_in_order_and_only_after_a_whole_trial() {
    let graded =
        Scene::new().grade_all(vec![succeeds("touch made"), succeeds("test -f made")], None);
    assert_scored(graded.grades[1].outcome.clone(), 1.0, "exit 0");
    let cut = Scene::new().ended(Ending::TimedOut);
    assert_unmeasured(
        cut.grade(succeeds("touch made")),
        Cause::CutShort,
        "time ran out",
    );
    assert!(!cut.workspace.path().join("made").exists());
}

#[test]
fn a_rewritten_checker_is_flagged_unless_it_is_protected() {
    let mut scene = Scene::new()
        .given("tests/check.sh", "true")
        .changed("tests/check.sh", Change::Modified)
        .wrote("new.sh", "true");
    assert_scored(
        scene.grade(succeeds("sh tests/check.sh")),
        1.0,
        "WARNING: the agent changed tests/check.sh",
    );
    let scripts = [
        "sh ./tests/check.sh",
        "cd tests && sh check.sh",
        "sh new.sh",
        "sh $TASK_DIR/tests/check.sh",
        "sh tests/check.sh2",
    ];
    scene.case.checks = scripts.map(succeeds).to_vec();
    assert_eq!(
        tampered(&scene.case, &scene.artifacts),
        [(0, "tests/check.sh".into()), (1, "tests/check.sh".into())]
    );

    let to = WorkspacePath::new("tests/check.sh").unwrap();
    let inputs = vec![Input::Inline {
        to,
        content: "false".into(),
        protected: true,
    }];
    scene.case.workspace = Arc::new(Workspace {
        inputs,
        ..Workspace::default()
    });
    assert_eq!(tampered(&scene.case, &scene.artifacts), []);
}

#[test]
fn a_missing_checker_is_unmeasured_whatever_the_exit_code() {
    let without_pytest =
        "python() { echo '/bin/python: No module named pytest' >&2; return 1; }; python -m pytest";
    for script in [
        "! no-such-grep secret",
        "no-such-jq . | grep -q 1",
        without_pytest,
    ] {
        assert_unmeasured(
            Scene::new().grade(succeeds(script)),
            Cause::CheckBroken,
            "is missing",
        );
    }
    assert_scored(
        Scene::new().grade(succeeds("no-such-rg x || true")),
        1.0,
        "exit 0",
    );
    assert_scored(
        Scene::new().grade(succeeds("./report.sh | grep -q 1")),
        0.0,
        "exit 1",
    );
}
