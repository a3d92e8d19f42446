//! Tells from a request's path what it asks for, and in which protocol.

use percent_encoding::percent_decode_str;

use super::http::Request;
use crate::Protocol;

pub enum Route {
    /// Where the path says nothing of the model or of streaming, the body does.
    Model {
        protocol: Protocol,
        model: Option<String>,
        streaming: bool,
    },
    CountTokens,
    RefreshLogin,
    /// The request is meant for another host.
    Proxy,
    WebSocket,
    Other,
}

impl Route {
    pub fn of(request: &Request) -> Self {
        if request.method == "CONNECT" || !request.target.starts_with('/') {
            return Self::Proxy;
        }
        if request.headers.contains_key("sec-websocket-key") {
            return Self::WebSocket;
        }
        if request.method != "POST" {
            return Self::Other;
        }
        let path = request.target.split('?').next().unwrap_or_default();
        let mut segments = path
            .rsplit('/')
            .map(|segment| percent_decode_str(segment).decode_utf8_lossy());
        let last = segments.next().unwrap_or_default();
        let parent = segments.next().unwrap_or_default();
        let model = |protocol, model: Option<&str>, streaming| Self::Model {
            protocol,
            model: model.map(str::to_owned),
            streaming,
        };
        match (&*last, last.rsplit_once(':')) {
            ("count_tokens" | "count-tokens", _)
            | (_, Some(("count-tokens", _) | (_, "countTokens"))) => Self::CountTokens,
            ("token", _) if parent == "oauth" => Self::RefreshLogin,
            ("messages", _) => model(Protocol::Anthropic, None, false),
            ("completions", _) if parent == "chat" => model(Protocol::OpenAi, None, false),
            ("responses", _) => model(Protocol::Responses, None, false),
            (_, Some((name, "generateContent"))) => model(Protocol::Gemini, Some(name), false),
            (_, Some((name, "streamGenerateContent"))) => model(Protocol::Gemini, Some(name), true),
            ("invoke", _) => model(Protocol::Bedrock, Some(&parent), false),
            ("invoke-with-response-stream", _) => model(Protocol::Bedrock, Some(&parent), true),
            (_, Some((name, "rawPredict"))) => model(Protocol::Vertex, Some(name), false),
            (_, Some((name, "streamRawPredict"))) => model(Protocol::Vertex, Some(name), true),
            _ => Self::Other,
        }
    }
}
