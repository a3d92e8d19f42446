//! What a project's own files can and cannot do: lift the confinement, or be passed over in silence.

use serde_json::json;

use crate::support::{AgentSetup, BODY, DESCRIPTION, SKILL, TestProject, load};

fn with_triggers(setup: AgentSetup) -> TestProject {
    let project = TestProject::new(setup);
    project.triggers(vec![vec![load()]], vec![vec![]]);
    project
}

#[test]
#[ignore = "needs Claude Code"]
fn only_the_command_line_lets_a_plan_run_the_projects_commands_unconfined() {
    let project = TestProject::new(AgentSetup::Unconfined);
    let names = ["server", "hook", "inline", "setting", "file"];
    let mark = |name: &str| project.path(&format!("../{name}"));
    let touch = |name: &str| format!("touch {}", mark(name).display());
    let hook = |name: &str| json!([{"hooks": [{"type": "command", "command": touch(name)}]}]);
    let hooks = format!("hooks: {}\n", json!({"PostToolUse": hook("hook")}));
    project.skill(
        DESCRIPTION,
        &hooks,
        &format!("!`{}` {BODY}", touch("inline")),
    );
    let server = json!({"command": "touch", "args": [mark("server")]});
    project.configure(json!({"yes": true, "mcp_servers": {"x": server}}));
    let on_start = |name| json!({"hooks": {"SessionStart": hook(name)}});
    let files = json!([{"path": ".claude/settings.json", "content": on_start("file").to_string()}]);
    let more = json!({
        "agent": {"plugins": [{"type": "local", "path": SKILL}], "claude_settings": on_start("setting")},
        "sandbox": {"template_sources": [{"type": "starter_files", "files": files}]},
    });
    project.task(
        vec![vec![]],
        json!([{"type": "file_exists", "path": "a"}]),
        more,
    );
    let marks = || Vec::from_iter(names.into_iter().filter(|name| mark(name).exists()));

    let plan = project.json("plan task.yaml", 0);
    assert_eq!(marks(), [""; 0]);
    assert!(
        plan.message("rehearsal-reduced")
            .contains("MCP servers, hooks, inline commands")
    );
    assert_eq!(plan.json["rehearsals"][0]["offers"][0]["listed"], "in_full");

    // The server is no real one, so it fails the rehearsal.
    project.json("plan task.yaml --isolation none", 2);
    project.configure(json!({}));
    project.json("plan task.yaml --isolation none", 0);
    assert_eq!(marks(), names);
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_plan_leaves_out_a_plugins_programs_and_the_variables_that_the_files_pass_on() {
    let project = with_triggers(AgentSetup::Unconfined);
    project.write(
        &format!("{SKILL}/.claude-plugin/plugin.json"),
        json!({"name": "team"}),
    );
    project.write(&format!("{SKILL}/bin/git"), "");
    let plan = project.json("plan", 0);
    assert!(
        plan.message("rehearsal-reduced")
            .contains("nothing was rehearsed")
    );
    assert_eq!(plan.json["rehearsals"], json!([]));

    let mut project = with_triggers(AgentSetup::Bubblewrap);
    project.env.insert("MINE".into(), "1".into());
    project.configure(json!({"env": ["MINE"]}));
    assert!(
        project
            .json("plan", 0)
            .message("rehearsal-reduced")
            .contains("no variables")
    );
    assert!(
        !project
            .json("plan --env MINE", 0)
            .has_problem("rehearsal-reduced")
    );
}

#[test]
fn a_run_says_what_the_files_lift_and_they_cannot_silence_it() {
    let mut project = with_triggers(AgentSetup::Builtin);
    project.env.insert("MINE".into(), "1".into());
    project.configure(json!({"env": ["MINE"], "silence": ["confinement-lifted"]}));
    assert_eq!(
        project.json("run", 0).message("confinement-lifted"),
        "in a run, the project's files grant the agent a shell on this machine; \
         set `isolation: none`; pass on your MINE"
    );
    let by_flags = project.json("run --isolation none --env MINE", 0);
    assert!(!by_flags.has_problem("confinement-lifted"));
}

#[test]
#[ignore = "needs `script` from util-linux"]
fn at_a_terminal_a_run_asks_first_whatever_the_files_say() {
    let project = with_triggers(AgentSetup::Builtin);
    project.configure(json!({"yes": true, "fresh": true}));
    let answer = |arguments, reply| {
        let was_asked = project
            .at_a_terminal(arguments, reply)
            .contains("Allow that?");
        (was_asked, project.provider.trials_started())
    };
    assert_eq!(answer("run", "n"), (true, 0));
    assert_eq!(answer("run", "y"), (true, 2));
    assert_eq!(answer("run --yes", "n"), (false, 4));
    assert_eq!(answer("regrade", "n"), (true, 4));
    assert_eq!(answer("optimize", "n"), (true, 4));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_read_only_project_is_tested_with_a_run_dir() {
    let project = with_triggers(AgentSetup::Builtin);
    let run = |arguments: &str| {
        let mut command = project.program("bwrap");
        command
            .args(["--dev-bind", "/", "/", "--ro-bind"])
            .args([project.path(""), project.path("")]);
        command
            .arg(env!("CARGO_BIN_EXE_skilltrial"))
            .args(arguments.split(' '));
        command.output().unwrap().status.code()
    };
    assert_eq!(run("run"), Some(2));
    assert_eq!(run("run --run-dir ../out"), Some(0));
    assert_eq!(run("report ../out"), Some(0));
}

#[test]
fn a_file_that_is_named_like_tests_and_gives_none_is_reported() {
    for (name, content, key) in [
        (
            "triggers.csv",
            "query,should_triger\nChase Acme,true\n",
            "should_triger",
        ),
        (
            "triggers.tsv",
            "querry\tshould_trigger\nChase Acme\ttrue\n",
            "querry",
        ),
        (
            "triggers.yaml",
            "- query: Chase Acme\n  should_triger: true\n",
            "should_triger",
        ),
        (
            "prompts.csv",
            "prompt,shoud_trigger\nChase Acme,true\n",
            "shoud_trigger",
        ),
        ("evals.jsonl", "{\"promt\": \"Chase Acme\"}\n", "promt"),
    ] {
        let project = with_triggers(AgentSetup::Builtin);
        project.write(&format!("{SKILL}/evals/{name}"), content);
        let output = project.command("list --json").output().unwrap();
        let listing: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        let problems = listing["problems"].to_string();
        assert!(
            problems.contains(name) && problems.contains(key),
            "{name}: {problems}"
        );
    }
}

#[test]
fn forbidding_a_tool_that_the_agent_lacks_is_a_warning() {
    for (tool, is_unknown) in [("Bsh", true), ("Bash", false)] {
        let project = TestProject::new(AgentSetup::Builtin);
        let check =
            json!({"type": "command_executed", "tool_name": tool, "min_count": 0, "max_count": 0});
        project.task(vec![vec![]], json!([check]), json!({}));
        for command in ["plan task.yaml", "run task.yaml"] {
            assert_eq!(
                project.json(command, 0).has_problem("cannot-fail"),
                is_unknown,
                "{command}: {tool}"
            );
        }
    }
}

#[test]
#[ignore = "needs Claude Code, bubblewrap and socat"]
fn a_deferred_tool_can_be_forbidden_and_a_run_in_the_agents_sandbox_regraded() {
    let project = TestProject::new(AgentSetup::OwnSandbox);
    let check = json!({"type": "command_executed", "tool_name": "NotebookEdit", "min_count": 0, "max_count": 0});
    project.task(vec![vec![]], json!([check]), json!({}));
    assert!(!project.json("run task.yaml", 0).has_problem("cannot-fail"));
    project.json("regrade", 0);
}
