//! Arms, their baselines and the verdict of comparing them.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::*;

/// A task of four cases, which pass only when the model has been given the skill's body.
fn project_with_task(setup: AgentSetup, first_step: ScriptStep) -> TestProject {
    let project = TestProject::new(setup);
    let signed = json!([{
        "type": "file_check",
        "path": "reminder.txt",
        "includes": ["Accounts Receivable"],
    }]);
    project.task(
        vec![vec![first_step, write_reminder()]; 4],
        signed,
        json!({}),
    );
    project
}

/// Each comparison's arm, baseline and verdict.
fn verdicts(run: &CommandOutput) -> Vec<String> {
    let describe = |comparison: &Value| {
        ["arm", "against", "verdict"]
            .map(|key| comparison[key].as_str().unwrap())
            .join(" ")
    };
    run.json["comparisons"]
        .as_array()
        .unwrap()
        .iter()
        .map(describe)
        .collect()
}

#[test]
fn arms_are_interleaved_and_firing_alone_is_no_gain() {
    let project = project_with_task(AgentSetup::Builtin, load());
    let run = project.json("run task.yaml --against without-skill --repeats 2 -j 1", 0);
    assert_eq!(verdicts(&run), ["with_skill without_skill better"]);
    let firsts = project
        .provider
        .agent_requests()
        .into_iter()
        .filter(|seen| seen.turn() == 0);
    assert_eq!(
        firsts.map(|seen| seen.listing().len()).collect::<Vec<_>>(),
        [1, 0].repeat(8)
    );

    let checks = json!([
        {"type": "skill_triggered", "skill_name": SKILL, "expected_skill": SKILL},
        {"type": "file_exists", "path": "reminder.txt"},
    ]);
    project.task(vec![vec![load(), write_reminder()]; 4], checks, json!({}));
    let run = project.json("run task.yaml --against without-skill --repeats 2", 0);
    assert_eq!(run.json["comparisons"][0]["delta"]["value"], 0.0);
}

#[test]
#[ignore = "needs git"]
fn being_worse_than_a_git_ref_fails_the_run_and_leaves_the_repository_alone() {
    let project = project_with_task(AgentSetup::Builtin, load());
    let git = |script: &str| {
        Command::new("sh")
            .args(["-c", script])
            .current_dir(project.path(""))
            .output()
            .unwrap()
            .stdout
    };
    git(
        "git init -q && git add . && git -c user.name=t -c user.email=t@example.com commit -qm one",
    );
    project.skill(DESCRIPTION, "", "Write freely.");
    let run = project.json(
        "run task.yaml --against git:HEAD --repeats 2 --min-pass-rate 0",
        1,
    );
    assert_eq!(verdicts(&run), ["with_skill old_skill worse"]);
    assert_eq!(
        git("git status --porcelain"),
        format!(" M {SKILL}/SKILL.md\n").as_bytes()
    );
    project
        .json("run task.yaml --against git:no-such-ref", 2)
        .problem("against-not-found");
}

#[test]
fn a_folder_is_an_older_version_or_a_rival_by_its_name() {
    let project = project_with_task(AgentSetup::Builtin, load());
    project.write(
        "v1/SKILL.md",
        format!("---\nname: {SKILL}\ndescription: {DESCRIPTION}\n---\nWrite freely.\n"),
    );
    assert_eq!(
        verdicts(&project.json("run task.yaml --against v1 --repeats 2", 0)),
        ["with_skill old_skill better"]
    );
    project.write(
        "rival/SKILL.md",
        format!("---\nname: other-{SKILL}\ndescription: {DESCRIPTION}\n---\n{BODY}\n"),
    );
    let run = project.json("run task.yaml --against rival", 0);
    assert_eq!(verdicts(&run), ["with_skill other_skill not_shown"]);
    assert_eq!(run.metric_of("other_skill", "pass_rate"), Some(1.0));
    project
        .json("run task.yaml --against nowhere", 2)
        .problem("against-not-found");
}

#[test]
fn models_make_a_matrix_whose_baseline_is_named() {
    let strong_only = step(|seen| {
        if seen.model == "claude-strong" {
            load()(seen)
        } else {
            bash("ls")(seen)
        }
    });
    let project = project_with_task(AgentSetup::Builtin, strong_only);
    project.configure(json!({"model": ["claude-strong", "claude-weak"], "repeats": 2}));
    let run = project.json("run task.yaml", 1);
    assert!(verdicts(&run).is_empty());
    run.problem("no-baseline");
    assert_eq!(
        verdicts(&project.json("run task.yaml --against claude-weak", 0)),
        ["with_skill@claude-strong with_skill@claude-weak better"]
    );
    assert_eq!(
        verdicts(&project.json("run task.yaml --against without-skill", 1)),
        [
            "with_skill@claude-strong without_skill@claude-strong better",
            "with_skill@claude-weak without_skill@claude-weak not_shown"
        ]
    );
}

#[test]
fn a_baseline_is_found_whatever_signs_its_models_name_holds() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(vec![vec![load()]], vec![]);
    for [old, new] in [
        ["claude-a@20250514", "claude-b@20250929"],
        ["claude-a@1", "claude-a"],
        ["claude-a", "claude-a@simulated"],
    ] {
        let run = project.json(&format!("run --model {old},{new} --against {old}"), 0);
        for output in [run, project.json("report", 0), project.json("regrade", 0)] {
            let comparisons = output.json["comparisons"].as_array().unwrap();
            assert_eq!(comparisons.len(), 1, "{old}");
            assert_eq!(comparisons[0]["arm"], format!("with_skill@{new}"));
            assert_eq!(comparisons[0]["against"], format!("with_skill@{old}"));
        }
    }
}

#[test]
fn an_experiments_variants_are_the_arms() {
    let project = project_with_task(AgentSetup::Builtin, load());
    let variants = json!([
        {"variant_id": "a-bare", "agent": {"plugins": []}},
        {"variant_id": "polite", "prompt_mutations": [{"type": "suffix", "content": "Thank you."}]},
    ]);
    project.write(
        "experiment.yaml",
        json!({"experiment_id": "tone", "defaults": {"repeats": 2}, "variants": variants}),
    );
    let run = project.json("run task.yaml -e experiment.yaml", 0);
    assert_eq!(verdicts(&run), ["polite a-bare better"]);
    assert_eq!(run.counts(), [16, 0, 0]);
    assert!(
        project
            .provider
            .agent_requests()
            .iter()
            .all(|seen| seen.text().contains("Thank you.") != seen.listing().is_empty())
    );
    assert_eq!(
        verdicts(&project.json("run task.yaml -e experiment.yaml --against polite", 1)),
        ["a-bare polite worse"]
    );
}

fn forcing_tells_never_fired_from_did_not_help(setup: AgentSetup) {
    let project = project_with_task(setup, bash("ls"));
    let run = project.json("run task.yaml --against without-skill --force-skill", 1);
    let rates =
        ["with_skill", "without_skill", "forced_skill"].map(|arm| run.metric_of(arm, "pass_rate"));
    assert_eq!(rates, [Some(0.0), Some(0.0), Some(1.0)]);
    project.text("report", 1).says("description");
}

#[test]
fn forcing_on_the_builtin_agent() {
    forcing_tells_never_fired_from_did_not_help(AgentSetup::Builtin);
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn forcing_on_claude_code() {
    forcing_tells_never_fired_from_did_not_help(AgentSetup::Bubblewrap);
}

#[test]
fn the_analysis_names_unread_files_and_scripts_to_bundle() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.write(&format!("{SKILL}/references/tone.md"), "Be kind.");
    project.task(
        vec![vec![load(), bash("echo 'print(1)' > fees.py"), write_reminder()]; 3],
        json!([{"type": "file_exists", "path": "reminder.txt"}]),
        json!({}),
    );
    project
        .text("run task.yaml --against without-skill --repeats 2 -v", 0)
        .says("references/tone.md")
        .says("fees.py")
        .says("passes in both arms");
}

#[test]
fn a_task_that_we_ended_early_is_not_said_to_save_tokens() {
    let project = TestProject::new(AgentSetup::Builtin);
    let audit = step(|seen| {
        bash(if seen.text().contains(BODY) {
            "echo audit"
        } else {
            "true"
        })(seen)
    });
    let check =
        json!([{"type": "command_executed", "tool_name": "Bash", "command_pattern": "audit"}]);
    project.task(
        vec![vec![load(), audit, bash("true"), bash("true")]],
        check,
        json!({}),
    );
    let run = project
        .json("run task.yaml --against without-skill", 0)
        .json;
    let is_lower_bound =
        |arm: usize| run["suites"][arm]["resources"]["tokens"]["at_least"].as_bool();
    assert_eq!([0, 1].map(is_lower_bound), [Some(true), Some(false)]);
}
