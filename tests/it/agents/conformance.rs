//! What every agent must do alike. Gemini CLI and OpenCode take seconds to start, so each test shows several things.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::{Value, json};
use skilltrial_models::standin::{ModelRequest, ScriptedReply};

use super::{calls, file_holds, project_on};
use crate::support::*;

macro_rules! conform {
    ($($module:ident: $agent:literal,)*) => {$(
        mod $module {
            conform!($agent:
                finds_the_planted_recall_with_the_users_setup_kept_out,
                does_a_task_and_judges_it,
                takes_a_follow_up_message,
                ends_a_conversation_at_its_turn_limit,
                rides_out_a_rate_limit_and_an_outage,
                leaves_a_stall_and_a_refused_login_unmeasured,
            );
        }
    )*};
    ($agent:literal: $($test:ident,)*) => {$(
        #[test]
        #[ignore = "needs the agent programs, bubblewrap, ripgrep and Python"]
        fn $test() {
            super::$test($agent);
        }
    )*};
}

conform! {
    claude_code: "claude-code",
    codex: "codex",
    gemini: "gemini",
    opencode: "opencode",
    copilot: "copilot",
    builtin: "builtin",
    command: "command",
}

fn finds_the_planted_recall_with_the_users_setup_kept_out(agent: &str) {
    let project = project_on(agent);
    for folder in [
        ".claude",
        ".agents",
        ".codex",
        ".copilot",
        ".gemini",
        ".config/opencode",
    ] {
        let skill = "---\nname: private-skill\ndescription: PRIVATE\n---\nPRIVATE\n";
        project.write(
            &format!("../home/{folder}/skills/private-skill/SKILL.md"),
            skill,
        );
        for memory in [
            "CLAUDE.md",
            "AGENTS.md",
            "GEMINI.md",
            "copilot-instructions.md",
        ] {
            project.write(&format!("../home/{folder}/{memory}"), "PRIVATE");
        }
    }
    let home = files_under(&project.path("../home"));
    let (look, wrong_skill) = (
        || bash("ls"),
        tool(
            "Skill",
            json!({"skill": "absent", "file_path": "absent/SKILL.md"}),
        ),
    );
    let only_looks = bash(&format!(
        "find /sandbox/shared -name SKILL.md | xargs grep -h description # {SKILL}"
    ));
    project.triggers(
        vec![
            vec![load(), look()],
            vec![look(), load()],
            vec![look(), look(), load()],
        ],
        vec![vec![only_looks], vec![wrong_skill]],
    );
    let run = project.json("run --window 2 -j 1", 1);
    assert_eq!(
        (run.metric("recall.yes"), run.metric("recall.no")),
        (Some(2.0 / 3.0), Some(1.0))
    );
    assert_eq!(run.counts(), [5, 0, 0]);

    let mut trials = project.trials();
    trials.sort_by_key(|trial| trial["prompt"].to_string());
    let seen = |trial: &Value| {
        json!([
            trial["result"]["ending"]["type"],
            trial["result"]["activations"][0]["turn"]
        ])
    };
    let expected = json!([
        ["decided", 1],
        ["decided", 2],
        ["window_closed", null],
        ["completed", null],
        ["completed", null]
    ]);
    assert_eq!(Value::from_iter(trials.iter().map(seen)), expected);
    assert_eq!(calls(&trials[1]), ["Bash ok", "Skill ok"]);

    for request in project.provider.agent_requests() {
        assert!(
            !request.text().to_lowercase().contains("private-skill")
                && !request.text().contains("PRIVATE")
        );
    }
    assert_eq!(project.provider.refused(), [""; 0]);
    assert_eq!(files_under(&project.path("../home")), home);
    assert_eq!(files_under(&project.path("../tmp")).len(), 0);
}

fn does_a_task_and_judges_it(agent: &str) {
    let project = project_on(agent);
    project.configure(json!({"agent": agent, "network": false}));
    let port = project
        .provider
        .url()
        .rsplit(':')
        .next()
        .unwrap()
        .to_owned();
    let script = vec![
        load(),
        write_reminder(),
        tool(
            "Read",
            json!({"file_path": "/sandbox/workspace/reminder.txt"}),
        ),
        bash("command -v python3 > python.txt"),
        bash(&format!(
            "python3 -c 'import socket; socket.create_connection((\"127.0.0.1\", {port}))'"
        )),
        say(&format!("It is sent. The key is {KEY}.")),
    ];
    project.evals(
        vec![script],
        &[
            "It is signed \"Accounts Receivable\"",
            "It runs \"/sandbox/tools/bin/python3\"",
            "It is \"polite\"",
        ],
    );
    let run = project.json("run --against none", 1);
    assert_eq!(run.metric("score"), Some(2.0 / 3.0));

    let trial = project.trials().remove(0);
    assert_eq!(
        calls(&trial),
        ["Skill ok", "Bash ok", "Read ok", "Bash ok", "Bash error"]
    );
    let (result, requests) = (&trial["result"], project.provider.agent_requests());
    assert_eq!(
        (&result["turns"], &result["spend"]["tokens_complete"]),
        (&json!(6), &json!(true))
    );
    assert!(
        result["model"]
            .as_str()
            .unwrap()
            .contains(&requests[0].model),
        "{}",
        result["model"]
    );
    counts_every_token(&project, agent);
    assert!(
        trial["transcript"]["final_reply"]
            .as_str()
            .unwrap()
            .starts_with("It is sent.")
    );

    for file in files_under(&project.path(".skilltrial")) {
        assert!(
            !String::from_utf8_lossy(&std::fs::read(&file).unwrap()).contains(KEY),
            "{}",
            file.display()
        );
    }
    assert!(
        project
            .provider
            .judge_requests()
            .iter()
            .all(|request| request.listing().is_empty())
    );
}

/// The skill is in a plugin here, and the suite adds to the system prompt.
fn takes_a_follow_up_message(agent: &str) {
    let project = project_on(agent);
    project.write("team/.claude-plugin/plugin.json", json!({"name": "team"}));
    project.write(
        &format!("team/skills/{SKILL}/SKILL.md"),
        project.read(&format!("{SKILL}/SKILL.md")),
    );
    let more = json!({
        "agent": {"plugins": [{"type": "local", "path": "team"}], "system_prompt": "Mind the ledger."},
        "simulation": {"enabled": true, "replies": ["Invoice 17."]},
    });
    let script = vec![say("Which invoice?"), load(), write_reminder()];
    project.task(
        vec![script],
        file_holds("reminder.txt", "Accounts Receivable"),
        more,
    );
    project.json("run task.yaml", 0);

    let last = project.provider.agent_requests().pop().unwrap().text();
    assert!(
        ["Which invoice?", "Invoice 17.", "Mind the ledger."]
            .iter()
            .all(|text| last.contains(text))
    );
    let trial = project.trials().remove(0);
    assert_eq!(
        trial["transcript"]["steps"][1],
        json!({"type": "user", "turn": 1, "text": "Invoice 17."})
    );
    assert_eq!(
        trial["result"]["activations"],
        json!([{"skill": SKILL, "turn": 2, "explicit": false}])
    );
    assert_eq!(trial["result"]["turns"], 4);
    counts_every_token(&project, agent);
}

/// The limit covers the whole conversation, though a program counts anew for each message.
fn ends_a_conversation_at_its_turn_limit(agent: &str) {
    let project = project_on(agent);
    let pay = || bash("echo paid > note.txt");
    let runs_out_before_the_follow_up = vec![pay(), say("Which invoice?")];
    let runs_out_in_the_follow_up = vec![say("Which invoice?"), pay(), say("It is paid.")];
    let ends_on_its_last_turn = vec![say("Which invoice?"), say("Nothing is due.")];
    project.task(
        vec![
            runs_out_before_the_follow_up,
            runs_out_in_the_follow_up,
            ends_on_its_last_turn,
        ],
        file_holds("note.txt", "paid"),
        json!({
            // A task file's limit is for each of the two exchanges.
            "run_limits": {"max_turns": 1},
            "simulation": {"enabled": true, "replies": ["Invoice 17."]},
        }),
    );
    assert_eq!(project.json("run task.yaml", 1).counts(), [3, 0, 0]);

    let mut seen = Vec::new();
    for trial in project.trials() {
        let steps = trial["transcript"]["steps"].as_array().unwrap();
        let follow_ups = steps.iter().filter(|step| step["type"] == "user").count();
        let result = &trial["result"];
        seen.push(json!([
            result["ending"]["type"],
            result["turns"],
            follow_ups
        ]));
    }
    assert_eq!(
        json!(seen),
        json!([
            ["limit_reached", 2, 0],
            ["limit_reached", 2, 1],
            ["completed", 2, 1]
        ])
    );
}

fn rides_out_a_rate_limit_and_an_outage(agent: &str) {
    let (project, asked) = (project_on(agent), AtomicUsize::new(0));
    let flaky = step(move |seen| match asked.fetch_add(1, Ordering::Relaxed) {
        0 => fail(429)(seen),
        1 => fail(500)(seen),
        _ => say("Nothing to do.")(seen),
    });
    project.triggers(vec![], vec![vec![flaky]]);
    assert_eq!(project.json("run", 0).counts(), [1, 0, 0]);
    assert_eq!(
        project.trials()[0]["transcript"]["final_reply"],
        "Nothing to do."
    );
}

fn leaves_a_stall_and_a_refused_login_unmeasured(agent: &str) {
    let project = project_on(agent);
    let causes = || {
        Value::from_iter(
            project
                .trials()
                .iter()
                .map(|it| it["result"]["unmeasured"]["cause"].clone()),
        )
    };
    project.triggers(vec![vec![fail(401)]; 3], vec![]);
    assert_eq!(project.json("run", 3).counts(), [0, 1, 2]);
    assert_eq!(causes(), json!(["login_refused"]));

    project.triggers(
        vec![],
        vec![vec![step(|_| {
            ScriptedReply::After(Duration::from_secs(600), Box::new(ScriptedReply::Hangup))
        })]],
    );
    assert_eq!(project.json("run --timeout 2", 3).metric("recall.no"), None);
    assert_eq!(causes(), json!(["stalled"]));
}

/// The stand-in bills a token for every four bytes of a request. Gemini CLI makes further ones, to pick a model.
#[track_caller]
fn counts_every_token(project: &TestProject, agent: &str) {
    let billed = |seen: ModelRequest| {
        seen.headers["content-length"]
            .parse::<u64>()
            .unwrap()
            .div_ceil(4)
    };
    let sent: u64 = project
        .provider
        .agent_requests()
        .into_iter()
        .map(billed)
        .sum();
    let counted = project.trials()[0]["result"]["spend"]["tokens"]["input"]
        .as_u64()
        .unwrap();
    let expected = if agent == "gemini" {
        sent + 1..=sent + 3000
    } else {
        sent..=sent
    };
    assert!(expected.contains(&counted), "{counted} of {sent}");
}
