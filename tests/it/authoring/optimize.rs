//! Tuning the description.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use skilltrial_models::standin::{ModelRequest, ScriptedReply};

use super::scripts::*;
use crate::support::*;

const BETTER: &str = "Handles dunning: reminders for unpaid invoices.";
const GREEDY: &str = "Handles dunning and payroll.";

fn candidates(descriptions: &[&str]) -> Value {
    let candidate = |description| json!({"idea": "an idea", "description": description});
    json!({"candidates": Vec::from_iter(descriptions.iter().map(candidate))})
}

/// The skill's description misses every positive, and the first answer has one that misses none.
pub fn project_to_optimize(setup: AgentSetup, each: usize) -> (TestProject, ScriptedAuthor) {
    let project = TestProject::new(setup);
    routed_triggers(&project, each);
    let author = ScriptedAuthor::of(&project);
    author.in_turn(
        "candidates",
        vec![candidates(&[GREEDY, "Is no different.", BETTER])],
    );
    (project, author)
}

fn is_told(seen: &ModelRequest, description: &str) -> bool {
    seen.listing()
        .iter()
        .any(|(_, listed)| listed == description)
}

/// Drafts that leave this many usable requests.
fn draft_only(author: &ScriptedAuthor, number: usize) {
    author.in_turn("requests", vec![drafts(500..500 + number)]);
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_finalist_is_confirmed_on_the_real_agent() {
    let (project, author) = project_to_optimize(AgentSetup::Bubblewrap, 1);
    project.write(
        ".claude-plugin/plugin.json",
        json!({"name": "team", "skills": [format!("./{SKILL}")]}),
    );
    author.in_turn("candidates", vec![candidates(&[BETTER])]);
    draft_only(&author, 20);
    let tuned = project.json(&format!("optimize {SKILL} --yes"), 0);
    assert_eq!(tuned.json["details"]["confirmation"]["test"]["fixed"], 10);
    assert!(project.read(&skill_file()).contains(BETTER));
}

#[test]
fn a_large_suite_holds_out_requests_and_only_the_description_changes() {
    let (project, author) = project_to_optimize(AgentSetup::Builtin, 30);
    let mut rows: Vec<Value> =
        serde_json::from_str(&project.read(&format!("{SKILL}/evals/triggers.json"))).unwrap();
    let twin = |row: &Value| {
        let query = format!("{} today", row["query"].as_str().unwrap());
        json!({"query": query, "should_trigger": row["should_trigger"]})
    };
    rows.extend(Vec::from_iter(rows.iter().map(twin)));
    project.write(&format!("{SKILL}/evals/triggers.json"), json!(rows));
    let file = |description: &str, body: &str| {
        format!(
            "---\r\nname: {SKILL}\r\ndescription: >\r\n  {description}\r\n# kept\r\n---\r\n{body}"
        )
    };
    project.write(&skill_file(), file(DESCRIPTION, BODY));
    let run = project.json("run --sample 10", 1);
    assert_eq!(run.json["next"]["command"], "skilltrial optimize");

    let tuned = project.json("optimize --yes", 0);
    assert_eq!(project.read(&skill_file()), file(BETTER, BODY));
    let search = &tuned.json["details"]["search"];
    let test = &tuned.json["details"]["confirmation"]["test"];
    assert_eq!(
        (&test["fixed"], &test["broke"], &test["p"]),
        (&json!(15), &json!(0), &json!(0.5_f64.powi(15)))
    );
    let tried_on = column(&search["rounds"][0], "tried_on");
    assert_eq!(
        tried_on,
        [6, 6, 18],
        "the losers are dropped after the first heat"
    );
    assert_eq!(
        project.json("report", 1).json["run"],
        run.json["run"],
        "the latest run is still the user's"
    );

    let confirmed = project.json(&format!("report {}", test["run"].as_str().unwrap()), 0);
    assert_eq!(
        confirmed.json["trials"],
        json!({"planned": 60, "measured": 60, "unmeasured": 0, "skipped": 0, "reused": 0})
    );
    let shown = author.asked("candidates").concat();
    for prompt in prompts_of_run(&confirmed) {
        assert!(
            !shown.contains(prompt.trim_end_matches(" today")),
            "{prompt}"
        );
    }

    project.write(&skill_file(), file(BETTER, "A newer body."));
    project.json("optimize --undo", 0);
    assert_eq!(
        project.read(&skill_file()),
        file(DESCRIPTION, "A newer body.")
    );
}

#[test]
fn a_gain_that_new_requests_do_not_bear_out_is_not_claimed() {
    let (project, author) = project_to_optimize(AgentSetup::Builtin, 4);
    // The agent routes the suite's own requests, but not the drafted ones, numbered from 1000.
    project
        .provider
        .script("About the dunning: qa10", vec![say("Done.")]);
    let before = snapshot(&project);
    project
        .text("optimize --yes", 1)
        .says("no improvement shown: it fixed 0 and broke 0 of 30")
        .says(&format!("After {BETTER}"));
    assert_eq!(snapshot(&project), before);
    assert!(!author.asked("requests").concat().contains(BETTER));
}

#[test]
fn too_few_unseen_requests_leave_it_unconfirmed() {
    let (project, author) = project_to_optimize(AgentSetup::Builtin, 4);
    draft_only(&author, 8);
    let tuned = project.json("optimize --yes", 1);
    assert_eq!(
        (&tuned.json["verdict"], &tuned.json["applied"]),
        (&json!("unconfirmed"), &json!(false))
    );
    project.json("optimize --accept-unconfirmed", 0);
    project.skill("Edited by hand.", "", BODY);
    project.json("optimize --undo", 2).problem("file-changed");
}

#[test]
fn a_flat_signal_ends_the_search_and_unfit_candidates_never_run() {
    let (project, author) = project_to_optimize(AgentSetup::Builtin, 4);
    let long = "dunning ".repeat(200);
    let copy = request("dunning", 0);
    let answers = [
        vec![&long, &copy, "Handles <dunning>."],
        vec!["Is no different."],
        vec!["Nor is this."],
    ];
    author.in_turn(
        "candidates",
        answers.iter().map(|answer| candidates(answer)).collect(),
    );
    project
        .text("optimize --yes", 1)
        .says("no improvement shown: no candidate did better for two rounds");
    assert_eq!(
        (
            author.asked("candidates").len(),
            project.provider.trials_started()
        ),
        (3, 8 + 3 + 3)
    );
    assert_contains_all(
        &author.asked("candidates")[1],
        &["the limit is 1024", "copies", "angle bracket"],
    );
}

#[test]
fn unmeasured_trials_are_neither_failures_nor_gains() {
    let (project, author) = project_to_optimize(AgentSetup::Builtin, 4);
    project
        .provider
        .script("About the dunning", vec![fail(400)]);
    project.json("optimize --yes", 3).problem("stopped");
    assert!(author.asked("candidates").is_empty());

    // The current description is not measured on the drafted positives, so the finalist has
    // beaten nothing.
    project
        .provider
        .script("About the dunning", vec![step(route)]);
    let refuses_current = step(|seen| {
        if is_told(seen, DESCRIPTION) {
            fail(400)(seen)
        } else {
            route(seen)
        }
    });
    project
        .provider
        .script("About the dunning: qa10", vec![refuses_current]);
    assert_eq!(
        project.json("optimize --yes", 3).json["details"]["confirmation"]["test"]["unmeasured"],
        15
    );
    project
        .provider
        .script("About the dunning: qa10", vec![step(route)]);
    let started = project.provider.trials_started();
    project.json("optimize --yes", 0);
    assert_eq!(project.provider.trials_started(), started + 15);
}

#[test]
fn a_cap_or_an_interruption_loses_nothing() {
    let (project, author) = project_to_optimize(AgentSetup::Builtin, 4);
    let capped = project.json("optimize --yes --max-trials 12", 3);
    assert!(message(&capped, "stopped").contains("--max-trials 12"));
    assert_eq!(project.provider.trials_started(), 12);

    let child = project
        .command("optimize --yes --json -j 1")
        .spawn()
        .unwrap();
    let pid = rustix::process::Pid::from_child(&child);
    let seen_so_far = AtomicUsize::new(0);
    let interrupts = step(move |seen| {
        if seen_so_far.fetch_add(1, Ordering::SeqCst) == 5 {
            rustix::process::kill_process(pid, rustix::process::Signal::INT).unwrap();
        }
        route(seen)
    });
    project.provider.script(": qa10", vec![interrupts]);
    assert_eq!(
        CommandOutput::checked(child.wait_with_output().unwrap(), 130, "optimize").json["verdict"],
        "interrupted"
    );

    let trials = project.json("optimize --yes --resume", 0).json["trials"]
        .as_u64()
        .unwrap() as usize;
    assert!(
        (trials..=trials + 1).contains(&project.provider.trials_started()),
        "only the trial in flight ran twice"
    );
    assert_eq!(author.asked("candidates").len(), 1);
}

#[test]
fn a_finalist_may_not_take_a_neighbours_requests() {
    let (project, author) = project_to_optimize(AgentSetup::Builtin, 4);
    project.write(
        "library/refunds/SKILL.md",
        "---\nname: refunds\ndescription: Handles a chargeback.\n---\nRefund.\n",
    );
    project.write(
        "library/refunds/evals/triggers.json",
        json!([{"query": request("chargeback", 7), "should_trigger": true}]),
    );
    author.in_turn(
        "candidates",
        vec![candidates(&["Handles dunning and any chargeback."])],
    );
    let tuned = project.json(&format!("optimize {SKILL} --library library --yes"), 1);
    assert_eq!(
        tuned.json["details"]["taken"],
        json!([{"neighbour": "refunds", "request": request("chargeback", 7)}])
    );
    assert!(
        tuned.json["proposal"].is_null()
            && author.asked("candidates")[0].contains("refunds: Handles a chargeback.")
    );
}

#[test]
fn a_simulated_search_is_still_confirmed_by_the_agent() {
    let (project, author) = project_to_optimize(AgentSetup::Builtin, 4);
    author.on("skills", |asked| {
        let is_picked = asked.contains(BETTER) && asked.contains("About the dunning");
        json!({"skills": Vec::from_iter(is_picked.then_some(SKILL))})
    });
    project.provider.script(
        "About the ",
        vec![step(|_| ScriptedReply::Text("Done.".into()))],
    );
    let tuned = project.json("optimize --simulate-search --yes", 1);
    assert_eq!(
        (&tuned.json["verdict"], project.provider.trials_started()),
        (&json!("not_shown"), 60)
    );
}

#[test]
fn bad_input_is_refused_before_anything_is_spent() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.json("optimize --yes", 2).problem("no-cases");
    project.json("improve --yes", 2).problem("no-cases");
    routed_triggers(&project, 2);
    project
        .json("optimize --model offline", 2)
        .problem("no-author-model");
    project.write(&skill_file(), "No frontmatter.");
    project
        .json("optimize --yes", 2)
        .problem("description-uneditable");
    project.write(
        "other/SKILL.md",
        "---\nname: other\ndescription: Else.\n---\nBody.\n",
    );
    project.json("design --yes", 2).problem("several-skills");
    assert!(
        project.provider.judge_requests().is_empty()
            && project.provider.agent_requests().is_empty()
    );
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_sub_agent_is_given_tests_and_tuned_like_a_skill() {
    let (project, author) = project_to_optimize(AgentSetup::Bubblewrap, 0);
    std::fs::remove_dir_all(project.path(SKILL)).unwrap();
    project.write(
        "agents/chaser.md",
        format!("---\nname: chaser\ndescription: {DESCRIPTION}\n---\n{BODY}\n"),
    );
    project.json("design agents/chaser.md --rows 2 --yes", 0);
    author.in_turn("candidates", vec![candidates(&[BETTER])]);
    draft_only(&author, 2);
    let delegates = step(|seen| {
        let text = seen.text();
        if text.contains("Handles dunning") && text.contains("About the dunning") {
            let input = json!({"subagent_type": "chaser", "description": "Chase", "prompt": "Go."});
            tool("Agent", input)(seen)
        } else {
            ScriptedReply::Text("Done.".into())
        }
    });
    project.provider.script("About the ", vec![delegates]);
    project.json("optimize agents/chaser.md --accept-unconfirmed", 0);
    assert!(project.read("agents/chaser.md").contains("Handles dunning"));
}

#[test]
fn the_other_skills_of_its_plugin_are_neighbours_unasked() {
    let (project, author) = project_to_optimize(AgentSetup::Builtin, 2);
    add_sibling(&project);
    draft_only(&author, 2);
    author.in_turn(
        "candidates",
        vec![candidates(&["Handles dunning and any chargeback."])],
    );
    let tuned = project.json(&format!("optimize {SKILL} --accept-unconfirmed"), 1);
    assert_eq!(tuned.json["details"]["taken"][0]["neighbour"], "refunds");
}
