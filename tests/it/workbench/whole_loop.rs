//! Improving, trimming, comparing, grading again, floors and real requests, without the terminal.

use serde_json::{Value, json};

use super::browser::{Browser, ESCAPE};
use super::server::Server;
use crate::authoring::ablate::{needs_the_amount, rule, work_if};
use crate::authoring::improve::{project_to_improve, revision};
use crate::authoring::scripts::{ScriptedAuthor, route, skill_file};
use crate::support::*;

fn run_tests(browser: &Browser, server: &Server, verdict: &str) {
    browser.go(&server.url(&format!(
        "/plan?path={SKILL}&against=none&fresh=on&repeats=3"
    )));
    browser.click("#start");
    browser.sees(".verdict", verdict);
}

/// A skill without tests. Its tasks need a rule on the amount, which it lacks, and not the one on tone.
fn bare_skill() -> (TestProject, ScriptedAuthor) {
    let project = TestProject::new(AgentSetup::Builtin);
    let section = |topic: &str| format!("## {topic}\n\n{}", rule(topic));
    let body = [
        format!("## Signing\n\n{BODY}"),
        section("Tone"),
        section("Dates"),
    ];
    project.skill(
        "Handles dunning. Use when an invoice is overdue.",
        "",
        &body.join("\n\n"),
    );
    project.provider.script("About the ", vec![step(route)]);
    project
        .provider
        .script("Chase ", work_if(|has| has("Amount")));

    let author = ScriptedAuthor::of(&project);
    let check = json!({"text": "There is a reminder", "category": "outcome", "type": "file_exists", "path": "reminder.txt", "pattern": ""});
    let tasks = [
        "Acme for March",
        "Bolt, who is late again",
        "the florist about two bills",
    ]
    .map(|whom| {
        json!({
            "name": whom, "type": "happy-path", "prompt": format!("Chase {whom}, in reminder.txt"),
            "expected_output": "A reminder.", "files": [], "user_knows": [], "checks": [check],
        })
    });
    author.in_turn(
        "persona",
        vec![json!({"persona": "A bookkeeper.", "tasks": tasks})],
    );
    author.in_turn("summary", vec![revision("", &section("Amount"))]);
    let link = |part, topic| json!({"part": part, "quote": rule(topic), "checks": [1]});
    author.in_turn(
        "links",
        vec![json!({"links": [link(2, "Tone"), link(4, "Amount")]})],
    );
    (project, author)
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn a_bare_skill_is_tested_improved_and_trimmed_by_buttons_alone_across_restarts() {
    let (project, _author) = bare_skill();
    let mut server = Server::start(&project);
    let browser = Browser::open(&server.url("/"));
    let mut restart_and_open_the_skill = || {
        server.stop();
        server = Server::start(&project);
        browser.go(&server.url("/"));
        browser.click(".skills a");
    };
    let run_tests = |verdict| {
        browser.click(".head .primary[href^='/plan']");
        browser.click("#start");
        browser.sees(".verdict", verdict);
    };

    assert_eq!(browser.count(".primary"), 1);
    browser.click(".primary");
    browser.click("#start");
    browser.click("#apply");
    run_tests("Failed");
    browser.click("#next");
    browser.click("#start");
    browser.sees("#proposal .added", "## Amount");

    restart_and_open_the_skill();
    browser.click("#drafts a");
    browser.click("#apply");
    run_tests("Passed");

    restart_and_open_the_skill();
    browser.choose("[href^='/parts']");
    browser.click("#measure");
    browser.click("#start");
    browser.click("#parts");
    browser.sees(".margins li.pass", "## Amount");
    browser.click("#trim");
    browser.click("#start");
    browser.click("#apply");
    run_tests("Passed");
    let text = project.read(&skill_file());
    assert!(
        text.contains("## Amount") && !text.contains("## Tone"),
        "{text}"
    );

    restart_and_open_the_skill();
    browser.click(".bar nav a");
    browser.sees(".skills .number", "+100");
}

#[test]
fn advice_names_a_field_and_the_field_sets_what_the_flag_would() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(vec![vec![load()]; 4], vec![vec![]; 4]);
    let server = Server::start(&project);
    let estimate = |fields: &str| {
        server
            .ask(&format!("GET /plan?path={SKILL}&{fields}"), "")
            .body
    };
    assert!(estimate("sample=2&repeats=1").contains("Start 2 trials"));
    assert!(estimate("timeout=soon").contains("“Seconds for a trial” must be a whole number"));
    let unpriced = estimate("model=unheard-of&max_cost=1");
    assert!(unpriced.contains("set “Cap, in trials”"), "{unpriced}");
    assert!(!unpriced.contains("--max"), "{unpriced}");
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn a_machine_check_with_a_wording_shows_both_and_keeps_both() {
    let project = TestProject::new(AgentSetup::Builtin);
    let file = "invoice-chaser/evals/evals.json";
    let task = |wording, value| {
        let signed = json!({"text": wording, "type": "file_contains", "path": "a.txt", "value": value, "weight": 2});
        let few = json!({"text": "Few files", "type": "max_file_count", "path": "out", "max": 1});
        json!({"evals": [{"prompt": "Chase Acme", "assertions": [signed, few]}]})
    };
    project.write(file, task("It is signed", "Regards"));
    let server = Server::start(&project);
    let browser = Browser::open(&server.skill_url());
    browser.click("#tasks summary");
    browser.sees(".check code", "max_file_count");
    browser.fill("[name=check-wording]", "It ends well");
    browser.fill("[name=check]", "Yours");
    browser.click("#tasks button.primary");
    browser.sees("#status", "Saved");
    assert_eq!(
        serde_json::from_str::<Value>(&project.read(file)).unwrap(),
        task("It ends well", "Yours")
    );

    browser.go(&server.skill_url());
    browser.click("#tasks summary");
    browser.click(".check [value='']");
    browser.click(".check:nth-of-type(2) [value=contains]");
    browser.click("#tasks button.primary");
    browser.sees("#status", "Saved");
    assert_eq!(
        serde_json::from_str::<Value>(&project.read(file)).unwrap()["evals"][0]["assertions"],
        json!([{"text": "It ends well", "weight": 2}, {"type": "contains", "value": "Few files"}])
    );
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn a_failed_run_leads_to_a_revision_that_outlives_a_restart() {
    let (project, author) = project_to_improve(AgentSetup::Builtin, 8);
    let mut server = Server::start(&project);
    let browser = Browser::open(&server.url("/"));
    run_tests(&browser, &server, "Failed");
    browser.press("r");
    browser.sees(".sides", "Please pay");
    browser.press(&format!("nWho signs this?{ESCAPE}"));
    browser.sees("#note-0:not(.dirty) .feedback", "Saved");
    browser.go(&server.url("/runs/latest"));
    browser.click("#next");
    browser.click("#start");
    browser.sees("#proposal .added", BODY);
    assert!(author.asked("summary")[0].contains("Who signs this?"));

    server.stop();
    let server = Server::start(&project);
    browser.go(&server.skill_url());
    browser.click("#drafts a");
    browser.click("#apply");
    browser.sees("#skill [name=body]", BODY);

    run_tests(&browser, &server, "Passed");
    browser.choose("#explain");
    browser.click("#start");
    browser.click("#explanation");
    browser.sees("h2", "Explanation");
    browser.click("#compare");
    browser.sees(".verdict", "Better");
    assert_eq!(
        (browser.count(".fixed li"), browser.count(".broken li")),
        (8, 0)
    );

    browser.go(&server.skill_url());
    assert!(browser.count("#history .trend circle") >= 2);
    browser.click("#drafts li:last-child a");
    browser.click("#undo");
    browser.sees("#apply", "Apply");
    assert!(!project.read(&skill_file()).contains(BODY));
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn the_parts_are_shown_with_their_verdicts_and_trimmed() {
    let (project, _author) = needs_the_amount(AgentSetup::Builtin);
    let server = Server::start(&project);
    let browser = Browser::open(&server.skill_url());
    browser.choose("[href^='/parts']");
    browser.click("#measure");
    browser.click("#start");
    browser.click("#parts");
    browser.sees(".margins li.pass", "## Amount");
    browser.click("#trim");
    browser.click("#start");
    browser.sees("#proposal .removed", "Tone");
    browser.click("#apply");
    browser.sees("#skill [name=body]", "## Amount");
    assert!(!project.read(&skill_file()).contains("Tone"));
}

#[test]
fn a_proposal_is_written_only_to_its_own_skill_where_that_still_lies() {
    let (project, _author) = project_to_improve(AgentSetup::Builtin, 8);
    let draft = |server: &Server| {
        let started = server.ask("POST /drafts", &format!("path={SKILL}&work=improve"));
        let (_, rest) = started.head.split_once("location: ").unwrap();
        let href = rest.lines().next().unwrap().to_owned();
        super::browser::eventually(|| {
            let page = server.ask(&format!("GET {href}"), "").body;
            page.contains("id=\"apply\"").then_some(()).ok_or(page)
        });
        href
    };
    let first = draft(&Server::start(&project));
    let server = Server::start(&project);
    assert_ne!(draft(&server), first);
    let apply = format!("POST {first}/apply");
    assert_eq!(server.ask(&apply, "shown=another").status, 404);

    std::fs::rename(project.path(SKILL), project.path("moved")).unwrap();
    assert_eq!(server.ask(&apply, "").status, 404);
    assert!(!project.path(SKILL).exists());
    assert!(!project.read("moved/SKILL.md").contains(BODY));
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn a_machine_check_has_a_form_and_a_run_is_graded_again_with_it() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.evals(
        vec![vec![load(), write_reminder()]],
        &["It says \"Please pay\""],
    );
    project.json("run --against none", 0);
    let server = Server::start(&project);
    let browser = Browser::open(&server.skill_url());
    let task = |part: &str| format!("#tasks li:first-child {part}");
    browser.click(&task("summary"));
    browser.click(&task(".check:nth-of-type(2) [value=file_contains]"));
    browser.fill(
        &task(".check:nth-of-type(2) [name=check-path]"),
        "reminder.txt",
    );
    browser.fill(&task(".check:nth-of-type(2) textarea"), "Kind \"regards\"");
    browser.click(&task("button.primary"));
    browser.sees("#status", "Saved");
    let evals = || -> Value {
        serde_json::from_str(&project.read("invoice-chaser/evals/evals.json")).unwrap()
    };
    assert_eq!(
        evals()["evals"][0]["expectations"][1],
        json!({"type": "file_contains", "path": "reminder.txt", "value": "Kind \"regards\""})
    );

    browser.go(&server.url("/runs/latest"));
    browser.choose("#regrade");
    browser.click("#start");
    browser.sees(".verdict", "Failed");
    assert_eq!(project.provider.trials_started(), 1);

    project.write("../ledger.csv", "a,b");
    browser.go(&server.skill_url());
    browser.click(&task("summary"));
    browser.attach(
        &task("[type=file]"),
        &project.path("../ledger.csv").canonicalize().unwrap(),
    );
    browser.sees(&task("[name=files]"), "evals/files/ledger.csv");
    browser.click(&task("button.primary"));
    browser.sees("#status", "Saved");
    assert_eq!(
        evals()["evals"][0]["files"],
        json!(["evals/files/ledger.csv"])
    );
    assert_eq!(project.read("invoice-chaser/evals/files/ledger.csv"), "a,b");
    for name in ["ledger.csv", "../x", ".."] {
        let upload = format!("path={SKILL}&file={name}&content=eA==");
        assert_eq!(server.ask("POST /upload", &upload).status, 400, "{name}");
    }
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn real_requests_are_labelled_by_keyboard_and_floors_are_set_from_fresh_runs() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(vec![vec![load()]; 10], vec![vec![]; 10]);
    project.provider.script("Nudge Acme", vec![load()]);
    crate::usage::save_a_miss(&project, "Nudge Acme");
    let server = Server::start(&project);
    let browser = Browser::open(&server.skill_url());
    browser.choose("[href^='/inbox']");
    browser.sees(".inbox textarea", "Nudge Acme");
    browser.press("y");
    browser.sees(".inbox .done", "Added");
    assert!(
        project
            .read("invoice-chaser/evals/triggers.json")
            .contains("real-use")
    );

    browser.go(&server.url("/"));
    browser.click(".advice .button");
    browser.click("#start");
    browser.sees(".verdict", "Passed");
    project.json("run", 0);
    browser.go(&server.skill_url());
    browser.choose("[href^='/floors']");
    browser.sees(".head", "1 whole run that reused nothing");
    browser.click("#floors button");
    browser.sees("#floors .tag.pass", "saved");
    assert!(
        project
            .read("skilltrial-floors.json")
            .contains("recall.yes")
    );
}
