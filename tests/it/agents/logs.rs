//! From the log that each real agent keeps to a test case.

use serde_json::{Value, json};

use super::{delegation, errand_marker, project_on};
use crate::support::*;

/// A user who runs the agent by hand, with the skill installed in the project.
fn own_install(agent: &str) -> TestProject {
    let mut project = project_on(agent);
    let variables = [
        ("GEMINI_CLI_TRUST_WORKSPACE", "true"),
        ("OPENCODE_DISABLE_AUTOUPDATE", "1"),
        ("OPENCODE_DISABLE_MODELS_FETCH", "1"),
        ("OPENCODE_DISABLE_LSP_DOWNLOAD", "1"),
    ];
    for (name, value) in variables {
        project.env.insert(name.into(), value.into());
    }
    // With these OpenCode does not try to install its plugin package.
    project.write("../home/.config/opencode/node_modules/.keep", "");
    project.write(
        "../home/.config/opencode/package-lock.json",
        json!({"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}),
    );
    project.write(
        "../home/.gemini/settings.json",
        json!({
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": false},
            "model": {"name": "gemini-2.5-flash"},
        }),
    );
    let url = project.provider.url();
    project.write(
        "../home/.codex/config.toml",
        format!(
            "model_provider = 'own'\n[model_providers.own]\nname = 'own'\n\
             base_url = '{url}/v1'\nenv_key = 'OPENAI_API_KEY'\n"
        ),
    );
    project.write("AGENTS.md", "Chase unpaid invoices with reminders.");
    let folder = if agent == "claude-code" {
        ".claude"
    } else {
        ".agents"
    };
    let skill = project.read(&format!("{SKILL}/SKILL.md"));
    project.write(&format!("{folder}/skills/{SKILL}/SKILL.md"), skill);
    project
}

/// `conversations` is a shell script. It starts one conversation with each of `$1`, `$2` and `$3`,
/// calls the skill by name in the last, and goes on with `later` more requests.
fn a_log_becomes_a_test(agent: &str, conversations: &str, later: u64, offered: Value) {
    let project = own_install(agent);
    let taken = project.provider.prompt(vec![load()]);
    let delegated = project.provider.prompt(delegation(agent));
    let missed = project.provider.prompt(vec![]);
    project.provider.script(errand_marker(agent), vec![load()]);
    let mut shell = project.program("bash");
    shell.args(["-ec", conversations, SKILL, &taken, &delegated, &missed]);
    CommandOutput::checked(shell.output().unwrap(), 0, conversations);
    let home_before = files_under(&project.path("../home"));
    let asked_before = project.provider.agent_requests().len();

    let found = project.json(&format!("usage {SKILL}"), 0).json;
    assert_eq!(
        found["skills"],
        json!([{"name": SKILL, "offered": offered, "fired": 2, "explicit": 1, "corrected": 1, "similar": 0}])
    );
    assert_eq!(found["requests_read"], json!({ agent: 4 + later }));
    assert_eq!(found["conversations"], 3);
    let requests = found["requests"].as_array().unwrap().iter();
    let mut signals = Vec::from_iter(requests.map(|it| json!([it["prompt"], it["signal"]])));
    signals.sort_by_key(Value::to_string);
    assert_eq!(
        signals,
        [
            json!([taken, "fired"]),
            json!([delegated, "fired"]),
            json!([missed, "corrected"])
        ]
    );
    let note = found["problems"][0]["message"].as_str().unwrap();
    assert!(note.starts_with("found no logs of"), "{note}");

    project.with_input(&format!("usage {SKILL} --add"), "y\nq\n", 0);
    let tests: Value =
        serde_json::from_str(&project.read(&format!("{SKILL}/evals/triggers.json"))).unwrap();
    assert_eq!(
        tests,
        json!([{"query": missed, "should_trigger": true, "origin": "real-use"}])
    );
    assert_eq!(files_under(&project.path("../home")), home_before);
    assert_eq!(project.provider.agent_requests().len(), asked_before);

    // The new test shows the miss, and its trial leaves nothing in the logs.
    assert_eq!(
        project
            .json(&format!("run {SKILL}"), 1)
            .metric("recall.yes"),
        Some(0.0)
    );
    let again = project
        .json(&format!("usage {SKILL} --all-projects"), 0)
        .json;
    assert_eq!(again["requests_read"], found["requests_read"]);
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_log_of_claude_code_becomes_a_test() {
    let conversations = r#"
        say() { claude -p "$@" --allowedTools Skill Agent; }
        say "$1"; say "$2"; say "$3"; say "/$0 now" --continue
        say Forked --continue --fork-session; say /compact --continue; say After --continue"#;
    a_log_becomes_a_test("claude-code", conversations, 2, json!(3));
}

#[test]
#[ignore = "needs Codex and bubblewrap"]
fn a_log_of_codex_becomes_a_test() {
    let conversations = r#"
        say() { codex exec --skip-git-repo-check --dangerously-bypass-approvals-and-sandbox "$@"; }
        say "$1"; say "$2"; say "$3"; say resume --last "\$$0 now"
        newest=$(basename "$(ls -t ~/.codex/sessions/*/*/*/* | head -1)" .jsonl)
        say fork "${newest: -36}" Forked
        say -c model_auto_compact_token_limit=10 resume --last After"#;
    a_log_becomes_a_test("codex", conversations, 2, json!(3));
}

#[test]
#[ignore = "needs Gemini CLI and bubblewrap"]
fn a_log_of_gemini_becomes_a_test() {
    let conversations = r#"
        say() { gemini --approval-mode=yolo -p "$@"; }
        say "$1"; say "$2"; say "$3"; say "/$0 now" --resume latest; say After --resume latest"#;
    a_log_becomes_a_test("gemini", conversations, 1, Value::Null);
}

#[test]
#[ignore = "needs OpenCode and bubblewrap"]
fn a_log_of_opencode_becomes_a_test() {
    let conversations = r#"
        say() { opencode run --title Ledger "$@"; }
        say "$1"; say "$2"; say "$3"; say --continue --command "$0" now; say --continue --fork Forked"#;
    a_log_becomes_a_test("opencode", conversations, 1, Value::Null);
}

#[test]
#[ignore = "needs Copilot CLI and bubblewrap"]
fn a_log_of_copilot_becomes_a_test() {
    let conversations = r#"
        say() { copilot --allow-all-tools --no-auto-update -p "$@"; }
        say "$1"; say "$2"; say "$3"; say "/$0 now" --continue; say After --continue"#;
    a_log_becomes_a_test("copilot", conversations, 1, json!(3));
}
