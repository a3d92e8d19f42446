use skilltrial_core::rule::{Classification, Count, FileKind, Files, Target, Text};
use skilltrial_core::{Cause, Change, Check, Ending, Pattern, Rule};

use crate::support::*;

fn files(path: &str, kind: FileKind, count: Count) -> Check {
    check(Rule::Files(Box::new(Files {
        path: path.into(),
        kind,
        count,
    })))
}

fn exists(path: &str) -> Check {
    files(path, FileKind::Any, Count::SOME)
}

fn text(
    target: Target,
    includes: &[&str],
    excludes: &[&str],
    patterns: &[(Pattern, Count)],
) -> Check {
    let (includes, excludes) = (strings(includes), strings(excludes));
    check(Rule::Text(Box::new(Text {
        target,
        includes,
        excludes,
        patterns: patterns.to_vec(),
    })))
}

fn file(path: &str) -> Target {
    Target::File(path.into())
}

fn classified(expected: &str, case_sensitive: bool) -> Check {
    let allowed = strings(&["Bug", "Feature"]);
    let rule = Classification {
        path: "label.txt".into(),
        expected: expected.into(),
        allowed,
        case_sensitive,
    };
    check(Rule::Classification(Box::new(rule)))
}

#[test]
fn paths_match_literally_and_then_as_globs() {
    let scene = Scene::new()
        .wrote("app/[id].tsx", "")
        .wrote("app/i.tsx", "")
        .wrote("a.md", "");
    assert_scored(
        scene.grade(exists("app/[id].tsx")),
        1.0,
        "found app/[id].tsx",
    );
    assert_scored(scene.grade(exists("./app/")), 1.0, "found app");
    assert_scored(scene.grade(exists("**/*.{md,txt}")), 1.0, "found a.md");
    assert_scored(scene.grade(exists("*.tsx")), 0.0, "nothing matches *.tsx");
    assert_scored(scene.grade(exists("ap*")), 0.0, "nothing matches");
    assert_scored(scene.grade(exists("a[b")), 0.0, "a[b does not exist");
}

#[test]
fn globs_pass_over_clutter_unless_they_name_it() {
    let scene = Scene::new()
        .given("node_modules/x/a.js", "")
        .given(".claude/skills/s/b.js", "")
        .wrote("dist/c.js", "");
    assert_scored(scene.grade(exists("**/*.js")), 0.0, "nothing matches");
    assert_scored(scene.grade(exists("dist/*.js")), 1.0, "dist/c.js");
    assert_scored(
        scene.wrote("lib.so", "").grade(exists("*.so")),
        1.0,
        "lib.so",
    );
}

#[test]
fn folders_created_files_and_counts() {
    let scene = Scene::new()
        .given("in/old.csv", "")
        .changed("in/old.csv", Change::Modified)
        .wrote("new.csv", "");
    assert_scored(
        scene.grade(files("i*", FileKind::Folder, Count::SOME)),
        1.0,
        "found in",
    );
    assert_scored(
        scene.grade(files("new.csv", FileKind::Folder, Count::SOME)),
        0.0,
        "not a folder",
    );
    assert_scored(
        scene.grade(files("in/*.csv", FileKind::Created, Count::SOME)),
        0.0,
        "created no file",
    );
    assert_scored(
        scene.grade(files("**/*.csv", FileKind::Created, Count::NONE)),
        0.0,
        "found new.csv (wanted none)",
    );
    assert_scored(
        scene.grade(files(
            "**/*.csv",
            FileKind::Any,
            Count {
                min: 0,
                max: Some(1),
            },
        )),
        0.0,
        "at most 1",
    );
    assert_scored(
        scene.grade(files("*.tmp", FileKind::Any, Count::NONE)),
        1.0,
        "nothing matches",
    );
}

#[test]
fn nothing_outside_the_workspace_is_read() {
    let outside = Scene::new().given("answer.txt", "42");
    let outside = outside.workspace.path().display();
    let script = format!(
        "ln -s {outside}/answer.txt out.txt; ln -s {outside} door; ln -s real.txt in.txt; mkfifo pipe"
    );
    let scene = Scene::new().wrote("real.txt", "42").prepared_by(&script);
    let has_answer = |path| scene.grade(text(file(path), &["42"], &[], &[]));
    assert_scored(has_answer("in.txt"), 1.0, "42");
    assert_scored(has_answer("out.txt"), 0.0, "leads out of the workspace");
    assert_scored(
        has_answer("door/answer.txt"),
        0.0,
        "leads out of the workspace",
    );
    assert_scored(has_answer("**/answer.txt"), 0.0, "nothing matches");
    assert_scored(has_answer("pipe"), 0.0, "not a regular file");
    assert_unmeasured(
        has_answer("../answer.txt"),
        Cause::CheckBroken,
        "outside the workspace",
    );
    assert_unmeasured(
        scene.grade(exists(&format!("{outside}/answer.txt"))),
        Cause::CheckBroken,
        "outside",
    );
}

#[test]
fn a_file_too_large_to_read_is_not_graded_on_its_start() {
    let scene = Scene::new().wrote("big.txt", vec![b'a'; (32 << 20) + 1]);
    assert_unmeasured(
        scene.grade(text(file("big.txt"), &[], &["z"], &[])),
        Cause::CheckBroken,
        "32 MiB",
    );
}

#[test]
fn each_group_of_a_text_check_counts_equally() {
    let scene = Scene::new().wrote("a.txt", "alpha\r\ndo not use beta here\r\n");
    let patterns = [(pattern("(?m)^alpha$"), Count::SOME)];
    let check = || {
        text(
            file("a.txt"),
            &["alpha", "Alpha", "gamma", "use"],
            &["beta"],
            &patterns,
        )
    };
    assert_scored(
        scene.grade(check()),
        (0.5 + 0.0 + 1.0) / 3.0,
        r#"a.txt: lacks "Alpha"; lacks "gamma""#,
    );
    assert_scored(
        scene.grade(check()),
        0.5,
        r#"forbidden "beta" on line 2, in "do not use beta here""#,
    );
    assert_scored(
        scene.grade(text(file("a.txt"), &[], &[], &[])),
        1.0,
        "exists",
    );
}

#[test]
fn a_text_check_needs_exactly_one_readable_file() {
    let scene = Scene::new()
        .wrote("a.txt", "one")
        .wrote("b.txt", "two")
        .wrote("c.txt", b"\xff");
    let forbids = |target| scene.grade(text(target, &[], &["three"], &[]));
    assert_scored(forbids(file("none.txt")), 0.0, "does not exist");
    assert_scored(forbids(file("*.txt")), 0.0, "matches 3");
    assert_scored(forbids(file("c.txt")), 0.0, "not UTF-8");
    assert_scored(
        forbids(Target::AnyFile("*.md".into())),
        0.0,
        "nothing matches",
    );
    assert_scored(
        scene.grade(text(
            Target::AnyFile("*.txt".into()),
            &["one\ntwo"],
            &[],
            &[],
        )),
        1.0,
        "a.txt, b.txt",
    );
}

#[test]
fn patterns_count_matches_in_the_reply_the_trace_and_the_created_paths() {
    let scene = Scene::new()
        .ran("make")
        .wrote("out/a.pdf", "")
        .replied("1, 2 and 3");
    let matches = |target, text_pattern, count| {
        scene.grade(text(target, &[], &[], &[(pattern(text_pattern), count)]))
    };
    assert_scored(
        matches(
            Target::Reply,
            r"\d",
            Count {
                min: 3,
                max: Some(3),
            },
        ),
        1.0,
        "found 3, wanted exactly 3",
    );
    assert_scored(
        matches(
            Target::Reply,
            r"\d",
            Count {
                min: 1,
                max: Some(1),
            },
        ),
        0.0,
        "found 2 or more",
    );
    assert_scored(matches(Target::Reply, "and", Count::NONE), 0.0, "must not");
    assert_scored(
        matches(
            Target::Trace,
            r#""name":"Bash","input":\{"command":"make"\}"#,
            Count::SOME,
        ),
        1.0,
        "line 1",
    );
    assert_scored(
        matches(Target::Trace, "tax form", Count::SOME),
        0.0,
        "does not match",
    );
    assert_scored(
        matches(Target::CreatedFiles, r"\.pdf$", Count::SOME),
        1.0,
        "out/a.pdf",
    );
}

#[test]
fn a_pattern_that_gives_up_is_not_a_mismatch() {
    let (pattern, reply) = runaway();
    let outcome = Scene::new().replied(&reply).grade(text(
        Target::Reply,
        &[],
        &[],
        &[(pattern, Count::NONE)],
    ));
    assert_unmeasured(outcome, Cause::CheckBroken, "backtracks");
}

#[test]
fn an_unfinished_trial_decides_nothing_about_its_files() {
    for ending in [Ending::Decided, Ending::WindowClosed, Ending::TimedOut] {
        let scene = Scene::new().wrote("label.txt", "Bug").ended(ending);
        for check in [
            exists("label.txt"),
            text(Target::Reply, &[], &["sorry"], &[]),
            classified("Bug", false),
        ] {
            assert_unmeasured(scene.grade(check), Cause::CutShort, "finished");
        }
    }
    assert_scored(
        Scene::new().ended(Ending::LimitReached).grade(exists("a")),
        0.0,
        "does not exist",
    );
}

#[test]
fn a_classification_reports_the_label_it_saw() {
    let graded = |content: &str, case_sensitive| {
        Scene::new()
            .wrote("label.txt", content)
            .grade(classified("Bug", case_sensitive))
    };
    assert_scored(graded("\u{feff} bug\n", false), 1.0, "bug");
    assert_scored(graded("feature", false), 0.0, r#"expected "Bug""#);
    assert_eq!(label(graded("feature", false)).unwrap(), "Feature");
    assert_eq!(label(graded("bug", true)).unwrap(), "(other)");
    assert_eq!(label(graded(" \n", false)).unwrap(), "(none)");
    assert_eq!(
        label(Scene::new().grade(classified("Bug", false))).unwrap(),
        "(none)"
    );
    let gone = Scene::new();
    std::fs::remove_dir(gone.workspace.path()).unwrap();
    assert_unmeasured(
        gone.grade(classified("Bug", false)),
        Cause::CheckBroken,
        "cannot be opened",
    );
}
