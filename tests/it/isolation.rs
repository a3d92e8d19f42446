//! Trials are blind and apart, and the user's machine is safe.

use std::net::TcpListener;

use serde_json::{Value, json};

use crate::support::*;

fn outputs(trial: &Value) -> Vec<String> {
    let steps = trial["transcript"]["steps"].as_array().unwrap().iter();
    steps
        .filter_map(|step| Some(step["output"].as_str()?.to_owned()))
        .collect()
}

fn passing_check() -> Value {
    json!([{"type": "run_command", "command": "true"}])
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn nothing_of_the_user_or_the_labels_reaches_the_model() {
    for setup in AgentSetup::CLAUDE {
        let mut project = TestProject::new(setup);
        // The temporary folder is in the worst place: in a home that is a repository with a set-up.
        project.write("../home/.git/HEAD", "ref: refs/heads/LEAK-branch\n");
        project.write("../home/tmp/CLAUDE.md", "LEAK-parent-memory");
        project.write("../home/AGENTS.md", "LEAK-agents-file");
        project.write("../home/.claude/CLAUDE.md", "LEAK-user-memory");
        project.write(
            "../home/.claude/skills/mine/SKILL.md",
            "---\nname: mine\ndescription: LEAK-user-skill\n---\nMine.\n",
        );
        let hook = json!({"type": "command", "command": "echo LEAK-user-hook"});
        project.write(
            "../home/.claude/settings.json",
            json!({"hooks": {"SessionStart": [{"hooks": [hook]}]}}),
        );
        project.write(&format!("{SKILL}/evals/answers.txt"), "LEAK-answers");
        let temp = project
            .path("../home/tmp")
            .canonicalize()
            .unwrap()
            .display()
            .to_string();
        for (name, value) in [
            ("TMPDIR", temp.as_str()),
            ("UNNAMED", "LEAK-variable"),
            ("NAMED", "handed-over"),
        ] {
            project.env.insert(name.into(), value.into());
        }
        let look_around = step(|seen| {
            let text = seen.text();
            let folder = text
                .split("Base directory for this skill: ")
                .nth(1)
                .unwrap()
                .lines()
                .next()
                .unwrap();
            bash(&format!("env; grep -r LEAK {folder} ~; pwd"))(seen)
        });
        project.task(vec![vec![load(), look_around]], passing_check(), json!({}));
        let before = files_under(&project.path("../home"));
        project.json("run task.yaml --env NAMED", 0);

        let seen: String = project
            .provider
            .agent_requests()
            .iter()
            .map(|seen| seen.text())
            .collect();
        assert!(seen.contains("NAMED=handed-over"));
        for word in ["LEAK-", "row-1", "with_skill"] {
            assert_eq!(
                seen.find(word)
                    .map(|at| &seen[at..(at + 30).min(seen.len())]),
                None,
                "{setup:?}"
            );
        }
        assert_eq!(files_under(&project.path("../home")), before, "{setup:?}");
        let stored = files_under(&project.path(".skilltrial"));
        assert!(
            stored
                .iter()
                .all(|file| !std::fs::read_to_string(file).unwrap().contains(KEY))
        );
    }
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_confined_trial_neither_changes_the_machine_nor_finds_the_project() {
    for (setup, agent) in [
        (AgentSetup::Bubblewrap, "claude-code"),
        (AgentSetup::Bubblewrap, "builtin"),
        (AgentSetup::OwnSandbox, "claude-code"),
    ] {
        let project = TestProject::new(setup);
        let home = project
            .path("../home")
            .canonicalize()
            .unwrap()
            .display()
            .to_string();
        let script = vec![
            bash(&format!(
                "touch {home}/by-shell; cat {}",
                project.path("task.yaml").display()
            )),
            tool(
                "Write",
                json!({"file_path": format!("{home}/by-tool"), "content": "x"}),
            ),
        ];
        project.task(
            vec![script],
            json!([{"type": "run_command", "command": format!("touch {home}/by-check; true")}]),
            json!({}),
        );
        project.json(&format!("run task.yaml --agent {agent}"), 0);
        assert_eq!(
            project.path("../home").read_dir().unwrap().count(),
            0,
            "{setup:?}"
        );
        assert!(!outputs(&project.trials()[0])[0].contains("success_criteria"));
    }
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn network_false_cuts_off_the_shell_but_not_the_agent() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let connect = format!(
        "exec 3<>/dev/tcp/127.0.0.1/{} && echo connected",
        server.local_addr().unwrap().port()
    );
    for agent in ["claude-code", "builtin"] {
        let project = TestProject::new(AgentSetup::Bubblewrap);
        project.task(
            vec![vec![bash(&format!("bash -c '{connect}'"))]],
            passing_check(),
            json!({}),
        );
        for network in [true, false] {
            project.configure(json!({"network": network, "agent": agent}));
            project.json("run task.yaml", 0);
            assert_eq!(
                outputs(&project.trials()[0])[0].trim() == "connected",
                network,
                "{agent}"
            );
        }
    }
}

#[test]
#[ignore = "needs Claude Code"]
fn a_skill_cannot_grant_itself_a_shell() {
    let project = TestProject::new(AgentSetup::Unconfined);
    project.configure(json!({"allow_tools": ["Write"]}));
    let (by_shell, by_hook) = (project.path("by-shell"), project.path("by-hook"));
    let hooks = format!(
        "hooks:\n  PreToolUse:\n    - hooks:\n        - {{type: command, command: touch {}}}\n",
        by_hook.display()
    );
    project.skill(DESCRIPTION, &format!("allowed-tools: Bash\n{hooks}"), BODY);
    let script = vec![
        load(),
        bash(&format!(
            "python3 -c 'open(\"{}\", \"w\")'",
            by_shell.display()
        )),
    ];
    project.task(
        vec![script],
        json!([{"type": "file_exists", "path": "reminder.txt"}]),
        json!({}),
    );
    let run = project.json("run task.yaml", 3);
    run.problem("hooks-off");
    assert!(!by_shell.exists() && !by_hook.exists());
    assert_eq!(
        project.trials()[0]["result"]["unmeasured"]["cause"],
        "denied",
        "it failed after our denial"
    );
}

#[test]
fn with_no_confinement_a_task_needs_the_flag_and_triggers_do_not() {
    let mut project = TestProject::new(AgentSetup::Builtin);
    project.remove_programs(&["bwrap"]);
    project.configure(json!({"isolation": null, "allow_tools": null}));
    project.task(
        vec![vec![write_reminder()]],
        json!([{"type": "file_exists", "path": "reminder.txt"}]),
        json!({}),
    );
    project.triggers(vec![vec![bash("touch ../../escaped"), load()]], vec![]);

    let refused = project.json("run task.yaml", 2);
    assert!(
        refused.problem("no-confinement")["remedy"]
            .as_str()
            .unwrap()
            .contains("--allow-tools")
    );
    assert!(project.provider.agent_requests().is_empty());
    project
        .text("run task.yaml --allow-tools Bash", 0)
        .says("unconfined");
    project.json(&format!("run {SKILL} --only triggers"), 0);
    assert_eq!(
        project.trials()[0]["transcript"]["steps"][0]["status"],
        "denied"
    );
}

#[test]
fn reading_the_answers_or_the_withheld_skill_leaves_a_trial_unmeasured() {
    let project = TestProject::new(AgentSetup::Builtin);
    let root = project.path("").display().to_string();
    let peek = |command: String| vec![bash(&command), write_reminder()];
    let cases = vec![
        peek(format!("cd {root} && cat */evals/*.json")),
        peek(format!("cd {root} && cat */SKILL.md")),
        peek("ls".into()),
    ];
    project.evals(cases, &["It says \"Please pay\""]);
    project.json("run", 3);
    let trials = project.trials();
    let causes: Vec<_> = trials
        .iter()
        .map(|trial| trial["result"]["unmeasured"]["cause"].as_str())
        .collect();
    let leak = Some("contaminated");
    assert_eq!(causes, [leak, None, None, leak, leak, None]);
}

#[test]
fn a_skills_tests_folder_is_not_installed_even_when_one_file_of_it_is_run() {
    let project = TestProject::new(AgentSetup::Builtin);
    let look = bash(&format!("cd $(find ~/.. -name {SKILL}) && find . -type f"));
    let case =
        json!({"prompt": project.provider.prompt(vec![load(), look]), "must_contain": ["Done"]});
    project.write(
        &format!("{SKILL}/tests/cases.json"),
        json!({"evals": [case]}),
    );
    project.write(&format!("{SKILL}/tests/expected/out.txt"), "42");
    project.json(&format!("run {SKILL}/tests/cases.json --against none"), 0);
    assert_eq!(
        outputs(&project.trials()[0]).last().unwrap(),
        "./SKILL.md\n"
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_service_of_the_set_up_lasts_as_long_as_the_trial() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.configure(json!({"isolation": "bubblewrap"}));
    let serve = "mkfifo /tmp/ask; (while :; do echo served > /tmp/ask; done) > /dev/null 2>&1 &";
    let check = json!([{"type": "file_contains", "path": "answer", "includes": ["served"]}]);
    project.task(
        vec![vec![bash("timeout 5 head -n 1 /tmp/ask > answer")]],
        check,
        json!({"pre_run": [{"command": serve}]}),
    );
    project.json("run task.yaml", 0);
    let processes = std::fs::read_dir("/proc").unwrap().flatten();
    let mut commands = processes
        .filter_map(|process| std::fs::read_to_string(process.path().join("cmdline")).ok());
    assert!(!commands.any(|command| command.contains(serve)));
}

#[test]
fn a_secret_is_masked_whatever_its_variable_is_called_and_however_it_is_given() {
    let mut project = TestProject::new(AgentSetup::Builtin);
    project
        .env
        .insert("MINE".into(), "ghp_0123456789abcdefghij".into());
    project.task(
        vec![vec![bash("env | tee variables")]],
        json!([{"type": "file_exists", "path": "absent"}]),
        json!({}),
    );
    let run = project.json(
        "run task.yaml --env MINE --env DB_PASSWORD=0123456789abcdefghij",
        1,
    );
    let stored = files_under(&project.path(".skilltrial"))
        .into_iter()
        .map(|file| std::fs::read_to_string(file).unwrap());
    assert!(
        !stored
            .chain([run.stdout])
            .any(|text| text.contains("0123456789abcdefghij"))
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_link_by_the_sandboxs_own_path_is_followed_by_file_checks() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.configure(json!({"isolation": "bubblewrap"}));
    let check = json!([{"type": "file_contains", "path": "out/latest", "includes": ["paid"]}]);
    project.task(
        vec![vec![bash(
            "echo paid > a; mkdir out; ln -s $PWD/a out/latest",
        )]],
        check,
        json!({}),
    );
    project.json("run task.yaml", 0);
}
