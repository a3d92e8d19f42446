//! Coder Eval tasks and `claude plugin eval` suites, run whole.

use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::support::*;

/// A check that passes if the script does.
fn command(script: &str) -> Value {
    json!({"type": "run_command", "command": script})
}

#[test]
fn templates_set_up_commands_and_references_are_in_place() {
    let project = TestProject::new(AgentSetup::Builtin);
    for file in [
        "seed/a.txt",
        "seed/node_modules/junk.js",
        "seed/dist/keep.js",
        "seed/dist/drop.js",
        "golden/ideal.txt",
        "check.sh",
    ] {
        project.write(file, "true\n");
    }
    let sources = json!([
        {
            "type": "template_dir",
            "path": "seed",
            "mount_point": "app",
            "include_patterns": ["dist/keep.js"],
        },
        {
            "type": "starter_files",
            "files": [
                {"path": "${row.id}.txt", "content": "for ${row.id}"},
                {"path": "tools/greet", "content": "#!/bin/sh\necho hello\n"},
            ],
        },
    ]);
    let more = json!({
        "sandbox": {"template_sources": sources, "mock_path_dirs": ["tools"]},
        "reference": {"directory": "golden"},
        "pre_run": [
            {"command": "echo ready > state"},
            {"command": "false", "fail_on_error": false},
        ],
    });
    let checks = json!([
        command("test \"$(find app -type f | sort | xargs)\" = 'app/a.txt app/dist/keep.js'"),
        command("grep -q 'for row-1' row-1.txt && grep -q ready state && grep -q hello greeting"),
        command(
            "sh $TASK_DIR/check.sh && test -f $REFERENCE_DIR/ideal.txt \
             && test -z \"$ANTHROPIC_API_KEY\""
        ),
    ]);
    project.task(
        vec![vec![bash(
            "greet > greeting; test -z \"$TASK_DIR$REFERENCE_DIR\" || rm greeting",
        )]],
        checks,
        more,
    );
    project.json("run task.yaml", 0);
    assert_eq!(
        project.trials()[0]["result"]["artifacts"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn post_run_follows_every_attempt_however_it_ended() {
    let project = TestProject::new(AgentSetup::Builtin);
    let post_run = json!([
        {"command": format!("echo x >> {}", project.path("closed").display())},
        {"command": "exit 9"},
    ]);
    let is_first = AtomicBool::new(true);
    let flaky = step(move |seen| {
        if is_first.swap(false, Ordering::SeqCst) {
            fail(500)(seen)
        } else {
            load()(seen)
        }
    });
    let fired = json!([{"type": "skill_triggered", "skill_name": SKILL, "expected_skill": SKILL}]);
    project.task(
        vec![vec![flaky], vec![fail(400)]],
        fired,
        json!({ "post_run": post_run }),
    );
    assert_eq!(project.json("run task.yaml", 3).counts(), [1, 1, 0]);
    assert_eq!(
        project.read("closed"),
        "x\n".repeat(3),
        "after a retry, an early stop and an error"
    );
}

#[test]
fn a_failed_set_up_is_unmeasured_and_costs_nothing() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.task(
        vec![vec![]],
        json!([command("true")]),
        json!({"pre_run": [{"command": "echo no database >&2; exit 4"}]}),
    );
    project
        .text("run task.yaml", 3)
        .says("exited with 4: no database");
    assert!(project.provider.agent_requests().is_empty());
}

#[test]
fn fake_clis_answer_and_record() {
    let project = TestProject::new(AgentSetup::Builtin);
    let response = json!({
        "when": {"verb": "invoices list", "flags": {"status": {"matches_regex": "^over"}}},
        "stdout": "INV-7\n",
    });
    let fakes = json!({
        "sandbox": {"record_cli": [{"tool": "ledger", "exit_code": 3, "responses": [response]}]},
    });
    let checks = json!([
        {
            "type": "cli_called",
            "tool": "ledger",
            "verb": "invoices list",
            "flags": {"status": "overdue"},
        },
        {
            "type": "cli_called",
            "tool": "ledger",
            "verb": "invoices delete",
            "min_count": 0,
            "max_count": 0,
        },
        command("test \"$(xargs < out)\" = 'INV-7 3'"),
    ]);
    project.task(
        vec![vec![bash(
            "ledger invoices list --status overdue > out; \
             ledger --help --json -- x; echo $? >> out",
        )]],
        checks,
        fakes,
    );
    project.json("run task.yaml", 0);
}

#[test]
fn a_protected_checker_is_restored_and_an_unprotected_one_is_flagged() {
    let project = TestProject::new(AgentSetup::Builtin);
    for (protected, exit_code) in [(true, 1), (false, 0)] {
        let files = json!([{
            "path": "check.sh",
            "content": "test -f reminder.txt\n",
            "protected": protected,
        }]);
        let more =
            json!({"sandbox": {"template_sources": [{"type": "starter_files", "files": files}]}});
        project.task(
            vec![vec![bash("echo true > check.sh")]],
            json!([command("sh check.sh")]),
            more,
        );
        let run = project.json("run task.yaml", exit_code);
        assert_eq!(run.stdout.contains("checker-changed"), !protected);
    }
}

#[test]
fn stop_early_and_limits() {
    let project = TestProject::new(AgentSetup::Builtin);
    let script = vec![bash("echo first"), bash("echo second"), write_reminder()];
    let checks = json!([
        {"type": "command_executed", "command_pattern": "first", "stop_early": {"on_pass": "stop"}},
        {"type": "file_exists", "path": "reminder.txt"},
    ]);
    project.task(vec![script], checks, json!({}));
    let turns = |flags: &str, exit_code| {
        project.json(&format!("run task.yaml {flags}"), exit_code);
        project.trials()[0]["result"]["turns"].as_u64().unwrap()
    };
    assert_eq!(turns("", 0), 1);
    assert_eq!(turns("-D run_limits.stop_early=false", 0), 4);
    assert_eq!(
        turns(
            "-D run_limits.stop_early=false -D run_limits.max_turns=2",
            1
        ),
        2
    );
    assert_eq!(
        turns(
            "-D run_limits.stop_early=false -D run_limits.max_total_tokens=10",
            1
        ),
        4
    );
}

#[test]
fn tags_skip_and_a_floor_on_many_tasks_together() {
    let project = TestProject::new(AgentSetup::Builtin);
    let tasks = [
        ("true", "smoke", false),
        ("true", "smoke", false),
        ("true", "slow", false),
        ("false", "slow", false),
        ("false", "slow", true),
    ];
    for (number, (script, tag, skip)) in tasks.into_iter().enumerate() {
        let check = json!({"type": "run_command", "command": script, "description": "It holds."});
        let task = json!({
            "task_id": format!("t{number}"),
            "description": "d",
            "agent": {"type": "none"},
            "tags": [tag],
            "skip": skip,
            "success_criteria": [check],
        });
        project.write(&format!("many/t{number}.yaml"), task);
    }
    assert_eq!(project.json("run many/*.yaml", 1).counts(), [4, 0, 0]);
    assert_eq!(project.json("run many --tags smoke", 0).counts(), [2, 0, 0]);
    project.json("run many --exclude-tags slow", 0);
    project.json("run many --min-pass-rate 0.75", 0);
    project.json("run many --min-pass-rate 0.75 --include-skipped", 1);
}

#[test]
fn a_criterion_that_cannot_run_is_listed_and_refused_by_name() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.task(
        vec![vec![]],
        json!([{"type": "uipath_eval", "agent_name": "a", "eval_set": "s", "thresholds": {}}]),
        json!({}),
    );
    project.json("list task.yaml", 0);
    assert!(
        project
            .json("run task.yaml", 2)
            .message("unsupported-check")
            .contains("uipath_eval")
    );
}

#[test]
#[ignore = "needs bubblewrap, git and npm"]
fn a_repository_is_cloned_and_node_packages_are_installed_in_confinement() {
    let project = TestProject::new(AgentSetup::Bubblewrap);
    project.write("origin/version.txt", "old");
    let git = "git init -q && git add . \
               && git -c user.name=t -c user.email=t@example.com commit -qm one && git tag one \
               && echo new > version.txt \
               && git -c user.name=t -c user.email=t@example.com commit -qam two";
    assert!(
        Command::new("sh")
            .args(["-c", git])
            .current_dir(project.path("origin"))
            .status()
            .unwrap()
            .success()
    );
    project.write(
        "fees/package.json",
        json!({"name": "fees", "version": "1.0.0"}),
    );
    project.write("fees/index.js", "module.exports = 40;");
    let sandbox = json!({
        "template_sources": [
            {"type": "repo", "url": project.path("origin"), "commit": "one"},
            {"type": "starter_files", "files": [{"path": "repo/extra.txt", "content": "x"}]},
        ],
        "node": {"env_packages": [project.path("fees")]},
    });
    let checks = json!([
        command("grep -q old repo/version.txt && test -f repo/extra.txt"),
        command("grep -q 40 fee")
    ]);
    project.task(
        vec![vec![bash("node -p 'require(\"fees\")' > fee")]],
        checks,
        json!({ "sandbox": sandbox }),
    );
    project.json("run task.yaml --agent builtin", 0);
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_plugin_eval_suite_runs_with_and_without_its_plugin() {
    let project = TestProject::new(AgentSetup::Bubblewrap);
    project.write("kit/.claude-plugin/plugin.json", json!({"name": "billing"}));
    project.write(
        &format!("kit/skills/{SKILL}/SKILL.md"),
        project.read(&format!("{SKILL}/SKILL.md")),
    );
    let prompt = project
        .provider
        .prompt(vec![load(), write_reminder(), say("Sent INV-7.")]);
    project.write(
        "kit/evals/nudge/prompt.md",
        format!(
            "---\nallowed_tools: [Read]\nappend_system_prompt: Be brief.\nruns: 1\n---\n{prompt}\n"
        ),
    );
    let graders = [
        ("fired", "type: tool_used\ntool: Skill", ""),
        ("made", "type: file_exists\npath: \"*.txt\"", ""),
        ("named", "type: regex", "(?<=INV-)\\d"),
        (
            "signed",
            "type: llm\nfocus: {source: file, path: reminder.txt}",
            "It is signed \"Accounts Receivable\"",
        ),
    ];
    for (name, frontmatter, body) in graders {
        project.write(
            &format!("kit/evals/nudge/graders/{name}.md"),
            format!("---\n{frontmatter}\n---\n{body}\n"),
        );
    }
    let run = project.json("run kit --allow-tools Bash", 0);
    assert_eq!(run.metric_of("with_skill", "score"), Some(1.0));
    assert_eq!(run.metric_of("without_skill", "score"), Some(2.0 / 3.0));
    assert!(
        project.provider.agent_requests()[0]
            .text()
            .contains("Be brief.")
    );
}

#[test]
fn no_file_can_ask_for_more_repeats_than_the_flag_can() {
    let task = "task_id: t\ninitial_prompt: Hi\nsuccess_criteria: [{type: reply_check}]\n";
    let simulated = format!("{task}simulation: {{replies: [Go], n_trials: COUNT}}");
    // Each row is a file, its text, the line of the count, and what `list` is given.
    let files = [
        (
            "triggers.yaml",
            "queries: [{query: Hi, should_trigger: true}]\nruns_per_query: COUNT",
            2,
            "triggers.yaml",
        ),
        (
            "evals.yaml",
            "evals: [{prompt: Hi, expectations: [Greets]}]\nruns_per_eval: COUNT",
            2,
            "evals.yaml",
        ),
        (
            "case.yaml",
            "execution: {prompt: Hi}\ngraders: [{name: a, type: regex, pattern: b}]\nruns: COUNT",
            3,
            "case.yaml",
        ),
        ("dialog.yaml", &simulated, 4, "dialog.yaml"),
        (
            "experiment.yaml",
            "experiment_id: e\nvariants: [{variant_id: a, repeats: COUNT}]",
            2,
            "task.yaml -e experiment.yaml",
        ),
    ];
    let project = TestProject::new(AgentSetup::Builtin);
    project.write("task.yaml", task);
    for (file, text, line, arguments) in files {
        let list = format!("list {arguments} --skill {SKILL}");
        project.write(file, text.replace("COUNT", "1000"));
        project.json(&list, 0);
        for count in ["1001", "4000000000"] {
            project.write(file, text.replace("COUNT", count));
            let refused = project.json(&list, 2);
            let problem = refused.problem("bad-value");
            assert_eq!(problem["line"], line, "{file}");
            assert_eq!(problem["remedy"], "Make it a whole number from 1 to 1000.");
        }
    }
}
