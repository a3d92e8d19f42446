use serde_json::json;
use skilltrial_core::{AgentKind, Gate, Input, Metric, Scope, SuiteKind};
use skilltrial_formats::{ReadRequest, read};

use crate::support::*;

const SIMPLE: &str = "initial_prompt: Go\nsuccess_criteria: [{type: file_exists, path: a}]\n";
const FIRES: &str = "task_id: t\ninitial_prompt: Go\nsuccess_criteria: [{type: skill_triggered, skill_name: pdf, expected_skill: pdf}]\n";

#[test]
fn a_whole_task_is_read() {
    let repo = Repo::with_skill();
    repo.write("evals/prompt.txt", "  Fill it in.\n")
        .write("evals/app/main.py", "")
        .write("evals/answer.md", "");
    repo.write(
        "evals/task.yaml",
        r#"
task_id: forms
description: Fills a form.
initial_prompt_file: prompt.txt
tags: [smoke, "tier:1"]
skip: yes
agent:
  type: claude-code
  allowed_tools: [Skill, Bash]
  plugins: [{type: local, path: "${ROOT}/skills"}]
  sdk_options: {effort: low}
run_limits: {max_turns: "15", turn_timeout: 100, task_timeout: 900, stop_early: off}
sandbox:
  python: {env_packages: [pypdf]}
  ignore_patterns: ["!dist", "*.log"]
  mock_path_dirs: [bin]
  record_cli: [{tool: gh, responses: [{when: {verb: pr list}, stdout: "[]"}]}]
  template_sources:
    - {type: repo, url: "https://example.com/a.git", commit: abc}
    - {type: template_dir, path: app, mount_point: src}
    - {type: starter_files, files: [{path: check.py, content: pass, protected: true}]}
pre_run: [{command: make, fail_on_error: no}]
post_run: [{command: make clean, timeout: 5}]
reference: {file: answer.md}
success_criteria:
  - &exists {type: file_exists, path: out.pdf, description: Exists}
  - {<<: *exists, weight: 0}
  - {type: skill_triggered, skill_name: pdf, expected_skill: pdf, suite_thresholds: {recall.yes: 0.8}}
"#,
    );
    let mut request = repo.request(&["evals/task.yaml"]);
    request
        .variables
        .insert("ROOT".into(), repo.path("").display().to_string());
    let suite = sound(read(&request));
    let case = &suite.cases[0];
    assert_eq!(
        (&*suite.id, &*case.id, &*case.prompt),
        ("forms", "forms", "Fill it in.")
    );
    assert_eq!(
        (suite.kind, suite.skip, suite.tags.len()),
        (SuiteKind::Task, true, 2)
    );
    assert_eq!(
        (offered(&suite.installs), &*suite.skill.unwrap().name),
        (vec!["pdf".to_owned()], "pdf")
    );
    assert_eq!(
        (suite.agent.kind, suite.agent.effort.as_deref()),
        (Some(AgentKind::ClaudeCode), Some("low"))
    );
    assert_eq!(
        (suite.limits.max_turns, suite.limits.timeout_seconds),
        (Some(15), Some(100))
    );
    assert!(suite.limits.never_stop_early);
    let recall = Gate {
        scope: Scope::Check(2),
        metric: Metric::Recall("yes".into()),
        floor: 0.8,
    };
    assert_eq!(suite.gates, [Gate::always_holds(0), recall]);
    assert_eq!(
        suite.answer_key,
        [repo.path("evals/task.yaml"), repo.path("evals/answer.md")]
    );

    let workspace = &case.workspace;
    assert_eq!(destinations(case), ["repo", "src", "check.py"]);
    let Input::Copy { ignore, .. } = &workspace.inputs[1] else {
        panic!("not a copy")
    };
    assert!(
        ignore.contains(&"*.log".into())
            && ignore.contains(&".git".into())
            && !ignore.contains(&"dist".into())
    );
    assert!(matches!(
        workspace.inputs[2],
        Input::Inline {
            protected: true,
            ..
        }
    ));
    assert_eq!(
        json!(workspace.setup),
        json!([{"command": "make", "timeout_seconds": 30, "required": false}])
    );
    assert_eq!(
        (
            workspace.teardown[0].timeout_seconds,
            &*workspace.python_packages[0]
        ),
        (5, "pypdf")
    );
    let fake = &workspace.fake_clis[0];
    assert_eq!(
        (fake.otherwise.exit_code, fake.responses[0].1.exit_code),
        (1, 0)
    );
    assert_eq!(fake.responses[0].0.verbs, [["pr", "list"]]);
}

#[test]
fn a_task_may_be_written_as_json() {
    let text = "{\n\t\"task_id\": \"t\", \"initial_prompt\": \"\\ud83d\\ude00\",\n\
                \t\"success_criteria\": [{\"type\": \"file_exists\", \"path\": \"a\"}]}";
    assert_eq!(
        sound(Repo::new().file("task.yaml", text)).cases[0].prompt,
        "😀"
    );
}

#[test]
fn all_faults_are_found_in_one_pass_at_their_lines() {
    let project = Repo::with_skill().file(
        "task.yaml",
        r#"task_id: t
initial_prompt: ${row.prompt}
agent:
  type: pi
  plugins: [{type: local, path: $NOWHERE}]
  modle: x
run_limits: {max_turns: 0}
dataset: {paths: [absent.jsonl]}
sandbox: {template_sources: [{type: starter_files, files: [{path: ../a, content: ""}]}]}
success_criteria:
  - {type: file_exist, path: a}
  - {type: file_matches_regex, path: a, pattern: "(a"}
  - {type: file_exists, path: /etc/passwd}
  - {type: file_exists, path: a, suite_thresholds: {accuracy: 0.5}}
  - {type: classification_match, path: a, expected_label: "${row.label}", allowed_labels: [a]}
max_iterations: 1
"#,
    );
    let expected = "unsupported:4 unset-variable:5 unknown-key:6 bad-value:7 missing-file:8 path-escapes:9 \
                    unknown-criterion:11 bad-pattern:12 path-escapes:13 unknown-metric:14 unknown-key:16";
    assert_eq!(faults(&project).join(" "), expected);
    assert_eq!(
        project.problems[2].remedy.as_deref(),
        Some("Did you mean `model`?")
    );
    assert!(!project.problems[10].is_error());
}

#[test]
fn a_slip_in_a_top_level_key_is_an_error() {
    assert!(
        Repo::with_skill()
            .task(&format!("{SIMPLE}sandobx: {{}}"))
            .problems[0]
            .is_error()
    );
}

#[test]
fn a_skill_that_is_checked_must_be_installed() {
    let repo = Repo::with_skill();
    let project = repo.file("task.yaml", FIRES);
    assert_eq!(
        (faults(&project), project.suites[0].cases.len()),
        (vec!["skill-not-installed:3".to_owned()], 1)
    );

    let given = sound(read(&ReadRequest {
        skill: Some("skills/pdf".into()),
        ..repo.request(&["task.yaml"])
    }));
    assert_eq!(
        (offered(&given.installs), given.kind),
        (vec!["pdf".to_owned()], SuiteKind::Trigger)
    );
    assert_eq!(
        offered(&sound(repo.file("skills/pdf/evals/task.yaml", FIRES)).installs),
        ["pdf"]
    );
}

#[test]
fn a_skill_named_by_its_folder_is_checked_by_its_own_name() {
    let repo = Repo::new();
    repo.write("pdf/SKILL.md", "---\nname: forms\n---\n");
    let suite = sound(repo.file("pdf/task.yaml", FIRES));
    assert_eq!(
        rules(&suite.cases[0]),
        json!([{"skill_triggered": {"skill": "forms", "expected": true}}])
    );
}

#[test]
fn two_tasks_cannot_share_an_id() {
    let repo = Repo::with_skill();
    let project = repo
        .write("skills/pdf/a.yaml", FIRES)
        .write("skills/pdf/b.yaml", FIRES)
        .read(&[]);
    assert_eq!(faults(&project), ["duplicate-id:1"]);
    assert!(project.problems[0].message.contains("a.yaml:1"));
}

#[test]
fn a_template_folder_never_brings_the_task_file_along() {
    let suite = sound(Repo::with_skill().task(&format!(
        "{SIMPLE}sandbox: {{template_sources: [{{type: template_dir, path: .}}]}}"
    )));
    assert!(
        matches!(&suite.cases[0].workspace.inputs[0], Input::Copy { ignore, .. } if ignore.contains(&"task.yaml".into()))
    );
}

#[test]
fn a_simulation_gives_the_case_its_user() {
    let repo = Repo::with_skill();
    let task = |enabled| {
        sound(repo.task(&format!(
            "{SIMPLE}simulation: {{enabled: {enabled}, persona: a, goal: b}}"
        )))
    };
    let user = json!(task(true).cases[0].user)["Simulated"].take();
    assert_eq!(
        [&user["persona"], &user["goal"], &user["stop_token"]],
        ["a", "b", "<<<END>>>"]
    );
    assert_eq!(task(false).cases[0].user, None);
}

#[test]
fn limits_on_one_exchange_grow_with_the_dialog() {
    let more = "run_limits: {turn_timeout: 100, task_timeout: 900, max_turns: 5}
simulation: {enabled: true, persona: a, goal: b, max_turns: 3, n_trials: 4}";
    let suite = sound(Repo::with_skill().task(&format!("{SIMPLE}{more}")));
    assert_eq!(
        (
            suite.limits.timeout_seconds,
            suite.limits.max_turns,
            suite.repeats
        ),
        (Some(300), Some(15), Some(4))
    );
}

#[test]
fn overrides_beat_the_file() {
    let repo = Repo::with_skill();
    repo.task(&format!("{SIMPLE}run_limits: {{max_turns: 3, max_usd: 1}}"));
    let with = |overrides: &[&str]| {
        read(&ReadRequest {
            overrides: overrides.iter().map(|text| (*text).into()).collect(),
            ..repo.request(&["task.yaml"])
        })
    };
    let suite = sound(with(&[
        "run_limits.max_turns=9",
        "agent.allowed_tools=[Read]",
        "agent.system_prompt=Note: short",
    ]));
    assert_eq!(
        (suite.limits.max_turns, suite.limits.max_usd),
        (Some(9), Some(1.0))
    );
    assert_eq!(
        (
            &*suite.agent.allowed_tools[0],
            suite.agent.system_prompt.as_deref()
        ),
        ("Read", Some("Note: short"))
    );
    assert_eq!(offered(&suite.installs), ["pdf"]);

    let project = with(&["agent", "dataset.rows=[]", "agent.modle=x"]);
    assert_eq!(
        faults(&project),
        ["bad-override:0", "bad-override:0", "unknown-key:0"]
    );
    assert!(
        project.problems[2].message.starts_with("in `-D`") && project.problems[2].file.is_none()
    );
}

#[test]
fn yaml_that_only_pyyaml_accepts_is_read_as_it_reads_it() {
    let suite = sound(Repo::with_skill().task(
        r#"initial_prompt: "One \"line\"
and \ud83d\ude00 \\ud83d"
tags: [
a,
b
]
success_criteria:
  - type: run_command
    command: 'python -c ''

print(1)'''
"#,
    ));
    assert_eq!(
        (&*suite.cases[0].prompt, suite.tags.len()),
        (r#"One "line" and 😀 \ud83d"#, 2)
    );
    assert_eq!(
        rules(&suite.cases[0])[0]["command"]["command"],
        "python -c '\nprint(1)'"
    );
}

#[test]
fn a_syntax_error_from_pasting_names_its_cause() {
    let repo = Repo::new();
    assert!(
        repo.file("a.yaml", "```yaml\ntask_id: a\n```").problems[0]
            .message
            .contains("code fence")
    );
    assert!(
        repo.file("a.yaml", "task_id:\u{a0}a\nskip: no").problems[0]
            .message
            .contains("no-break space")
    );
    assert!(
        repo.file("a.json", "{\n  “query”: 1}").problems[0]
            .message
            .contains("curly")
    );
}
