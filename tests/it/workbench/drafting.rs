//! Drafting tests and optimising the description from a skill's page.

use serde_json::json;

use super::browser::Browser;
use super::server::Server;
use crate::authoring::scripts::{ScriptedAuthor, route, skill_file, snapshot};
use crate::support::{AgentSetup, TestProject, step};

#[test]
#[ignore = "needs chromium and chromedriver"]
fn proposals_are_estimated_shown_and_only_then_applied() {
    const BETTER: &str = "Handles dunning: reminders for unpaid invoices.";
    let project = TestProject::new(AgentSetup::Builtin);
    project.provider.script("About the ", vec![step(route)]);
    let author = ScriptedAuthor::of(&project);
    let check = json!({"text": "It is signed", "category": "outcome", "type": "judge", "path": "", "pattern": ""});
    let task = json!({
        "name": "overdue", "type": "happy-path", "prompt": "Chase Acme for the March bill", "expected_output": "A reminder.",
        "files": [], "user_knows": [], "checks": [check],
    });
    author.in_turn(
        "persona",
        vec![json!({"persona": "A bookkeeper.", "tasks": [task]})],
    );
    author.in_turn(
        "candidates",
        vec![json!({"candidates": [{"idea": "name it", "description": BETTER}]})],
    );
    let server = Server::start(&project);
    let before = snapshot(&project);
    let browser = Browser::open(&server.skill_url());

    browser.click("[href$='work=design']");
    browser.sees(".estimate", "requests to the model");
    assert!(author.asked("kind").is_empty(), "the estimate is free");
    browser.click("#start");
    browser.sees("#proposal .added", "Chase Acme for the March bill");
    assert_eq!(snapshot(&project), before);
    browser.click("#apply");
    browser.sees("#triggers h2", "10 should, 10 should not");
    browser.sees("#tasks", "It is signed");

    browser.choose("[href$='work=optimize']");
    browser.click("#start");
    browser.sees("#proposal .added", BETTER);
    assert!(!project.read(&skill_file()).contains(BETTER));
    // An edit to the body meanwhile is kept.
    project.write(&skill_file(), project.read(&skill_file()) + "Be brief.\n");
    browser.click("#apply");
    browser.sees("#skill [name=description]", BETTER);
    browser.sees("#skill [name=body]", "Be brief.");
}
