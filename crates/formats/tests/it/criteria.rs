use serde_json::{Value, json};
use skilltrial_formats::ReadResult;

use crate::support::*;

fn read(criterion: &str) -> ReadResult {
    let repo = Repo::with_skill();
    repo.task(&format!(
        "initial_prompt: Go\nsuccess_criteria:\n- {{{criterion}}}"
    ))
}

#[track_caller]
fn rule(criterion: &str) -> Value {
    rules(&sound(read(criterion)).cases[0])[0].take()
}

#[test]
fn text_criteria_read_a_file_or_the_reply() {
    let (some, none) = (json!({"min": 1, "max": null}), json!({"min": 0, "max": 0}));
    let text = |target, includes: &[&str], excludes: &[&str], patterns| json!({"text": {"target": target, "includes": includes, "excludes": excludes, "patterns": patterns}});
    let file = json!({"file": "a"});
    assert_eq!(
        rule("type: file_contains, path: ./a, includes: [no, 1.10]"),
        text(&file, &["no", "1.10"], &[], json!([]))
    );
    assert_eq!(
        rule("type: file_matches_regex, path: a, pattern: x, flags: 2, must_match: false"),
        text(&file, &[], &[], json!([["(?i)x", none]]))
    );
    assert_eq!(
        rule("type: reply_check, excludes: [sorry], patterns: [{pattern: x}]"),
        text(&json!("reply"), &[], &["sorry"], json!([["x", some]]))
    );
}

#[test]
fn json_criteria_keep_the_types_of_their_values() {
    let json = rule(
        "type: reply_json_check, assertions: [{expression: a, expected: '1'}, {expression: 'length(b)', operator: gte, \
         expected: 1}, {expression: c, operator: exists}, {expression: d, operator: type, expected: null}]",
    );
    let tests: Vec<_> = json["json"]["assertions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|a| &a["test"])
        .collect();
    assert_eq!(
        json!(tests),
        json!([{"equals": "1"}, {"gte": 1}, "exists", {"type": "null"}])
    );
}

#[test]
fn commands_have_coder_evals_defaults() {
    let command =
        json!({"command": "make", "timeout_seconds": 30, "exit_code": 0, "stdout": "any"});
    assert_eq!(rule("type: run_command, command: make")["command"], command);
    assert_eq!(
        rule("type: run_command, command: a, score_from_stdout: true")["command"]["stdout"],
        "score"
    );
    let contains =
        rule("type: run_command, command: a, expected_stdout: 3, stdout_match: contains");
    assert_eq!(contains["command"]["stdout"], json!({"contains": "3"}));
}

#[test]
fn an_expected_label_is_spelt_as_it_is_allowed() {
    for written in ["YES", "true", "1"] {
        let rule = rule(&format!(
            "type: classification_match, path: a, allowed_labels: [yes, no], expected_label: {written}"
        ));
        assert_eq!(rule["classification"]["expected"], "yes");
    }
}

#[test]
fn criteria_on_calls_are_read() {
    let forbidden =
        rule("type: command_not_executed, tool_name: Bash, command_pattern: a.b, min_count: 3");
    assert_eq!(
        forbidden["tool_calls"]["count"],
        json!({"min": 0, "max": 0})
    );
    assert_eq!(forbidden["tool_calls"]["calls"]["input"], "a(?s:.)b");
    assert_eq!(
        rule("type: commands_efficiency, expected_commands: 4"),
        json!({"efficiency": {"expected_calls": 4}})
    );

    let called = rule(
        "type: cli_called, verb_any_of: [pr create], flags: {--title: x, force: {absent: true, aliases: [f]}}",
    );
    let flags = json!([{"names": ["title"], "test": {"any_of": ["x"]}}, {"names": ["force", "f"], "test": "absent"}]);
    let argv = json!({"verbs": [["pr", "create"]], "positional": [], "flags": flags, "value_flags": ["output"], "ignore_flags": ["output"]});
    assert_eq!(called["cli_called"]["argv"], argv);
}

#[test]
fn a_judge_gets_the_material_that_it_asks_for() {
    let repo = Repo::with_skill();
    let suite = sound(repo.write("ref/a.md", "").task(
        "initial_prompt: Go\nreference: {directory: ref}\nchecker_context: {api_route: {model: m}}\nsuccess_criteria:\n\
         - {type: llm_judge, prompt: Off, enabled: false}\n\
         - {type: llm_judge, prompt: Good?, files: [out.md, $REFERENCE_DIR/a.md], include_dialog: true}\n\
         - {type: agent_judge, prompt: Good?, include_reference: false, max_turns: 5}",
    ));
    let (case, rules) = (&suite.cases[0], rules(&suite.cases[0]));
    assert_eq!((case.checks.len(), case.checks[0].pass_threshold), (2, 0.7));
    let material = json!([{"output": {"file": "out.md"}}, {"reference": repo.path("ref/a.md")}, "dialog", {"reference": repo.path("ref")}]);
    assert_eq!(
        (
            &rules[0]["rubric"]["material"],
            &rules[0]["rubric"]["model"]
        ),
        (&material, &json!("m"))
    );
    assert_eq!(
        rules[1]["rubric"]["method"],
        json!({"explore": {"max_turns": 5, "timeout_seconds": 300}})
    );
    assert_eq!(rules[1]["rubric"]["material"], json!([]));
}

#[test]
fn three_criteria_are_read_only_to_be_refused_by_name() {
    for name in ["uipath_eval", "system_one_judge", "reference_comparison"] {
        assert_eq!(
            rule(&format!("type: {name}, own_key: 1")),
            json!({"unsupported": {"name": name}})
        );
    }
}

#[test]
fn a_faulty_criterion_is_refused() {
    for (criterion, code) in [
        ("path: a", "missing-key"),
        ("type: scored_command", "unknown-criterion"),
        ("type: file_exists", "missing-key"),
        ("type: file_exists, path: a, weight: -1", "bad-value"),
        (
            "type: file_exists, path: a, pass_threshold: 90",
            "bad-value",
        ),
        ("type: file_exists, path: a, stop_early: {}", "unknown-key"),
        (
            "type: file_exists, path: a, weight: 0, suite_thresholds: {mean: 1}",
            "conflicting-keys",
        ),
        ("type: file_contains, path: a", "missing-key"),
        (
            "type: file_matches_regex, path: a, pattern: x, flags: i",
            "bad-value",
        ),
        (
            "type: json_check, path: a, assertions: [{expression: $.a, expected: 1}]",
            "bad-pattern",
        ),
        (
            "type: json_check, path: a, assertions: [{expression: a}]",
            "missing-key",
        ),
        (
            "type: run_command, command: a, expected_stdout: b, score_from_stdout: true",
            "conflicting-keys",
        ),
        (
            "type: run_command, command: cat $REFERENCE_DIR/a",
            "missing-key",
        ),
        ("type: command_executed, max_count: 0", "bad-value"),
        ("type: cli_called", "missing-key"),
        (
            "type: classification_match, path: a, allowed_labels: [a], expected_label: b",
            "bad-value",
        ),
        (
            "type: llm_judge, prompt: p, files: [$TASK_DIR/absent]",
            "missing-file",
        ),
        (
            "type: skill_triggered, skill_name: pfd, expected_skill: pfd",
            "skill-not-installed",
        ),
        (
            "type: skill_triggered, skill_name: pdf, expected_skill: pfd",
            "unknown-skill",
        ),
        (
            "type: skill_triggered, skill_name: pdf, expected_skill: pdf, suite_thresholds: {recall.true: 1}",
            "unknown-metric",
        ),
        (
            "type: skill_triggered, skill_name: pdf, expected_skill: pdf, suite_thresholds: {recall.yes: 80}",
            "bad-value",
        ),
    ] {
        assert_eq!(
            faults(&read(criterion)),
            [format!("{code}:5")],
            "{criterion}"
        );
    }
}
