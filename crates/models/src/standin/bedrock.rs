//! Amazon's binary event stream, in which Bedrock wraps each Messages event.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::http::Response;

const HEADERS: [(&str, &str); 3] = [
    (":event-type", "chunk"),
    (":content-type", "application/json"),
    (":message-type", "event"),
];
const STRING_VALUE: u8 = 7;
/// Two lengths and two checksums.
const OVERHEAD: usize = 16;

pub fn stream(events: &[Value]) -> Response {
    Response::ok(
        "application/vnd.amazon.eventstream",
        events.iter().flat_map(frame).collect::<Vec<u8>>(),
    )
}

fn frame(event: &Value) -> Vec<u8> {
    let payload = json!({ "bytes": BASE64_STANDARD.encode(event.to_string()) }).to_string();
    let mut headers = Vec::new();
    for (name, value) in HEADERS {
        headers.push(name.len() as u8);
        headers.extend(name.bytes());
        headers.push(STRING_VALUE);
        headers.extend((value.len() as u16).to_be_bytes());
        headers.extend(value.bytes());
    }
    let mut frame = Vec::new();
    frame.extend(((OVERHEAD + headers.len() + payload.len()) as u32).to_be_bytes());
    frame.extend((headers.len() as u32).to_be_bytes());
    frame.extend(crc32fast::hash(&frame).to_be_bytes());
    frame.extend(headers);
    frame.extend(payload.bytes());
    frame.extend(crc32fast::hash(&frame).to_be_bytes());
    frame
}
