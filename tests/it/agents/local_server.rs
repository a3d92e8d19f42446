//! The builtin agent on a server of the user's, which may not be able to call tools at all.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

use serde_json::json;

use crate::support::*;

fn project_on_local_model() -> TestProject {
    let mut project = TestProject::new(AgentSetup::Builtin);
    project.env.insert(
        "OPENAI_BASE_URL".into(),
        format!("{}/v1", project.provider.url()),
    );
    project.configure(json!({"model": "openai/tiny"}));
    project.triggers(vec![vec![]; 3], vec![vec![]]);
    project
}

#[test]
fn a_model_that_ignores_an_order_to_load_a_skill_is_not_measured() {
    let project = project_on_local_model();
    let run = project.json("run -j 1", 3);
    assert_eq!((run.metric("recall.yes"), run.counts()), (None, [0, 1, 3]));
    assert!(
        run.json["stopped"]["detail"]
            .as_str()
            .unwrap()
            .contains("ignored an outright order")
    );
}

#[test]
fn a_model_that_obeys_the_order_is_measured_and_asked_once() {
    let project = project_on_local_model();
    project.provider.script(
        "Load the skill tool-check",
        vec![tool("Skill", json!({"skill": "tool-check"}))],
    );
    assert_eq!(project.json("run", 1).metric("recall.yes"), Some(0.0));
    assert_eq!(project.provider.agent_requests().len(), 4 + 1);
}

#[test]
fn a_server_that_drops_the_tools_is_named_as_the_cause() {
    let mut project = project_on_local_model();
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    project.env.insert(
        "OPENAI_BASE_URL".into(),
        format!("http://{}/v1", server.local_addr().unwrap()),
    );
    // With or without tools, the model's prompt is the same.
    let reply = json!({"choices": [{"message": {"content": "Hello."}}], "usage": {"prompt_tokens": 40, "completion_tokens": 2}});
    std::thread::spawn(move || {
        for mut client in server.incoming().flatten() {
            let mut request = BufReader::new(&client);
            let head = request
                .by_ref()
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty());
            let length = head
                .filter_map(|line| line.strip_prefix("content-length: ")?.parse().ok())
                .last();
            request.read_exact(&mut vec![0; length.unwrap()]).unwrap();
            write!(
                client,
                "HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{reply}"
            )
            .unwrap();
        }
    });
    project.text("run", 3).says("the server drops the tools");
}
