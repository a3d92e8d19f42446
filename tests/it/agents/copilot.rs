//! What only Copilot CLI does: its tools, its listing, the hook that stops it, and its logins.

use serde_json::{Value, json};

use super::{calls, file_holds, project_on};
use crate::support::*;

const TOKEN: &str = "github_pat_dummy0123456789abcdef";

fn starter_file(path: &str, content: &str) -> Value {
    let files = json!([{"path": path, "content": content}]);
    json!({"sandbox": {"template_sources": [{"type": "starter_files", "files": files}]}})
}

#[test]
#[ignore = "needs Copilot CLI and bubblewrap"]
fn a_skill_that_fires_at_once_costs_one_request_whose_tokens_are_known() {
    let project = project_on("copilot");
    // Its listing escapes these characters, and that is no cut.
    project.skill(
        "Chases \"late\" invoices & <b>debts</b> for Ann's team.",
        "",
        BODY,
    );
    project.triggers(vec![vec![load(), bash("ls")]], vec![]);
    assert!(!project.json("run", 0).has_problem("description-cut"));
    assert_eq!(project.provider.agent_requests().len(), 1);
    let trial = project.trials().remove(0);
    assert_eq!(calls(&trial), ["Skill ok"]);
    assert_eq!(trial["result"]["spend"]["tokens_complete"], true);
}

#[test]
#[ignore = "needs Copilot CLI and bubblewrap"]
fn its_tools_and_their_arguments_get_the_common_names() {
    let project = project_on("copilot");
    let path = "/sandbox/workspace/note.txt";
    let script = vec![
        tool("create", json!({"path": path, "file_text": "due"})),
        tool(
            "edit",
            json!({"path": path, "old_str": "due", "new_str": "paid"}),
        ),
        tool("view", json!({ "path": path })),
        tool("grep", json!({"pattern": "paid"})),
        tool("glob", json!({"pattern": "*.txt"})),
    ];
    project.task(vec![script], file_holds("note.txt", "paid"), json!({}));
    project.json("run task.yaml", 0);
    let trial = project.trials().remove(0);
    assert_eq!(
        calls(&trial),
        ["Write ok", "Edit ok", "Read ok", "Grep ok", "Glob ok"]
    );
    assert_eq!(
        trial["transcript"]["steps"][1]["input"],
        json!({"file_path": path, "old_string": "due", "new_string": "paid"})
    );

    let patch = "*** Begin Patch\n*** Add File: note.txt\n+paid\n*** End Patch";
    let script = vec![tool("apply_patch", json!({ "input": patch }))];
    project.task(vec![script], file_holds("note.txt", "paid"), json!({}));
    project.json("run task.yaml --model gpt-5.4", 0);
    let trial = project.trials().remove(0);
    assert_eq!(calls(&trial), ["Write ok"]);
    assert_eq!(trial["transcript"]["steps"][0]["input"]["file_path"], path);
}

#[test]
#[ignore = "needs Copilot CLI and bubblewrap"]
fn narrow_grants_and_the_suites_settings_hold() {
    let project = project_on("copilot");
    let agent = json!({
        "plugins": [{"type": "local", "path": SKILL}],
        "allowed_tools": ["Read", "Bash(git *)"],
        "disallowed_tools": ["Bash(git tag *)"],
        "sdk_options": {"effort": "low"},
    });
    let script = vec![
        bash("git init paid"),
        bash("git tag first"),
        bash("touch note.txt"),
        tool(
            "create",
            json!({"path": "/sandbox/workspace/note.txt", "file_text": "x"}),
        ),
    ];
    let check = file_holds("paid/.git/HEAD", "ref:");
    project.task(vec![script], check, json!({ "agent": agent }));
    project.json("run task.yaml", 0);
    assert_eq!(
        calls(&project.trials()[0]),
        ["Bash ok", "Bash denied", "Bash denied", "Write denied"]
    );
    let request = project.provider.agent_requests().remove(0);
    assert_eq!(request.body["output_config"]["effort"], "low");
}

#[test]
#[ignore = "needs Copilot CLI and bubblewrap"]
fn the_rehearsal_finds_a_skill_that_is_dropped_or_shadowed() {
    let project = project_on("copilot");
    let namesake = format!("---\nname: {SKILL}\ndescription: Other.\n---\nOther.\n");
    let more = starter_file(&format!(".github/skills/{SKILL}/SKILL.md"), &namesake);
    project.task(vec![vec![]], file_holds("note.txt", "paid"), more);
    let plan = project.json("plan task.yaml --against without-skill", 2);
    plan.problem("skill-shadowed");
    plan.problem("skill-in-baseline");

    project.skill(&"Chases invoices. ".repeat(70), "", BODY);
    project.triggers(vec![vec![load()]], vec![]);
    project
        .json(&format!("plan {SKILL}"), 2)
        .problem("skill-not-offered");
}

#[test]
#[ignore = "needs Copilot CLI and bubblewrap"]
fn a_github_token_is_rehearsed_without_reaching_github() {
    let mut project = project_on("copilot");
    project.env.retain(|name, _| !name.starts_with("COPILOT_"));
    project.triggers(vec![vec![load()]], vec![]);
    project.env.insert("GH_TOKEN".into(), TOKEN.into());
    project.text("plan", 0).says("listed in full");
    assert!(project.provider.agent_requests().is_empty());
    assert_eq!(project.provider.refused(), [""; 0]);
}
