//! The GitHub Action's own steps, on the real binary.

use std::fs::read_to_string;

use serde_json::{Value, json};

use super::github::{GitHub, TOKEN};
use super::{commit, sh, yaml_documents};
use crate::support::*;

const UPLOAD: &str = "actions/upload-artifact@v6";

/// The inputs of each use of the action in an example workflow, with these values for its
/// expressions.
fn uses_in(workflow: &str, values: &[(&str, &str)]) -> Vec<Value> {
    let workflow = yaml_documents(&format!("examples/github/{workflow}.yml")).remove(0);
    let steps = workflow["jobs"]
        .as_object()
        .unwrap()
        .values()
        .flat_map(|job| job["steps"].as_array().unwrap());
    let fill = |with: &Value| {
        let mut text = with.to_string();
        for (name, value) in values.iter().chain(&[("secrets.ANTHROPIC_API_KEY", KEY)]) {
            text = text.replace(&format!("${{{{ {name} }}}}"), value);
        }
        assert!(!text.contains("${{"), "{text}");
        serde_json::from_str(&text).unwrap()
    };
    steps
        .filter(|step| step["uses"] == "SKILLTRIAL_OWNER/skilltrial@v0")
        .map(|step| fill(&step["with"]))
        .collect()
}

/// The key reaches skilltrial only through the action's `env`.
fn project_in_ci() -> (TestProject, GitHub) {
    let mut project = TestProject::new(AgentSetup::Builtin);
    project.env.remove("ANTHROPIC_API_KEY");
    let github = GitHub::start(&project);
    (project, github)
}

/// The `env` input that passes the key on.
fn key() -> String {
    format!("ANTHROPIC_API_KEY={KEY}\n")
}

#[test]
#[ignore = "needs Python"]
fn a_workflow_that_never_sets_its_plugin_path_fails_and_then_passes() {
    let (project, github) = project_in_ci();
    project.write(
        "plugin/.claude-plugin/plugin.json",
        json!({"name": "billing"}),
    );
    sh(
        &project,
        &format!("mkdir plugin/skills; mv {SKILL} plugin/skills"),
    );
    let row = |(id, steps, skill)| {
        json!({"id": id, "prompt": project.provider.prompt(steps), "expected_skill": skill})
            .to_string()
    };
    let rows = [
        ("a", vec![load()], SKILL),
        ("b", vec![], SKILL),
        ("c", vec![], ""),
    ];
    project.write("evals/rows, 100%.jsonl", rows.map(row).join("\n"));
    let task = json!({
        "task_id": "activation",
        "initial_prompt": "${row.prompt}",
        "agent": {"plugins": [{"type": "local", "path": "${SKILLS_PLUGIN_PATH}"}]},
        "dataset": {"paths": ["../rows, 100%.jsonl"]},
        "success_criteria": [{
            "type": "skill_triggered",
            "skill_name": SKILL,
            "expected_skill": "${row.expected_skill}",
            "suite_thresholds": {"recall.yes": 0.8},
        }],
    });
    project.write("evals/tasks/activation.yaml", task);
    let with = json!({"tasks": "evals/tasks/**/*.yaml", "extra-args": "--sample 20", "env": key()});

    let job = github.job(&project, with.clone()).exits(1);
    assert_eq!(job.output("verdict"), "fail");
    assert_eq!(project.provider.trials_started(), 3);
    assert!(job.commands("notice")[0].ends_with("the repository's only plugin was used: plugin"));
    assert!(
        job.summary.starts_with("# skilltrial: FAILED") && job.summary.contains("only plugin"),
        "{}",
        job.summary
    );
    let errors = job.commands("error");
    assert!(
        errors.len() == 1 && errors[0].contains(",file=evals/rows%2C 100%25.jsonl,line=2::"),
        "{errors:?}"
    );
    assert_eq!(job.commands("add-mask"), [format!("::{KEY}")]);
    let uploaded = Vec::from_iter(
        job.used[UPLOAD]["path"]
            .lines()
            .map(|file| read_to_string(file).unwrap()),
    );
    assert!(uploaded[0].contains("<html") && uploaded[1].contains(r#"failures="2""#));
    assert!(
        github.comments.lock().unwrap()[0]["body"]
            .as_str()
            .unwrap()
            .contains("FAILED")
    );

    project.provider.script("item 0001", vec![load()]);
    sh(&project, "rm -r runs");
    assert_eq!(
        github
            .job(&project, with.clone())
            .exits(0)
            .output("verdict"),
        "pass"
    );
    let comments = github.comments.lock().unwrap().clone();
    assert!(comments.len() == 1 && comments[0]["body"].as_str().unwrap().contains("PASSED"));

    sh(&project, "rm -r runs; cp -R plugin second");
    let job = github.job(&project, with).exits(2);
    assert!(
        job.commands("error")[0]
            .starts_with("title=unset-variable,file=evals/tasks/activation.yaml,line=1::")
    );
    assert!(
        read_to_string(job.output("junit-path"))
            .unwrap()
            .contains("SKILLS_PLUGIN_PATH")
    );
}

#[test]
#[ignore = "needs Python"]
fn inputs_and_an_agents_words_stay_text() {
    let (project, github) = project_in_ci();
    let odd = "my $(touch made) `touch made`; tasks";
    let check =
        "echo '::error::from the check'; echo \"[$GREETING] [$INPUT_ENV] [$GITHUB_OUTPUT]\"; false";
    project.task(
        vec![vec![load()]],
        json!([{"type": "run_command", "command": check}]),
        json!({}),
    );
    sh(
        &project,
        &format!("mkdir inner; mv {SKILL} inner; mv task.yaml 'inner/{odd}.yaml'"),
    );
    let with = json!({
        "working-directory": "inner",
        "run-dir": "out; touch made",
        "args": format!("{odd}.yaml\n--env\nGREETING"),
        "extra-args": "--model '$(touch made)'",
        "env": format!("{}# A remark\nGREETING=a=b $(touch made)", key()),
    });
    let job = github.job(&project, with).exits(1);
    let errors = job.commands("error");
    assert!(
        errors.len() == 1 && errors[0].contains("[a=b $(touch made)] [] []"),
        "{errors:?}"
    );
    assert!(
        errors[0].contains(&format!("file=inner/{odd}.yaml")),
        "{errors:?}"
    );
    assert!(
        !files_under(&project.path(".."))
            .iter()
            .any(|file| file.ends_with("made"))
    );
    assert!(!job.log.contains(TOKEN));

    for (input, value, complaint) in [
        ("env", "LD_PRELOAD=x.so", "may not set LD_PRELOAD"),
        (
            "env",
            "half of a secret",
            "entry 1 of `env` is not NAME=VALUE",
        ),
        ("extra-args", "'open", "cannot be split"),
        ("command", "clean", "`command` takes"),
        ("working-directory", "nowhere", "is no folder"),
        ("version", "../x", "`version` takes"),
    ] {
        let job = github.job(&project, json!({ input: value })).exits(2);
        assert!(
            job.commands("error")[0].contains(complaint) && !job.log.contains("half of"),
            "{}",
            job.log
        );
    }
}

#[test]
#[ignore = "needs Python and git"]
fn the_pull_request_and_nightly_workflows_run() {
    let (project, github) = project_in_ci();
    project.triggers(vec![vec![load()]; 11], vec![vec![]]);
    commit(&project);
    sh(&project, "git update-ref refs/remotes/origin/main HEAD");
    let mut gate = uses_in("skills-pr", &[("github.base_ref", "main")]).remove(0);
    assert!(
        github
            .job(&project, gate.clone())
            .exits(0)
            .summary
            .contains("nothing to test")
    );
    assert!(github.comments.lock().unwrap().is_empty());

    project.skill(DESCRIPTION, "", "Another body.");
    gate["github-token"] = json!("one that may not write");
    let job = github.job(&project, gate).exits(0);
    assert!(
        job.commands("warning")
            .iter()
            .any(|warning| warning.contains("pull-requests: write")),
        "{}",
        job.log
    );
    assert_eq!(project.provider.trials_started(), 11);

    sh(&project, "rm -r runs");
    github
        .job(&project, uses_in("skills-nightly", &[]).remove(0))
        .exits(0);
    assert_eq!(project.provider.trials_started(), 11 + 12);
}

#[test]
#[ignore = "needs Python"]
fn the_new_model_workflow_gives_a_summary_and_does_not_fail_on_advice() {
    let (project, github) = project_in_ci();
    let only_on_old = step(|seen| match &*seen.model {
        "claude-old" => load()(seen),
        _ => say("No.")(seen),
    });
    project.triggers(vec![vec![only_on_old]; 6], vec![]);
    let models = [
        ("vars.NEW_MODEL", "claude-new"),
        ("vars.CURRENT_MODEL", "claude-old"),
    ];
    let job = github.job(&project, uses_in("skills-new-model", &models).remove(0));
    let summary = &job.exits(0).summary;
    assert!(
        summary.contains("Fire less: invoice-chaser (100% → 0%)"),
        "{summary}"
    );
}

#[test]
#[ignore = "needs Python and Claude Code"]
fn the_fork_workflow_needs_no_secret() {
    let mut project = TestProject::new(AgentSetup::Bubblewrap);
    project.env.retain(|name, _| !name.starts_with("ANTHROPIC"));
    project.triggers(vec![vec![]], vec![vec![]]);
    let github = GitHub::start(&project);
    let [lint, plan] = &uses_in("skills-fork", &[])[..] else {
        panic!("the workflow does not use the action twice")
    };
    github.job(&project, lint.clone()).exits(0);
    assert!(
        github
            .job(&project, plan.clone())
            .exits(0)
            .summary
            .contains("invoice-chaser is listed in full")
    );

    project.skill(DESCRIPTION, "disable-model-invocation: true\n", BODY);
    let job = github.job(&project, plan.clone()).exits(2);
    assert!(
        job.commands("error")[0].contains(&format!("file={SKILL}/SKILL.md")),
        "{}",
        job.log
    );
    assert!(
        project.provider.agent_requests().is_empty() && github.comments.lock().unwrap().is_empty()
    );
}

#[test]
#[ignore = "needs Python"]
fn the_matrix_workflow_gates_once() {
    let (project, github) = project_in_ci();
    project.triggers(vec![vec![load()], vec![]], vec![vec![]]);
    let uses = |shard| {
        uses_in(
            "skills-matrix",
            &[
                ("matrix.shard", shard),
                ("strategy.job-total", "2"),
                ("github.run_id", "19876543210"),
            ],
        )
    };
    for shard in ["1", "2"] {
        let job = github.job(&project, uses(shard).remove(0)).exits(0);
        assert!(job.commands("error").is_empty() && job.used.is_empty());
        sh(
            &project,
            &format!("mkdir -p ../verdict/shards; mv shard ../verdict/shards/shard-{shard}"),
        );
    }
    assert!(github.comments.lock().unwrap().is_empty());
    // The last job has no checkout.
    sh(&project, "rm -r ./* .skilltrial; mv ../verdict/shards .");
    let job = github.job(&project, uses("1").remove(1)).exits(1);
    assert!(
        job.summary.contains("3 trials") && job.used.contains_key(UPLOAD),
        "{}",
        job.summary
    );
}

/// The programs that are installed here are scripts which start the binary under test.
#[test]
#[ignore = "needs Python"]
fn it_installs_a_release_or_builds_its_own_source_once() {
    let (mut project, github) = project_in_ci();
    let name = format!(
        "skilltrial-0.1.0-{}-{}",
        std::env::consts::ARCH,
        std::env::consts::OS
    );
    let wrapper = format!("../{name}/skilltrial");
    project.write(
        &wrapper,
        format!(
            "#!/bin/sh\necho installed copy >&2\nexec {} \"$@\"\n",
            env!("CARGO_BIN_EXE_skilltrial")
        ),
    );
    let archive = format!("site/tools/skilltrial/releases/download/v0.1.0/{name}.tar.gz");
    sh(
        &project,
        &format!(
            "cd ..; mkdir -p $(dirname {archive}); tar -czf {archive} {name}; \
             echo 00 > {archive}.sha256"
        ),
    );
    let lint = |project: &TestProject, version: &str| {
        github.job(project, json!({"command": "lint", "version": version}))
    };
    assert!(lint(&project, "0.1.0").exits(2).commands("error")[0].contains("checksum"));
    assert!(lint(&project, "0.12.16").exits(2).commands("error")[0].contains("404"));
    sh(
        &project,
        &format!("cd ..; shasum -a 256 {archive} > {archive}.sha256"),
    );
    assert!(
        lint(&project, "v0.1.0")
            .exits(0)
            .log
            .contains("installed copy")
    );

    let cargo = format!(
        "#!/bin/sh\necho cargo \"$@\"; mkdir -p \"$6/bin\"; install {} \"$6/bin\"\n",
        project.path(&wrapper).display()
    );
    project.write("../bin/cargo", cargo);
    sh(&project, "chmod +x ../bin/cargo");
    project.env.insert(
        "PATH".into(),
        format!(
            "{}:{}",
            project.path("../bin").display(),
            project.env["PATH"]
        ),
    );
    let first = lint(&project, "local").exits(0);
    assert!(
        first.log.contains("cargo install --locked --path .")
            && first.log.contains("installed copy")
    );
    assert_eq!(
        first.used["actions/cache/save@v5"],
        first.used["actions/cache/restore@v5"]
    );
    let second = lint(&project, "local").exits(0);
    assert!(!second.log.contains("cargo") && !second.used.contains_key("actions/cache/save@v5"));
}

#[test]
#[ignore = "needs Python and bubblewrap"]
fn extra_packages_reach_the_checks() {
    let (project, github) = project_in_ci();
    project.configure(json!({"isolation": "bubblewrap"}));
    project.write("../wheel/grader.py", "");
    project.write(
        "../wheel/grader-1.dist-info/METADATA",
        "Metadata-Version: 2.1\nName: grader\nVersion: 1\n",
    );
    project.write(
        "../wheel/grader-1.dist-info/WHEEL",
        "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
    );
    project.write("../wheel/grader-1.dist-info/RECORD", "");
    sh(
        &project,
        "cd ../wheel; python3 -m zipfile -c ../grader-1-py3-none-any.whl *",
    );
    let check = json!({"type": "run_command", "command": "python3 -c 'import grader'"});
    project.task(vec![vec![load()]], json!([check]), json!({}));
    let flags = "--no-index\n--find-links\n..";
    github
        .job(
            &project,
            json!({"env": key(), "extra-packages": "grader", "install-flags": flags}),
        )
        .exits(0);
}
