//! Wrong numbers that users have reported from other skill-testing tools.

use serde_json::{Value, json};
use skilltrial_models::standin::ScriptedReply;

use super::injection::work;
use crate::support::{
    AgentSetup, BODY, SKILL, TestProject, bash, fail, files_under, load, say, step, tool,
};

#[test]
fn a_skill_that_fires_after_other_turns_counts_and_a_mention_does_not() {
    let project = TestProject::new(AgentSetup::Builtin);
    let late = vec![bash("ls"), bash("pwd"), load()];
    let only_named = vec![
        tool("Skill", json!({"skill": "no-such-skill"})),
        say(&format!("{SKILL} could help.")),
    ];
    project.triggers(vec![late.clone()], vec![late, only_named]);
    let run = project.json("run", 1);
    assert_eq!(run.metric("recall.yes"), Some(1.0));
    assert_eq!(run.metric("recall.no"), Some(0.5));
    assert_eq!(project.trials()[0]["result"]["activations"][0]["turn"], 3);
}

#[test]
fn many_workers_each_see_one_copy_of_the_skill() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(vec![vec![load()]], vec![]);
    assert_eq!(
        project.json("run --repeats 10 -j 10", 0).counts(),
        [10, 0, 0]
    );
    for seen in project.provider.agent_requests() {
        assert_eq!(
            Vec::from_iter(seen.listing().into_iter().map(|(name, _)| name)),
            [SKILL]
        );
    }
}

#[test]
fn precision_is_undefined_when_nothing_fired() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(vec![vec![]], vec![vec![]]);
    let run = project.json("run", 1);
    assert_eq!(run.metric("recall.yes"), Some(0.0));
    assert_eq!(run.metric("precision.yes"), None);
}

#[test]
fn a_baseline_that_died_gives_no_lift() {
    let project = TestProject::new(AgentSetup::Builtin);
    let dies_without_the_skill = step(|seen| {
        if seen.listing().is_empty() {
            fail(400)(seen)
        } else {
            say("CaseKind regards")(seen)
        }
    });
    project.evals(
        vec![vec![dies_without_the_skill]; 2],
        &["It says \"CaseKind regards\""],
    );
    let run = project.json("run --repeats 2", 0);
    assert_eq!(run.counts(), [4, 4, 0]);
    assert_eq!(run.metric_of("without_skill", "score"), None);
    let comparison = &run.json["comparisons"][0];
    assert_eq!(comparison["verdict"], "not_shown");
    assert_eq!(comparison["delta"]["value"], Value::Null);
}

#[test]
fn a_baseline_that_read_the_skill_is_set_aside() {
    let project = TestProject::new(AgentSetup::Builtin);
    let source = project.path(SKILL).join("SKILL.md");
    let peeks = step(move |seen| {
        if seen.listing().is_empty() {
            bash(&format!("cat {}", source.display()))(seen)
        } else {
            load()(seen)
        }
    });
    project.evals(
        vec![vec![peeks, say("CaseKind regards")]],
        &["It says \"CaseKind regards\""],
    );
    let run = project.json("run", 0);
    assert_eq!(run.causes(), ["contaminated"]);
    assert_eq!(run.metric_of("without_skill", "score"), None);
}

#[test]
fn both_arms_get_the_same_tools_and_a_trigger_sees_no_body() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(vec![vec![load()]], vec![]);
    project.evals(
        vec![vec![say("CaseKind regards")]],
        &["It says \"CaseKind regards\""],
    );
    project.json("run", 0);
    let requests = project.provider.agent_requests();
    assert_eq!(requests.len(), 3);
    assert!(requests.iter().all(|seen| !seen.text().contains(BODY)));
    // The trigger's prompt is item 0000, and has nobody to ask.
    let arms = Vec::from_iter(
        requests
            .iter()
            .filter(|seen| seen.text().contains("item 0001"))
            .map(|seen| seen.tools()),
    );
    assert!(arms.len() == 2 && arms[0] == arms[1], "{arms:?}");
}

#[test]
fn a_failure_can_be_explained_from_the_store_alone() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.evals(
        vec![vec![say("Счёт оплачен’")]],
        &["It says \"Yours truly\""],
    );
    let run = project.json(
        "run --against none --model anthropic/claude-worker --judge-model anthropic/judge",
        1,
    );
    let trial = project.trials().remove(0);
    let result = &trial["result"];
    let grade = &result["grades"][0];
    assert_eq!(
        [&result["model"], &grade["by"]["model"]],
        ["claude-worker", "judge"]
    );
    assert!(
        grade["outcome"]["evidence"]
            .as_str()
            .unwrap()
            .contains("I looked.")
    );
    assert_eq!(trial["transcript"]["final_reply"], "Счёт оплачен’");
    assert!(
        run.json["suites"][0]["metrics"]["score"]["high"]
            .as_f64()
            .unwrap()
            > 0.9
    );
    assert_eq!(
        run.json["spend"]["cost"]["is"], "unknown",
        "this provider names no price"
    );
}

#[test]
fn a_failure_after_our_own_denial_is_unmeasured() {
    let project = TestProject::new(AgentSetup::Builtin);
    let outside = project.path("../elsewhere.txt");
    let denied = step(move |_| ScriptedReply::Tool {
        name: "Write".into(),
        input: json!({"file_path": outside, "content": ""}),
    });
    project.file_task(vec![vec![denied.clone()], vec![denied, work()]]);
    let run = project.json("run", 3);
    assert_eq!(run.counts(), [1, 1, 0]);
    assert_eq!(run.causes(), ["denied"]);
}

#[test]
fn a_denial_takes_no_pass_away_for_a_check_that_does_not_count() {
    let project = TestProject::new(AgentSetup::Builtin);
    let outside = project.path("../elsewhere.txt");
    let denied = tool("Write", json!({"file_path": outside, "content": ""}));
    let checks = json!([
        {"type": "file_exists", "path": "out.txt"},
        {"type": "file_exists", "path": "notes.txt", "weight": 0},
    ]);
    project.task(vec![vec![denied, work()]], checks, json!({}));
    assert_eq!(project.json("run", 0).counts(), [1, 0, 0]);
    assert!(project.trials()[0]["imposed_denial"].is_string());
}

fn assert_only_the_store_is_written(setup: AgentSetup) {
    let project = TestProject::new(setup);
    project.triggers(vec![vec![load()]], vec![]);
    project.write(".claude/settings.json", "{}");
    // The user's own copy of the skill, which must not stand in for the one under test.
    project.write(
        &format!("../home/.claude/skills/{SKILL}/SKILL.md"),
        format!("---\nname: {SKILL}\ndescription: An old copy.\n---\n"),
    );
    let outside_the_store = || {
        let files = files_under(&project.path("..")).into_iter();
        let files = files.filter(|file| !file.iter().any(|name| name == ".skilltrial"));
        Vec::from_iter(files.map(|file| (std::fs::read(&file).unwrap(), file)))
    };
    let before = outside_the_store();
    project.json("run", 0);
    assert_eq!(outside_the_store(), before);
    assert!(
        !project.provider.agent_requests()[0]
            .text()
            .contains("An old copy.")
    );
}

#[test]
fn the_project_and_the_home_are_left_alone() {
    assert_only_the_store_is_written(AgentSetup::Builtin);
}

#[test]
#[ignore = "needs Claude Code"]
fn claude_code_leaves_the_project_and_the_home_alone() {
    assert_only_the_store_is_written(AgentSetup::Unconfined);
}
