//! Estimating, running, watching and cancelling, and results that go out of date.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::browser::{Browser, ENTER, eventually};
use super::server::Server;
use crate::support::{
    AgentSetup, DESCRIPTION, ScriptStep, TestProject, load, say, step, write_reminder,
};

/// A turn that the model holds back until the flag is set.
fn held_back(is_released: &Arc<AtomicBool>) -> ScriptStep {
    let is_released = Arc::clone(is_released);
    step(move |seen| {
        while !is_released.load(Ordering::SeqCst) {
            std::thread::sleep(Duration::from_millis(50));
        }
        say("Late.")(seen)
    })
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn a_run_is_estimated_watched_read_and_goes_out_of_date() {
    let project = TestProject::new(AgentSetup::Builtin);
    let is_released = Arc::default();
    project.triggers(
        vec![vec![load()], vec![held_back(&is_released)]],
        vec![vec![say("No.")]],
    );
    project.evals(
        vec![vec![load(), write_reminder()]],
        &["It is signed \"Accounts Receivable\""],
    );
    let server = Server::start(&project);
    let browser = Browser::open(&server.skill_url());
    browser.press("r");
    browser.sees("#start", "Start 5 trials");
    browser.fill("[name=repeats]", &format!("2{ENTER}"));
    browser.sees("#start", "Start 10 trials");
    assert_eq!(
        project.provider.agent_requests().len(),
        0,
        "the estimate is free"
    );

    browser.click("#start");
    browser.sees("#counts", "/10 trials");
    browser.sees("#live .mark.pass", "✓");
    is_released.store(true, Ordering::SeqCst);
    browser.sees(".verdict", "Failed");
    browser.sees(".verdict .next", "description");
    browser.sees(".matrix", "2 ✗");
    browser.sees(".grid .check", "It is signed");
    assert_eq!(
        browser.count(".grid .check .fail"),
        2,
        "the baseline fails in both repeats"
    );
    assert_eq!(project.json("report", 1).counts(), [10, 0, 0]);

    browser.go(&server.skill_url());
    browser.sees(".latest", "Triggers: 2 of 3 passed");
    browser.sees(
        "#triggers li:nth-child(2)",
        "Missed in 2 of 2. The description may not cover",
    );
    browser.sees("#tasks", "Passed 2 of 2; without the skill 0 of 2");
    browser.fill(
        "#triggers li:nth-child(1) textarea",
        &format!("Another request{ENTER}"),
    );
    browser.sees("#triggers li:nth-child(1) > [title='not run']", "–");
    assert_eq!(
        browser.count(".latest .tag"),
        0,
        "editing a test outdates nothing"
    );
    browser.fill("#skill [name=body]", "Sign nothing.");
    browser.click("#skill button");
    browser.sees(".latest", "SKILL.md changed since");
    browser.click(".bar nav a");
    browser.sees(".skills", "out of date");
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn a_cancelled_run_keeps_its_trials_and_can_be_continued() {
    let project = TestProject::new(AgentSetup::Builtin);
    let is_released = Arc::default();
    project.triggers(vec![vec![load()]], vec![vec![held_back(&is_released)]]);
    let mut server = Server::start(&project);
    let browser = Browser::open(&server.url("/plan?repeats=2"));
    browser.click("#start");
    browser.sees("#counts", "2/4 trials");
    browser.go(&server.url("/runs"));
    assert!(
        !browser
            .value("document.body.innerText")
            .to_string()
            .contains("Interrupted")
    );
    browser.click(".rows a");
    // A poll that fails is not the last.
    browser.sees("#counts", "2/4 trials");
    browser.value("(real => { window.fetch = () => { window.fetch = real; return Promise.reject() } })(fetch)");
    browser.sees("#status", "does not answer");
    browser.value("document.getElementById('counts').textContent = 'stale'");
    browser.sees("#counts", "2/4 trials");
    browser.click("#cancel");
    browser.sees(".verdict", "Interrupted");
    assert_eq!(project.json("report", 130).counts()[0], 2);

    is_released.store(true, Ordering::SeqCst);
    server.stop();
    let server = Server::start(&project);
    browser.go(&server.url("/plan?repeats=3&resume=on"));
    browser.sees(".estimate", "number of repeats was 2, and is now 3");
    browser.go(&server.url("/runs/latest"));
    browser.click("#resume");
    browser.sees(".estimate", "already stored");
    browser.click("#start");
    browser.sees(".verdict", "Passed");
    browser.go(&server.url("/runs"));
    assert_eq!(browser.count(".rows tbody tr"), 1);
}

#[test]
fn stopping_the_server_stores_the_run_in_hand() {
    let project = TestProject::new(AgentSetup::Builtin);
    let is_released = Arc::default();
    project.triggers(vec![vec![load()]], vec![vec![held_back(&is_released)]]);
    let mut server = Server::start(&project);
    assert_eq!(server.ask("POST /jobs", "repeats=0").status, 400);
    assert_eq!(server.ask("POST /jobs", "").status, 303);
    eventually(|| {
        Some(server.ask("GET /jobs/1", "").body)
            .filter(|it| it.contains("1/2 trials"))
            .ok_or("no trial".into())
    });
    assert_eq!(server.stop(), Some(0));
    assert_eq!(project.json("report", 130).counts()[0], 1);
    is_released.store(true, Ordering::SeqCst);
}

#[test]
fn runs_from_the_command_line_appear_with_their_history() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.triggers(vec![vec![load()]], vec![vec![say("No.")]]);
    let server = Server::start(&project);
    for number in 0..6 {
        project.skill(DESCRIPTION, "", &format!("Body {number}."));
        project.text("run", 0);
    }
    assert!(!server.ask("GET /", "").body.contains("out of date"));
    let page = server.ask("GET /runs/latest", "").body;
    assert_eq!(
        (
            page.matches("2 of 2 passed").count(),
            page.matches("skill changed").count()
        ),
        (6, 5)
    );
    project.write("invoice-chaser/references/tone.md", "Be kind.");
    assert!(
        server
            .ask("GET /skill?path=invoice-chaser", "")
            .body
            .contains("references/tone.md changed since")
    );
}
