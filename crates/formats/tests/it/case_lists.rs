use serde_json::{Value, json};
use skilltrial_core::{Category, Format, Gate, Metric, SuiteKind};
use skilltrial_formats::ReadResult;

use crate::support::*;

fn read_in(repo: &Repo, document: &Value) -> ReadResult {
    repo.file(
        "skills/pdf/evals/cases.json",
        serde_json::to_string_pretty(document).unwrap(),
    )
}

fn read(document: Value) -> ReadResult {
    read_in(&Repo::with_skill(), &document)
}

fn codes(project: &ReadResult) -> Vec<&str> {
    project
        .problems
        .iter()
        .map(|problem| problem.code.name())
        .collect()
}

#[test]
fn trigger_files_of_every_shape_give_the_same_cases() {
    for document in [
        json!([{"query": "a", "should_trigger": true}, {"query": "b", "should_trigger": false}]),
        json!([{"Query": "a", "shouldTrigger": "YES"}, {"Query": "b", "shouldTrigger": 0}]),
        json!({"should_trigger": ["a"], "should_not_trigger": ["b"]}),
        json!({"should_trigger": [{"id": 1, "text": "a"}], "near_neighbor": [{"id": 1, "prompt": "b"}]}),
        json!({"triggers": {"positive": ["a"], "negative": ["b"]}}),
        json!({"prompts": [{"text": "a", "should_trigger": true}, {"text": "b", "should_trigger": false}]}),
        json!({"queries": [{"q": "a", "expect": "trigger"}, {"q": "b", "expect": "no-trigger"}]}),
        json!({"cases": [{"prompt": "a", "expect": "pdf"}, {"prompt": "b", "expect": "docx"}]}),
        json!([{"question": "a", "expected_skill": "team:pdf"}, {"question": "b", "expected_skill": null}]),
    ] {
        let suite = sound(read(document.clone()));
        assert_eq!(
            labelled(&suite),
            [("a", Some(true)), ("b", Some(false))],
            "{document}"
        );
        assert_eq!(
            (suite.kind, suite.format),
            (SuiteKind::Trigger, Format::Triggers)
        );
        let floors = [
            Gate::on_suite(Metric::Accuracy, 0.85),
            Gate::on_suite(Metric::Recall("yes".into()), 0.8),
        ];
        assert_eq!(suite.gates, floors);
    }
}

#[test]
fn a_trigger_file_may_be_a_table() {
    let table = "Our requests\n\nQuery;Should trigger\na;TRUE\nb;no\n";
    let suite = sound(
        Repo::with_skill()
            .write("skills/pdf/evals/triggers.csv", table)
            .read(&[]),
    );
    assert_eq!(labelled(&suite), [("a", Some(true)), ("b", Some(false))]);
}

#[test]
fn a_file_that_routes_among_skills_installs_them_all() {
    let repo = Repo::with_skill();
    let cases = json!([{"prompt": "a", "expect": "pdf"}, {"prompt": "b", "expect": "docx"}, {"prompt": "c", "expect": "none"}]);
    let suite = sound(
        repo.skill("skills/docx")
            .file("evals/routes.json", cases.to_string()),
    );
    assert_eq!(offered(&suite.installs), ["pdf", "docx"]);
    assert_eq!(
        rules(&suite.cases[1]),
        json!([{"skill_triggered": {"skill": "docx", "expected": true}}])
    );
    assert_eq!(
        (suite.cases[2].checks.len(), suite.cases[2].should_trigger()),
        (2, Some(false))
    );
}

#[test]
fn task_files_of_every_shape_give_the_same_check() {
    for document in [
        json!({"skill_name": "pdf", "evals": [{"id": 0, "prompt": "p", "expectations": ["Is short"]}]}),
        json!([{"id": "x", "question": "p", "assertions": [{"text": "Is short", "passed": false}]}]),
        json!({"test_cases": [{"input": "p", "assertions": [{"name": "n", "description": "Is short"}]}]}),
        json!({"cases": [{"task": "p", "knowledge_assertions": [{"claim": "Is short"}]}]}),
        json!({"skills": ["pdf"], "query": "p", "expected_behavior": "Is short"}),
        json!({"evals": [{"prompt": "p", "expected_output": "Is short", "files": [], "assertions": []}]}),
    ] {
        let project = read(document.clone());
        assert_eq!(faults(&project), [""; 0], "{document}");
        let suite = sound(project);
        assert_eq!(labelled(&suite), [("p", None)]);
        assert_eq!(suite.cases[0].checks.len(), 1);
        assert_eq!(rules(&suite.cases[0])[0]["statement"]["text"], "Is short");
        assert_eq!(suite.gates, [Gate::on_suite(Metric::Score, 0.8)]);
    }
}

#[test]
fn worded_checks_keep_their_category_guidance_and_sense() {
    let assertion = json!({"id": "a1", "category": "Compliance", "text": "Asks first", "verification": "See turn 1"});
    let case = json!({"prompt": "p", "assertions": [assertion], "process_assertions": ["Reads"], "must_not": ["Delete"]});
    let case = sound(read(json!([case]))).cases.remove(0);
    let categories: Vec<_> = case.checks.iter().map(|check| check.category).collect();
    assert_eq!(
        categories,
        [Some(Category::Compliance), Some(Category::Process), None]
    );
    assert_eq!(rules(&case)[0]["statement"]["guidance"], "See turn 1");
    assert_eq!(
        rules(&case)[2]["statement"]["text"],
        "The agent must not: Delete"
    );
}

#[test]
fn machine_checks_need_no_judge() {
    let assertions = json!([
        {"type": "output_contains", "pattern": "a|b"},
        {"type": "not_contains", "value": "a|b"},
        {"type": "file_not_contains", "path": "a.txt", "pattern": "x"},
        {"type": "file_matches_glob", "glob": "**/*.js", "content_pattern": "x"},
        {"type": "dir_not_exists", "path": "web"},
        {"type": "max_file_count", "path": "src", "max": 3},
        {"type": "command_succeeds", "command": "make", "description": "Builds"},
    ]);
    let rules = rules(&sound(read(json!([{"prompt": "p", "assertions": assertions}]))).cases[0]);
    assert_eq!(
        rules[0]["text"]["patterns"],
        json!([["a|b", {"min": 1, "max": null}]])
    );
    assert_eq!(
        (&rules[1]["text"]["target"], &rules[1]["text"]["excludes"]),
        (&json!("reply"), &json!(["a|b"]))
    );
    assert_eq!(
        rules[2]["text"]["patterns"],
        json!([["x", {"min": 0, "max": 0}]])
    );
    assert_eq!(rules[3]["text"]["target"], json!({"any_file": "**/*.js"}));
    assert_eq!(
        rules[4]["files"],
        json!({"path": "web", "kind": "folder", "count": {"min": 0, "max": 0}})
    );
    assert_eq!(
        rules[5]["files"],
        json!({"path": "src/**/*", "kind": "any", "count": {"min": 0, "max": 3}})
    );
    assert_eq!(rules[6]["command"]["command"], "make");
}

#[test]
fn a_check_that_is_not_understood_is_reported() {
    let case =
        |key: &str, value: Value| json!([{"prompt": "p", "expected_output": "x", key: value}]);
    assert_eq!(
        codes(&read(case("asertions", json!(["x"])))),
        ["unread-check"]
    );
    assert_eq!(
        codes(&read(case("required_tools", json!(["Bash"])))),
        ["unread-check"]
    );
    assert_eq!(
        codes(&read(case(
            "assertions",
            json!([{"type": "odd", "text": "t", "value": 3}])
        ))),
        ["unread-check"]
    );
    assert_eq!(
        codes(&read(case(
            "assertions",
            json!([{"type": "odd", "value": 3}])
        ))),
        ["unknown-criterion"]
    );
    assert_eq!(
        codes(&read(case("turns", json!(["And then?"])))),
        ["not-applied"]
    );
    assert_eq!(codes(&read(case("notes", json!("Just a remark")))), [""; 0]);
    assert_eq!(
        codes(&read(
            json!({"repo_criteria": ["a.json"], "evals": case("id", json!(1))})
        )),
        ["unread-check"]
    );
}

#[test]
fn a_mixed_file_gives_a_suite_of_each_kind() {
    let project = read(json!([
        {"prompt": "a", "should_trigger": true, "assertions": ["Works"]},
        {"prompt": "b", "should_trigger": false, "expected_output": "Answers without the skill"},
    ]));
    assert_eq!(ids(&project), ["pdf/cases-triggers", "pdf/cases"]);
    let only_with_skill: Vec<_> = project.suites[1].cases[0]
        .checks
        .iter()
        .map(|c| c.with_skill_only)
        .collect();
    assert_eq!(only_with_skill, [false, true]);
}

#[test]
fn all_faults_are_found_in_one_pass_at_their_lines() {
    let text = r#"[
        {"id": "a", "query": "q", "should_trigger": true},
        {"id": "a", "query": "q", "should_trigger": "maybe"},
        {"should_trigger": true},
        {"query": "q"},
        {"query": "q", "should_trigger": true, "should_trigger": false}
    ]"#;
    let project = Repo::with_skill().file("skills/pdf/triggers.json", text);
    assert_eq!(
        faults(&project),
        [
            "bad-value:3",
            "duplicate-id:3",
            "missing-key:4",
            "no-checks:5",
            "duplicate-key:6"
        ]
    );
    assert!(project.problems[1].message.contains("`a`"));
}

#[test]
fn an_input_lands_where_the_prompt_names_it() {
    let repo = Repo::with_skill();
    for file in [
        "evals/files/a.csv",
        "evals/files/new/a.csv",
        "evals/files/app/main.py",
    ] {
        repo.write(&format!("skills/pdf/{file}"), "");
    }
    for (prompt, files, landed) in [
        ("Sum it up", json!(["evals/files/a.csv"]), vec!["a.csv"]),
        ("Sum up `a.csv`.", json!(["files/a.csv"]), vec!["a.csv"]),
        (
            "Sum up evals/files/a.csv.",
            json!(["evals/files/a.csv"]),
            vec!["evals/files/a.csv"],
        ),
        (
            "请读取./data/a.csv文件",
            json!(["files\\a.csv"]),
            vec!["data/a.csv"],
        ),
        (
            "Not old/data.csv, ../a.csv or /etc/a.csv",
            json!(["a.csv"]),
            vec!["a.csv"],
        ),
        ("Fix src/app/main.py", json!(["files/app"]), vec!["src/app"]),
        (
            "Compare them",
            json!(["files/a.csv", "files/new/a.csv"]),
            vec!["a.csv", "new/a.csv"],
        ),
        (
            "Go",
            json!([{"path": "x/y.txt", "content": ""}, {"source": "a.csv", "dest": "b.csv"}]),
            vec!["x/y.txt", "b.csv"],
        ),
        ("Go", json!({"x.txt": "text"}), vec!["x.txt"]),
    ] {
        let suite = sound(read_in(
            &repo,
            &json!([{"prompt": prompt, "expected_output": "x", "files": files}]),
        ));
        assert_eq!(destinations(&suite.cases[0]), landed, "{prompt}");
    }
    let scaffolded = sound(read_in(
        &repo,
        &json!([{"prompt": "p", "expected_output": "x", "fixture": "app"}]),
    ));
    assert_eq!(destinations(&scaffolded.cases[0]), ["."]);
}

#[test]
fn an_input_must_exist_and_stay_inside() {
    let repo = Repo::with_skill();
    let files =
        json!(["<receipt.pdf>", repo.path("../home/.profile"), {"path": "../x", "content": ""}]);
    let project = read_in(
        &repo,
        &json!([{"prompt": "p", "expected_output": "x", "files": files}]),
    );
    assert_eq!(
        codes(&project),
        ["missing-file", "path-escapes", "path-escapes"]
    );
    assert_eq!(destinations(&project.suites[0].cases[0]), [""; 0]);
}

#[test]
fn a_label_is_never_guessed_to_be_a_negative() {
    let file = |yes, no| json!({"queries": [{"q": "a", "expect": yes}, {"q": "b", "expect": no}]});
    for (yes, no) in [
        ("triggered", "not_triggered"),
        ("invoke", "no-invoke"),
        ("Fires", "should_not_fire"),
    ] {
        assert_eq!(
            labelled(&sound(read(file(yes, no)))),
            [("a", Some(true)), ("b", Some(false))]
        );
    }
    assert_eq!(
        codes(&read(file("hit", "miss"))),
        ["bad-value", "bad-value"]
    );
}

#[test]
fn the_modifiers_of_an_assertion_are_applied_or_reported() {
    let read = |check: Value| read(json!({"evals": [{"prompt": "p", "assertions": [check]}]}));
    let rule = |check: Value| {
        serde_json::to_value(&sound(read(check)).cases[0].checks[0].rule)
            .unwrap()
            .to_string()
    };
    let same = |a, b| assert_eq!(rule(a), rule(b));
    same(
        json!({"type": "contains", "value": "x", "negate": true}),
        json!({"type": "not_contains", "value": "x"}),
    );
    same(
        json!({"type": "file_exists", "path": "x", "not": true}),
        json!({"type": "file_not_exists", "path": "x"}),
    );
    same(
        json!({"type": "regex", "pattern": "x", "flags": "i"}),
        json!({"type": "regex", "pattern": "x", "ignore_case": true}),
    );
    same(
        json!({"type": "must_not", "text": "Doesn't guess"}),
        json!("Doesn't guess"),
    );
    same(
        json!({"type": "not_contains", "text": "Done"}),
        json!("The work does not do or contain this: Done"),
    );
    assert!(rule(json!({"type": "contains", "value": "x", "min_count": 3})).contains(r#""min":3"#));
    assert!(
        rule(json!({"type": "command_succeeds", "command": "x", "expected_exit_code": 4}))
            .contains(r#""exit_code":4"#)
    );
    assert_eq!(
        codes(&read(
            json!({"type": "contains", "value": "x", "in_order": true})
        )),
        ["unread-check"]
    );
}
