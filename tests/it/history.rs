//! Working with stored runs: regrading, comparing, measuring floors and exporting.

use serde_json::{Value, json};

use crate::support::*;

fn edit_task(project: &TestProject, edit: impl FnOnce(&mut Value)) {
    let mut task: Value = serde_json::from_str(&project.read("task.yaml")).unwrap();
    edit(&mut task);
    project.write("task.yaml", task);
}

#[test]
fn regrade_applies_edited_checks_to_the_rebuilt_workspace_with_no_agent_request() {
    let project = TestProject::new(AgentSetup::Builtin);
    let files = json!([
        {"path": "draft.txt", "content": "old"},
        {"path": "terms.txt", "content": "net 30"},
    ]);
    let more =
        json!({"sandbox": {"template_sources": [{"type": "starter_files", "files": files}]}});
    let script = vec![load(), bash("rm draft.txt; mkdir sent"), write_reminder()];
    project.task(
        vec![script; 2],
        json!([{"type": "file_exists", "path": "reminder.md"}]),
        more,
    );
    let first = project.json("run task.yaml", 1).run_id().to_owned();

    let command =
        "grep -q Receivable reminder.txt && test -f terms.txt -a -d sent -a ! -e draft.txt";
    edit_task(
        &project,
        |task| {
            task["success_criteria"] =
                json!([{"type": "run_command", "command": command, "description": "Signed."}])
        },
    );
    assert_eq!(project.json("regrade", 0).metric("pass_rate"), Some(1.0));
    assert_eq!(
        project
            .json(&format!("report {first}"), 1)
            .metric("pass_rate"),
        Some(0.0),
        "the first run stands"
    );

    edit_task(&project, |task| {
        task["dataset"]["rows"][0]["prompt"] = json!("Another request altogether.")
    });
    let partial = project.json(&format!("regrade {first}"), 3);
    partial.problem("regrade-outdated");
    assert_eq!(partial.counts(), [1, 0, 1]);
    assert_eq!(project.provider.trials_started(), 2);
}

#[test]
fn a_command_is_not_regraded_without_the_packages_that_the_agent_installed() {
    let project = TestProject::new(AgentSetup::Builtin);
    let check = |command: &str| {
        json!([{
            "type": "run_command",
            "command": command,
            "description": "It runs.",
        }])
    };
    project.task(
        vec![vec![bash(
            "mkdir node_modules && touch node_modules/fees.js",
        )]],
        check("true"),
        json!({}),
    );
    project.json("run task.yaml", 0);
    project.json("regrade", 0);
    edit_task(&project, |task| {
        task["success_criteria"] = check("test -f node_modules/fees.js")
    });
    assert_eq!(project.json("regrade", 3).metric("pass_rate"), None);
}

#[test]
fn regrade_can_ask_another_judge() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.evals(
        vec![vec![load(), write_reminder()]],
        &["It is signed \"Accounts Receivable\""],
    );
    project.json("run", 0);
    let run = project.json("regrade --judge-model claude-second", 0);
    assert_eq!(run.metric_of("without_skill", "score"), Some(0.0));
    assert!(
        project
            .trials()
            .iter()
            .all(|trial| trial["result"]["grades"][0]["by"]["model"] == "claude-second")
    );
    assert_eq!(project.provider.trials_started(), 2);
}

#[test]
fn compare_names_what_regressed_and_what_differed() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.evals(
        vec![vec![load(), write_reminder()]; 4],
        &["It is signed \"Accounts Receivable\""],
    );
    project.json("run --against none --repeats 2 --run-dir before", 0);
    project.skill(DESCRIPTION, "", "Write freely.");
    project.json("run --against none --repeats 2", 1);
    project
        .text("compare before latest", 1)
        .says("regressed")
        .says("skill");
    project.text("compare latest before", 0).says("improved");
}

#[test]
fn baseline_measures_floors_that_then_gate_the_run() {
    let project = TestProject::new(AgentSetup::Builtin);
    let fires_unless_broken = step(|seen| {
        if seen.text().contains("Broken.") {
            say("No.")(seen)
        } else {
            load()(seen)
        }
    });
    let positives = [vec![vec![fires_unless_broken]; 7], vec![vec![]; 3]].concat();
    project.triggers(positives, vec![vec![]; 4]);
    project.json("run", 1);
    project.text("baseline --runs 3", 0).says("recall.yes");
    assert_eq!(
        project.provider.trials_started(),
        14 * 4,
        "no trial is reused"
    );
    project.json("run", 0);
    let from_inside = project
        .command("run")
        .current_dir(project.path(SKILL))
        .output()
        .unwrap();
    assert!(
        from_inside.status.success(),
        "the floors are found from a folder below"
    );
    project.skill("Broken.", "", BODY);
    project.json("run", 1);
}

#[test]
fn a_per_case_floor_stands_beside_the_suites_gate() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.evals(
        [vec![vec![write_reminder()]; 9], vec![vec![]]].concat(),
        &["It says \"Please pay\""],
    );
    project.json("run --against none", 0);
    project.configure(json!({"gates": {"per_case": {"pass_rate": 0.5}}}));
    project.json("run --against none", 1);
}

#[test]
fn each_export_is_the_next_iteration_of_a_skill_creator_workspace() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.evals(
        vec![vec![load(), write_reminder()]],
        &["It is signed \"Accounts Receivable\""],
    );
    project.json("run", 0);
    for iteration in 1..=2 {
        project.text("report --format skill-creator", 0);
        let files = files_under(&project.path(&format!("{SKILL}-workspace/iteration-{iteration}")));
        for name in [
            "benchmark.json",
            "with_skill/run-1/grading.json",
            "with_skill/run-1/timing.json",
            "without_skill/run-1/outputs/reminder.txt",
        ] {
            assert!(
                files.iter().any(|file| file.ends_with(name)),
                "no {name} in {files:#?}"
            );
        }
    }
}

#[test]
fn a_recall_gate_outlasts_noisy_floors_and_a_floor_on_the_whole_selection() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(
        [vec![vec![load()]; 2], vec![vec![]; 2]].concat(),
        vec![vec![]; 16],
    );
    project.json("run --min-pass-rate 0.85", 1);
    project.text("baseline --runs 1", 0);
    let gates = project.json("run", 1).json["suites"][0]["gates"].clone();
    let floor = |metric: &str| {
        gates
            .as_array()
            .unwrap()
            .iter()
            .find(|gate| gate["metric"] == metric)
            .unwrap()["floor"]
            .as_f64()
    };
    assert!(
        floor("recall.yes") == Some(0.8) && floor("accuracy") < Some(0.85),
        "{gates}"
    );
}

#[test]
fn the_runs_flags_carry_over_to_regrade_and_to_the_suggested_command() {
    let project = TestProject::new(AgentSetup::Builtin);
    let check = json!([{"type": "run_command", "command": "test -f reminder.txt -a $WANT = yes"}]);
    project.task(
        vec![vec![write_reminder()], vec![write_reminder()], vec![]],
        check,
        json!({}),
    );
    project.json("run task.yaml --min-pass-rate 0.6 --env WANT=yes", 0);
    edit_task(&project, |task| {
        task["success_criteria"][0]["command"] = json!("test $WANT = yes -a -s reminder.txt")
    });
    project.json("regrade", 0);

    let capped = project
        .json(
            "run task.yaml --repeats 2 --env WANT=yes --max-trials 1 --fresh",
            3,
        )
        .json;
    let suggested = capped["next"]["command"]
        .as_str()
        .unwrap()
        .strip_prefix("skilltrial ")
        .unwrap();
    assert_eq!(project.json(suggested, 1).counts(), [6, 0, 0]);
}

#[test]
fn compare_leaves_out_a_case_whose_check_was_edited_and_knows_a_moved_project() {
    let project = TestProject::new(AgentSetup::Builtin);
    let check = json!([{"type": "file_contains", "path": "reminder.txt", "includes": ["Please"]}]);
    project.task(vec![vec![write_reminder()]; 2], check, json!({}));
    project.json("run task.yaml --run-dir first", 0);
    project.write("copy/task.yaml", project.read("task.yaml"));
    project.write(
        &format!("copy/{SKILL}/SKILL.md"),
        project.read(&format!("{SKILL}/SKILL.md")),
    );
    let mut elsewhere = project.command("run task.yaml --run-dir ../moved");
    assert!(
        elsewhere
            .current_dir(project.path("copy"))
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(
        project.json("compare first moved", 0).json["suites"][0]["differences"],
        json!([])
    );

    edit_task(&project, |task| {
        task["success_criteria"][0]["includes"] = json!(["Kindly"])
    });
    project.json("run task.yaml", 1);
    assert_eq!(
        project.json("compare first latest", 2).json["suites"][0]["unmatched_cases"],
        json!(["row-1", "row-2"])
    );
}

#[test]
fn a_trial_is_not_reused_after_a_file_that_its_set_up_reads_has_changed() {
    let project = TestProject::new(AgentSetup::Builtin);
    let check = json!([{"type": "file_contains", "path": "seed.txt", "includes": ["good"]}]);
    project.task(
        vec![vec![]],
        check,
        json!({"pre_run": [{"command": "cp $TASK_DIR/seed.txt ."}]}),
    );
    for (seed, exit_code, reused) in [("good", 0, 0), ("good", 0, 1), ("bad", 1, 0)] {
        project.write("seed.txt", seed);
        assert_eq!(
            project.json("run task.yaml", exit_code).json["trials"]["reused"],
            reused
        );
    }
}

#[test]
fn a_persons_verdict_and_notes_outlast_a_change_of_judge() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.evals(vec![vec![write_reminder()]], &["It says \"Please pay\""]);
    project.json("run --against none --run-dir reviewed", 0);
    let file = files_under(&project.path("reviewed"))
        .into_iter()
        .find(|file| file.ends_with("task.json"))
        .unwrap();
    let mut trial = project.trials().remove(0);
    let mut verdict = trial["result"]["grades"][0].clone();
    verdict["by"] = json!({"type": "person"});
    let failed: Value = serde_json::from_str(&verdict.to_string().replace("1.0", "0.0")).unwrap();
    trial["result"]["grades"]
        .as_array_mut()
        .unwrap()
        .push(failed);
    std::fs::write(file, trial.to_string()).unwrap();
    project.write("reviewed/feedback.json", json!({"reviews": []}));
    project.json("report reviewed", 1);
    project.json(
        "regrade reviewed --judge-model claude-haiku-4-5 --run-dir again",
        1,
    );
    assert_eq!(
        project.read("again/feedback.json"),
        project.read("reviewed/feedback.json")
    );
}
