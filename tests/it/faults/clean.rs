//! `clean` prunes by count and by age, and keeps what a baseline needs.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::support::{AgentSetup, TestProject, load};

const LONG_AGO: Duration = Duration::from_secs(40 * 86_400);

fn project_with_runs<const N: usize>() -> (TestProject, [String; N]) {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(vec![vec![load()]], vec![]);
    let ids = std::array::from_fn(|_| project.json("run", 0).run_id().to_owned());
    (project, ids)
}

fn entries(project: &TestProject, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(project.path(".skilltrial").join(folder))
        .unwrap()
        .flatten();
    let mut names = Vec::from_iter(entries.map(|entry| entry.file_name().into_string().unwrap()));
    names.sort();
    names
}

#[test]
fn by_count_the_newest_stay_whole() {
    let (project, [first, second, third]) = project_with_runs();
    assert_eq!(project.json("clean", 0).json["deleted"], json!([]));
    assert_eq!(
        project.json("clean --keep 1 --dry-run", 0).json["deleted"],
        json!([second, first])
    );
    assert_eq!(entries(&project, "runs").len(), 4);

    project
        .text("clean --keep 1", 0)
        .says("deleted 2 runs, leaving 1");
    assert_eq!(entries(&project, "runs"), [&third, "latest"]);
    // It had reused the first run's trial, and can still hand it on.
    assert_eq!(project.json("report", 0).counts(), [1, 0, 0]);
    assert_eq!(project.json("run", 0).json["trials"]["reused"], 1);

    project.text("clean --keep 0", 0);
    assert_eq!(
        [entries(&project, "runs"), entries(&project, "reuse")].concat(),
        [""; 0]
    );
}

#[test]
fn by_age_damaged_and_unfinished_runs_go_too() {
    let (project, [old, damaged, recent]) = project_with_runs();
    let file = |id: &str| format!(".skilltrial/runs/{id}/run.json");
    let mut run: Value = serde_json::from_str(&project.read(&file(&old))).unwrap();
    run["manifest"]["started_at"] =
        json!(humantime::format_rfc3339_seconds(SystemTime::now() - LONG_AGO).to_string());
    project.write(&file(&old), run);
    project.write(&file(&damaged), "{");
    // The first is a run that was killed before its first file, and the second is the user's.
    for folder in ["2020-01-01_00-00-00-000-aa", "mine", &damaged] {
        let folder = project.path(".skilltrial/runs").join(folder);
        fs::create_dir_all(&folder).unwrap();
        File::open(folder)
            .unwrap()
            .set_modified(SystemTime::now() - LONG_AGO)
            .unwrap();
    }
    assert_eq!(
        project.json("clean --older-than 30d --keep 2 -n", 0).json["deleted"],
        json!([old])
    );
    assert_eq!(
        project.json("clean --older-than 30d", 0).json["deleted"],
        json!([damaged, old])
    );
    assert_eq!(entries(&project, "runs"), [&recent, "latest", "mine"]);
}

#[test]
fn a_baselines_runs_and_the_users_own_folders_stay() {
    let (project, [ordinary]) = project_with_runs();
    project.triggers(vec![vec![load()]; 4], vec![vec![]; 4]);
    project.json("baseline --runs 3", 0);
    let own = project.json("run --run-dir out", 0);
    let cleaned = project.json("clean --keep 0", 0);
    assert_eq!(cleaned.json["deleted"], json!([ordinary]));
    let kept = cleaned.json["kept"].as_array().unwrap();
    assert_eq!(kept.len(), 3);
    for id in kept.iter().filter_map(Value::as_str).chain([own.run_id()]) {
        assert_eq!(project.json(&format!("report {id}"), 0).counts(), [8, 0, 0]);
    }
}
