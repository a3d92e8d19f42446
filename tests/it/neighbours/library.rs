//! A skill among other skills: which one takes each request, and what the listing shows.

use serde_json::{Value, json};

use super::{call, neighbour};
use crate::support::{AgentSetup, DESCRIPTION, SKILL, ScriptStep, TestProject, fail, load};

/// The different lists of skill names that the model was shown, in order.
fn listed(project: &TestProject) -> Vec<Vec<String>> {
    let requests = project.provider.agent_requests();
    let mut all: Vec<Vec<_>> = requests
        .iter()
        .map(|seen| seen.listing().into_iter().map(|(name, _)| name).collect())
        .collect();
    all.sort();
    all.dedup();
    all
}

#[test]
fn the_matrix_shows_who_took_each_request() {
    let project = TestProject::new(AgentSetup::Builtin);
    neighbour(&project, "others/letters", "Writes letters.");
    neighbour(&project, "others/office/ledger", "Keeps the books.");
    project.triggers(
        vec![
            vec![load()],
            vec![call("letters")],
            vec![load(), call("ledger")],
            vec![],
        ],
        vec![vec![call("ledger")], vec![]],
    );
    let run = project.json("run invoice-chaser --library others", 1);
    assert_eq!(run.metric("recall.yes"), Some(0.5));
    assert_eq!(run.metric("recall.no"), Some(1.0));
    let routing = &run.json["routing"][0];
    assert_eq!(routing["skills"], json!([SKILL, "ledger", "letters"]));
    let rows = json!([
        {
            "expected": SKILL,
            "trials": 4,
            "fired": {SKILL: 2, "ledger": 1, "letters": 1},
            "nothing": 1,
        },
        {"expected": null, "trials": 2, "fired": {"ledger": 1}, "nothing": 1},
    ]);
    assert_eq!(routing["rows"], rows);
    let takers: Vec<_> = routing["misses"]
        .as_array()
        .unwrap()
        .iter()
        .map(|miss| &miss["taken_by"])
        .collect();
    assert_eq!(takers, [&json!({"letters": 1}), &json!({})]);
    project
        .text("report", 1)
        .says(
            "meant for trials invoice-chaser ledger letters nothing \
             invoice-chaser 4 2 1 1 1 (negatives) 2 · 1 · 1",
        )
        .says("invoice-chaser and letters: letters took 1 trial meant for invoice-chaser")
        .says("invoice-chaser and ledger: both fired in 1 trial");
    project
        .text("report --format markdown", 1)
        .says("| invoice-chaser | 4 | 2 | 1 | 1 | 1 |")
        .says("| 1/1 | letters 1 |");
}

#[test]
fn the_baseline_keeps_the_neighbours_but_not_the_librarys_copy_of_the_skill() {
    let project = TestProject::new(AgentSetup::Builtin);
    neighbour(&project, "others/letters", "Writes letters.");
    neighbour(&project, "others/invoice-chaser", "An older copy.");
    project.configure(json!({"library": "others"}));
    project.evals(vec![vec![]], &["It says \"Done\""]);
    project
        .json("run invoice-chaser", 0)
        .problem("neighbour-replaced");
    assert_eq!(listed(&project), [vec![SKILL, "letters"], vec!["letters"]]);
    assert!(
        project
            .provider
            .agent_requests()
            .iter()
            .all(|seen| !seen.text().contains("An older copy"))
    );
}

#[test]
fn faults_in_a_library_are_named() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(vec![vec![load()]], vec![]);
    project
        .json("run invoice-chaser --library nowhere", 2)
        .problem("no-such-path");

    neighbour(&project, "others/a/letters", "Writes letters.");
    neighbour(&project, "others/b/letters", "Sorts letters.");
    let run = project.json("run invoice-chaser --library others", 2);
    let message = run.message("duplicate-skill");
    assert!(
        message.contains("others/a/letters") && message.contains("others/b/letters"),
        "{message}"
    );
    assert_eq!(project.provider.trials_started(), 0);

    neighbour(&project, "others/b/letters", "Writes letters.");
    std::fs::create_dir_all(project.path("others/broken/SKILL.md")).unwrap();
    let run = project.json("run invoice-chaser --library others", 0);
    assert_eq!(
        run.problem("unreadable-neighbour")["file"],
        "others/broken/SKILL.md"
    );
    assert_eq!(listed(&project), [[SKILL, "letters"]]);
}

#[test]
fn installed_skills_come_in_only_on_request() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(vec![vec![load()]], vec![]);
    neighbour(
        &project,
        "../home/.claude/skills/letters",
        "Writes letters.",
    );
    neighbour(&project, "../home/.agents/skills/letters", "Sorts letters.");
    let mut plugins = serde_json::Map::new();
    for name in ["on", "off"] {
        let root = format!("../home/.claude/plugins/cache/{name}");
        project.write(
            &format!("{root}/.claude-plugin/plugin.json"),
            json!({ "name": name }),
        );
        neighbour(
            &project,
            &format!("{root}/skills/switched-{name}"),
            "Does a thing.",
        );
        plugins.insert(
            format!("{name}@shop"),
            json!([{"scope": "user", "installPath": project.path(&root)}]),
        );
    }
    project.write(
        "../home/.claude/plugins/installed_plugins.json",
        json!({"version": 2, "plugins": plugins}),
    );
    project.write(
        "../home/.claude/settings.json",
        json!({"enabledPlugins": {"on@shop": true, "off@shop": false}}),
    );
    project.json("run invoice-chaser", 0);
    let run = project.json("run invoice-chaser --library installed", 0);
    assert_eq!(run.problem("duplicate-skill")["severity"], "warning");
    assert_eq!(
        listed(&project),
        [vec![SKILL], vec![SKILL, "letters", "on:switched-on"]]
    );
}

/// A plugin of two skills, with two positives and one negative each. `on_letters` is the script for
/// the second positive of `letters`.
fn plugin(on_letters: Vec<ScriptStep>) -> TestProject {
    let project = TestProject::new(AgentSetup::Builtin);
    project.write(
        "office/.claude-plugin/plugin.json",
        json!({"name": "office"}),
    );
    for (skill, second) in [("ledger", vec![call("ledger")]), ("letters", on_letters)] {
        neighbour(
            &project,
            &format!("office/skills/{skill}"),
            &format!("Deals with {skill}."),
        );
        let cases = [
            json!({"query": project.provider.prompt(vec![call(skill)]), "should_trigger": true}),
            json!({"query": project.provider.prompt(second), "should_trigger": true}),
            json!({"query": project.provider.prompt(vec![]), "should_trigger": false}),
        ];
        project.write(
            &format!("office/skills/{skill}/evals/triggers.json"),
            Value::from_iter(cases),
        );
    }
    project
}

#[test]
fn a_plugins_positives_compete_with_each_other() {
    plugin(vec![call("letters")]).json("run office", 0);

    let project = plugin(vec![call("letters"), call("ledger")]);
    let run = project.json("run office", 1);
    assert_eq!(
        project.provider.trials_started(),
        6,
        "one trial scores every skill"
    );
    let gates = run.json["suites"][0]["gates"].as_array().unwrap();
    let failed: Vec<_> = gates
        .iter()
        .filter(|gate| gate["status"] == "fail")
        .collect();
    assert_eq!(failed.len(), 1);
    assert_eq!(failed[0]["with_competing"], true);
    assert_eq!(failed[0]["value"], 0.8);
    project
        .text("report", 1)
        .says("accuracy: 80% with the other skills' requests as negatives, floor 85%");
    project.json("run office/skills/ledger", 0);
}

#[test]
fn an_unmeasured_trial_is_in_no_cell() {
    let run = plugin(vec![fail(400)]).json("run office", 3);
    assert_eq!(
        run.json["routing"][0]["rows"][1],
        json!({"expected": "letters", "trials": 1, "fired": {"letters": 1}, "nothing": 0})
    );
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_crowded_listing_names_what_claude_code_dropped() {
    let project = TestProject::new(AgentSetup::Bubblewrap);
    for number in 0..80 {
        neighbour(
            &project,
            &format!("others/filler-{number:02}"),
            &"Fills the listing up. ".repeat(24),
        );
    }
    project.skill(&DESCRIPTION.repeat(9), "", "Be polite.");
    project.triggers(vec![vec![load()], vec![call("filler-00")]], vec![]);
    let run = project.json("run invoice-chaser --library others", 1);
    run.problem("description-cut");

    let shown = project.provider.agent_requests()[0].listing();
    let bare = shown
        .iter()
        .filter(|(name, text)| text.is_empty() && (name == SKILL || name.starts_with("filler")));
    let mut bare: Vec<_> = bare.map(|(name, _)| name).collect();
    bare.sort();
    assert!((10..80).contains(&bare.len()), "{bare:?}");
    assert_eq!(run.json["crowding"][0]["name_only"], json!(bare));
    assert_eq!(
        run.json["routing"][0]["misses"][0]["taken_by"],
        json!({"filler-00": 1})
    );
    project
        .text("report", 1)
        .says(&format!("{} of 81 skills listed by name only", bare.len()));
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_description_that_claude_code_only_respells_is_whole() {
    let project = TestProject::new(AgentSetup::Bubblewrap);
    project.write(
        "office/.claude-plugin/plugin.json",
        json!({"name": "office"}),
    );
    for (folder, name) in [("office/skills/post", "letters"), ("books", "ledger")] {
        let description = "|\n  Ranks user>group.\n\n  Use for:\n  - one: thing";
        project.write(
            &format!("{folder}/SKILL.md"),
            format!("---\nname: {name}\ndescription: {description}\n---\nGo.\n"),
        );
    }
    let prompt = project.provider.prompt(vec![call("books")]);
    project.write(
        "books/evals/triggers.json",
        json!([{"query": prompt, "should_trigger": true}]),
    );
    let run = project.json("run books --library office", 0);
    let rehearsal = &run.json["setting"]["rehearsals"][0];
    assert_eq!(
        [
            &rehearsal["offers"][0]["listed"],
            &rehearsal["neighbours"][0]["listed"]
        ],
        ["in_full"; 2]
    );
}
