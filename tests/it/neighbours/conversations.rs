//! Tasks in which a simulated user answers the agent.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use skilltrial_models::standin::{ModelRequest, ScriptedReply};

use super::answer;
use crate::support::{
    AgentSetup, SKILL, ScriptStep, TestProject, bash, fail, say, step, tool, with_keys,
};

/// The checks hold this word, and the simulated user must never see it.
const SECRET: &str = "OPENSESAME";

/// Writes down the tone that the user chose, in a message or through the question tool.
fn note_the_tone() -> ScriptStep {
    step(|seen| {
        let text = seen.text();
        let tone = text.split("Tone-").nth(1).map_or("none", |rest| &rest[..1]);
        bash(&format!("echo Tone-{tone} > tone.txt"))(seen)
    })
}

fn ask_with_the_tool() -> ScriptStep {
    let options = ["Firm", "Kind"].map(|label| json!({"label": label, "description": "A tone."}));
    let question = json!({
        "question": "Which tone?",
        "header": "Tone",
        "options": options,
        "multiSelect": false,
    });
    tool("AskUserQuestion", json!({"questions": [question]}))
}

/// A simulated user who never gives the same answer twice.
fn fickle_user() -> ScriptStep {
    let asked = AtomicUsize::new(0);
    step(move |seen| {
        let message = format!("Tone-{}", asked.fetch_add(1, Ordering::SeqCst) + 1);
        answer(json!({"message": message, "end": false}))(seen)
    })
}

/// One task, with and without the skill, that passes if the agent heard the user's first answer.
fn project(setup: AgentSetup, steps: Vec<ScriptStep>, more: Value) -> TestProject {
    let project = TestProject::new(setup);
    let checks = [
        json!({"type": "file_contains", "path": "tone.txt", "value": "Tone-1"}),
        json!({"type": "file_not_contains", "path": "tone.txt", "value": SECRET}),
    ];
    let case = json!({
        "id": 1,
        "prompt": project.provider.prompt(steps),
        "assertions": checks,
        "expected_output": SECRET,
    });
    let case = with_keys(case, more);
    project.write(
        &format!("{SKILL}/evals/evals.json"),
        json!({"evals": [case]}),
    );
    project.provider.set_judge(fickle_user());
    project
}

fn user_messages(trial: &Value) -> Vec<&str> {
    let steps = trial["transcript"]["steps"].as_array().unwrap().iter();
    steps
        .filter(|step| step["type"] == "user")
        .map(|step| step["text"].as_str().unwrap())
        .collect()
}

fn the_default_user_answers_every_arm_alike(
    setup: AgentSetup,
    question: ScriptStep,
) -> TestProject {
    let project = project(
        setup,
        vec![question, note_the_tone()],
        json!({"persona_modifications": ["You are in a hurry."]}),
    );
    let run = project.json("run invoice-chaser", 0);
    assert_eq!(run.metric_of("without_skill", "pass_rate"), Some(1.0));
    let [asked] = &project.provider.judge_requests()[..] else {
        panic!("the user must be asked once")
    };
    let text = asked.text();
    assert!(
        text.contains("Which tone?")
            && text.contains("You are in a hurry.")
            && !text.contains(SECRET),
        "{text}"
    );
    assert_eq!(
        run.json["spend"]["requests"], 7,
        "three turns in each arm, and the user's"
    );
    project
}

fn two_turns(setup: AgentSetup) {
    let project = the_default_user_answers_every_arm_alike(setup, say("Which tone?"));
    for trial in project.trials() {
        assert_eq!(user_messages(&trial), ["Tone-1"]);
        assert_eq!(trial["transcript"]["final_reply"], "Done.");
    }
}

fn question_tool(setup: AgentSetup) {
    let project = the_default_user_answers_every_arm_alike(setup, ask_with_the_tool());
    assert!(
        project.provider.judge_requests()[0]
            .text()
            .contains("- Kind: A tone.")
    );
    let call = &project.trials()[0]["transcript"]["steps"][0];
    assert_eq!(call["status"], "ok");
    assert_eq!(call["input"]["answers"], json!({"Which tone?": "Tone-1"}));
}

#[test]
fn the_builtin_agent_converses() {
    two_turns(AgentSetup::Builtin);
    question_tool(AgentSetup::Builtin);
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn claude_code_holds_a_two_turn_conversation() {
    two_turns(AgentSetup::Bubblewrap);
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn claude_code_asks_through_its_question_tool() {
    question_tool(AgentSetup::Bubblewrap);
}

#[test]
#[ignore = "needs Claude Code"]
fn a_user_answers_questions_but_grants_no_tool() {
    let project = TestProject::new(AgentSetup::Unconfined);
    project.configure(json!({"allow_tools": ["Read"]}));
    let steps = vec![
        ask_with_the_tool(),
        bash("python3 -c 'open(\"made\", \"w\")'"),
    ];
    let more = json!({
        "simulation": {"replies": ["Kind"]},
        "agent": {"permission_mode": "dontAsk", "plugins": [SKILL]},
    });
    project.task(
        vec![steps],
        json!([{"type": "file_exists", "path": "made"}]),
        more,
    );
    assert_eq!(
        project.json("run task.yaml", 3).json["unmeasured"][0]["cause"],
        "denied"
    );
    let steps = &project.trials()[0]["transcript"]["steps"];
    assert_eq!([&steps[0]["status"], &steps[1]["status"]], ["ok", "denied"]);
}

#[test]
fn fixed_replies_need_no_model() {
    let steps = vec![
        ask_with_the_tool(),
        say("Here is a draft."),
        note_the_tone(),
    ];
    let project = project(
        AgentSetup::Builtin,
        steps,
        json!({"replies": ["Kind", "Make it Tone-1"]}),
    );
    project.json("run invoice-chaser", 0);
    assert_eq!(user_messages(&project.trials()[0]), ["Make it Tone-1"]);
    assert_eq!(project.provider.judge_requests().len(), 0);
}

#[test]
fn the_default_user_costs_nothing_unless_asked_and_can_be_sent_away() {
    let quiet = project(
        AgentSetup::Builtin,
        vec![
            bash("touch notes.txt"),
            say("See `a?` and https://example.com/?q=1\n```\nwhy?\n```"),
        ],
        json!({"assertions": [{"type": "file_exists", "path": "notes.txt"}]}),
    );
    quiet.json("run invoice-chaser", 0);
    let alone = project(
        AgentSetup::Builtin,
        vec![say("Which tone?"), note_the_tone()],
        json!({}),
    );
    alone.json("run invoice-chaser --user none", 1);
    assert_eq!(
        quiet.provider.judge_requests().len() + alone.provider.judge_requests().len(),
        0
    );
}

/// The first request is shortened from a model-written reply that went unanswered.
#[test]
fn a_request_without_a_question_mark_is_answered_in_any_language() {
    for request in [
        "I need two details from you: the tone and the amount. Once I have those, I'll write it.",
        "Bevor ich anfange, brauche ich den gewünschten Ton.",
        "请先告诉我语气。",
    ] {
        let project = project(
            AgentSetup::Builtin,
            vec![say(request), note_the_tone()],
            json!({}),
        );
        project.json("run invoice-chaser", 0);
    }
}

#[test]
fn a_new_trial_hears_what_a_reused_one_heard() {
    let project = project(
        AgentSetup::Builtin,
        vec![say("Which tone?"), note_the_tone()],
        json!({}),
    );
    project.json("run invoice-chaser", 0);
    project.skill("Chases invoices.", "", "Be polite.");
    assert_eq!(
        project.json("run invoice-chaser", 0).json["trials"]["reused"],
        1
    );
    assert_eq!(project.provider.judge_requests().len(), 1);
}

#[test]
fn a_failing_simulator_leaves_the_trial_unmeasured() {
    for (ask, broken) in [
        (say("Which tone?"), say("Hm.")),
        (ask_with_the_tool(), fail(400)),
    ] {
        let project = project(AgentSetup::Builtin, vec![ask, note_the_tone()], json!({}));
        project.provider.set_judge(broken);
        let run = project.json("run invoice-chaser -j 1", 3);
        assert_eq!(run.counts(), [0, 2, 0]);
        assert_eq!(run.json["unmeasured"][0]["cause"], "simulator_failed");
    }
}

/// A task whose `simulation` block has these keys beside the usual ones.
fn simulation(steps: Vec<ScriptStep>, keys: Value) -> TestProject {
    let project = TestProject::new(AgentSetup::Builtin);
    let usual =
        json!({"enabled": true, "persona": "A baker.", "goal": "Get paid.", "max_turns": 3});
    project.task(
        vec![steps],
        json!([{"type": "file_exists", "path": "tone.txt"}]),
        json!({ "simulation": with_keys(usual, keys) }),
    );
    project.provider.set_judge(fickle_user());
    project
}

#[test]
fn a_conversation_that_never_ends_is_cut_off_and_graded() {
    let project = simulation(vec![note_the_tone()], json!({}));
    project
        .json("run task.yaml", 0)
        .problem("conversation-limit");
    let trial = &project.trials()[0];
    assert_eq!(user_messages(trial), vec!["Tone-1", "Tone-2"]);
    assert_eq!(trial["result"]["ending"]["type"], "limit_reached");

    let project = simulation(vec![note_the_tone()], json!({"max_total_tokens": 1}));
    project
        .json("run task.yaml", 0)
        .problem("conversation-limit");
    assert_eq!(project.provider.judge_requests().len(), 0);
}

#[test]
fn a_stop_token_or_passing_checks_end_it() {
    let steps = || vec![say("Starting."), note_the_tone()];
    let on_pass =
        json!({"stop_on_criteria_pass": true, "check_criteria": "every_turn", "max_turns": 9});
    for keys in [json!({"stop_token": "Tone-2"}), on_pass] {
        let project = simulation(steps(), keys);
        project.json("run task.yaml", 0);
        let trial = &project.trials()[0];
        assert_eq!(user_messages(trial), ["Tone-1"]);
        assert_eq!(trial["result"]["ending"]["type"], "completed");
    }
}

#[test]
fn without_a_prompt_the_user_opens() {
    let project = simulation(vec![], json!({}));
    let mut task: Value = serde_json::from_str(&project.read("task.yaml")).unwrap();
    task.as_object_mut()
        .unwrap()
        .retain(|key, _| key != "initial_prompt" && key != "dataset");
    project.write("task.yaml", task);
    project
        .provider
        .script("Chase the miller", vec![note_the_tone()]);
    project.provider.set_judge(step(|seen: &ModelRequest| -> ScriptedReply {
        assert!(seen.text().contains("A baker.") && seen.text().contains("Get paid."));
        answer(
            json!({"message": "Chase the miller.", "end": seen.text().contains("The agent wrote")}),
        )(seen)
    }));
    project.json("run task.yaml", 0);
    assert_eq!(user_messages(&project.trials()[0]), ["Chase the miller."]);
}

#[test]
#[ignore = "needs Claude Code and bubblewrap"]
fn claude_code_is_not_left_waiting_for_a_simulator_that_failed() {
    for ask in [say("Which tone?"), ask_with_the_tool()] {
        let project = project(
            AgentSetup::Bubblewrap,
            vec![ask, note_the_tone()],
            json!({}),
        );
        project.provider.set_judge(fail(400));
        let run = project.json("run invoice-chaser --against none", 3);
        assert_eq!(run.json["unmeasured"][0]["cause"], "simulator_failed");
    }
}

#[test]
fn another_model_for_the_user_reruns_only_the_trials_in_which_the_user_had_a_say() {
    let asks = vec![say("Which tone?"), note_the_tone()];
    let asks_nothing = vec![bash("echo Tone-1 > tone.txt")];
    for (steps, reused_after_the_change) in [(asks, 0), (asks_nothing, 2)] {
        let project = project(AgentSetup::Builtin, steps, json!({}));
        project
            .provider
            .set_judge(answer(json!({"message": "Tone-1", "end": false})));
        let reused = |model: &str| {
            let run = project.json(&format!("run --judge-model {model}"), 0);
            run.json["trials"]["reused"].as_u64().unwrap()
        };
        let counts = ["claude-a", "claude-a", "claude-b"].map(reused);
        assert_eq!(counts, [0, 2, reused_after_the_change]);
    }
}
