//! A disk that fills up during the run.

use std::fs;

use serde_json::json;

use super::injection::{Breakage, at_first, work};
use crate::support::{AgentSetup, CommandOutput, TestProject, bash, say};

/// Runs with a small disk at `folder`, in a mount namespace of its own. What the disk holds is
/// copied back.
fn run_on_small_disk(project: &TestProject, folder: &str) -> CommandOutput {
    fs::create_dir_all(project.path(folder)).unwrap();
    let script = format!(
        r#"mount -t tmpfs -o size=1m small {folder} || exit 99
        "$@"; code=$?
        cp -a {folder} ../saved && umount {folder} && cp -a ../saved/. {folder} && exit $code"#
    );
    let mut command = project.command_in_shell(
        &["unshare", "--map-root-user", "--mount"],
        &script,
        "run -j 1 --json",
    );
    CommandOutput::checked(command.output().unwrap(), 3, "run on a small disk")
}

#[track_caller]
fn assert_stopped_after_one(run: &CommandOutput) {
    assert_eq!(run.counts()[0], 1);
    assert_eq!(run.metric("pass_rate"), Some(1.0));
    assert_eq!(run.json["stopped"]["cause"], "no_space");
    assert!(
        run.json["next"]["command"]
            .as_str()
            .unwrap()
            .ends_with("--resume")
    );
}

#[track_caller]
fn assert_resumes(project: &TestProject) {
    project.assert_nothing_left();
    let stored = project.command("report --json").output().unwrap();
    // The run may have had no room left to record that it ended.
    let exit_code = if stored.status.code() == Some(130) {
        130
    } else {
        3
    };
    assert_eq!(
        CommandOutput::checked(stored, exit_code, "report").metric("pass_rate"),
        Some(1.0)
    );
    assert_eq!(project.json("run --resume --fresh", 0).counts(), [3, 0, 0]);
    assert_eq!(project.provider.trials_started(), 4);
}

/// The second of three trials is too large to store, the first time.
fn with_a_large_trial() -> TestProject {
    let project = TestProject::new(AgentSetup::Builtin);
    let large = at_first(1, say(&"x".repeat(1 << 20)), say("Done."));
    project.file_task(vec![vec![work()], vec![work(), large], vec![work()]]);
    project
}

#[test]
fn a_limit_on_file_size_stops_the_run_as_resumable() {
    let project = with_a_large_trial();
    let output = project
        .command_in_shell(&[], r#"ulimit -f 200; exec "$@""#, "run -j 1 --json")
        .output();
    assert_stopped_after_one(&CommandOutput::checked(
        output.unwrap(),
        3,
        "run with a limit on file size",
    ));
    assert_resumes(&project);
}

#[test]
#[ignore = "needs unshare and mount"]
fn a_full_store_stops_the_run_as_resumable() {
    let project = with_a_large_trial();
    assert_stopped_after_one(&run_on_small_disk(&project, ".skilltrial"));
    assert_resumes(&project);
}

#[test]
#[ignore = "needs unshare and mount"]
fn a_full_workspace_is_not_the_skills_failure() {
    let project = TestProject::new(AgentSetup::Builtin);
    let breakage = Breakage::default();
    let fills = breakage.step(
        bash("head -c 2000000 /dev/zero > filler; echo done > out.txt"),
        work(),
    );
    let check = json!([{"type": "file_contains", "path": "out.txt", "includes": ["done"]}]);
    project.task(
        vec![vec![work()], vec![fills], vec![work()]],
        check,
        json!({}),
    );
    assert_stopped_after_one(&run_on_small_disk(&project, "../tmp"));
    breakage.mend();
    assert_resumes(&project);
}

#[test]
fn a_store_that_cannot_be_made_costs_nothing() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.file_task(vec![vec![work()]]);
    project.write(".skilltrial", "in the way");
    project.json("run", 2).problem("store-io");
    assert_eq!(project.provider.trials_started(), 0);
}

#[test]
#[cfg(target_os = "linux")]
fn a_report_that_cannot_be_written_is_no_success() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.file_task(vec![vec![work()]]);
    project.json("run", 0);
    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    let run = CommandOutput::checked(
        project.command("report").stdout(full).output().unwrap(),
        3,
        "report",
    );
    assert!(
        run.stderr.contains("cannot write to standard output"),
        "{}",
        run.stderr
    );
}
