//! Helpers that these tests share.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener};
use std::thread;
use std::time::Duration;

use serde_json::json;
use skilltrial_core::Cancel;
use skilltrial_models::standin::{ScriptedReply, StandIn};
use skilltrial_models::{
    Block, ChatError, ChatReply, ChatRequest, Connection, Message, Role, ToolSpec, connect,
};

pub const KEY: &str = "dummy-key-0123";
pub const PROVIDERS: [&str; 2] = ["anthropic", "openai"];

pub fn pairs<T: FromIterator<(String, String)>>(pairs: &[(&str, &str)]) -> T {
    pairs
        .iter()
        .map(|(name, value)| (name.to_string(), value.to_string()))
        .collect()
}

pub fn always(reply: ScriptedReply) -> StandIn {
    StandIn::start(move |_| reply.clone()).unwrap()
}

pub fn error(status: u16, message: &str) -> ScriptedReply {
    ScriptedReply::Error {
        status,
        message: message.into(),
        retry_after: None,
    }
}

pub fn client(provider: &str, url: &str) -> Connection {
    let prefix = provider.to_uppercase();
    let variables: BTreeMap<_, _> = pairs(&[
        (&format!("{prefix}_BASE_URL"), url),
        (&format!("{prefix}_API_KEY"), KEY),
    ]);
    connect(Some(&format!("{provider}/m")), &variables).unwrap()
}

pub fn request(prompt: &str) -> ChatRequest {
    ChatRequest {
        model: "m".into(),
        system: "Be brief.".into(),
        messages: vec![Message {
            role: Role::User,
            blocks: vec![Block::Text(prompt.into())],
        }],
        tools: vec![ToolSpec {
            name: "Skill".into(),
            description: "Loads one.".into(),
            input_schema: json!({}),
        }],
        force_tool: None,
        max_tokens: 100,
        timeout: Duration::from_secs(60),
    }
}

pub fn say_hello(provider: &str, url: &str) -> Result<ChatReply, ChatError> {
    client(provider, url)
        .chat
        .complete(&request("hello"), &Cancel::default())
}

/// The URL of a server that answers one request with this body, for replies that the stand-in never
/// gives.
pub fn canned(body: impl ToString) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let response = format!("HTTP/1.0 200 OK\r\n\r\n{}", body.to_string());
    thread::spawn(move || {
        let (mut stream, _) = listener.accept()?;
        stream.read_exact(&mut [0])?;
        stream.write_all(response.as_bytes())?;
        stream.shutdown(Shutdown::Write)?;
        stream.read_to_end(&mut Vec::new())
    });
    url
}
