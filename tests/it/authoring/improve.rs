//! Revising the body.

use serde_json::{Value, json};

use super::scripts::*;
use crate::support::*;

const WEAK: &str = "Write a reminder.";

pub fn revision(old: &str, new: &str) -> Value {
    let edit = json!({"reason": "Nothing said who signs.", "old": old, "new": new});
    json!({"summary": "Say who signs.", "edits": [edit], "feedback_checks": []})
}

/// Every task fails until the skill has [`BODY`], which the model proposes.
pub fn project_to_improve(setup: AgentSetup, tasks: usize) -> (TestProject, ScriptedAuthor) {
    let project = TestProject::new(setup);
    project.skill(DESCRIPTION, "", WEAK);
    let check = json!({
        "text": "It is signed",
        "type": "file_contains",
        "path": "reminder.txt",
        "value": "Accounts Receivable",
    });
    let task = |id| {
        let prompt = project.provider.prompt(vec![load(), write_reminder()]);
        json!({"id": id, "prompt": prompt, "assertions": [check]})
    };
    project.write(
        &format!("{SKILL}/evals/evals.json"),
        json!({"evals": Vec::from_iter((0..tasks).map(task))}),
    );
    let author = ScriptedAuthor::of(&project);
    author.in_turn("summary", vec![revision("", BODY)]);
    (project, author)
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn a_revision_is_measured_on_the_real_agent() {
    let (project, author) = project_to_improve(AgentSetup::Bubblewrap, 2);
    project.json("run --against none", 1);
    let improved = project.text("improve --repeats 3 --yes", 0);
    improved
        .says("score 0% 100%")
        .says(&format!("+{BODY}"))
        .says("the 2 cases that it was written from");
    assert!(author.asked("summary")[0].contains("Please pay. me"));
    assert!(
        project
            .read(&skill_file())
            .ends_with(&format!("{WEAK}\n\n{BODY}\n"))
    );
}

#[test]
fn it_learns_from_some_cases_and_is_measured_afresh_on_the_others() {
    let (project, author) = project_to_improve(AgentSetup::Builtin, 20);
    let before = snapshot(&project);
    assert_eq!(
        project.json("run --against none", 1).json["next"]["command"],
        "skilltrial improve"
    );
    let reviews = json!([
        {"run_id": format!("with_skill/{SKILL}-evals/4/00"), "feedback": "Too curt."},
        {"run_id": "", "feedback": ""},
    ]);
    project.write(
        ".skilltrial/runs/latest/feedback.json",
        json!({"reviews": reviews, "status": "complete"}),
    );
    let improved = project.json("improve --feedback Shorter! --yes", 0);
    improved.problem("feedback-untested");
    let effect = &improved.json["details"]["effect"];
    let held_out = effect["cases"].as_u64().unwrap() as usize;
    assert!(
        effect["held_out"] == true && (4..16).contains(&held_out),
        "{effect}"
    );
    assert_eq!(project.provider.trials_started(), 20 + 2 * held_out);

    let shown = &author.asked("summary")[0];
    assert_contains_all(
        shown,
        &[
            "feedback on task 1>>>\nToo curt.",
            "item 0004",
            "Shorter!",
            "FAILED",
        ],
    );
    let measured = project.json(&format!("report {}", effect["run"].as_str().unwrap()), 0);
    for prompt in prompts_of_run(&measured) {
        assert!(!shown.contains(prompt), "{prompt}");
    }

    project
        .text("improve --yes", 1)
        .says("no measured check failed");
    project.json("improve --undo", 0);
    assert_eq!(snapshot(&project), before);
}

#[test]
fn feedback_is_measured_but_cannot_outweigh_the_tasks_own_checks() {
    let (project, author) = project_to_improve(AgentSetup::Builtin, 2);
    let checked = |old: &str, new: &str, phrase: &str| {
        let checks = vec![format!("It says \"{phrase}\""); 3];
        with_keys(revision(old, new), json!({"feedback_checks": checks}))
    };
    project.skill(DESCRIPTION, "", BODY);
    let closing = step(|seen| {
        let is_warm = seen.text().contains("Close warmly.");
        say(if is_warm { "Kind regards" } else { "Done." })(seen)
    });
    let steps = vec![load(), write_reminder(), closing];
    project.provider.script("of the ledger", steps);
    author.in_turn(
        "summary",
        vec![
            checked(BODY, "Close warmly.", "Kind regards"),
            checked("", "Close warmly.", "Kind regards"),
        ],
    );
    let command = "improve --repeats 3 --feedback Warmer. --yes --fresh";
    project
        .text(command, 1)
        .says("worse: the tasks' own checks do worse");
    project
        .text(command, 0)
        .says("checked for your feedback: It says \"Kind regards\"")
        .says("score 25% 100%");
}

#[test]
fn copied_answers_bloat_and_misquotes_never_reach_the_skill() {
    let (project, author) = project_to_improve(AgentSetup::Builtin, 2);
    let before = snapshot(&project);
    let answers = vec![
        revision("", "Item 0001 is to be signed."),
        revision("", &"Be kind. ".repeat(200)),
        revision("Not there.", BODY),
    ];
    author.in_turn("summary", answers);
    let refused = project.json("improve --yes", 3);
    assert!(message(&refused, "unusable-reply").contains("exactly once"));
    let asked = author.asked("summary");
    assert!(
        asked[1].contains("\"0001\" is copied from a test") && asked[2].contains("to stay lean")
    );
    assert_eq!(snapshot(&project), before);
}

#[test]
fn iterations_are_numbered_and_only_a_shown_gain_is_applied() {
    let (project, author) = project_to_improve(AgentSetup::Builtin, 2);
    author.in_turn(
        "summary",
        vec![
            revision(WEAK, "Write a kind reminder."),
            revision("", BODY),
            revision(BODY, "Sign as you like."),
        ],
    );
    for _ in 0..2 {
        project
            .text("improve --repeats 3 --yes", 1)
            .says("Iteration 1")
            .says("no improvement shown");
    }
    project
        .text("improve --repeats 3 --yes --fresh", 0)
        .says("Iteration 2");
    assert!(author.asked("summary")[1].contains("Say who signs. (no improvement shown)"));
    let harmful = project.json(
        "improve --repeats 3 --feedback Looser. --accept-unconfirmed",
        1,
    );
    assert_eq!(
        (&harmful.json["verdict"], &harmful.json["applied"]),
        (&json!("worse"), &json!(false))
    );
    let history = project.json("improve --history", 0).json["iterations"].clone();
    let rows = Vec::from_iter(
        history
            .as_array()
            .unwrap()
            .iter()
            .map(|row| json!([row["number"], row["verdict"], row["kept"]])),
    );
    assert_eq!(
        json!(rows),
        json!([
            [1, "not_shown", false],
            [2, "improved", true],
            [3, "worse", false]
        ])
    );
}

#[test]
fn resuming_with_another_model_keeps_the_runs_that_were_paid_for() {
    let (project, _) = project_to_improve(AgentSetup::Builtin, 2);
    let run_of = |flags: &str| {
        let improved = project.json(&format!("improve {flags}"), 1).json;
        improved["details"]["effect"]["run"].clone()
    };
    let first = run_of("");
    let second = run_of("--resume --model claude-haiku-4-5");
    assert_ne!(first, second);
    let started = project.provider.trials_started();
    assert_eq!(run_of("--resume --model claude-haiku-4-5"), second);
    assert_eq!(project.provider.trials_started(), started);
    let report = project.json(&format!("report {}", first.as_str().unwrap()), 0);
    assert_eq!(report.json["run"], first);
}

#[test]
fn a_skill_that_never_fired_is_sent_to_optimize() {
    let (project, author) = project_to_improve(AgentSetup::Builtin, 1);
    project.provider.script("item 0000", vec![write_reminder()]);
    project.text("improve --yes", 1).says("skilltrial optimize");
    assert!(author.asked("summary").is_empty());
    project.json("run", 1);
    project.write(".skilltrial/runs/latest/feedback.json", "{\"reviews\": [");
    project.json("improve --yes", 2).problem("bad-feedback");
}

#[test]
fn no_iteration_holds_out_what_any_has_studied_or_its_twin() {
    let (project, author) = project_to_improve(AgentSetup::Builtin, 16);
    let file = format!("{SKILL}/evals/evals.json");
    let mut tasks = serde_json::from_str::<Value>(&project.read(&file)).unwrap()["evals"]
        .as_array()
        .unwrap()
        .clone();
    let twin = |task: &Value| {
        json!({
            "id": format!("twin-{}", task["id"]),
            "prompt": format!("{} Please!", task["prompt"].as_str().unwrap()),
            "assertions": task["assertions"],
        })
    };
    tasks.extend(Vec::from_iter(tasks.iter().take(5).map(twin)));
    project.write(&file, json!({"evals": tasks}));
    author.in_turn(
        "summary",
        vec![revision(WEAK, "Write a kind reminder."), revision("", BODY)],
    );
    project.json("improve --accept-unconfirmed", 0);
    let second = project.json("improve --accept-unconfirmed", 0).json["details"]["effect"].clone();
    assert_eq!(second["held_out"], true);
    let measured = project.json(&format!("report {}", second["run"].as_str().unwrap()), 0);
    let shown = author.asked("summary").concat();
    for prompt in prompts_of_run(&measured) {
        assert!(
            !shown.contains(prompt.trim_end_matches(" Please!")),
            "{prompt}"
        );
    }
}

#[test]
fn it_learns_only_from_a_run_of_its_own_model_and_warns_before_it_spends() {
    let (project, _) = project_to_improve(AgentSetup::Builtin, 2);
    let run = project
        .json("run --against none --model claude-haiku-4-5", 1)
        .json["run"]
        .clone();
    let source = |flags: &str| {
        project.json(&format!("improve {flags}"), 1).json["details"]["source"].clone()
    };
    assert_eq!(source("--model claude-haiku-4-5"), run);
    assert_ne!(source(""), run);
    assert_ne!(source("--model claude-haiku-4-5 --fresh"), run);
    let said = project.json("improve", 1).stderr;
    assert!(said.find("few-trials").unwrap() < said.find("revising the body").unwrap());
    project
        .json("improve --repeats 251 --yes", 2)
        .problem("uncapped-run");
    project
        .json(
            "improve --fresh --max-cost 5 --author-model anthropic/own",
            2,
        )
        .problem("cost-unknown");
}
