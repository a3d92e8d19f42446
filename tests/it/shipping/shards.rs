//! `--shard`, `merge` and `--junit-xml`.

use serde_json::{Value, json};

use super::sh;
use crate::support::*;

/// A project in which nine of ten positives fire, and five negatives stay quiet.
fn fifteen_requests() -> TestProject {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(
        [vec![vec![load()]; 9], vec![vec![]]].concat(),
        vec![vec![]; 5],
    );
    project
}

fn run_shards(project: &TestProject, count: usize, flags: &str) -> Vec<CommandOutput> {
    let run = |number| {
        project.json(
            &format!("run --shard {number}/{count} --run-dir parts/{number} {flags}"),
            0,
        )
    };
    (1..=count).map(run).collect()
}

/// All that a run says, apart from its timings.
fn figures(run: &CommandOutput) -> Vec<Value> {
    let suites = run.json["suites"].as_array().unwrap().iter();
    let suites = suites.map(|suite| {
        json!([
            suite["id"],
            suite["arm"],
            suite["metrics"],
            suite["gates"],
            suite["cases"]
        ])
    });
    let comparison = &run.json["comparisons"][0];
    suites
        .chain([json!([
            run.json["trials"],
            comparison["delta"],
            comparison["p"],
            comparison["blind"]
        ])])
        .collect()
}

#[test]
fn the_merged_shards_equal_the_whole_run() {
    let project = fifteen_requests();
    project.evals(
        vec![vec![load(), write_reminder()]; 2],
        &["It is signed \"Accounts Receivable\""],
    );
    let shards = run_shards(&project, 3, "--repeats 2 --blind");
    assert_eq!(project.provider.trials_started(), 15 * 2 + 2 * 2 * 2);
    assert_eq!(
        Vec::from_iter(shards.iter().map(|shard| shard.counts()[0])),
        [14, 14, 10]
    );
    assert_eq!(
        shards[0].json["comparisons"][0]["cases"], 1,
        "a case's arms stay together"
    );

    let merged = project.json("merge parts", 0);
    sh(&project, "rm -r parts");
    assert_eq!(figures(&project.json("report", 0)), figures(&merged));
    assert!(
        project
            .trials()
            .iter()
            .any(|trial| trial["result"]["artifacts"][0]["path"] == "reminder.txt")
    );
    assert_eq!(
        files_under(&project.path(".skilltrial/runs/latest/"))
            .iter()
            .filter(|file| file.ends_with("reminder.txt"))
            .count(),
        8
    );
    let whole = project.json("run --repeats 2 --blind --fresh", 0);
    assert_eq!(figures(&merged), figures(&whole));
    let requests = |run: &CommandOutput| run.json["spend"]["requests"].as_u64().unwrap();
    assert_eq!(requests(&merged), shards.iter().map(requests).sum::<u64>());
}

#[test]
fn a_shard_gates_nothing_and_says_so() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(vec![vec![]; 2], vec![]);
    let shards = run_shards(&project, 3, "--min-pass-rate 1");
    assert_eq!(shards[0].json["verdict"], "not_measured");
    assert_eq!(shards[0].json["shard"], "1/3");
    assert_eq!(
        shards[2].counts(),
        [0, 0, 0],
        "a shard may be dealt no case"
    );
    project
        .text("report parts/1", 0)
        .says("MEASURED shard 1/3, not gated");
    assert_eq!(
        project.json("merge parts", 1).json["overall_gate"]["status"],
        "fail"
    );
}

#[test]
fn a_shard_with_an_unmeasured_trial_exits_3() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(vec![vec![load()], vec![load()], vec![fail(400)]], vec![]);
    assert_eq!(project.json("run --shard 1/2", 3).counts(), [1, 1, 0]);
    project
        .json("run --shard 2/2 --resume", 2)
        .problem("resume-changed");
}

#[test]
fn a_missing_shard_falls_under_the_verdict_rule() {
    let project = fifteen_requests();
    run_shards(&project, 3, "");
    let merged = project.json("merge parts/1 parts/2", 3);
    assert_eq!(merged.counts(), [10, 0, 5]);
    assert!(merged.message("missing-shard").contains("(3/3)"));
    assert_eq!(
        project.json("run --resume --fresh", 0).metric("recall.yes"),
        Some(0.9)
    );
    assert_eq!(
        project.provider.trials_started(),
        20,
        "only what was missing is run"
    );

    for (floor, exit_code) in [(0.5, 0), (0.95, 1)] {
        sh(&project, "rm -r parts");
        project.configure(json!({"gates": {"recall.yes": floor}}));
        run_shards(&project, 3, "");
        project.json("merge parts/1 parts/2", exit_code);
    }
}

#[test]
fn a_repeated_shard_counts_once_and_is_no_second_chance() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(vec![vec![]], vec![vec![]]);
    run_shards(&project, 2, "");
    project.provider.script("item 0000", vec![load()]);
    assert_eq!(
        project
            .json("run --shard 1/2 --fresh --run-dir again", 0)
            .metric("recall.yes"),
        Some(1.0)
    );
    let merged = project.json("merge again parts parts/2", 1);
    assert_eq!(merged.counts(), [2, 0, 0]);
    assert_eq!(merged.metric("recall.yes"), Some(0.0));
    merged.problem("repeated-shard");

    sh(&project, "find parts/1 -name task.json -delete");
    assert_eq!(
        project.json("merge parts again", 0).metric("recall.yes"),
        Some(1.0),
        "the fuller one counts"
    );
}

#[test]
fn parts_of_different_plans_are_refused() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(vec![vec![load()]; 2], vec![vec![]; 2]);
    project.json("run --shard 1/2 --run-dir first", 0);
    let refused = |flags: &str, difference: &str| {
        project.json(&format!("run {flags}"), 0);
        project
            .text("merge first latest", 2)
            .says(&format!("different {difference}"));
    };
    refused("--shard 2/3", "numbers of shards");
    refused("--shard 2/2 --repeats 2", "arms, models or repeats");
    refused("--shard 2/2 --sample 3", "cases");
    refused(
        "--shard 2/2 --min-pass-rate 0.1",
        "checks, starting files, gates",
    );
    project.skill(DESCRIPTION, "", "Another body.");
    refused("--shard 2/2", "skills");

    project.json("run", 0);
    project.json("merge first latest", 2).problem("not-a-shard");
    project.json("regrade first", 0);
    project.json("merge latest", 2).problem("not-a-shard");
    project
        .json("merge first nowhere", 2)
        .problem("no-such-run");
    project
        .json(&format!("merge {SKILL}"), 2)
        .problem("no-such-run");
}

#[test]
fn shards_from_other_folders_and_with_other_secrets_merge() {
    let mut project = TestProject::new(AgentSetup::Builtin);
    project.write("start/ledger.txt", "unpaid");
    let files =
        json!({"sandbox": {"template_sources": [{"type": "template_dir", "path": "start"}]}});
    project.task(
        vec![vec![load()]; 2],
        json!([{"type": "file_exists", "path": "ledger.txt"}]),
        files,
    );
    sh(&project, "cp -R . ../elsewhere");
    project
        .env
        .insert("JOB_TOKEN".into(), "of-the-first-job".into());
    project.json(
        "run task.yaml --env JOB_TOKEN --shard 1/2 --run-dir part",
        0,
    );
    project
        .env
        .insert("JOB_TOKEN".into(), "of-the-second-job".into());
    sh(
        &project,
        "cd ../elsewhere; skilltrial run task.yaml --env JOB_TOKEN --shard 2/2 --run-dir part",
    );
    assert_eq!(
        project.json("merge part ../elsewhere/part", 0).counts(),
        [2, 0, 0]
    );
}

#[test]
fn what_could_not_be_merged_is_refused_before_it_is_paid_for() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(vec![vec![load()]; 9], vec![vec![]; 5]);
    for shard in ["0/2", "3/2", "1/0", "2", "1/x"] {
        project
            .json(&format!("run --shard {shard}"), 2)
            .problem("usage");
    }
    project
        .json("run --shard 1/2 --until-decided", 2)
        .problem("usage");
    project
        .json("run --shard 1/2 --sample-per-stratum 2", 2)
        .problem("shard-needs-seed");
    assert_eq!(project.provider.trials_started(), 0);
    run_shards(&project, 2, "--sample-per-stratum 2 --seed 7");
    assert_eq!(project.json("merge parts", 0).counts(), [4, 0, 0]);
}

#[test]
fn junit_is_written_for_a_run_and_for_a_refusal() {
    let project = fifteen_requests();
    project.json("run --run-dir ci --junit-xml ci/reports/junit.xml", 0);
    let xml = project.read("ci/reports/junit.xml");
    assert!(
        xml.contains(r#"tests="17" failures="0" errors="0""#)
            && xml.contains(r#"type="tolerated""#),
        "{xml}"
    );
    assert_eq!(project.text("report --format junit", 0).stdout, xml);

    project.json("run nowhere --junit-xml ci/reports/junit.xml", 2);
    assert!(
        project
            .read("ci/reports/junit.xml")
            .contains(r#"<error type="invalid""#)
    );
    project
        .json("run --fresh --junit-xml ci", 2)
        .problem("output-unwritable");
    assert_eq!(project.provider.trials_started(), 15);
}

#[test]
fn parts_with_another_default_model_or_checker_are_refused() {
    let mut project = TestProject::new(AgentSetup::Builtin);
    project.write("check.sh", "true");
    project.task(
        vec![vec![]; 2],
        json!([{"type": "run_command", "command": "sh $TASK_DIR/check.sh"}]),
        json!({}),
    );
    project.json("run task.yaml --shard 1/2 --run-dir first", 0);
    for (checker, model, exit_code) in [
        ("true", None, 0),
        (":", None, 2),
        ("true", Some("claude-haiku-4-5"), 2),
    ] {
        project.write("check.sh", checker);
        if let Some(model) = model {
            project.env.insert("ANTHROPIC_MODEL".into(), model.into());
        }
        project.json("run task.yaml --shard 2/2", 0);
        project.json("merge first latest", exit_code);
    }
}

#[test]
fn a_run_stored_inside_the_skill_is_no_part_of_it() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(vec![vec![load()]], vec![vec![]]);
    for shard in 1..=2 {
        project.json(
            &format!("run --shard {shard}/2 --run-dir {SKILL}/shards/{shard}"),
            0,
        );
    }
    project.json(&format!("merge {SKILL}/shards"), 0);
}
