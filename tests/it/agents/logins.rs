//! How Codex, Gemini CLI and OpenCode sign in from files in the user's home.

use std::time::SystemTime;

use serde_json::json;
use skilltrial_models::Protocol;
use skilltrial_models::standin::{ModelRequest, chatgpt_token};

use super::project_on;
use crate::support::*;

const STORED: &str = "stored-secret-0123456789abcdef";

/// A user with no key in the environment.
fn project_without_keys(agent: &str) -> TestProject {
    let mut project = project_on(agent);
    project
        .env
        .retain(|name, _| !name.ends_with("_API_KEY") && !name.ends_with("_BASE_URL"));
    project.triggers(vec![], vec![vec![say(&format!("I saw {STORED}"))]]);
    project
}

/// Gives the run and its one paid request.
fn run_signed_in(project: &TestProject) -> (CommandOutput, ModelRequest) {
    let home = || -> Vec<_> {
        let paths = files_under(&project.path("../home")).into_iter();
        paths
            .map(|path| (std::fs::read(&path).unwrap(), path))
            .collect()
    };
    let before = home();
    let run = project.json("run", 0);
    assert_eq!(home(), before);
    let reply = &project.trials()[0]["transcript"]["final_reply"];
    assert!(!reply.as_str().unwrap().contains(STORED));
    let mut requests = project.provider.agent_requests();
    assert_eq!(requests.len(), 1);
    assert!(
        requests[0]
            .headers
            .values()
            .any(|value| value.ends_with(STORED))
    );
    (run, requests.remove(0))
}

#[test]
#[ignore = "needs Codex and bubblewrap"]
fn codex_uses_its_stored_login_or_its_own_provider_and_nothing_else_of_its_config() {
    let mut project = project_without_keys("codex");
    let url = format!("{}/v1", project.provider.url());
    let config = format!(
        "model = 'gpt-5' # mine\nopenai_base_url = '{url}'\ndeveloper_instructions = 'PRIVATE'\n"
    );
    project.write("../home/.codex/config.toml", config);
    project.write(
        "../home/.codex/auth.json",
        json!({"auth_mode": "apikey", "OPENAI_API_KEY": STORED}),
    );
    let (run, request) = run_signed_in(&project);
    run.problem("stored-login");
    assert!(request.model == "gpt-5" && !request.text().contains("PRIVATE"));

    let tokens = json!({"id_token": "a", "access_token": "b", "refresh_token": "c"});
    project.write("../home/.codex/auth.json", json!({ "tokens": tokens }));
    project.text("plan", 0).says("rehearsed");

    project = project_without_keys("codex");
    let url = format!("{}/v1", project.provider.url());
    let config = format!(
        "model_provider = 'work'\n[model_providers.work]\n\
         name = 'Work'\nbase_url = '{url}'\nenv_key = 'WORK_PASS'\n"
    );
    project.write("../home/.codex/config.toml", config);
    project.env.insert("WORK_PASS".into(), STORED.into());
    run_signed_in(&project);
}

#[test]
#[ignore = "needs Gemini CLI and bubblewrap"]
fn gemini_uses_vertex_and_the_model_from_its_settings_and_env_file() {
    let project = project_without_keys("gemini");
    let settings = r#"{ // mine
        "model": {"name": "gemini-2.5-pro"}, /* for work **/
        "security": {"auth": {"selectedType": "vertex-ai"}},
    }"#;
    project.write("../home/.gemini/settings.json", settings);
    let variables = format!(
        "export GOOGLE_API_KEY=\"{STORED}\" # key\nGOOGLE_VERTEX_BASE_URL={}\n",
        project.provider.url()
    );
    project.write("../home/.gemini/.env", variables);
    let (_, request) = run_signed_in(&project);
    assert!(
        request
            .path
            .contains("publishers/google/models/gemini-2.5-pro"),
        "{}",
        request.path
    );
}

#[test]
#[ignore = "needs Gemini CLI and bubblewrap"]
fn gemini_gets_the_values_of_its_env_file_as_it_would_read_them() {
    let project = project_without_keys("gemini");
    let variables = format!(
        "GEMINI_MODEL: gemini-2.5-pro\nnot a setting\nGEMINI_API_KEY={STORED}\n\
         GEMINI_CLI_CUSTOM_HEADERS=X-Team: Ann's $TEAM\nGOOGLE_GEMINI_BASE_URL={}\n",
        project.provider.url()
    );
    let latin_1_comment = b"# caf\xe9\n";
    let content = [latin_1_comment, variables.as_bytes()].concat();
    std::fs::write(project.path("../home/.env"), content).unwrap();
    let (_, request) = run_signed_in(&project);
    assert_eq!(request.headers["x-team"], "Ann's $TEAM");
    assert!(request.path.contains("gemini-2.5-pro"), "{}", request.path);
}

#[test]
#[ignore = "needs OpenCode, ripgrep and bubblewrap"]
fn opencode_uses_its_stored_login_and_picks_its_own_model() {
    let project = project_without_keys("opencode");
    let options = json!({"baseURL": format!("{}/v1", project.provider.url())});
    project.write(
        "../home/.config/opencode/opencode.json",
        json!({"provider": {"openai": {"options": options}}}),
    );
    project.write(
        "../home/.local/share/opencode/auth.json",
        json!({"openai": {"type": "api", "key": STORED}}),
    );
    let (run, request) = run_signed_in(&project);
    run.problem("stored-login");
    assert_eq!(request.protocol, Protocol::Responses);
    assert_eq!(
        project.trials()[0]["result"]["spend"]["cost"]["is"],
        "exact"
    );
    project
        .text("run --model openai/absent", 2)
        .says("Model not found: openai/absent");
}

#[test]
#[ignore = "needs Codex and bubblewrap"]
fn an_agent_that_is_not_signed_in_stops_the_run_at_once() {
    let project = project_without_keys("codex");
    let run = project.json("run --repeats 3", 3);
    assert_eq!(run.counts(), [0, 1, 2]);
    assert_eq!(run.json["stopped"]["cause"], "login_refused");
}

const CODEX_LOGIN: &str = "../home/.codex/auth.json";

/// A user whose ChatGPT login expires this many seconds from now.
fn project_with_chatgpt_login(seconds_left: i64) -> TestProject {
    let mut project = project_without_keys("codex");
    let url = project.provider.url();
    let config = format!("openai_base_url = '{url}/v1'\nchatgpt_base_url = '{url}/v1'\n");
    project.write("../home/.codex/config.toml", config);
    project.env.insert(
        "CODEX_REFRESH_TOKEN_URL_OVERRIDE".into(),
        format!("{url}/oauth/token"),
    );
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let token = chatgpt_token(now.checked_add_signed(seconds_left));
    let tokens = json!({"id_token": token, "access_token": token, "refresh_token": STORED, "account_id": "rehearsal"});
    let login =
        json!({"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": "2026-01-01T00:00:00Z"});
    project.write(CODEX_LOGIN, login);
    project
}

#[test]
#[ignore = "needs Codex and bubblewrap"]
fn a_codex_login_is_refreshed_once_and_the_new_token_is_kept() {
    for seconds_left in [-60, 600] {
        let project = project_with_chatgpt_login(seconds_left);
        project.json("plan", 0);
        assert!(project.provider.refreshes().is_empty());
        assert_eq!(project.json("run --repeats 3 -j 3", 0).counts(), [3, 0, 0]);
        assert_eq!(project.provider.refreshes(), [STORED]);
        assert!(project.read(CODEX_LOGIN).contains("rotated-token-1"));
        for request in project.provider.agent_requests() {
            assert!(request.headers["authorization"].ends_with(&chatgpt_token(None)));
        }
    }
}

#[test]
#[ignore = "needs Codex and bubblewrap"]
fn a_codex_trial_never_spends_the_refresh_token() {
    let project = project_with_chatgpt_login(86_400);
    let before = project.read(CODEX_LOGIN);
    project.provider.script("", vec![fail(401)]);
    assert_eq!(
        project.json("run", 3).json["stopped"]["cause"],
        "login_refused"
    );
    assert!(project.provider.refreshes().is_empty());
    assert_eq!(project.read(CODEX_LOGIN), before);
}

#[test]
#[ignore = "needs Gemini CLI and bubblewrap"]
fn doctor_reports_no_stored_gemini_login_where_there_is_none() {
    let mut project = project_without_keys("gemini");
    project.remove_programs(&["claude", "codex", "opencode"]);
    for kind in ["gemini-api-key", "oauth-personal"] {
        let settings = json!({"security": {"auth": {"selectedType": kind}}});
        project.write("../home/.gemini/settings.json", settings);
        project.json("doctor", 2).problem("no-login");
    }
}
