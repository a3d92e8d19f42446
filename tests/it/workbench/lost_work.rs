//! No edit, note or verdict is lost, and none lands in the wrong place.

use serde_json::{Value, json};

use super::browser::{Browser, ENTER, ESCAPE, SAVE};
use super::server::Server;
use crate::support::*;

const SKILL_FILE: &str = "invoice-chaser/SKILL.md";
const TRIGGERS: &str = "invoice-chaser/evals/triggers.json";
const EVALS: &str = "invoice-chaser/evals/evals.json";
const FIRST_TRIAL: &str = "trial?suite=0&case=0&repeat=0";

fn project() -> TestProject {
    TestProject::new(AgentSetup::Builtin)
}

fn read_json(project: &TestProject, file: &str) -> Value {
    serde_json::from_str(&project.read(file)).unwrap()
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn going_back_puts_no_old_text_beside_a_newer_file() {
    let project = project();
    let server = Server::start(&project);
    let browser = Browser::open(&server.url(&format!("/source?path={SKILL}&file={SKILL_FILE}")));
    let mine = project.read(SKILL_FILE) + "Mine.\n";
    browser.fill("#source textarea", &format!("{mine}{SAVE}"));
    browser.sees("#skill [name=body]", "Mine.");

    project.write(SKILL_FILE, mine + "The editor's.\n");
    browser.back();
    browser.sees("#source textarea", "The editor's.");
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn saving_keeps_the_caret_the_lines_and_an_edit_to_the_other_field() {
    let project = project();
    let text = |first: &str, body: &str| {
        format!("---\nname: {SKILL}\ndescription: |\n  {first}\n  Use it for debts.\n---\n{body}")
    };
    project.write(SKILL_FILE, text("Chases.", "Old."));
    let server = Server::start(&project);
    let browser = Browser::open(&server.skill_url());

    project.write(SKILL_FILE, text("Chases politely.", "Old."));
    browser.fill(
        "#skill [name=body]",
        &format!("One three\u{e012}\u{e012}\u{e012}\u{e012}\u{e012}{SAVE}"),
    );
    browser.sees("#skill:not(.dirty) [name=description]", "politely");
    browser.press("two ");
    browser.sees("#skill [name=body]", "One two three");

    browser.fill(
        "#skill [name=description]",
        &format!("Nudges.\nUse it for debts.{SAVE}"),
    );
    browser.sees("#skill:not(.dirty) [name=description]", "Nudges.");
    assert_eq!(project.read(SKILL_FILE), text("Nudges.", "One two three"));
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn giving_a_verdict_keeps_the_scroll_position_and_the_opened_steps() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.evals(
        vec![vec![load(), write_reminder()]],
        &["It says \"Please pay\""],
    );
    project.json("run --against none --repeats 1", 0);
    let server = Server::start(&project);
    let browser = Browser::open(&server.url("/runs/latest"));
    browser.click("#review");
    browser.sees(".sides", "Please pay");
    browser.press("j");
    let place = "[scrollY, document.querySelectorAll('main details[open]').length]";
    browser.value(
        "(document.querySelectorAll('main details').forEach(it => it.open = true),
          document.body.style.minHeight = '3000px', scrollTo(0, 120))",
    );
    let before = browser.value(place);
    assert!(before[0] == 120 && before[1] != 0, "{before}");
    browser.press("f");
    browser.sees("#status", "Saved");
    assert_eq!(browser.value(place), before);
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn a_test_stays_what_it_was_when_its_form_is_saved() {
    let project = project();
    let twin = json!({"query": "Same", "should_trigger": true});
    let near_miss =
        json!({"query": "Pay it", "should_trigger": false, "expected_output": "It is ours."});
    project.write(TRIGGERS, json!([twin, twin, near_miss]));
    let count = r#"{"type":"max_file_count","path":"out","max":1}"#;
    let check: Value = serde_json::from_str(count).unwrap();
    project.write(
        EVALS,
        json!({"evals": [{"id": 1, "prompt": "Chase", "assertions": [check]}]}),
    );
    let server = Server::start(&project);
    let browser = Browser::open(&server.skill_url());

    // The second twin's unsaved text stays in its own row while another test is saved.
    browser.fill("#triggers li:nth-child(2) textarea", "Second");
    browser.click("#triggers li:nth-child(3) option[value=yes]");
    browser.sees("#triggers h2", "3 should, 0 should not");
    browser.sees("#triggers li:nth-child(1) textarea", "Same");
    browser.fill(
        "#triggers li:nth-child(2) textarea",
        &format!("Other{ENTER}"),
    );
    browser.sees(
        "#triggers li:nth-child(2) form:not(.dirty) textarea",
        "Other",
    );
    assert_eq!(
        read_json(&project, TRIGGERS),
        json!([twin, {"query": "Other", "should_trigger": true}, {"query": "Pay it", "should_trigger": true, "note": "It is ours."}])
    );

    let before = project.read(EVALS);
    let task = |part: &str| format!("#tasks li:first-child {part}");
    browser.click(&task("summary"));
    browser.fill(
        &task(".check textarea"),
        &format!("{}{SAVE}", count.replace('}', "")),
    );
    browser.sees(&task(".feedback"), "not valid JSON");
    browser.fill(&task(".check textarea"), &format!(" {SAVE}"));
    browser.sees(&task(".feedback"), "checks nothing");
    assert_eq!(project.read(EVALS), before);
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn a_note_says_when_it_is_not_saved_and_overwrites_no_other() {
    let project = project();
    project.evals(
        vec![vec![load(), write_reminder()]],
        &["It says \"Please pay\""],
    );
    project.text("run --against none", 0);
    let mut server = Server::start(&project);
    let browser = Browser::open(&server.url(&format!("/runs/latest/{FIRST_TRIAL}")));
    let notes = || project.read(".skilltrial/runs/latest/feedback.json");
    browser.fill("#note-0 textarea", "First");
    browser.sees("#note-0:not(.dirty) .feedback", "Saved");

    server.ask(
        "POST /runs/latest/note?suite=0&case=0&repeat=0&arm=0",
        "note=Other+tab",
    );
    browser.fill("#note-0 textarea", "Second");
    browser.sees("#note-0 .feedback", "Other tab");
    assert!(notes().contains("Other tab"));
    browser.click("#note-0 [name=was]");
    browser.sees("#note-0:not(.dirty) .feedback", "Saved");
    assert!(notes().contains("Second"));

    server.stop();
    browser.fill("#note-0 textarea", &format!("Third{ESCAPE}"));
    browser.sees("#note-0 .feedback", "Not saved");
}

#[test]
fn notes_and_verdicts_follow_a_trial_that_is_reused() {
    let project = project();
    project.evals(
        vec![vec![load(), write_reminder()]],
        &["It says \"Please pay\""],
    );
    let first = project.json("run --against none", 0).run_id().to_owned();
    let server = Server::start(&project);
    let on_first = |action: &str, form: &str| {
        let line = format!("POST /runs/{first}/{action}?suite=0&case=0&repeat=0&arm=0&check=0");
        assert!(server.ask(&line, form).status < 400);
    };
    let newest_notes = || project.read(".skilltrial/runs/latest/feedback.json");
    on_first("note", "note=Too+curt");
    assert_ne!(project.json("run --against none", 0).run_id(), first);
    assert!(newest_notes().contains("Too curt"));

    on_first("note", "note=Far+too+curt");
    on_first("verdict", "verdict=fail");
    project.json("report", 1);
    project.json("run --against none", 1);
    assert!(newest_notes().contains("Far too curt"));
    assert_eq!(project.provider.trials_started(), 1);

    // A verdict on the newest copy outlasts later ones on the first.
    server.ask(
        "POST /runs/latest/verdict?suite=0&case=0&repeat=0&arm=0&check=0",
        "verdict=pass",
    );
    on_first("verdict", "verdict=");
    on_first("verdict", "verdict=fail");
    project.json("report", 0);
}

#[test]
fn a_result_is_shown_only_for_the_test_as_it_ran() {
    let project = project();
    project.write("invoice-chaser/evals/ledger.csv", "a");
    let prompt = project.provider.prompt(vec![load(), write_reminder()]);
    let check = json!({"type": "file_exists", "path": "reminder.txt"});
    let task =
        json!({"id": 1, "prompt": prompt, "files": ["evals/ledger.csv"], "assertions": [check]});
    project.write(EVALS, json!({"evals": [task]}));
    project.json("run --against none", 0);
    let server = Server::start(&project);
    let page = || server.ask(&format!("GET /skill?path={SKILL}"), "").body;

    project.write("invoice-chaser/.SKILL.md.swp", "swap");
    assert!(page().contains("Passed 1 of 1") && !page().contains("out of date"));
    project.write("invoice-chaser/evals/ledger.csv", "b");
    assert!(!page().contains("Passed 1 of 1") && page().contains("the tests changed since"));
    project.write(EVALS, json!({"evals": []}));
    assert!(!page().contains("Tasks: 1 of 1 passed"));
    assert!(server.ask("GET /", "").body.contains("It has no tests"));
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn a_deleted_skill_is_restored_from_its_versions() {
    let project = project();
    project.text("version save", 0);
    std::fs::remove_dir_all(project.path(SKILL)).unwrap();
    let server = Server::start(&project);
    let browser = Browser::open(&server.url("/"));
    browser.click("#deleted a");
    browser.click("#version-1 button");
    browser.sees("[role=status]", "Version 1 is restored");
    assert!(project.read(SKILL_FILE).contains(BODY));
}

#[test]
fn a_run_from_the_terminal_is_continued_with_its_own_selection() {
    let project = project();
    project.triggers(vec![vec![load()]; 4], vec![]);
    project.evals(vec![vec![]], &["It is polite"]);
    project.json(
        &format!("run {TRIGGERS} --sample 3 --window 2 --max-trials 1"),
        3,
    );
    let server = Server::start(&project);
    let page = server.ask("GET /runs/latest", "").body;
    let (_, rest) = page.split_once("id=\"resume\" href=\"").unwrap();
    let href = rest.split_once('"').unwrap().0.replace("&amp;", "&");
    let estimate = server.ask(&format!("GET {href}"), "").body;
    assert!(estimate.contains("Start 3 trials"), "{estimate}");
}

#[test]
fn a_check_keeps_its_sense_or_is_removed_whole() {
    let project = project();
    let holds = json!({"type": "file_contains", "path": "a", "value": "b"});
    let sentence = r#"{"type": "bill"} is in the reply"#;
    let task =
        json!({"id": 1, "prompt": "Go", "assertions": [holds, sentence], "must_not": ["Done"]});
    project.write(EVALS, json!({"evals": [task]}));
    let server = Server::start(&project);
    let page = server.ask(&format!("GET /skill?path={SKILL}"), "").body;
    let mut fields = page.split("name=\"was\" value=\"").skip(1);
    let was = fields
        .find(|rest| !rest.starts_with('"'))
        .unwrap()
        .split_once('"')
        .unwrap()
        .0;
    let save = |first: &str| {
        let others =
            format!("check-was=1&check={sentence}&check-was=2&check-kind=contains&check=Done");
        let form = format!("path={SKILL}&file={EVALS}&kind=task&was={was}&prompt=Go");
        server
            .ask(
                "POST /test",
                &format!("{form}&check-was=0&check-kind=file_contains&{first}&{others}"),
            )
            .status
    };
    assert_eq!(save("check-path=&check=b"), 400);
    assert_eq!(save("check-path=a&check="), 303);
    assert_eq!(
        read_json(&project, EVALS)["evals"][0],
        json!({"id": 1, "prompt": "Go", "assertions": [sentence], "must_not": ["Done"]})
    );
}

#[test]
fn an_address_may_have_a_slash_too_many() {
    let project = project();
    let server = Server::start(&project);
    assert!(
        server
            .ask("GET /runs/?page=0", "")
            .head
            .contains("location: /runs?page=0")
    );
    for line in ["GET /nothing", "GET /test"] {
        assert_eq!(server.ask(line, "").status, 404, "{line}");
    }
}
