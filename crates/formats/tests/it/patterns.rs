//! The expected results are those of Python's `re.search` and JavaScript's `RegExp.test`.

use serde_json::json;
use skilltrial_core::{Pattern, Rule};
use skilltrial_formats::ReadResult;

use crate::support::*;

fn only_pattern(project: &ReadResult) -> Option<Pattern> {
    match &project.suites[0].cases[0].checks[0].rule {
        Rule::Text(text) => Some(text.patterns[0].0.clone()),
        _ => {
            assert!(
                project
                    .problems
                    .iter()
                    .any(|problem| problem.code.name() == "bad-pattern"),
                "{:?}",
                project.problems
            );
            None
        }
    }
}

pub fn python(repo: &Repo, pattern: &str, flags: u32) -> Option<Pattern> {
    let criterion = json!({"type": "reply_matches_regex", "pattern": pattern, "flags": flags});
    let task = json!({"task_id": "t", "initial_prompt": "p", "success_criteria": [criterion]});
    only_pattern(&repo.file("task.json", task.to_string()))
}

pub fn javascript(repo: &Repo, pattern: &str, flags: &str) -> Option<Pattern> {
    let grader = json!({"name": "g", "type": "regex", "pattern": pattern, "flags": flags});
    only_pattern(&repo.file(
        "evals/c/case.yaml",
        json!({"execution": {"prompt": "p"}, "graders": [grader]}).to_string(),
    ))
}

#[test]
fn python_patterns_behave_as_in_python() {
    let repo = Repo::with_skill();
    for (pattern, flags, matching, other) in [
        (r"^a$", 0, "a\n", "a\n\n"),
        (r"(a$)\n", 0, "a\n", "a\nb"),
        (r"a\Z", 0, "a", "a\n"),
        (r"^b$", 8, "a\nb\nc", "ab"),
        (r"(?m:^b)|^c", 0, "a\nb", "a\nc"),
        (r"a.b", 16, "a\nb", "ab"),
        (r"(?i)é(?-i:a)", 0, "Éa", "ÉA"),
        ("a b [ ] # remark\n c", 64, "ab c", "a b c"),
        (r"\<a\>", 0, "<a>", "a"),
        (r"^[[]][]a&&~~-]+$", 0, "[]]&~-", "[]b"),
        (r"^a{,2}b{c}$", 0, "aab{c}", "aaab{c}"),
        (r"(?P<q>['x])(y)(?P=q)\2", 0, "xyxy", "xy'y"),
        (r"(?<!un)do(?!ne)", 0, "do it", "undo done"),
        (r"^(<)?a(?(1)>)$", 0, "<a>", "<a"),
        (r"^\w+$", 0, "naïve", "a b"),
        (r"(?a)\bve\b", 0, "naïve", "nave"),
        (r"\101\x42\u0043(?#remark)", 0, "ABC", "abc"),
        (r"^\w{1,300}$", 0, "a", ""),
    ] {
        let compiled = python(&repo, pattern, flags).expect(pattern);
        assert!(compiled.find(matching).unwrap().is_some(), "{pattern}");
        assert_eq!(compiled.find(other), Ok(None), "{pattern}");
    }
    for refused in [
        "(a", "a)", "[a", "*a", "a**", "[z-a]", r"[\w-a]", r"\p{L}", r"\1", "(?<n>a)", "a{3,1}",
        "\\",
    ] {
        assert!(python(&repo, refused, 0).is_none(), "{refused}");
    }
}

#[test]
fn javascript_patterns_behave_as_in_javascript() {
    let repo = Repo::with_skill();
    for (pattern, flags, matching, other) in [
        (r"a$", "", "a", "a\n"),
        (r"^b$", "m", "a\r\nb\r\n", "ab"),
        (r"a.b", "", "a-b", "a\rb"),
        (r"a[^]b", "gi", "A\nB", "ab"),
        (r"^\w+\d$", "", "a1", "é1"),
        (r"\bve", "", "naïve", "nave"),
        (r"^[\w-.]+$", "", "a-.", "a,"),
        (r"(?<q>x)\k<q>", "", "xx", "x"),
        (r"\A\/\p{L}", "", "A/p{L}", "/a"),
        (r"\p{Lu}\u{1F600}\ud83d\ude00", "u", "É😀😀", "é😀😀"),
        (r"a{,2}", "", "a{,2}", "aa"),
        (r"b|c", "y", "c", "ac"),
    ] {
        let compiled = javascript(&repo, pattern, flags).expect(pattern);
        assert!(compiled.find(matching).unwrap().is_some(), "{pattern}");
        assert_eq!(compiled.find(other), Ok(None), "{pattern}");
    }
    for refused in ["(?i)a", "(?P<n>a)", "a++"] {
        assert!(javascript(&repo, refused, "").is_none(), "{refused}");
    }
}

#[test]
fn look_around_does_not_give_up_on_a_long_file() {
    let pattern = python(&Repo::with_skill(), r"(?<!x)(?=a)\w\b!", 0).unwrap();
    assert_eq!(pattern.find(&"a".repeat(1_100_000)), Ok(None));
}
