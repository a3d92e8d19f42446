//! Edits keep a file's dialect, order, layout and unknown keys, and the readers see what was meant.

use std::fs;

use skilltrial_core::{Rule, SuiteKind};
use skilltrial_formats::edit::{EDITED_ELSEWHERE, EditableCheck, EditableTest, TestList};

use crate::support::{Repo, labelled, sound};

const FILE: &str = "skills/pdf/evals/triggers.json";

fn open(repo: &Repo, name: &str) -> TestList {
    TestList::open(&repo.path(name), &repo.read(&["skills/pdf"]).skills[0]).unwrap()
}

/// The file's text after an edit, and the repository that holds it.
fn edited(name: &str, before: &str, edit: impl FnOnce(&mut TestList)) -> (String, Repo) {
    let repo = Repo::with_skill();
    let mut list = open(repo.write(name, before), name);
    edit(&mut list);
    list.save().unwrap();
    (fs::read_to_string(repo.path(name)).unwrap(), repo)
}

#[test]
fn every_trigger_dialect_is_kept() {
    let dialects = [
        (
            r#"[{"query": "a", "should_trigger": true, "x": 1.10}]"#,
            r#"[{"query": "a", "should_trigger": false, "x": 1.10}, {"query": "b", "should_trigger": true}]"#,
        ),
        (
            r#"{"v": 1, "should_trigger": ["a"], "near_miss": []}"#,
            r#"{"v": 1, "should_trigger": ["b"], "near_miss": ["a"]}"#,
        ),
        (
            r#"{"should_trigger": [{"text": "a", "family": "f"}]}"#,
            r#"{"should_trigger": [{"text": "b"}], "should_not_trigger": [{"text": "a", "family": "f"}]}"#,
        ),
        (
            r#"{"queries": [{"id": 7, "q": "a", "expect": "trigger"}]}"#,
            r#"{"queries": [{"id": 7, "q": "a", "expect": "no-trigger"}, {"id": 8, "q": "b", "expect": "trigger"}]}"#,
        ),
        (
            r#"{"cases": [{"id": "b", "prompt": "a", "expected_skill": "pdf"}]}"#,
            r#"{"cases": [{"id": "b", "prompt": "a", "expected_skill": null}, {"id": "b-2", "prompt": "b", "expected_skill": "pdf"}]}"#,
        ),
    ];
    for (before, after) in dialects {
        let (text, repo) = edited(FILE, before, |list| {
            list.relabel(0, false).unwrap();
            list.add(&EditableTest::trigger("b", true)).unwrap();
        });
        assert_eq!(text, after);
        let suite = sound(repo.read(&[FILE]));
        let mut cases = labelled(&suite);
        cases.sort_unstable();
        assert_eq!(cases, [("a", Some(false)), ("b", Some(true))], "{text}");
    }
}

#[test]
fn layout_line_endings_and_escapes_survive() {
    let before = "\u{feff}[\r\n\t{ \"query\": \"caf\\u00e9\", \"should_trigger\": true },\r\n\r\n\t{ \"query\": \"x\", \"should_trigger\": false }\r\n]";
    let (text, _) = edited(FILE, before, |list| {
        list.change(1, &EditableTest::trigger("да, \"[y]\"", false))
            .unwrap()
    });
    assert_eq!(text, before.replace("\"x\"", r#""да, \"[y]\"""#));

    let rows = "{\"query\":\"a\",\"should_trigger\":1}\n{\"query\":\"b\",\"should_trigger\":0}\n";
    let (text, _) = edited("skills/pdf/evals/triggers.jsonl", rows, |list| {
        list.remove(0).unwrap();
        list.add(&EditableTest::trigger("c", true)).unwrap();
    });
    assert_eq!(
        text,
        "{\"query\":\"b\",\"should_trigger\":0}\n{\"query\":\"c\",\"should_trigger\":1}\n"
    );
}

#[test]
fn a_task_keeps_its_machine_checks_and_their_lists() {
    let before = r#"{"evals": [{"id": 1, "question": "a", "mine": true, "files": [{"path": "in.txt", "content": "x"}],
  "assertions": [{"id": "k", "text": "Old"}, {"type": "file_exists", "path": "out"}, "Gone"], "must_not": "Lie"}]}"#;
    let name = "skills/pdf/evals/evals.json";
    let (text, repo) = edited(name, before, |list| {
        let mut test = list.tests()[0].clone();
        test.checks[0].text = "New".into();
        test.checks[2] = EditableCheck {
            by_person: true,
            ..EditableCheck::new("Reads well")
        };
        list.change(0, &test).unwrap();
    });
    let person = r#"{"text": "Reads well", "judge": "person"}"#;
    assert_eq!(
        text,
        before.replace("Old", "New").replace("\"Gone\"", person)
    );
    assert!(matches!(
        sound(repo.read(&[name])).cases[0].checks[2].rule,
        Rule::ByPerson { .. }
    ));
}

#[test]
fn first_tests_go_to_the_usual_files() {
    let repo = Repo::with_skill();
    let skill = repo.read(&["skills/pdf"]).skills.remove(0);
    let task = EditableTest {
        prompt: "Fill it".into(),
        checks: vec![EditableCheck::new("It is full")],
        ..EditableTest::default()
    };
    for (kind, test) in [
        (SuiteKind::Trigger, EditableTest::trigger("Fill", true)),
        (SuiteKind::Task, task),
    ] {
        let mut list = TestList::open(&TestList::path_for(kind, &skill, &[]), &skill).unwrap();
        list.add(&test).unwrap();
        list.save().unwrap();
    }
    let written = |name| fs::read_to_string(repo.path(name)).unwrap();
    assert_eq!(
        written(FILE),
        "[\n  {\n    \"query\": \"Fill\",\n    \"should_trigger\": true\n  }\n]\n"
    );
    let evals = serde_json::json!({"skill_name": "pdf", "evals": [{"id": 1, "prompt": "Fill it", "expectations": ["It is full"]}]});
    assert_eq!(
        written("skills/pdf/evals/evals.json"),
        format!("{evals:#}\n")
    );
}

#[test]
fn an_edit_made_elsewhere_is_not_overwritten() {
    let repo = Repo::with_skill();
    let mut list = open(repo.write(FILE, "[]"), FILE);
    let shown = list.file().revision();
    list.add(&EditableTest::trigger("mine", true)).unwrap();
    repo.write(FILE, crate::support::TRIGGERS);
    assert_eq!(list.save().unwrap_err().code, EDITED_ELSEWHERE);
    assert_eq!(
        open(&repo, FILE).file().expect(&shown).unwrap_err().code,
        EDITED_ELSEWHERE
    );
    assert_eq!(
        fs::read_to_string(repo.path(FILE)).unwrap(),
        crate::support::TRIGGERS
    );
}

#[test]
fn bad_input_is_refused_with_its_place() {
    let repo = Repo::with_skill();
    let mut list = open(&repo, FILE);
    assert_eq!(
        list.add(&EditableTest::trigger(" ", true))
            .unwrap_err()
            .code
            .name(),
        "bad-value"
    );
    assert_eq!(list.remove(0).unwrap_err().code.name(), "no-such-test");
    let skill = repo
        .write(FILE, "[\n{]")
        .read(&["skills/pdf"])
        .skills
        .remove(0);
    let fault = TestList::open(&repo.path(FILE), &skill).err().unwrap();
    assert_eq!((fault.code.name(), fault.line), ("bad-syntax", Some(2)));
}

#[test]
fn a_starting_file_that_is_written_out_is_never_lost() {
    for files in [
        r#"{"a.txt": "A", "b.txt": "B"}"#,
        r#"[{"path": "b.txt", "content": "B"}]"#,
    ] {
        let before =
            format!(r#"{{"evals": [{{"prompt": "p", "expectations": ["x"], "files": {files}}}]}}"#);
        let (after, _) = edited("skills/pdf/evals/evals.json", &before, |list| {
            let test = list.tests()[0].clone();
            assert!(
                list.change(
                    0,
                    &EditableTest {
                        files: vec!["a.txt".into()],
                        ..test.clone()
                    }
                )
                .is_err()
            );
            list.change(
                0,
                &EditableTest {
                    prompt: "q".into(),
                    ..test
                },
            )
            .unwrap();
        });
        assert_eq!(after, before.replace("\"p\"", "\"q\""));
    }
}
