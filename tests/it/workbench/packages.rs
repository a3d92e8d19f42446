//! Versions, import, export and reported results in the workbench.

use std::fs;

use serde_json::json;

use super::browser::Browser;
use super::server::Server;
use crate::mcp::Client;
use crate::packages::{inside, project, skill_text, zip_of};
use crate::support::{DESCRIPTION, SKILL};

#[test]
#[ignore = "needs Chromium"]
fn a_zip_is_imported_edited_and_restored() {
    let project = project();
    let triggers = r#"[{"query": "Fill in this form", "should_trigger": true}]"#;
    let zip = zip_of(&[
        ("pdf/SKILL.md", &skill_text("pdf")),
        ("pdf/evals/triggers.json", triggers),
    ]);
    fs::write(project.path("pdf.zip"), zip).unwrap();
    fs::write(project.path("bad.zip"), zip_of(&[("../SKILL.md", "")])).unwrap();
    let server = Server::start(&project);
    let browser = Browser::open(&server.url("/"));
    browser.click("a[href='/import']");
    for (file, said) in [
        ("bad.zip", "would leave the archive's folder"),
        ("pdf.zip", "with 1 trigger test"),
    ] {
        browser.sees("#upload button", "Import");
        browser.attach("#archive", &project.path(file));
        browser.click(&format!(
            "#upload:has(.uploads [value='{file}']) button:enabled"
        ));
        browser.sees("#upload .feedback", said);
    }
    browser.click("#upload .feedback a");
    browser.sees("textarea", "Fill in this form");

    browser.choose("a[href^='/versions']");
    browser.fill("[name=message]", "as imported");
    browser.click("button.primary");
    browser.sees("#version-1", "as imported");

    let edited = skill_text("pdf") + "An unsaved line.\n";
    project.write("pdf/SKILL.md", &edited);
    browser.go(&server.url("/versions?path=pdf"));
    browser.click("#version-1 a");
    browser.sees(".diff", "An unsaved line.");
    browser.click("button[aria-label='Restore version 1']");
    browser.sees(
        "main [role=status]",
        "Version 1 is restored. What was there is version 2.",
    );
    assert_eq!(project.read("pdf/SKILL.md"), skill_text("pdf"));
    browser.click("#version-2 button");
    browser.sees("main [role=status]", "Version 2 is restored.");
    assert_eq!(project.read("pdf/SKILL.md"), edited);

    project.write("../loose/csv/SKILL.md", skill_text("csv"));
    project.write("../loose/csv/scripts/run.sh", "#!/bin/sh\n");
    browser.go(&server.url("/import"));
    browser.attach(
        "#folder",
        &project.path("../loose/csv").canonicalize().unwrap(),
    );
    browser.click("#upload:has(.uploads input) button:enabled");
    browser.sees("#upload .feedback", "csv to csv");
    assert_eq!(project.read("csv/scripts/run.sh"), "#!/bin/sh\n");
}

#[test]
fn a_skill_is_exported_as_a_file_or_a_folder() {
    let project = project();
    let server = Server::start(&project);
    assert!(
        server
            .ask(&format!("GET /export?path={SKILL}"), "")
            .body
            .contains("evals/triggers.json")
    );
    let file = server.ask(
        &format!("GET /export/file?path={SKILL}&as=skill&tests=none"),
        "",
    );
    assert!(file.head.contains(&format!("filename=\"{SKILL}.skill\"")));
    assert!(
        file.body.starts_with("PK")
            && file.body.contains("scripts/send.sh")
            && !file.body.contains("evals/")
    );
    for status in [200, 400] {
        assert_eq!(
            server
                .ask("POST /export", &format!("path={SKILL}&folder=../out"))
                .status,
            status
        );
    }
    assert_eq!(
        project.read(&format!("../out/{SKILL}/evals/evals.json")),
        project.read(&inside("evals/evals.json"))
    );
    assert_eq!(server.ask("GET /export/file?path=../home", "").status, 404);
}

#[test]
fn reported_results_show_as_unverified_text() {
    let project = project();
    let results = json!([{"id": "evals#1", "passed": true, "passed_without_skill": false, "note": "<b>named</b> Acme"}]);
    let report = json!({"skill": SKILL, "model": "some-model", "method": "fresh_context", "results": results});
    Client::start(&project, "").call("update_evaluation", report);
    let server = Server::start(&project);
    let page = || server.ask(&format!("GET /skill?path={SKILL}"), "").body;
    let before = page();
    for text in [
        "1 of 1 task test passed",
        "unverified",
        "test-client 1.2",
        "some-model",
        "fresh context",
        "&lt;b&gt;named",
    ] {
        assert!(before.contains(text), "{text}");
    }
    project.skill(DESCRIPTION, "", "Be rude.");
    assert!(!before.contains("out of date") && page().contains("out of date"));
}
