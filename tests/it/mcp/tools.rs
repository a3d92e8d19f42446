//! The tools that read and write a project.

use serde_json::{Value, json};

use super::Client;
use crate::packages::{inside, project};
use crate::support::{AgentSetup, BODY, DESCRIPTION, KEY, SKILL, TestProject, files_under};

fn report(results: Value) -> Value {
    json!({
        "skill": SKILL,
        "model": "some-model",
        "method": "simulated_selection",
        "results": results,
    })
}

#[test]
fn the_routine_names_only_tools_that_exist_and_the_schemas_are_plain() {
    let project = project();
    let mut client = Client::start(&project, "");
    let tools = client.request("tools/list", json!({}))["result"]["tools"].clone();
    for unwanted in ["$ref", "anyOf", "oneOf", "null"] {
        assert!(
            !tools.to_string().contains(unwanted),
            "{unwanted} in {tools}"
        );
    }
    let prompt = client.request(
        "prompts/get",
        json!({"name": "evaluate-skill", "arguments": {"skill": SKILL}}),
    );
    let routine = prompt["result"]["messages"][0]["content"]["text"]
        .as_str()
        .unwrap();
    assert!(routine.contains(SKILL));
    let words = routine.split(|c: char| !c.is_alphanumeric() && c != '_');
    for name in words.filter(|word| word.contains('_')) {
        assert!(tools.to_string().contains(&format!("\"{name}\"")), "{name}");
    }
    client
        .call("list_templates", json!({"guidance": "routine"}))
        .says(routine.split_once('\n').unwrap().1.trim());
    client
        .call("list_templates", json!({"guidance": "evaluation"}))
        .says("near-miss");
    let asked = json!({
        "ref": {"type": "ref/prompt", "name": "evaluate-skill"},
        "argument": {"name": "skill", "value": "inv"},
    });
    assert_eq!(
        client.request("completion/complete", asked)["result"]["completion"]["values"],
        json!([SKILL])
    );
}

#[test]
fn real_use_is_offered_as_counts_without_any_text() {
    let project = TestProject::new(AgentSetup::Builtin);
    crate::usage::save_a_miss(&project, "A private request");
    let reply = Client::start(&project, "").call("get_usage", json!({}));
    reply.says("2 requests in 1 conversation").says(SKILL);
    assert!(!reply.0.contains("private"));
}

#[test]
fn the_parts_of_a_skill_are_read_once_they_are_measured() {
    let (project, _) = crate::authoring::ablate::needs_the_amount(AgentSetup::Builtin);
    let mut client = Client::start(&project, "");
    let arguments = json!({"skill": SKILL});
    let refusal = client.refused("get_ablation", arguments.clone());
    refusal.says("`skilltrial ablate` measures them");
    project.json("ablate", 0);
    client
        .call("get_ablation", arguments)
        .says("1 part (10 tokens) is needed");
}

#[test]
fn tests_are_drafted_changed_and_removed() {
    let project = TestProject::new(AgentSetup::Builtin);
    let mut client = Client::start(&project, "");
    client
        .call("list_skills", json!({}))
        .says(&format!("{SKILL} ({SKILL}), no tests: {DESCRIPTION}"));
    client
        .call("get_document", json!({"skill": SKILL}))
        .says("None. list_templates")
        .says(BODY);

    let triggers = json!([
        {"query": "Chase Acme", "should_trigger": true},
        {"query": "Pay Acme", "should_trigger": false},
    ]);
    let tasks = json!([
        {"prompt": "Remind Acme", "expected_output": "A reminder", "expectations": ["Names Acme"]},
    ]);
    let draft = json!({"skill": SKILL, "triggers": triggers, "tasks": tasks});
    client
        .call("save_tests", draft.clone())
        .says("Added 3")
        .says("2 trigger tests and 1 task test");
    client.call("save_tests", draft).says("Added 0, changed 0");
    assert_eq!(
        serde_json::from_str::<Value>(&project.read(&inside("evals/triggers.json"))).unwrap(),
        triggers
    );

    let triggers = json!([{"id": "triggers#2", "query": "Pay Bolt", "should_trigger": false}]);
    let tasks = json!([{"id": "evals#1", "prompt": "Remind Bolt", "expectations": ["Names Bolt"]}]);
    let edit =
        json!({"skill": SKILL, "triggers": triggers, "tasks": tasks, "remove": ["triggers#1"]});
    client
        .call("save_tests", edit)
        .says("changed 2, removed 1")
        .says("version 1");
    let document = client.call("get_document", json!({"skill": SKILL}));
    document
        .says("triggers#1 should not trigger: \"Pay Bolt\"")
        .says("expected: \"A reminder\"")
        .lacks("Acme");
    project.text("version diff 1", 0).says("Chase Acme");
}

#[test]
fn a_wrong_argument_says_how_to_fix_it_and_nothing_is_written() {
    let project = project();
    let before = project.read(&inside("evals/triggers.json"));
    let mut client = Client::start(&project, "");
    let good = json!([{"query": "New", "should_trigger": true}]);
    let command = json!({"type": "command_succeeds", "command": "true"}).to_string();
    for (tool, arguments, fix) in [
        (
            "get_document",
            json!({}),
            "missing field `skill` → call it again with arguments such as {\"skill\"",
        ),
        (
            "get_document",
            json!({"skill": "invoice-chasr"}),
            "Did you mean `invoice-chaser`?",
        ),
        (
            "list_templates",
            json!({"guidance": "testing"}),
            "expected `evaluation` or `routine`",
        ),
        (
            "list_skills",
            json!({"path": "../home"}),
            "pass the `path` of a folder with skills",
        ),
        (
            "save_tests",
            json!({"skill": SKILL, "triggers": [{"query": "a", "should_trigger": "yes"}]}),
            "`triggers[0].should_trigger`",
        ),
        (
            "save_tests",
            json!({"skill": SKILL, "triggers": good, "tasks": [{"prompt": "a"}]}),
            "give it `expectations`",
        ),
        (
            "save_tests",
            json!({"skill": SKILL, "tasks": [{"prompt": "a", "expectations": [command]}]}),
            "say in words",
        ),
        (
            "save_tests",
            json!({"skill": SKILL, "triggers": good, "remove": ["3"]}),
            "triggers#1, triggers#2",
        ),
        ("follow_run", json!({}), "start_run starts one"),
        ("update_evaluation", report(json!([])), "must not be empty"),
        (
            "start_run",
            json!({"skill": SKILL, "agent": "claude"}),
            "`claude-code`",
        ),
        (
            "start_run",
            json!({"skill": SKILL, "allow_tools": ["Bash"]}),
            "unknown field `allow_tools`",
        ),
        (
            "start_run",
            json!({"skill": SKILL, "against": "version:3"}),
            "nothing was run or spent",
        ),
        ("get_results", json!({}), "start_run makes one"),
    ] {
        client.refused(tool, arguments).says(fix);
    }
    let unknown = client.request("tools/call", json!({"name": "run"}));
    assert!(
        unknown["error"]["message"]
            .as_str()
            .unwrap()
            .contains("start_run")
    );
    assert_eq!(project.read(&inside("evals/triggers.json")), before);
}

#[test]
fn a_large_skill_comes_in_short_pages_that_leave_nothing_out() {
    let project = TestProject::new(AgentSetup::Builtin);
    let request = |number| format!("Request {number:04}, {}", "with much detail ".repeat(8));
    let tests =
        (0..300).map(|number| json!({"query": request(number), "should_trigger": number % 2 == 0}));
    project.write(&inside("evals/triggers.json"), Value::from_iter(tests));
    project.skill(DESCRIPTION, "", &"A long body. ".repeat(5000));
    let mut client = Client::start(&project, "");
    assert!(
        client
            .call("get_document", json!({"skill": SKILL}))
            .says("call again with offset")
            .0
            .len()
            <= 16_000
    );
    let mut all = String::new();
    let mut offset = Some(0);
    while let Some(from) = offset {
        let page = client
            .call(
                "get_document",
                json!({"skill": SKILL, "part": "tests", "offset": from}),
            )
            .0;
        assert!(page.len() <= 16_000);
        offset = page
            .rsplit_once("with offset ")
            .map(|(_, next)| next.parse().unwrap());
        all += &page;
    }
    assert!((0..300).all(|number| all.matches(&request(number)).count() == 1));
}

#[test]
fn reported_results_are_labelled_go_out_of_date_with_the_skill_and_are_no_run() {
    let project = project();
    let mut client = Client::start(&project, "");
    let results = json!([
        {"id": "triggers#1", "passed": true},
        {"id": "triggers#2", "passed": false, "note": format!("It loaded and printed {KEY}")},
    ]);
    let label = "1 of 2 trigger tests passed \
                 (unverified: reported by test-client 1.2 on some-model, simulated selection";
    for _ in 0..7 {
        client
            .call("update_evaluation", report(results.clone()))
            .says(label)
            .says("No result was given for 1 test");
    }
    let stored = files_under(&project.path(".skilltrial/reported"));
    assert_eq!(stored.len(), 5);
    assert!(!std::fs::read_to_string(&stored[0]).unwrap().contains(KEY));
    project.json("report", 2).problem("no-such-run");

    client.call(
        "save_tests",
        json!({"skill": SKILL, "remove": ["triggers#1"]}),
    );
    client
        .call("get_results", json!({"skill": SKILL}))
        .says(label)
        .says("failed \"Pay Acme\"")
        .lacks("OUT OF DATE");
    project.skill(DESCRIPTION, "", "Be rude.");
    client
        .call("get_document", json!({"skill": SKILL}))
        .says(label)
        .says("OUT OF DATE");
}

#[test]
fn a_test_that_is_removed_and_given_anew_is_replaced() {
    let project = project();
    let tasks = json!([{"prompt": "Chase ledger.csv", "expectations": ["Names the sum"]}]);
    Client::start(&project, "").call(
        "save_tests",
        json!({"skill": SKILL, "remove": ["evals#1"], "tasks": tasks}),
    );
    let file: Value = serde_json::from_str(&project.read(&inside("evals/evals.json"))).unwrap();
    assert_eq!(file["evals"][0]["expectations"], json!(["Names the sum"]));
}

#[test]
fn ids_keep_their_meaning_until_the_tests_are_read_again() {
    let project = TestProject::new(AgentSetup::Builtin);
    let file = inside("evals/triggers.json");
    let trigger = |query| json!({"query": query, "should_trigger": true});
    project.write(&file, json!(["a", "b", "c", "d", "e"].map(trigger)));
    let mut client = Client::start(&project, "");
    let remove = |id: &str| json!({"skill": SKILL, "remove": [id]});
    client.call("save_tests", remove("triggers#1"));
    client.call("save_tests", remove("triggers#2"));
    client
        .refused("save_tests", remove("triggers#1"))
        .says("since it was read");
    for query in ["x", "y"] {
        let reworded = json!([{"id": "triggers#4", "query": query, "should_trigger": true}]);
        client.call("save_tests", json!({"skill": SKILL, "triggers": reworded}));
    }
    client.call("get_document", json!({"skill": SKILL}));
    client.call("save_tests", remove("triggers#1"));
    let left: Value = serde_json::from_str(&project.read(&file)).unwrap();
    assert_eq!(left, json!(["y", "e"].map(trigger)));
}
