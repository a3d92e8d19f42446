//! A person's verdicts, notes and blind choices, given with the keyboard alone.

use serde_json::{Value, json};

use super::browser::{Browser, ESCAPE, RIGHT};
use super::server::Server;
use crate::support::{AgentSetup, TestProject, load, write_reminder};

fn stored(project: &TestProject, name: &str) -> Value {
    serde_json::from_str(&project.read(&format!(".skilltrial/runs/latest/{name}"))).unwrap()
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn a_person_settles_a_pending_check_and_overrules_the_judge() {
    let project = TestProject::new(AgentSetup::Builtin);
    let checks =
        json!(["It says \"Please pay\"", {"text": "It sounds like us", "judge": "person"}]);
    let prompt = project.provider.prompt(vec![load(), write_reminder()]);
    project.write(
        "invoice-chaser/evals/evals.json",
        json!([{"id": 1, "prompt": prompt, "expectations": checks}]),
    );
    assert_eq!(
        project.json("run --against none", 3).json["unmeasured"][0]["cause"],
        "awaiting_review"
    );
    assert!(
        project
            .provider
            .judge_requests()
            .iter()
            .all(|seen| !seen.text().contains("sounds like us"))
    );

    let server = Server::start(&project);
    let browser = Browser::open(&server.url("/runs/latest"));
    browser.sees("#review", "Review pending checks");
    browser.press("r");
    browser.sees("#check-0-1", "pending");
    browser.press("jjp");
    browser.sees("#check-0-1:focus", "A person: passed");
    project.json("report", 0);

    browser.press("kf");
    browser.sees("#check-0-0", "A person: failed");
    browser.sees("#check-0-0", ": passed");
    let judge = project.json("report", 1).json["suites"][0]["judge"].take();
    assert_eq!(
        (&judge["reviewed"], &judge["upheld"]),
        (&json!(1), &json!(0))
    );
    project.json("regrade", 1);
    browser.go(&server.url("/runs/latest"));
    browser.sees(".suite", "judge agreed with a person in 0 of 1");

    browser.press("r");
    browser.sees("#check-0-0", "A person: failed");
    browser.press("jf");
    browser.sees("#check-0-0 > .mark", "✓");
    project.json("report", 0);
}

#[test]
#[ignore = "needs chromium and chromedriver"]
fn notes_and_blind_choices_are_stored_with_the_run() {
    let project = TestProject::new(AgentSetup::Builtin);
    project.evals(
        vec![vec![load(), write_reminder()]; 2],
        &["It says \"Please pay\""],
    );
    project.text("run", 0);
    let server = Server::start(&project);
    let browser = Browser::open(&server.url("/runs/latest"));
    browser.press("r");
    browser.sees(".sides .artifact", "Accounts Receivable");
    browser.press(&format!("nToo curt, past due{ESCAPE}{RIGHT}"));
    browser.sees("h1", "Case 2");
    let feedback = stored(&project, "feedback.json");
    assert_eq!(feedback["reviews"][0]["feedback"], "Too curt, past due");
    stored(
        &project,
        &format!(
            "{}/task.json",
            feedback["reviews"][0]["run_id"].as_str().unwrap()
        ),
    );

    browser.go(&server.url("/runs/latest"));
    browser.press("b");
    for left in ["2 pairs of 2", "1 pair of 2"] {
        browser.sees("h1", left);
        assert!(
            !browser
                .value("document.documentElement.outerHTML")
                .to_string()
                .contains("_skill")
        );
        let first = browser
            .value("document.getElementById('output-A').innerText")
            .to_string();
        browser.press(if first.contains("Accounts Receivable") {
            "a"
        } else {
            "b"
        });
    }
    browser.sees("main", "with_skill won 2, lost 0 and tied 0");
    browser.press("z");
    browser.sees("h1", "Which is better?");
    browser.press("t");
    browser.sees("main", "with_skill won 1, lost 0 and tied 1");
    assert_eq!(
        stored(&project, "choices.json")["choices"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
}
