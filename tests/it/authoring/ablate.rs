//! Finding the parts of a skill that matter, and trimming the others.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::scripts::*;
use crate::support::*;

const TOPICS: [&str; 5] = ["Greeting", "Amount", "Tone", "Dates", "Archive"];

pub fn rule(topic: &str) -> String {
    format!("Follow the rule on {topic}.")
}

/// Writes the reminder only if the rules that the model was given satisfy `works`.
pub fn work_if(
    works: impl Fn(&dyn Fn(&str) -> bool) -> bool + Send + Sync + 'static,
) -> Vec<ScriptStep> {
    let work = step(move |seen| {
        let has = |topic: &str| seen.text().contains(&rule(topic));
        bash(if works(&has) {
            "touch reminder.txt"
        } else {
            "true"
        })(seen)
    });
    vec![load(), work]
}

/// A skill with a section on each topic and then `more`, and a task for each script.
pub fn sectioned(
    setup: AgentSetup,
    more: &str,
    tasks: Vec<Vec<ScriptStep>>,
) -> (TestProject, ScriptedAuthor) {
    let project = TestProject::new(setup);
    let sections = TOPICS.map(|topic| format!("## {topic}\n\n{}\n\n", rule(topic)));
    project.skill(DESCRIPTION, "", (sections.concat() + more).trim_end());
    let check =
        json!({"text": "There is a reminder", "type": "file_exists", "path": "reminder.txt"});
    let task = |(id, steps)| json!({"id": id, "prompt": project.provider.prompt(steps), "assertions": [check]});
    let evals = Vec::from_iter((1..).zip(tasks).map(task));
    project.write(
        &format!("{SKILL}/evals/evals.json"),
        json!({"evals": evals}),
    );
    let author = ScriptedAuthor::of(&project);
    author.in_turn("links", vec![links(&["Amount", "Tone"])]);
    (project, author)
}

/// The model's answer that the first check speaks to these sections.
fn links(topics: &[&str]) -> Value {
    let link = |topic: &&str| {
        let part = 1 + TOPICS.iter().position(|it| it == topic).unwrap();
        json!({"part": part, "quote": rule(topic), "checks": [1]})
    };
    json!({"links": Vec::from_iter(topics.iter().map(link))})
}

pub fn needs_the_amount(setup: AgentSetup) -> (TestProject, ScriptedAuthor) {
    sectioned(setup, "", vec![work_if(|has| has("Amount"))])
}

fn verdicts(output: &CommandOutput) -> Vec<&str> {
    let verdicts = column(&output.json["parts"], "verdict");
    verdicts.iter().map(|it| it.as_str().unwrap()).collect()
}

const USUAL_VERDICTS: [&str; 5] = ["untested", "needed", "not_shown", "untested", "untested"];

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_skill_is_ablated_and_trimmed_on_the_real_agent() {
    let (project, _) = needs_the_amount(AgentSetup::Bubblewrap);
    let trimmed = project.json("ablate --trim --yes", 0);
    assert_eq!(verdicts(&trimmed), USUAL_VERDICTS);
    let text = project.read(&skill_file());
    assert!(text.contains("## Amount") && !text.contains("Tone") && text.contains("## Dates"));
    for request in project.provider.agent_requests() {
        assert!(
            !request.text().contains("without-"),
            "an arm's name was shown"
        );
    }
}

#[test]
fn each_part_gets_a_verdict_with_its_evidence_and_the_skill_is_left_alone() {
    let tasks = vec![work_if(|has| has("Amount")), work_if(|has| !has("Dates"))];
    let (project, _) = sectioned(AgentSetup::Builtin, "", tasks);
    let before = snapshot(&project);
    let found = project.json("ablate --yes", 0);
    assert_eq!(
        verdicts(&found),
        ["untested", "needed", "not_shown", "harmful", "untested"]
    );
    assert_eq!(found.json["trials"], project.provider.trials_started());
    let amount = &found.json["parts"][1];
    assert_eq!([&amount["first_line"], &amount["last_line"]], [9, 11]);
    let check = &amount["checks"][0];
    assert_eq!(
        [&check["case"], &check["without"]["held"]],
        [&json!("1"), &json!(0)]
    );
    let folder = check["trial"]["folder"].as_str().unwrap();
    let trial = project.read(&format!("{folder}/task.json"));
    assert!(trial.contains("without-2") && !trial.contains(&rule("Amount")));
    let run = check["trial"]["run"].as_str().unwrap();
    assert_eq!(project.json(&format!("report {run}"), 1).run_id(), run);
    assert!(found.json["parts"][2]["largest_loss"].as_f64() > Some(0.0));
    assert_eq!(snapshot(&project), before);
}

#[test]
fn the_result_is_stored_shown_in_every_view_and_goes_out_of_date() {
    let (project, _) = needs_the_amount(AgentSetup::Builtin);
    project.json("ablate --show", 2).problem("no-ablation");
    let headline = "1 part (10 tokens) is needed; 1 part (9 tokens) has no shown effect";
    let said = project.text("ablate", 0);
    assert!(said.stdout.starts_with(headline), "{}", said.stdout);
    assert!(said.stderr.find("trials (").unwrap() < said.stderr.find("round 1").unwrap());
    project.json("run", 0);
    for command in [
        "ablate --show",
        "ablate --show -f md",
        "ablate --show -f html",
        "report -f html",
    ] {
        project
            .text(command, 0)
            .says(headline)
            .says("with it and 0 of");
    }
    project.write(
        &format!("{SKILL}/evals/triggers.json"),
        json!([{"query": "Hi", "should_trigger": false}]),
    );
    assert_eq!(project.json("ablate --show", 0).json["out_of_date"], false);

    project.write(&skill_file(), project.read(&skill_file()) + "More.\n");
    project
        .text("ablate --show", 0)
        .says("out of date: SKILL.md changed");
    project.json("design --untested", 2).problem("no-ablation");
    project.json("run", 0);
    assert!(!project.text("report -f html", 0).stdout.contains(headline));
}

#[test]
fn a_capped_job_keeps_its_trials_and_is_continued() {
    let (project, _) = needs_the_amount(AgentSetup::Builtin);
    let capped = project.json("ablate --max-trials 5", 3);
    assert_eq!(verdicts(&capped), ["not_measured"; 5]);
    assert_eq!(project.provider.trials_started(), 5);
    let continued = project.json("ablate --resume", 0);
    assert_eq!(verdicts(&continued), USUAL_VERDICTS);
    assert_eq!(continued.json["trials"], project.provider.trials_started());
    project.json("ablate --fresh --max-trials 3", 3);
    assert_eq!(verdicts(&project.json("ablate --show", 0)), USUAL_VERDICTS);
}

#[test]
fn trimming_needs_a_yes_spares_what_is_untested_and_can_be_undone() {
    let (project, _) = needs_the_amount(AgentSetup::Builtin);
    let before = snapshot(&project);
    project
        .text("ablate --trim", 0)
        .says("-## Tone")
        .says("points in the mean score is not ruled out");
    assert_eq!(snapshot(&project), before);
    let started = project.provider.trials_started();
    let trimmed = project.json("ablate --trim --yes", 0);
    assert_eq!(trimmed.json["details"]["trim"]["cut"], json!(["Tone"]));
    assert_eq!(project.provider.trials_started(), started);
    assert!(!project.read(&skill_file()).contains("Tone"));
    project.json("ablate --undo", 0);
    assert_eq!(snapshot(&project), before);
}

#[test]
fn one_of_two_parts_that_cover_for_each_other_is_put_back() {
    let either = || work_if(|has| has("Amount") || has("Tone"));
    let (project, _) = sectioned(AgentSetup::Builtin, "", vec![either(), either()]);
    let trimmed = project.json("ablate --trim --yes", 0);
    assert!(!verdicts(&trimmed).contains(&"needed"));
    let text = project.read(&skill_file());
    assert_ne!(text.contains("## Amount"), text.contains("## Tone"));
}

#[test]
fn files_are_parts_and_a_cut_one_leaves_no_link() {
    let more = "## Files\n\nRun scripts/make.sh. See [old](old.md) too. Or run scripts/old.sh.\n";
    let run_if_told = step(|seen| {
        let is_told = seen.text().contains("Run scripts/make.sh");
        in_skill_folder(if is_told {
            "sh {}/scripts/make.sh"
        } else {
            "true"
        })(seen)
    });
    let steps = vec![load(), run_if_told];
    let (project, _) = sectioned(AgentSetup::Builtin, more, vec![steps]);
    project.write(&format!("{SKILL}/scripts/make.sh"), "touch reminder.txt\n");
    project.write(&format!("{SKILL}/scripts/old.sh"), "true\n");
    project.write(&format!("{SKILL}/old.md"), "Old.\n");
    let script = project.path(&format!("{SKILL}/scripts/old.sh"));
    std::fs::set_permissions(&script, PermissionsExt::from_mode(0o755)).unwrap();
    let before = snapshot(&project);

    let found = project.json("ablate", 0);
    let part = |title: &str| {
        let mut parts = found.json["parts"].as_array().unwrap().iter();
        parts.find(|part| part["title"] == title).unwrap()
    };
    assert_eq!(part("scripts/make.sh")["verdict"], "needed");
    assert_eq!(part("old.md")["was_never_used"], true);
    project.json("ablate --trim --untested-too --yes", 0);
    assert!(!script.exists() && !project.read(&skill_file()).contains("old"));
    project.json("ablate --undo", 0);
    assert_eq!(snapshot(&project), before);
    assert_eq!(
        script.metadata().unwrap().permissions().mode() & 0o100,
        0o100
    );
}

#[test]
fn without_a_usable_map_nothing_counts_as_tested_or_is_cut() {
    let (project, author) = needs_the_amount(AgentSetup::Builtin);
    let misplaced = json!({"links": [{"part": 3, "quote": rule("Amount"), "checks": [1]}]});
    author.in_turn("links", vec![misplaced]);
    let found = project.json("ablate --trim --yes", 1);
    assert!(message(&found, "no-check-map").contains("not in that part"));
    assert!(!verdicts(&found).contains(&"not_shown"));
    assert_eq!(found.json["applied"], false);
}

#[test]
fn a_check_that_never_holds_covers_nothing() {
    let (project, _) = sectioned(AgentSetup::Builtin, "", vec![work_if(|_| false)]);
    assert_eq!(verdicts(&project.json("ablate", 0)), ["untested"; 5]);
    project
        .text("ablate --trim --untested-too --yes", 1)
        .says("the checks that speak to it never held")
        .says("cannot guide a cut");
}

#[test]
fn one_task_can_show_that_every_part_is_needed() {
    let echo = step(|seen| {
        let given = TOPICS
            .into_iter()
            .filter(|it| seen.text().contains(&rule(it)));
        say(&format!("Did {}.", Vec::from_iter(given).join(" ")))(seen)
    });
    let (project, _) = sectioned(AgentSetup::Builtin, "", Vec::new());
    let checks = TOPICS.map(|it| json!({"text": it, "type": "output_contains", "pattern": it}));
    let task = json!({"prompt": project.provider.prompt(vec![load(), echo]), "assertions": checks});
    let file = format!("{SKILL}/evals/evals.json");
    project.write(&file, json!({"evals": [task]}));
    assert_eq!(verdicts(&project.json("ablate", 0)), ["needed"; 5]);
    let changed = project
        .read(&file)
        .replace(r#""pattern":"Tone""#, r#""pattern":"T""#);
    project.write(&file, changed);
    assert_eq!(project.json("ablate --show", 0).json["out_of_date"], true);
}

#[test]
fn a_file_that_another_skill_uses_is_no_part() {
    let (project, _) = sectioned(
        AgentSetup::Builtin,
        "See go.sh and own.sh.",
        vec![work_if(|_| true)],
    );
    for name in ["go.sh", "own.sh"] {
        project.write(&format!("{SKILL}/{name}"), "true\n");
    }
    project.write(
        "hooks/hooks.json",
        json!({"command": format!("./{SKILL}/go.sh")}),
    );
    let found = project.json("ablate", 0);
    assert_eq!(column(&found.json["parts"], "title")[5..], ["own.sh"]);
}

#[test]
fn a_skill_that_cannot_be_ablated_is_told_why() {
    let (project, _) = sectioned(AgentSetup::Builtin, "", vec![vec![write_reminder()]]);
    let unloaded = project.json("ablate", 3);
    assert!(unloaded.remedy("never-loaded").contains("optimize"));
    assert_eq!(project.provider.trials_started(), 4);

    let many: String = (0..200)
        .map(|it| format!("## T{it}\n\nRule {it}.\n\n"))
        .collect();
    project.skill(DESCRIPTION, "", &many);
    let joined = project.json("ablate --max-trials 1", 3);
    assert!(message(&joined, "many-parts").contains("200 parts"));

    project.skill(DESCRIPTION, "", BODY);
    project.json("ablate", 2).problem("one-part");
    std::fs::remove_dir_all(project.path(&format!("{SKILL}/evals"))).unwrap();
    project.triggers(vec![vec![load()]], vec![]);
    assert!(
        project
            .json("ablate", 2)
            .remedy("no-cases")
            .contains("design")
    );
}

#[test]
fn design_drafts_checks_and_tasks_for_the_untested_parts() {
    let (project, author) = needs_the_amount(AgentSetup::Builtin);
    project.json("ablate", 0);
    let check = |text: &str| json!({"text": text, "category": "outcome", "type": "judge", "path": "", "pattern": ""});
    let by_code = json!({"type": "output_contains", "pattern": "Dear"});
    let greets = with_keys(
        check("The reminder opens with the customer's name"),
        by_code,
    );
    let additions = json!([
        {"part": 1, "task": 1, "check": greets},
        {"part": 2, "task": 1, "check": check("The reminder states the sum that is owed")},
    ]);
    author.in_turn(
        "additions",
        vec![json!({"additions": additions, "need_a_task": [5]})],
    );
    let task = json!({
        "name": "settled", "type": "edge-case", "prompt": "Acme has paid at last. Wrap that up for me.",
        "files": [], "expected_output": "It is archived.", "user_knows": [],
        "checks": [check("The old reminder is moved to an archive folder")],
    });
    author.in_turn(
        "persona",
        vec![json!({"persona": "A clerk.", "tasks": [task]})],
    );
    project
        .text("design --untested --yes", 0)
        .says("1 check and 1 new task for the untested parts");
    let asked = &author.asked("persona")[0];
    assert!(
        asked.contains("5. In SKILL.md, from \"## Archive") && !asked.contains("1. In SKILL.md")
    );
    let tests = project.read(&format!("{SKILL}/evals/evals.json"));
    assert_contains_all(
        &tests,
        &["customer's name", "archive folder", "model-labelled"],
    );
    assert!(!tests.contains("sum that is owed"));
    assert!(
        !project
            .json("lint --pedantic", 0)
            .has_problem("unread-check")
    );
    project
        .text("ablate --show", 0)
        .says("out of date: the tasks changed");
}
