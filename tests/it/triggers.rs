//! Which trials count as the skill having fired, on real Claude Code.

use serde_json::json;

use crate::support::*;

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn fired_means_loaded_in_every_isolation() {
    for setup in AgentSetup::CLAUDE {
        let project = TestProject::new(setup);
        let mention = bash(&format!("echo skills/{SKILL}/SKILL.md"));
        let other_skill = tool("Skill", json!({"skill": "simplify"}));
        project.triggers(
            vec![
                vec![load()],
                vec![bash("ls"), other_skill.clone(), load()],
                vec![say("No need.")],
            ],
            vec![
                vec![mention],
                vec![tool(
                    "Skill",
                    json!({"skill": format!("elsewhere:{SKILL}")}),
                )],
                vec![other_skill],
            ],
        );
        let run = project.json(&format!("run {SKILL}"), 1);
        assert_eq!(run.metric("recall.yes"), Some(2.0 / 3.0), "{setup:?}");
        assert_eq!(run.metric("recall.no"), Some(1.0), "{setup:?}");
        let fired: Vec<_> = project
            .trials()
            .iter()
            .map(|trial| trial["result"]["activations"].clone())
            .collect();
        let activation =
            |skill: &str, turn: u32| json!({"skill": skill, "turn": turn, "explicit": false});
        assert_eq!(
            fired[1],
            json!([activation("simplify", 2), activation(SKILL, 3)])
        );
        assert_eq!(
            project.provider.agent_requests().len(),
            1 + 3 + 1 + 3 * 2,
            "a fired trial ends there"
        );
        assert!(project.provider.refused().is_empty());
    }
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn the_window_closes_a_trial_and_is_named() {
    let project = TestProject::new(AgentSetup::Bubblewrap);
    project.triggers(
        vec![
            vec![bash("ls"), load()],
            vec![bash("ls"), bash("ls"), load()],
        ],
        vec![],
    );
    project.text("run --window 2", 1).says("within 2 turns");
    let endings: Vec<_> = project
        .trials()
        .iter()
        .map(|trial| trial["result"]["ending"]["type"].clone())
        .collect();
    assert_eq!(endings, ["decided", "window_closed"]);
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn firing_in_a_sub_agent_or_a_fork_counts() {
    let project = TestProject::new(AgentSetup::Bubblewrap);
    project
        .provider
        .script("A delegated errand", vec![load(), bash("ls")]);
    let delegate = tool(
        "Agent",
        json!({
            "description": "errand",
            "prompt": "A delegated errand",
            "subagent_type": "general-purpose",
        }),
    );
    project.triggers(vec![vec![delegate]], vec![]);
    assert_eq!(project.json("run", 0).metric("recall.yes"), Some(1.0));

    project.skill(DESCRIPTION, "context: fork\n", BODY);
    project.triggers(vec![vec![load()]], vec![]);
    assert_eq!(project.json("run", 0).metric("recall.yes"), Some(1.0));
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_slash_command_counts_in_no_rate() {
    let project = TestProject::new(AgentSetup::Bubblewrap);
    let cases = json!([
        {"query": format!("/{SKILL} the March invoice"), "should_trigger": true},
        {"query": project.provider.prompt(vec![]), "should_trigger": true},
    ]);
    project.write(&format!("{SKILL}/evals/triggers.json"), cases);
    assert_eq!(project.json("run", 1).metric("recall.yes"), Some(0.0));
    assert_eq!(
        project.trials()[0]["result"]["activations"][0]["explicit"],
        true
    );
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_plugin_skill_fires_by_either_name_but_not_through_a_built_in_namesake() {
    let project = TestProject::new(AgentSetup::Bubblewrap);
    project.write("team/.claude-plugin/plugin.json", json!({"name": "team"}));
    for name in ["tidy", "simplify"] {
        project.write(
            &format!("team/skills/{name}/SKILL.md"),
            format!("---\nname: {name}\ndescription: Our way to {name}.\n---\nDo it.\n"),
        );
        let call = |skill: String| {
            project
                .provider
                .prompt(vec![tool("Skill", json!({ "skill": skill }))])
        };
        let cases = json!([
            {"query": call(format!("team:{name}")), "should_trigger": true},
            {"query": call(name.to_owned()), "should_trigger": name == "tidy"},
        ]);
        project.write(&format!("team/skills/{name}/evals/triggers.json"), cases);
        assert_eq!(
            project
                .json(&format!("run team/skills/{name}"), 0)
                .metric("accuracy"),
            Some(1.0)
        );
    }
}
