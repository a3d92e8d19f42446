//! `--changed-since`.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{commit, sh, yaml_documents};
use crate::support::*;

fn write_skill(project: &TestProject, folder: &str, name: &str) {
    project.write(
        &format!("{folder}/{name}/SKILL.md"),
        format!("---\nname: {name}\ndescription: Does {name}.\n---\nGo.\n"),
    );
    project.write(
        &format!("{folder}/{name}/evals/triggers.json"),
        json!([{"query": "Do it", "should_trigger": true}]),
    );
    let evals = json!({"evals": [{"prompt": "Do it", "expectations": ["It is done"]}]});
    project.write(&format!("{folder}/{name}/evals/evals.json"), evals);
}

/// Three skills that are each tested alone.
fn separate_skills() -> TestProject {
    let project = TestProject::new(AgentSetup::Builtin);
    ["alpha", "beta", "gamma"]
        .into_iter()
        .for_each(|name| write_skill(&project, "skills", name));
    commit(&project);
    project
}

/// The suites that `list` keeps after this change, which is then undone.
#[track_caller]
fn kept_after(project: &TestProject, change: &str, arguments: &str) -> String {
    sh(project, change);
    let output = project
        .command(&format!("list --json --changed-since main {arguments}"))
        .output()
        .unwrap();
    sh(project, "git reset -q --hard; git clean -qfd");
    let listing: Value = serde_json::from_slice(&output.stdout).unwrap();
    let mut errors = listing["problems"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["severity"] == "error");
    assert!(
        errors.all(|error| error["code"] == "nothing-changed"),
        "{}",
        listing["problems"]
    );
    let suites = listing["cases"]
        .as_array()
        .unwrap()
        .iter()
        .map(|case| case["suite"].as_str().unwrap());
    Vec::from_iter(BTreeSet::from_iter(suites)).join(" ")
}

#[test]
#[ignore = "needs git"]
fn a_change_keeps_its_own_skill_or_test_file() {
    let project = separate_skills();
    let kept = |change| kept_after(&project, change, "");
    assert_eq!(
        kept("echo more >> skills/beta/SKILL.md"),
        "beta/evals beta/triggers"
    );
    assert_eq!(
        kept("echo new > 'skills/alpha/über view.md'"),
        "alpha/evals alpha/triggers"
    );
    assert_eq!(kept("echo >> skills/gamma/evals/evals.json"), "gamma/evals");
    assert_eq!(
        kept("echo {} > skills/beta/run.json"),
        "beta/evals beta/triggers"
    );
    assert_eq!(kept("echo hello > README.md"), "");
    assert_eq!(kept("echo >> skilltrial.yaml").split(' ').count(), 6);

    sh(
        &project,
        "echo shared > style.md; ln -s ../../style.md skills/alpha/style.md",
    );
    commit(&project);
    assert_eq!(kept("echo more >> style.md"), "alpha/evals alpha/triggers");
}

#[test]
#[ignore = "needs git"]
fn what_the_base_branch_gained_meanwhile_is_no_change() {
    let project = separate_skills();
    sh(
        &project,
        "git branch feature; echo more >> skills/alpha/SKILL.md",
    );
    commit(&project);
    sh(
        &project,
        "git checkout -q feature; echo more >> skills/beta/SKILL.md",
    );
    commit(&project);
    assert_eq!(kept_after(&project, "true", ""), "beta/evals beta/triggers");
}

#[test]
#[ignore = "needs git"]
fn library_neighbours_rerun_their_triggers_only() {
    let project = separate_skills();
    project.configure(json!({"library": "skills"}));
    commit(&project);
    let kept = |change| kept_after(&project, change, "");
    assert_eq!(
        kept("echo more >> skills/beta/SKILL.md"),
        "alpha/triggers beta/evals beta/triggers gamma/triggers"
    );
    assert_eq!(kept("rm -r skills/beta"), "alpha/triggers gamma/triggers");
    assert_eq!(kept("echo >> skills/beta/evals/evals.json"), "beta/evals");
}

#[test]
#[ignore = "needs git"]
fn a_task_belongs_to_a_skill_by_its_checks_its_folder_or_a_tag() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.write("plugin/.claude-plugin/plugin.json", json!({"name": "both"}));
    ["alpha", "beta"]
        .into_iter()
        .for_each(|name| write_skill(&project, "plugin/skills", name));
    let exists = json!({"type": "run_command", "command": "sh $TASK_DIR/check.sh"});
    let fires =
        json!({"type": "skill_triggered", "skill_name": "alpha", "expected_skill": "alpha"});
    for (file, id, tags, criteria) in [
        (
            "tasks/a.yaml",
            "by-check",
            json!([]),
            json!([fires, {"type": "file_exists", "path": "out"}]),
        ),
        (
            "tasks/alpha/deep/b.yaml",
            "by-folder",
            json!([]),
            json!([exists]),
        ),
        (
            "tasks/tagged/c.yaml",
            "by-tag",
            json!(["smoke", "beta"]),
            json!([exists]),
        ),
        (
            "tasks/d.yaml",
            "unplaced",
            json!(["smoke"]),
            json!([exists]),
        ),
    ] {
        let agent = json!({"plugins": [{"type": "local", "path": "plugin"}]});
        let task = json!({"task_id": id, "initial_prompt": "Go", "tags": tags, "agent": agent, "success_criteria": criteria});
        project.write(file, task);
    }
    commit(&project);
    let kept = |change| kept_after(&project, change, "tasks");
    assert_eq!(
        kept("echo more >> plugin/skills/alpha/SKILL.md"),
        "by-check by-folder unplaced"
    );
    assert_eq!(
        kept("echo more >> plugin/skills/beta/SKILL.md"),
        "by-tag unplaced"
    );
    assert_eq!(kept("echo true > tasks/tagged/check.sh"), "by-tag unplaced");
    assert_eq!(kept("echo hello > plugin/README.md"), "unplaced");
    assert_eq!(
        kept("echo >> plugin/.claude-plugin/plugin.json"),
        "by-check by-folder by-tag unplaced"
    );
    assert_eq!(
        kept_after(
            &project,
            "echo more >> plugin/skills/beta/SKILL.md",
            "plugin"
        ),
        "alpha/triggers beta/evals beta/triggers"
    );
    project
        .json("list tasks --changed-since main", 0)
        .problem("unplaced-suite");
}

#[test]
#[ignore = "needs git"]
fn nothing_changed_is_no_pass_but_may_exit_0() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(vec![vec![load()]], vec![]);
    project
        .json("run --changed-since main --allow-unchanged", 2)
        .problem("changed-since");
    commit(&project);
    project
        .json("run --changed-since main", 2)
        .problem("nothing-changed");
    assert_eq!(
        project
            .json("run --changed-since main --allow-unchanged", 0)
            .json["verdict"],
        "not_measured"
    );
    project
        .text("run --changed-since main --allow-unchanged", 0)
        .says("nothing was run");
    for reference in ["no-such-branch", "--output=written"] {
        project
            .json(
                &format!("run --changed-since={reference} --allow-unchanged"),
                2,
            )
            .problem("changed-since");
    }
    assert_eq!(
        (
            project.provider.trials_started(),
            project.path("written").exists()
        ),
        (0, false)
    );

    project.skill(DESCRIPTION, "", "Another body.");
    assert_eq!(
        project.json("run --changed-since main", 0).counts(),
        [1, 0, 0]
    );
}

#[test]
#[ignore = "needs git"]
fn the_gitlab_jobs_commands_run() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(vec![vec![load()]], vec![vec![]]);
    commit(&project);
    let file = yaml_documents("examples/gitlab/skills.gitlab-ci.yml").remove(0);
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let flags = text(&file[".skilltrial"]["variables"]["SKILLTRIAL_FLAGS"]);
    for (job, trials) in [("skills", 0), ("skills-nightly", 2)] {
        let script = text(&file[job]["script"][0]);
        sh(
            &project,
            &format!("CI_MERGE_REQUEST_DIFF_BASE_SHA=HEAD SKILLTRIAL_FLAGS='{flags}'; {script}"),
        );
        assert_eq!(project.provider.trials_started(), trials);
        assert!(
            project
                .path(&text(&file[".skilltrial"]["artifacts"]["reports"]["junit"]))
                .is_file()
        );
    }
}

#[test]
#[ignore = "needs git"]
fn a_file_that_a_task_or_a_skill_names_counts_as_its_own() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.skill(DESCRIPTION, "", "Follow [the style](../docs/style.md).");
    let check = json!({"type": "file_exists", "path": "out", "description": "It is there."});
    let task = json!({"task_id": "chase", "description": "A task.", "tags": [SKILL], "initial_prompt_file": "prompt.md", "success_criteria": [check]});
    project.write("tasks/chase.yaml", task);
    ["tasks/prompt.md", "docs/style.md", "docs/other.md"]
        .into_iter()
        .for_each(|file| project.write(file, "Go."));
    commit(&project);
    for (file, kept) in [
        ("tasks/prompt.md", "chase"),
        ("docs/style.md", "chase"),
        ("docs/other.md", ""),
    ] {
        assert_eq!(
            kept_after(&project, &format!("echo more >> {file}"), ""),
            kept,
            "{file}"
        );
    }
}
