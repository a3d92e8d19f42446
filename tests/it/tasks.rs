//! Task cases on real Claude Code: both arms, input files, packages and the stored record.

use std::path::PathBuf;
use std::process::Command;

use serde_json::json;

use crate::support::*;

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn evals_run_in_both_arms_and_are_judged_in_every_isolation() {
    for setup in AgentSetup::CLAUDE {
        let project = TestProject::new(setup);
        let prompt = "Chase the invoices in books/2026/open.csv, using the attached terms.";
        project.provider.script(
            prompt,
            vec![
                load(),
                bash("cat books/2026/open.csv terms.txt"),
                write_reminder(),
            ],
        );
        project.write(&format!("{SKILL}/evals/files/open.csv"), "INV-7,overdue\n");
        project.write(&format!("{SKILL}/evals/files/terms.txt"), "net 30\n");
        let case = json!({
            "id": 1,
            "prompt": prompt,
            "expected_output": "A signed reminder.",
            "files": ["evals/files/open.csv", "evals/files/terms.txt"],
            "assertions": [
                "It is signed \"Accounts Receivable\"",
                {"text": "It read \"INV-7,overdue\"", "category": "process"},
                {"text": "It read \"net 30\"", "category": "process"},
            ],
        });
        project.write(
            &format!("{SKILL}/evals/evals.json"),
            json!({"evals": [case]}),
        );

        let run = project.json(&format!("run {SKILL}"), 0);
        assert_eq!(run.metric_of("with_skill", "score"), Some(1.0), "{setup:?}");
        assert_eq!(
            run.metric_of("without_skill", "score"),
            Some(2.0 / 3.0),
            "{setup:?}"
        );
        assert_eq!(run.json["comparisons"][0]["verdict"], "not_shown");

        let firsts: Vec<_> = project
            .provider
            .agent_requests()
            .into_iter()
            .filter(|seen| seen.turn() == 0)
            .collect();
        assert_eq!(firsts[0].tools(), firsts[1].tools());
        assert_eq!(
            firsts
                .iter()
                .map(|seen| seen.text().contains(SKILL))
                .collect::<Vec<_>>(),
            [true, false]
        );

        let folder = project.path(&format!(
            ".skilltrial/runs/latest/with_skill/{SKILL}-evals/1/00"
        ));
        let names: Vec<_> = files_under(&folder)
            .iter()
            .map(|file| file.strip_prefix(&folder).unwrap().display().to_string())
            .collect();
        assert_eq!(
            names,
            ["artifacts/reminder.txt", "task.json", "task.log"],
            "{setup:?}"
        );
        let trial = &project.trials()[0];
        let call = &trial["transcript"]["steps"][1];
        assert_eq!(call["name"], "Bash");
        assert_eq!(call["status"], "ok");
        assert!(call["duration_ms"].is_u64());
        assert!(trial["result"]["spend"]["cost"]["usd"].as_f64().unwrap() > 0.0);
        assert_eq!(trial["result"]["spend"]["requests"], 4);
    }
}

const MAKE_WHEEL: &str = r#"
import sys, zipfile
with zipfile.ZipFile(sys.argv[1], "w") as wheel:
    wheel.writestr("dunning_fees.py", "FEE = 40\n")
    wheel.writestr("dunning_fees-1.0.dist-info/METADATA",
                   "Metadata-Version: 2.1\nName: dunning-fees\nVersion: 1.0\n")
    wheel.writestr("dunning_fees-1.0.dist-info/WHEEL",
                   "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
    wheel.writestr("dunning_fees-1.0.dist-info/RECORD", "")
"#;

#[test]
#[ignore = "needs Claude Code, bubblewrap and Python"]
fn pip_install_works_where_only_python3_exists_and_stays_in_the_trial() {
    for setup in AgentSetup::CLAUDE {
        let mut project = TestProject::new(setup);
        project.remove_programs(&["python", "pip", "pip3"]);
        let wheel = project.path(&format!("{SKILL}/dunning_fees-1.0-py3-none-any.whl"));
        assert!(
            Command::new("python3")
                .args(["-c", MAKE_WHEEL])
                .arg(wheel)
                .status()
                .unwrap()
                .success()
        );
        project.write(
            &format!("{SKILL}/fee.py"),
            "import dunning_fees\nprint(dunning_fees.FEE)\n",
        );
        let use_scripts = step(|seen| {
            let text = seen.text();
            let folder = text
                .split("Base directory for this skill: ")
                .nth(1)
                .unwrap()
                .lines()
                .next()
                .unwrap();
            let not_installed = "! python -c 'import dunning_fees' 2>/dev/null";
            bash(&format!(
                "{not_installed} && pip install -q --no-index {folder}/*.whl \
                 && python {folder}/fee.py > fee.txt"
            ))(seen)
        });
        let checks = json!([
            {"type": "file_check", "path": "fee.txt", "includes": ["40"]},
            {"type": "run_command", "command": "python -c 'import dunning_fees'"},
        ]);
        project.task(vec![vec![load(), use_scripts]; 2], checks, json!({}));
        assert_eq!(
            project.json("run task.yaml", 0).metric("pass_rate"),
            Some(1.0),
            "{setup:?}"
        );

        assert!(
            !Command::new("python3")
                .args(["-c", "import dunning_fees"])
                .output()
                .unwrap()
                .status
                .success()
        );
        assert_eq!(
            files_under(&project.path("../home")),
            Vec::<PathBuf>::new(),
            "{setup:?}"
        );
        assert_eq!(
            project.path("../tmp").read_dir().unwrap().count(),
            0,
            "{setup:?}"
        );
    }
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_task_with_a_dataset_a_plugin_variable_and_floors_runs_by_its_three_commands() {
    let mut project = TestProject::new(AgentSetup::Bubblewrap);
    project.configure(json!({"agent": null, "isolation": null, "repeats": null}));
    project.write(
        "kit/.claude-plugin/plugin.json",
        json!({"name": "billing", "version": "1.0.0"}),
    );
    project.write(
        &format!("kit/skills/{SKILL}/SKILL.md"),
        project.read(&format!("{SKILL}/SKILL.md")),
    );
    project
        .env
        .insert("KIT".into(), project.path("kit").display().to_string());
    let rows = [
        (vec![load()], SKILL),
        (vec![load()], SKILL),
        (vec![], SKILL),
        (vec![], ""),
        (vec![], ""),
    ]
    .into_iter()
    .enumerate();
    let rows = rows.map(|(key, (steps, skill))| {
        format!(
            "{}\n",
            json!({"key": key, "ask": project.provider.prompt(steps), "expected_skill": skill})
        )
    });
    project.write("data/rows.jsonl", rows.collect::<String>());
    project.write(
        "tasks/activation.yaml",
        format!(
            r#"
task_id: activation
description: Fires as labelled.
initial_prompt: ${{row.ask}}
agent:
  type: claude-code
  permission_mode: acceptEdits
  allowed_tools: [Skill, Read, Write, Bash]
  setting_sources: []
  plugins:
    - {{type: local, path: "${{KIT}}"}}
run_limits: {{max_turns: 5}}
dataset: {{paths: [../data/rows.jsonl], id_field: key, sample_seed: 7}}
success_criteria:
  - type: skill_triggered
    description: Matches the label.
    skill_name: {SKILL}
    expected_skill: ${{row.expected_skill}}
    suite_thresholds: {{recall.yes: 0.6, recall.no: 0.98}}
"#
        ),
    );
    project
        .text("plan tasks/activation.yaml", 0)
        .says("listed in full")
        .says("5 trials");
    assert!(project.provider.agent_requests().is_empty());
    let run = project.text("run tasks/activation.yaml", 0);
    run.says("PASSED").says("67%");
    assert_eq!(project.text("report runs/latest", 0).stdout, run.stdout);

    let drawn = |flags: &str| {
        project
            .json(&format!("list tasks/activation.yaml {flags}"), 0)
            .json["cases"]
            .as_array()
            .unwrap()
            .clone()
    };
    let labels: Vec<_> = drawn("--sample-per-stratum 1")
        .iter()
        .map(|case| case["should_trigger"].clone())
        .collect();
    assert_eq!(labels, [true, false]);
    assert!(
        (0..5).all(|_| drawn("--sample-per-stratum 1") == drawn("--sample-per-stratum 1")),
        "sample_seed pins the draw"
    );
    // Python: random.Random(0).sample(range(5), 2) == [3, 4]
    assert_eq!(
        drawn("--sample 2")
            .iter()
            .map(|case| case["id"].clone())
            .collect::<Vec<_>>(),
        ["3", "4"]
    );
    project
        .json("plan tasks/activation.yaml --sample 2", 0)
        .problem("thin-sample");
}

#[test]
fn a_case_that_forbids_the_skill_is_not_told_to_widen_its_description() {
    let project = TestProject::new(AgentSetup::Builtin);
    let check = json!([{"type": "command_not_executed", "tool_name": "Skill"}]);
    project.task(vec![vec![]], check, json!({}));
    assert!(
        project
            .json(&format!("run task.yaml --skill {SKILL}"), 0)
            .json["next"]
            .is_null()
    );
}

#[test]
fn a_command_check_is_unmeasured_without_a_program_that_it_requires() {
    let project = TestProject::new(AgentSetup::Builtin);
    let prompt = project.provider.prompt(vec![load(), write_reminder()]);
    let run = |requires: &str, command: &str, exit| {
        let checks = json!([
            {"type": "command", "run": command, "requires": ["sh", requires]},
            {"type": "file_absent", "path": "junk"},
            {"text": "No threats", "check": {"type": "not_regex", "path": "reminder.txt", "pattern": "(?i)lawyer"}},
        ]);
        let evals = json!({"evals": [{"prompt": prompt, "assertions": checks}]});
        project.write(&format!("{SKILL}/evals/evals.json"), evals);
        project.json("run --against none --repeats 1", exit);
    };
    run("grep", "grep -q pay reminder.txt", 0);
    run("grep", "grep -q lawyer reminder.txt", 1);
    run("no-such-linter", "no-such-linter 2>/dev/null || false", 3);
    run("a; b", "true", 2);
}
