//! The stand-in's protocols and HTTP.

use std::io::{Read, Write};
use std::net::TcpStream;

use skilltrial_models::standin::{Protocol, ScriptedReply, StandIn};

use crate::support::always;

fn send(server: &StandIn, request: &str) -> String {
    let mut stream = TcpStream::connect(server.url().trim_start_matches("http://")).unwrap();
    stream.write_all(request.as_bytes()).unwrap();
    let mut response = Vec::new();
    stream.read_to_end(&mut response).unwrap();
    String::from_utf8_lossy(&response).into_owned()
}

fn post(server: &StandIn, target: &str, body: &str) -> String {
    send(
        server,
        &format!(
            "POST {target} HTTP/1.1\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        ),
    )
}

#[test]
fn each_path_is_answered_in_its_protocol() {
    let plain = r#"{"model":"m:1"}"#;
    let stream = r#"{"model":"m:1","stream":true}"#;
    for (path, body, protocol, mark) in [
        (
            "/v1/messages?beta=true",
            plain,
            Protocol::Anthropic,
            "\"end_turn\"",
        ),
        (
            "/v1/messages",
            stream,
            Protocol::Anthropic,
            "event: message_stop",
        ),
        (
            "/v1/projects/p/models/m:1:rawPredict",
            "{}",
            Protocol::Vertex,
            "\"end_turn\"",
        ),
        (
            "/v1/projects/p/models/m:1:streamRawPredict",
            "{}",
            Protocol::Vertex,
            "event: message_stop",
        ),
        (
            "/model/m%3A1/invoke",
            "{}",
            Protocol::Bedrock,
            "\"end_turn\"",
        ),
        (
            "/model/m%3A1/invoke-with-response-stream",
            "{}",
            Protocol::Bedrock,
            ":event-type",
        ),
        (
            "/v1/chat/completions",
            plain,
            Protocol::OpenAi,
            "\"chat.completion\"",
        ),
        (
            "/v1/chat/completions",
            stream,
            Protocol::OpenAi,
            "data: [DONE]",
        ),
        (
            "/v1/responses",
            plain,
            Protocol::Responses,
            "\"output_text\"",
        ),
        (
            "/v1/responses",
            stream,
            Protocol::Responses,
            "event: response.completed",
        ),
        (
            "/v1beta/models/m:1:generateContent",
            "{}",
            Protocol::Gemini,
            "\"candidates\"",
        ),
        (
            "/v1beta/models/m:1:streamGenerateContent?alt=sse",
            "{}",
            Protocol::Gemini,
            "data: {",
        ),
    ] {
        let server = always(ScriptedReply::Text("hi".into()));
        assert!(post(&server, path, body).contains(mark), "{path}");
        let seen = &server.requests()[0];
        assert_eq!(
            (seen.protocol, &*seen.model, &*seen.path),
            (protocol, "m:1", path)
        );
    }
}

#[test]
fn other_requests_never_reach_the_script() {
    let server = always(ScriptedReply::Hangup);
    let absolute = format!("{}/v1/messages", server.url());
    let tunnel = format!("CONNECT {}", server.url().trim_start_matches("http://"));
    assert!(post(&server, "/v1/messages/count_tokens", "12345678").contains("\"input_tokens\":2"));
    assert!(send(&server, "GET /api/hello HTTP/1.1\r\n\r\n").starts_with("HTTP/1.1 200"));
    assert!(post(&server, "/v1/messages", "{").starts_with("HTTP/1.1 400"));
    assert!(send(&server, "\0\r\n\r\n").starts_with("HTTP/1.1 400"));
    assert!(send(&server, &format!("{tunnel} HTTP/1.1\r\n\r\n")).starts_with("HTTP/1.1 403"));
    assert!(post(&server, &absolute, "{}").starts_with("HTTP/1.1 403"));
    assert!(server.requests().is_empty());
    assert_eq!(server.refused(), [tunnel, format!("POST {absolute}")]);
}

#[test]
fn a_chunked_body_is_joined() {
    let server = always(ScriptedReply::Text("hi".into()));
    let head = "POST /v1/messages HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";
    send(
        &server,
        &format!("{head}9\r\n{{\"model\":\r\n4\r\n\"m\"}}\r\n0\r\n\r\n"),
    );
    assert_eq!(server.requests()[0].model, "m");
}
