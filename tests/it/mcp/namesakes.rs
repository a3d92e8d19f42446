//! Two skills of one name in different folders never get each other's results.

use serde_json::json;

use super::Client;
use crate::support::{AgentSetup, SKILL, TestProject, load, say};
use crate::workbench::server::Server;

/// The skill in this folder passes its one test.
const PASSING: &str = "a/invoice-chaser";
/// The skill in this folder fails its one test.
const FAILING: &str = "b/invoice-chaser";

fn project_with_namesakes() -> TestProject {
    let project = TestProject::new(AgentSetup::Builtin);
    let text = project.read(&format!("{SKILL}/SKILL.md"));
    std::fs::remove_dir_all(project.path(SKILL)).unwrap();
    for (folder, step) in [(PASSING, load()), (FAILING, say("No skill needed."))] {
        let query = project.provider.prompt(vec![step]);
        project.write(&format!("{folder}/SKILL.md"), &text);
        project.write(
            &format!("{folder}/evals/triggers.json"),
            json!([{"query": query, "should_trigger": true}]),
        );
    }
    project
}

fn run(project: &TestProject, path: &str, exit_code: i32) -> String {
    let output = project.json(&format!("run {path}"), exit_code);
    output.json["run"].as_str().unwrap().to_owned()
}

#[test]
fn mcp_gives_each_namesake_its_own_newest_run() {
    let project = project_with_namesakes();
    let mut client = Client::start(&project, "");
    let passed = run(&project, PASSING, 0);
    client
        .refused("get_results", json!({"skill": FAILING}))
        .says("there is no stored run");
    client
        .call("get_document", json!({"skill": FAILING}))
        .lacks(&passed);

    let failed = run(&project, FAILING, 1);
    for tool in ["get_results", "get_document"] {
        client
            .call(tool, json!({"skill": PASSING}))
            .says(&passed)
            .lacks(&failed);
        client
            .call(tool, json!({"skill": FAILING}))
            .says(&failed)
            .lacks(&passed);
    }
    client
        .call("get_results", json!({"skill": PASSING, "run": failed}))
        .says("This run did not test a/invoice-chaser");
}

#[test]
fn mcp_tells_namesakes_apart_within_one_run() {
    let project = project_with_namesakes();
    run(&project, ".", 1);
    let mut client = Client::start(&project, "");
    client
        .call(
            "get_results",
            json!({"skill": PASSING, "test": "triggers#1"}),
        )
        .says("loaded invoice-chaser");
    client
        .call(
            "get_results",
            json!({"skill": FAILING, "test": "triggers#1"}),
        )
        .says("loaded no skill");
    client
        .call("get_results", json!({"skill": PASSING}))
        .says("The suites of a/invoice-chaser are: invoice-chaser/triggers.")
        .lacks("a `test` that failed");
    client
        .call("get_results", json!({"skill": FAILING}))
        .says("a `test` that failed");
}

#[test]
fn the_workbench_and_the_report_keep_the_histories_of_namesakes_apart() {
    let project = project_with_namesakes();
    let passed = run(&project, PASSING, 0);
    let failed = run(&project, FAILING, 1);
    let server = Server::start(&project);
    let skill_page = |path| server.ask(&format!("GET /skill?path={path}"), "").body;
    let page = skill_page(PASSING);
    assert!(page.contains(&passed) && !page.contains(&failed));
    let page = skill_page(FAILING);
    assert!(page.contains(&failed) && !page.contains(&passed));
    let choice = skill_page(SKILL);
    assert!(choice.contains(">a/invoice-chaser</a>") && choice.contains(">b/invoice-chaser</a>"));

    assert!(!server.ask("GET /runs/latest", "").body.contains(&passed));
    let report = project.text("report --format html", 1).stdout;
    assert!(!report.contains("1 of 1 passed"));
    run(&project, FAILING, 1);
    let page = server.ask("GET /runs/latest", "").body;
    assert!(page.contains(&failed) && !page.contains(&passed));
}

#[test]
fn a_workbench_on_one_namesake_does_not_show_the_other_ones_results() {
    let project = project_with_namesakes();
    let failed = run(&project, FAILING, 1);
    let server = Server::start_on(&project, PASSING);
    for request in ["GET /".to_owned(), format!("GET /skill?path={PASSING}")] {
        let page = server.ask(&request, "");
        assert_eq!(page.status, 200);
        assert!(!page.body.contains(&failed), "{request}");
    }
}

#[test]
fn a_skill_without_a_namesake_keeps_its_results_when_it_moves() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(vec![vec![load()]], vec![]);
    let passed = run(&project, ".", 0);
    std::fs::create_dir(project.path("a")).unwrap();
    std::fs::rename(project.path(SKILL), project.path(PASSING)).unwrap();
    Client::start(&project, "")
        .call("get_results", json!({"skill": PASSING}))
        .says(&passed)
        .lacks("OUT OF DATE");
}
