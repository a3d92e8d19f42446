//! What a run concludes from its trials, and when it says that it cannot.

use std::sync::{Mutex, mpsc};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::*;

fn finding<'a>(run: &'a Value, kind: &str) -> Option<&'a Value> {
    run["findings"]
        .as_array()
        .unwrap()
        .iter()
        .find(|finding| finding["kind"] == kind)
}

#[test]
fn a_small_win_is_too_few_trials_and_no_reason_to_trim() {
    let project = TestProject::new(AgentSetup::Builtin);
    let check = json!({"type": "command_succeeds", "command": "grep -q Accounts reminder.txt"});
    let case = json!({"prompt": project.provider.prompt(vec![load(), write_reminder()]), "assertions": [check]});
    project.write(
        &format!("{SKILL}/evals/evals.json"),
        json!({"evals": [case]}),
    );
    let run = project.json("run", 0).json;
    assert!(
        finding(&run, "too_few_trials").unwrap()["message"]
            .as_str()
            .unwrap()
            .contains("leads by 100 points")
    );
    assert!(!run["findings"].to_string().contains("trim"));
}

#[test]
fn the_builtin_agent_is_told_the_folder_that_a_skill_names_by_placeholder() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.skill(DESCRIPTION, "", "Run `sh ${CLAUDE_SKILL_DIR}/sign.sh`.");
    project.write(&format!("{SKILL}/sign.sh"), "echo Accounts > reminder.txt");
    let as_written = step(|request| {
        let text = request.text();
        let (_, rest) = text.split_once("Run `").unwrap();
        bash(rest.split('`').next().unwrap())(request)
    });
    let check = json!({"type": "file_contains", "path": "reminder.txt", "value": "Accounts"});
    let prompt = project.provider.prompt(vec![load(), as_written]);
    project.write(
        &format!("{SKILL}/evals/evals.json"),
        json!({"evals": [{"prompt": prompt, "assertions": [check]}]}),
    );
    assert_eq!(
        project.json("run --against none", 0).metric("score"),
        Some(1.0)
    );
}

#[test]
fn only_files_that_a_call_opened_count_as_read_and_a_failing_script_is_named() {
    let project = TestProject::new(AgentSetup::Builtin);
    for file in [
        "references/tone.md",
        "references/terms.md",
        "references/law.md",
    ] {
        project.write(&format!("{SKILL}/{file}"), "Text.");
    }
    project.write(&format!("{SKILL}/scripts/stamp.sh"), "exit 1");
    let steps = vec![
        load(),
        in_skill_folder("ls {}/references/*; echo see law.md; cat {}/references/to*.md"),
        in_skill_folder("cd {} && sh scripts/stamp.sh"),
        write_reminder(),
    ];
    project.evals(vec![steps], &["It says \"Accounts\""]);
    let run = project.json("run --against none", 0).json;
    let result = &project.trials()[0]["result"];
    assert_eq!(
        result["skill_files_read"],
        json!(["references/tone.md", "scripts/stamp.sh"])
    );
    assert_eq!(
        finding(&run, "script_fails").unwrap()["subjects"],
        json!(["scripts/stamp.sh"])
    );
    project.text("report --explain", 0).says("needs fixes");
}

#[test]
fn the_others_start_after_the_first_reply_and_a_report_then_says_that_the_run_is_going() {
    let project = TestProject::new(AgentSetup::Builtin);
    let (arrive, arrived) = mpsc::channel();
    let (release, released) = mpsc::channel::<()>();
    let released = Mutex::new(released);
    let second_turn = step(move |seen| {
        _ = released.lock().unwrap().recv();
        load()(seen)
    });
    let other_trial = step(move |seen| {
        _ = arrive.send(());
        load()(seen)
    });
    project.triggers(
        vec![vec![bash("true"), second_turn], vec![other_trial]],
        vec![],
    );
    let run = project
        .command("run -j 2")
        .stdout(std::process::Stdio::null())
        .spawn();
    let has_started = arrived.recv_timeout(Duration::from_secs(60));
    let report = project.command("report").output().unwrap().stdout;
    drop(release);
    assert!(run.unwrap().wait().unwrap().success() && has_started.is_ok());
    assert!(String::from_utf8_lossy(&report).contains("STILL RUNNING"));
    assert_eq!(project.json("report", 0).json["in_progress"], false);
}
