//! Editing a skill and its tests, alone and beside another editor.

use serde_json::{Value, json};

use super::browser::{Browser, ENTER};
use super::server::Server;
use crate::support::{AgentSetup, BODY, DESCRIPTION, TestProject};

const SKILL_FILE: &str = "invoice-chaser/SKILL.md";
const TRIGGERS: &str = "invoice-chaser/evals/triggers.json";
const EVALS: &str = "invoice-chaser/evals/evals.json";
const DIALECT: &str = r#"{"owner": "Зоя", "queries": [
    {"q": "Chase the Acme invoice", "expect": "trigger", "split": "train"},
    {"q": "Pay our own invoice", "expect": "no-trigger"}
]}
"#;

/// The value of the first hidden field with this name.
fn hidden_field<'a>(page: &'a str, name: &str) -> &'a str {
    let (_, rest) = page
        .split_once(&format!("name=\"{name}\" value=\""))
        .unwrap();
    rest.split_once('"').unwrap().0
}

fn trigger(number: usize, part: &str) -> String {
    format!("#triggers li:nth-child({number}) {part}")
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn a_skill_and_its_tests_are_edited_in_place() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.skill(DESCRIPTION, "license: MIT # ours\n", BODY);
    project.write(TRIGGERS, DIALECT);
    let server = Server::start(&project);
    let skill = project.read(SKILL_FILE);
    let browser = Browser::open(&server.url("/"));
    browser.sees(".skills", "Its tests have not been run");
    browser.click(".skills a");

    browser.fill("#skill [name=body]", "Follow [the guide](guide.md).\n");
    browser.sees("#skill .feedback", "guide.md");
    assert_eq!(project.read(SKILL_FILE), skill, "lint saves nothing");
    browser.fill(
        "#skill [name=description]",
        "Напоминает о счетах: use when one is overdue.",
    );

    // Saving a test keeps the unsaved description.
    browser.fill(
        &trigger(1, "textarea"),
        &format!("Chase the Bolt invoice{ENTER}"),
    );
    browser.sees("#status", "Saved");
    browser.click(&trigger(2, "option[value=yes]"));
    browser.sees("#triggers h2", "2 should, 0 should not");
    browser.fill("#trigger-new textarea", "Chase the Bolt invoice");
    browser.sees("#trigger-new .feedback", "duplicate");
    browser.fill("#trigger-new textarea", "請求書を作って");
    browser.click("#trigger-new [value=no]");
    browser.sees("#triggers h2", "2 should, 1 should not");
    browser.click(&trigger(2, "[value=remove]"));
    browser.confirm();
    browser.sees("#triggers h2", "1 should, 1 should not");
    assert_eq!(
        project.read(TRIGGERS),
        DIALECT
            .replace("Acme", "Bolt")
            .replace("Pay our own invoice", "請求書を作って")
    );

    browser.click("#skill button");
    browser.sees("#skill:not(.dirty) [name=description]", "Напоминает");
    let described = skill.replace(
        DESCRIPTION,
        "\"Напоминает о счетах: use when one is overdue.\"",
    );
    assert_eq!(
        project.read(SKILL_FILE),
        described.replace(BODY, "Follow [the guide](guide.md).")
    );

    project.write("invoice-chaser/evals/files/ledger.csv", "a,b");
    browser.click("#tasks .new summary");
    browser.fill(
        "#task-new [name=prompt]",
        "Chase what is overdue in ledger.csv",
    );
    browser.fill("#task-new [name=expected]", "A polite reminder");
    browser.fill("#task-new [name=files]", "evals/files/ledgers.csv");
    browser.sees("#task-new .feedback", "does not exist");
    browser.fill("#task-new [name=files]", "evals/files/ledger.csv");
    browser.fill(
        "#task-new .check:nth-of-type(1) textarea",
        "It names the amount",
    );
    browser.fill(
        "#task-new .check:nth-of-type(2) textarea",
        "It sounds like us",
    );
    browser.click("#task-new .check:nth-of-type(2) [type=checkbox]");
    browser.click("#task-new button");
    browser.sees("#tasks .checks", "judged by a person");
    let task = json!({
        "id": 1,
        "prompt": "Chase what is overdue in ledger.csv",
        "expected_output": "A polite reminder",
        "files": ["evals/files/ledger.csv"],
        "expectations": ["It names the amount", {"text": "It sounds like us", "judge": "person"}],
    });
    assert_eq!(
        serde_json::from_str::<Value>(&project.read(EVALS)).unwrap()["evals"],
        json!([task])
    );
    assert_eq!(
        project.json("list", 0).json["cases"]
            .as_array()
            .unwrap()
            .len(),
        3
    );
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn an_edit_made_elsewhere_is_shown_and_not_overwritten() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.write(TRIGGERS, DIALECT);
    let server = Server::start(&project);
    let browser = Browser::open(&server.skill_url());
    project.skill(DESCRIPTION, "", "Their body.");
    let theirs = DIALECT.replace("Acme", "Zenith");
    project.write(TRIGGERS, &theirs);

    browser.fill(&trigger(1, "textarea"), &format!("Mine{ENTER}"));
    browser.sees(&trigger(1, ".feedback"), "changed or removed elsewhere");
    assert_eq!(project.read(TRIGGERS), theirs);
    browser.click(&trigger(1, "[data-discard]"));
    browser.sees(&trigger(1, "textarea"), "Zenith");

    // Their edit to one test does not stand in the way of mine to another.
    project.write(TRIGGERS, DIALECT);
    browser.fill(&trigger(2, "textarea"), &format!("Mine{ENTER}"));
    browser.sees(&trigger(1, "textarea"), "Acme");
    assert_eq!(
        project.read(TRIGGERS),
        DIALECT.replace("Pay our own invoice", "Mine")
    );

    browser.fill("#skill [name=body]", "My body.\n");
    project.skill(DESCRIPTION, "", "Their later body.");
    browser.click("#skill button");
    browser.sees("#skill .diff", "-Their later body.");
    browser.sees("#skill [name=body]", "My body.");
    assert!(project.read(SKILL_FILE).ends_with("Their later body.\n"));
    browser.click("#skill button[name=revision]");
    browser.sees("#skill:not(.dirty) [name=body]", "My body.");
    assert!(project.read(SKILL_FILE).ends_with("---\nMy body.\n"));
}

#[test]
fn a_broken_file_is_shown_and_can_be_mended_as_text() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.write(TRIGGERS, "[{\"query\": \"a\" \"should_trigger\": true}]");
    let server = Server::start(&project);
    assert!(server.ask("GET /", "").body.contains("bad-syntax"));
    let form = format!("path=invoice-chaser&file={TRIGGERS}");
    let refused = server.ask("POST /test", &format!("{form}&kind=trigger&prompt=b"));
    assert_eq!(refused.status, 400, "adding to it would lose what it holds");

    let page = server.ask(&format!("GET /source?{form}"), "").body;
    let revision = hidden_field(&page, "revision");
    assert!(
        server
            .ask("POST /source", &format!("{form}&intent=lint&text=[1,]"))
            .body
            .contains("a comma follows")
    );
    assert_eq!(
        server
            .ask(
                "POST /source",
                &format!("{form}&revision={revision}&text=[]")
            )
            .status,
        303
    );
    assert_eq!(
        server
            .ask(
                "POST /source",
                &format!("{form}&revision={revision}&text=[1]")
            )
            .status,
        409
    );
    assert_eq!(project.read(TRIGGERS), "[]");
}

#[test]
fn a_subagent_without_tests_is_listed_and_gets_its_first() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.write(
        ".claude/agents/auditor.md",
        "---\nname: auditor\ndescription: Audits ledgers.\n---\nAudit.\n",
    );
    let server = Server::start(&project);
    assert!(server.ask("GET /", "").body.contains("sub-agent"));
    let page = server
        .ask("GET /skill?path=.claude/agents/auditor.md", "")
        .body;
    let file = hidden_field(&page, "file");
    let form = format!(
        "path=.claude/agents/auditor.md&file={file}&kind=trigger&label=yes&prompt=Audit+this"
    );
    assert_eq!(server.ask("POST /test", &form).status, 303);
    assert_eq!(
        project.json("list .claude/agents/auditor.md", 0).json["cases"][0]["prompt"],
        "Audit this"
    );
    assert!(
        server
            .ask("GET /skill?path=auditor", "")
            .body
            .contains("Audit this")
    );
}

#[test]
fn lint_leaves_out_what_is_silenced_for_the_skill() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.skill(DESCRIPTION, "", "Follow [the guide](guide.md).");
    let server = Server::start(&project);
    let shown = || {
        let unsaved = "path=invoice-chaser&intent=lint&description=Chases.&body=[a](gone.md)";
        [
            server.ask("GET /skill?path=invoice-chaser", ""),
            server.ask(
                &format!("GET /source?path=invoice-chaser&file={SKILL_FILE}"),
                "",
            ),
            server.ask("POST /skill", unsaved),
        ]
        .map(|response| response.body.contains("broken-link"))
    };
    assert_eq!(shown(), [true; 3]);
    project.configure(json!({"skills": {"invoice-chaser": {"silence": ["broken-link"]}}}));
    assert_eq!(shown(), [false; 3]);
}
