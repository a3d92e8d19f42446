//! No input makes a reader panic, or lose a file without a word.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use skilltrial_formats::{Frontmatter, ReadRequest, ReadResult};

use crate::support::*;
use crate::{datasets, patterns};

const SAMPLES: [(&str, &str); 10] = [
    (
        "skills/pdf/SKILL.md",
        "---\nname: pdf\ndescription: >\n  Fills forms\nallowed-tools: Read\n---\nBody",
    ),
    (
        "skills/pdf/triggers.json",
        r#"{"skill": "pdf", "should_trigger": ["a"], "queries": [{"id": 1, "q": "é", "expect": "pdf"}]}"#,
    ),
    (
        "skills/pdf/evals.json",
        r#"{"evals": [{"id": 1, "prompt": "é a/rows.csv", "files": ["rows.csv", {"path": "a", "content": "b"}],
        "assertions": ["x", {"type": "file_contains", "path": "a", "pattern": "b+"}], "expected_output": "y"}]}"#,
    ),
    (
        "skills/pdf/task.yaml",
        r#"{"task_id": "t", "initial_prompt": "${row.prompt}", "dataset": {"paths": ["rows.csv", "rows.jsonl"]},
        "agent": {"type": "codex", "plugins": [{"path": "skills"}]}, "run_limits": {"max_turns": 3},
        "sandbox": {"record_cli": [{"tool": "gh", "responses": [{"when": {"flags": {"a": {"present": true}}}}]}]},
        "success_criteria": [{"type": "skill_triggered", "skill_name": "pdf", "expected_skill": "${row.id}",
        "suite_thresholds": {"recall.yes": 0.5}}, {"type": "json_check", "path": "a",
        "assertions": [{"expression": "a[0]", "expected": 1}]}, {"type": "llm_judge", "prompt": "p", "files": ["a"]}]}"#,
    ),
    ("skills/pdf/rows.csv", "id,prompt\r\na,\"é, \"\"b\"\"\"\r\n"),
    ("skills/pdf/rows.jsonl", r#"{"id": "b", "prompt": "p"}"#),
    (
        "evals/c/case.yaml",
        r#"{"schema_version": "1.1", "execution": {"env": {"EVAL_A": "b"}}, "graders": [{"name": "g",
        "type": "regex", "pattern": "a", "match": "count:1", "target": {"source": "file", "path": "a"}}]}"#,
    ),
    (
        "evals/c/prompt.md",
        "---\nruns: &n 2\nmax_turns: *n\n---\nGo",
    ),
    (
        "skilltrial.yaml",
        r#"{"jobs": 2, "env": ["A"], "gates": {"per_case": {"score": 1}}, "skills": {"pdf": {"setup": ["a"]}}}"#,
    ),
    (
        "experiment.yaml",
        r#"{"experiment_id": "e", "defaults": {"driver": "tempdir", "pre_run": ["a"]}, "variants": [{"variant_id": "v",
        "prompt_mutations": [{"type": "replace", "regex": true, "pattern": "(p)", "replacement": "\\1"}]}]}"#,
    ),
];
const SYMBOLS: [&str; 24] = [
    "\"",
    "'",
    "\\",
    "\n",
    "\r",
    "\t",
    "\0",
    ",",
    ": ",
    "- ",
    "[",
    "]",
    "{",
    "}",
    "&a ",
    "*a",
    "<<: ",
    "---",
    "#",
    "$",
    "${row.",
    "é",
    "\u{feff}",
    "9999999999999999999999",
];
const PATTERN_PARTS: [&str; 34] = [
    "a", "é", "\\", "(", ")", "(?:", "(?=", "(?<!", "(?P<n>", "(?<n>", "(?i)", "(?x)", "(?(1)",
    "[", "[^", "]", "-", "|", "*", "+", "?", "{", "{2,}", "{0}", "}", "^", "$", ".", r"\b", r"\w",
    r"\1", r"\u", " ", "#",
];

fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

fn read_with(name: &str, content: &[u8]) -> ReadResult {
    let repo = Repo::new();
    for (sample, text) in SAMPLES {
        repo.write(
            sample,
            if sample == name {
                content
            } else {
                text.as_bytes()
            },
        );
    }
    let named = [
        "skills/pdf/triggers.json",
        "skills/pdf/evals.json",
        "skills/pdf/task.yaml",
        "evals/c/case.yaml",
    ];
    let project = skilltrial_formats::read(&ReadRequest {
        experiment: Some("experiment.yaml".into()),
        ..repo.request(&named)
    });
    for file in named.map(|name| repo.path(name)) {
        let is_read = project
            .suites
            .iter()
            .any(|suite| *suite.source.file == file);
        assert!(
            is_read || !faults(&project).is_empty(),
            "{} was lost",
            file.display()
        );
    }
    project
}

fn pointers(value: &Value, here: String, all: &mut Vec<String>) {
    for (key, inner) in value.as_object().into_iter().flatten() {
        pointers(inner, format!("{here}/{key}"), all);
    }
    for (position, inner) in value.as_array().into_iter().flatten().enumerate() {
        pointers(inner, format!("{here}/{position}"), all);
    }
    all.push(here);
}

fn odd_value() -> impl Strategy<Value = Value> {
    select(vec![
        json!(null),
        json!(true),
        json!(-1),
        json!(1e300),
        json!(""),
        json!("../.."),
        json!("${row.x}"),
        json!("a[99999999999]"),
        json!([]),
        json!([[null]]),
        json!({}),
        json!({"": {"type": []}}),
    ])
}

#[test]
fn the_samples_are_sound() {
    let project = read_with("", b"");
    assert!(
        project.problems.iter().all(|problem| !problem.is_error()),
        "{:#?}",
        project.problems
    );
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn damaged_text_is_read_or_refused(
        (name, text) in select(&SAMPLES[..]),
        edits in prop::collection::vec((any::<Index>(), 0..4_usize, select(&SYMBOLS[..])), 1..4),
    ) {
        let mut bytes = text.as_bytes().to_vec();
        for (at, length, symbol) in edits {
            let at = at.index(bytes.len());
            bytes.splice(at..bytes.len().min(at + length), symbol.bytes());
        }
        read_with(name, &bytes);
    }

    #[test]
    fn a_value_of_the_wrong_kind_is_read_or_refused((name, text) in select(&SAMPLES[..]), at in any::<Index>(), odd in odd_value()) {
        let mut document: Value = serde_json::from_str(text).unwrap_or_default();
        let mut all = Vec::new();
        pointers(&document, String::new(), &mut all);
        *document.pointer_mut(at.get::<String>(&all)).unwrap() = odd;
        read_with(name, document.to_string().as_bytes());
    }

    #[test]
    fn any_bytes_are_read_or_refused((name, _) in select(&SAMPLES[..]), bytes in prop::collection::vec(any::<u8>(), 0..40)) {
        read_with(name, &bytes);
    }

    #[test]
    fn a_damaged_workbook_is_read_or_refused(at in any::<Index>(), symbol in select(&SYMBOLS[..])) {
        let mut rows = datasets::sheet(&[&["id", "prompt", "expected_skill"], &["a", "p", r#"<c r="C2" t="s" s="1"><v>0</v></c>"#]]);
        rows.insert_str(at.index(rows.len()), symbol);
        let project = datasets::read("r.xlsx", datasets::workbook(&[&rows]));
        prop_assert!(!project.suites[0].cases.is_empty() || !faults(&project).is_empty());
    }

    #[test]
    fn a_pattern_that_is_accepted_can_search(parts in prop::collection::vec(select(&PATTERN_PARTS[..]), 1..7)) {
        let (repo, text) = (Repo::with_skill(), parts.concat());
        for pattern in [patterns::python(&repo, &text, 0), patterns::javascript(&repo, &text, "")].iter().flatten() {
            prop_assert!(pattern.find("aé b").is_ok(), "{text}");
        }
    }

    #[test]
    fn a_frontmatter_keeps_its_body(parts in prop::collection::vec(select(&SYMBOLS[..]), 0..12)) {
        let text = format!("---\na: {}\n---\nBody", parts.concat());
        prop_assert!(Frontmatter::parse(&text).body.ends_with("Body"));
    }
}
