//! Which agents a run uses, and how they are shown together.

use serde_json::{Value, json};
use skilltrial_models::Protocol;

use super::project_on;
use crate::support::*;

#[test]
#[ignore = "needs Claude Code, Codex and bubblewrap"]
fn several_agents_share_one_table_and_each_gets_its_own_model() {
    let project = project_on("builtin");
    let not_on_codex = step(|seen| {
        if seen.protocol == Protocol::Responses {
            say("No.")(seen)
        } else {
            load()(seen)
        }
    });
    project.triggers(vec![vec![not_on_codex]], vec![]);
    let run = project.text(
        "run --agent claude-code,codex --model claude-code=claude-haiku-4-5,codex=gpt-5",
        1,
    );
    run.says("fires stays quiet listed measured ✓ claude-code 100%")
        .says("in full 1/1 ✗ codex 0%")
        .says("name only 1/1");
    run.says("listed by name only on codex")
        .says("Codex sends no descriptions");
    run.says("no wording of the description can help");
    let mut models: Vec<_> = project
        .provider
        .agent_requests()
        .into_iter()
        .map(|seen| seen.model)
        .collect();
    models.sort();
    assert_eq!(models, ["claude-haiku-4-5", "gpt-5"]);
}

#[test]
#[ignore = "needs Codex and bubblewrap"]
fn the_default_is_the_suites_agent_and_else_the_first_installed() {
    let mut project = project_on("builtin");
    project.configure(json!({"agent": null}));
    project.remove_programs(&["claude"]);
    let chosen = |run: CommandOutput| {
        json!([
            run.json["suites"][0]["agent"],
            run.json["suites"][0]["models"][0]
        ])
    };
    let check = json!([{"type": "run_command", "command": "true"}]);
    project.task(vec![vec![]], check.clone(), json!({}));
    assert_eq!(chosen(project.json("run task.yaml", 0))[0], "codex");

    project.task(
        vec![vec![]],
        check,
        json!({"agent": {"type": "builtin", "model": "claude-haiku-4-5"}}),
    );
    assert_eq!(
        chosen(project.json("run task.yaml", 0)),
        json!(["builtin", "claude-haiku-4-5"])
    );
    // The suite's model is not one of Codex's.
    assert!(
        chosen(project.json("run task.yaml --agent codex", 0))[1]
            .as_str()
            .unwrap()
            .starts_with("gpt")
    );
}

#[test]
#[ignore = "needs Codex and bubblewrap"]
fn doctor_rehearses_each_installed_agent_and_names_the_missing() {
    let mut project = project_on("builtin");
    project.remove_programs(&["claude", "gemini", "opencode", "copilot"]);
    let rows = |run: &CommandOutput, name: &str| {
        let rows = run.json["checks"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|row| row["name"] == name);
        Value::from_iter(rows.map(|row| row["ok"].clone()))
    };
    let run = project.json("doctor", 0);
    assert_eq!(
        ["gemini", "codex", "command"].map(|name| rows(&run, name)),
        [json!([false]), json!([true]), json!([true])]
    );
    assert_eq!(rows(&run, "rehearsal"), json!([true, true, true]));
    assert!(project.provider.agent_requests().is_empty());

    project.env.retain(|name, _| {
        !name.ends_with("_KEY") && !name.ends_with("_URL") && !name.starts_with("SKILLTRIAL")
    });
    assert!(
        project.json("doctor", 2).problem("no-login")["remedy"]
            .as_str()
            .unwrap()
            .contains("codex login")
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn an_untested_version_is_a_note_and_the_rehearsal_decides() {
    let mut project = project_on("codex");
    project.write(
        "../newer/codex",
        "#!/bin/sh\necho 'codex-cli 99.0.0'\necho '{\"type\": \"turn.completed\"}'\n",
    );
    skilltrial_files::make_executable(&project.path("../newer/codex")).unwrap();
    let path = format!(
        "{}:{}",
        project.path("../newer").canonicalize().unwrap().display(),
        project.env["PATH"]
    );
    project.env.insert("PATH".into(), path);
    project.triggers(vec![vec![load()]], vec![]);
    let run = project.json("run", 2);
    assert_eq!(run.problem("untested-version")["severity"], "note");
    assert!(
        run.problem("rehearsal-failed")["message"]
            .as_str()
            .unwrap()
            .contains("reported no turn")
    );
}
