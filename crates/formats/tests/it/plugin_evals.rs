use serde_json::json;
use skilltrial_core::{Format, Gate, Metric, Scope};

use crate::support::*;

fn plugin() -> Repo {
    let repo = Repo::with_skill();
    repo.write(".claude-plugin/plugin.json", r#"{"name": "team"}"#)
        .skill("skills/docx");
    repo
}

#[test]
fn a_prompt_with_grader_files_is_a_case() {
    let repo = plugin();
    repo.write(
        "evals/fill/prompt.md",
        "---\nruns: 2\nallowed_tools: [Read, Bash]\ntags: [smoke]\n---\n\nFill it in.\n",
    )
    .write(
        "evals/fill/graders/fired.md",
        "---\ntype: tool_used\ntool: Skill\ninput_match: 'team:pdf'\n---\n",
    )
    .write(
        "evals/fill/graders/good.md",
        "---\ntype: llm\nweight: 2\n---\nPASS if filled.\n",
    )
    .write(
        "evals/fill/graders/twice.md",
        "---\ntype: regex\nmatch: count:2\ntarget: files\n---\npdf\n",
    );
    let suite = sound(repo.read(&[]));
    let (case, rules) = (&suite.cases[0], rules(&suite.cases[0]));
    assert_eq!(
        (&*suite.id, &*case.prompt, suite.format),
        ("team/fill", "Fill it in.", Format::PluginEval)
    );
    assert_eq!(
        (
            suite.repeats,
            suite.limits.max_turns,
            suite.limits.timeout_seconds
        ),
        (Some(2), Some(10), Some(300))
    );
    assert_eq!(
        suite.gates,
        [Gate {
            scope: Scope::EveryCase,
            metric: Metric::Score,
            floor: 1.0
        }]
    );
    assert_eq!(offered(&suite.installs), ["team:docx", "team:pdf"]);
    assert_eq!(suite.skill.as_ref().unwrap().name, "pdf");
    assert_eq!(suite.agent.allowed_tools, ["Read"]);
    assert!(suite.answer_key.contains(&repo.path("evals/fill/graders")));
    let checks: Vec<_> = case
        .checks
        .iter()
        .map(|c| (&*c.description, c.weight, c.with_skill_only))
        .collect();
    assert_eq!(
        checks,
        [
            ("fired", 1.0, true),
            ("good", 2.0, false),
            ("twice", 1.0, false)
        ]
    );
    assert_eq!(
        (&rules[1]["rubric"]["prompt"], &rules[1]["rubric"]["method"]),
        (&json!("PASS if filled."), &json!({"majority": 3}))
    );
    assert_eq!(
        rules[2]["text"]["patterns"],
        json!([["pdf", {"min": 2, "max": 2}]])
    );
    assert_eq!(rules[2]["text"]["target"], "created_files");
}

#[test]
fn both_files_make_one_case_and_the_prompt_file_wins() {
    let repo = plugin();
    repo.write(
        "evals/a/b/case.yaml",
        r#"schema_version: "1.1"
name: both
context: {scaffold_script: set up.sh, add_dirs: [data]}
execution: {prompt: Unused, max_turns: 12, timeout_seconds: 60, env: {EVAL_MODE: x}}
graders:
  - {name: order, type: tool_order, before: Read, after: {tool: Write, input_match: a}}
  - {name: none, type: file_exists, path: "*.tmp", exists: false}
"#,
    )
    .write("evals/a/b/prompt.md", "---\nmax_turns: 8\n---\nUsed")
    .write(
        "evals/a/b/graders/old.md",
        "---\ntype: baseline\nbaseline_file: old.jsonl\n---\nAs exact.",
    );
    repo.write("evals/a/b/set up.sh", "")
        .write("evals/a/b/data/x", "")
        .write("evals/a/b/old.jsonl", "{}");
    for path in [".", "evals/a/b/prompt.md"] {
        let suite = sound(repo.read(&[path]));
        let (case, rules) = (&suite.cases[0], rules(&suite.cases[0]));
        assert_eq!(
            (
                &*case.prompt,
                suite.limits.max_turns,
                suite.limits.timeout_seconds
            ),
            ("Used", Some(8), Some(60))
        );
        assert_eq!(
            case.workspace.setup[0].command,
            r#"bash "$TASK_DIR"/'set up.sh'"#
        );
        assert_eq!(
            (
                &suite.agent.readable_dirs[0],
                &*suite.agent.env["EVAL_MODE"]
            ),
            (&repo.path("evals/a/b/data"), "x")
        );
        assert_eq!(rules[0]["tool_order"]["after"]["input"], "a");
        assert_eq!(
            rules[1]["files"],
            json!({"path": "*.tmp", "kind": "created", "count": {"min": 0, "max": 0}})
        );
        assert_eq!(
            rules[2]["rubric"]["material"],
            json!([{"output": "trace"}, {"reference": repo.path("evals/a/b/old.jsonl")}])
        );
    }
}

const ALONE: &str = "execution: {prompt: Go}\ngraders: [{name: g, type: tool_used, tool: Skill}]";

#[test]
fn a_lone_skill_grader_counts_in_both_arms() {
    let suite = sound(Repo::with_skill().file("skills/pdf/evals/c/case.yaml", ALONE));
    assert_eq!(
        (
            offered(&suite.installs),
            suite.cases[0].checks[0].with_skill_only
        ),
        (vec!["pdf".to_owned()], false)
    );
}

#[test]
fn a_mock_is_named_as_its_plugins_tool() {
    let suite = sound(
        plugin()
            .write("evals/mocks/server/tool.md", "Reply")
            .file("evals/c/case.yaml", ALONE),
    );
    let names: Vec<_> = suite
        .agent
        .mocks
        .iter()
        .flat_map(|server| server.tool_names())
        .collect();
    assert!(
        matches!(&names[..], [name] if name.starts_with("mcp__plugin_") && name.ends_with("_server__tool"))
    );
}

#[test]
fn faults_are_found_in_one_pass() {
    let repo = plugin();
    let project = repo
        .write("evals/c/graders/plain.md", "No frontmatter")
        .file(
            "evals/c/case.yaml",
            r#"schema_version: "2.0"
context: {add_dirs: [../..]}
execution: {prompt: Go, env: {PATH: x}}
graders:
  - {name: a, type: script}
  - {name: b, type: regex, pattern: x, flags: z}
  - {name: c, type: tool_used, tool: Bash, max: 0}
  - {name: c, type: llm, criteria: x, focus: {source: file, path: /etc/passwd}}
"#,
        );
    let expected = "bad-value:1 path-escapes:2 bad-value:3 unknown-criterion:5 bad-value:6 bad-value:7 \
                    path-escapes:8 duplicate-id:8 unread-check:1";
    assert_eq!(faults(&project).join(" "), expected);
    assert_eq!(
        faults(&repo.file("evals/d/prompt.md", "Go")),
        ["no-checks:1"]
    );
}
