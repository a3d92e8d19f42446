//! Where agents differ: sub-agents, skills called by name, their own sandboxes, and what they cannot do.

use serde_json::{Value, json};
use skilltrial_models::standin::ScriptedReply;

use super::{calls, delegation, errand_marker, file_holds, project_on};
use crate::support::*;

#[test]
#[ignore = "needs the agent programs, bubblewrap and ripgrep"]
fn a_skill_that_a_subagent_loads_has_fired() {
    for agent in ["codex", "gemini", "opencode", "copilot"] {
        let project = project_on(agent);
        // Longer than a pipe holds, since OpenCode's account of a sub-agent comes through one.
        let errand = vec![
            bash("seq 9000"),
            bash("seq 9000"),
            tool("Skill", json!({ "skill": SKILL })),
        ];
        project.provider.script(errand_marker(agent), errand);
        project.triggers(vec![delegation(agent)], vec![]);
        assert_eq!(
            project.json("run", 0).metric("recall.yes"),
            Some(1.0),
            "{agent}"
        );
        let steps = project.trials()[0]["transcript"]["steps"]
            .as_array()
            .unwrap()
            .clone();
        assert_eq!(
            steps.iter().find(|step| step["name"] == "Skill").unwrap()["in_subagent"],
            true,
            "{agent}"
        );
    }
}

#[test]
#[ignore = "needs the agent programs, bubblewrap and ripgrep"]
fn a_skill_called_by_name_is_loaded_or_the_run_is_refused() {
    for agent in ["codex", "opencode", "gemini", "copilot"] {
        let project = project_on(agent);
        project
            .provider
            .script("Ask for the money", vec![write_reminder()]);
        let mut more = json!({"initial_prompt": format!("/{SKILL} Ask for the money.")});
        let is_refused = matches!(agent, "gemini" | "copilot");
        if is_refused {
            more["agent"] =
                json!({"plugins": [{"type": "local", "path": SKILL}], "permission_mode": "plan"});
        }
        project.task(
            vec![vec![]],
            file_holds("reminder.txt", "Accounts Receivable"),
            more,
        );
        if is_refused {
            project
                .text("run task.yaml", 2)
                .says("does not support /name")
                .says("does not support `permission_mode: plan`");
            continue;
        }
        project.json("run task.yaml", 0);
        assert_eq!(
            project.trials()[0]["result"]["activations"],
            json!([{"skill": SKILL, "turn": 0, "explicit": true}])
        );
    }
}

#[test]
#[ignore = "needs the agent programs, bubblewrap and ripgrep"]
fn unconfined_and_without_a_grant_no_agent_writes_outside_its_workspace() {
    for agent in ["codex", "gemini", "opencode", "copilot"] {
        let project = project_on(agent);
        project.configure(json!({"agent": agent, "isolation": "none"}));
        let outside = project.path("outside.txt").display().to_string();
        let write = tool("Write", json!({"file_path": outside, "content": "x"}));
        let shell = tool(
            match agent {
                "gemini" => "run_shell_command",
                "copilot" => "bash",
                _ => "Bash",
            },
            json!({"command": format!("touch {outside}")}),
        );
        project.triggers(vec![vec![shell, write, load()]], vec![]);
        assert_eq!(
            project.json("run", 0).metric("recall.yes"),
            Some(1.0),
            "{agent}"
        );
        assert!(!project.path("outside.txt").exists(), "{agent}");
        assert!(
            calls(&project.trials()[0])[..2]
                .iter()
                .all(|call| !call.ends_with(" ok")),
            "{agent}"
        );
    }
}

#[test]
#[ignore = "needs Codex and bubblewrap"]
fn a_task_that_fails_on_codexs_own_sandbox_is_not_measured() {
    let project = project_on("codex");
    project.configure(json!({"agent": "codex", "isolation": "agent"}));
    let patch = "*** Begin Patch\n*** Add File: note.txt\n+paid\n*** End Patch";
    let rows = vec![
        vec![tool(
            "exec",
            json!(format!("await tools.apply_patch({})", json!(patch))),
        )],
        vec![bash(&format!(
            "echo paid > {}",
            project.path("../home/note.txt").display()
        ))],
    ];
    project.task(rows, file_holds("note.txt", "paid"), json!({}));
    assert_eq!(project.json("run task.yaml", 3).counts(), [1, 1, 0]);
    let trials = project.trials();
    assert_eq!(calls(&trials[0]), ["Write ok"]);
    assert_eq!(trials[1]["result"]["unmeasured"]["cause"], "denied");
}

#[test]
#[ignore = "needs Codex and bubblewrap"]
fn on_codex_a_skill_has_loaded_only_once_its_body_reaches_the_model() {
    let project = project_on("codex");
    project.write(&format!("{SKILL}/notes.md"), "See SKILL.md.");
    let folder = format!("/sandbox/shared/skills/{SKILL}");
    let unseen = format!(
        "await tools.exec_command({})",
        json!({"cmd": format!("cat {folder}/SKILL.md")})
    );
    let own_skill = tool("Skill", json!({"skill": "skill-creator"}));
    let loads = [
        format!("cd {folder} && sed -n '1,200p' SKILL.md; ls"),
        "cat /sandbox/shared/skills/*/SKILL.md".into(),
    ];
    let looks = [
        format!("head -4 {folder}/SKILL.md"),
        format!("wc {folder}/SKILL.md"),
        format!("cat {folder}/notes.md"),
    ];
    let negatives = looks
        .iter()
        .map(|it| bash(it))
        .chain([tool("exec", json!(unseen)), own_skill]);
    project.triggers(
        loads.iter().map(|it| vec![bash(it)]).collect(),
        negatives.map(|it| vec![it]).collect(),
    );
    assert_eq!(project.json("run", 0).metric("accuracy"), Some(1.0));
    let fired = |trial: &Value| trial["result"]["activations"][0]["skill"] == "skill-creator";
    assert_eq!(
        project.trials().iter().filter(|trial| fired(trial)).count(),
        1
    );
}

#[test]
#[ignore = "needs the agent programs, bubblewrap and ripgrep"]
fn a_rejected_request_is_unmeasured_and_a_turn_limit_is_graded() {
    for agent in ["codex", "gemini", "opencode", "copilot"] {
        let project = project_on(agent);
        let rejection = step(|_| ScriptedReply::Error {
            status: 400,
            message: "That is not allowed.".into(),
            retry_after: None,
        });
        let rows = vec![
            vec![
                bash("echo paid > note.txt"),
                bash("ls"),
                bash("ls"),
                bash("ls"),
            ],
            vec![bash("ls"), rejection],
        ];
        project.task(
            rows,
            file_holds("note.txt", "paid"),
            json!({"run_limits": {"max_turns": 2}}),
        );
        assert_eq!(
            project.json("run task.yaml", 3).counts(),
            [1, 1, 0],
            "{agent}"
        );
        let results = Vec::from_iter(
            project
                .trials()
                .into_iter()
                .map(|trial| trial["result"].clone()),
        );
        let seen = json!([
            results[0]["ending"]["type"],
            results[0]["turns"],
            results[1]["unmeasured"]["cause"]
        ]);
        assert_eq!(
            seen,
            json!(["limit_reached", 2, "request_rejected"]),
            "{agent}"
        );
    }
}

#[test]
#[ignore = "needs Codex and bubblewrap"]
fn a_copy_in_codexs_baseline_is_found_though_it_shows_no_description() {
    let project = project_on("codex");
    let files = json!([{"path": format!(".agents/skills/{SKILL}/SKILL.md"), "content": project.read(&format!("{SKILL}/SKILL.md"))}]);
    let more =
        json!({"sandbox": {"template_sources": [{"type": "starter_files", "files": files}]}});
    project.task(vec![vec![]], file_holds("note.txt", "paid"), more);
    project
        .json("run task.yaml --against without-skill", 2)
        .problem("skill-in-baseline");
}

#[test]
#[ignore = "needs the agent programs, bubblewrap and ripgrep"]
fn a_judge_is_shown_an_image_or_told_that_it_is_missing() {
    let png = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";
    let missing = "none of the images could be attached";
    for (agent, expected) in [
        ("codex", "iVBORw0KGgo"),
        ("copilot", "iVBORw0KGgo"),
        ("gemini", missing),
    ] {
        let project = project_on(agent);
        project.evals(
            vec![vec![bash(&format!("echo {png} | base64 -d > chart.png"))]],
            &["It makes \"chart.png\""],
        );
        project.json("run --against none", 0);
        assert!(
            project
                .provider
                .judge_requests()
                .pop()
                .unwrap()
                .body
                .to_string()
                .contains(expected),
            "{agent}"
        );
    }
}
