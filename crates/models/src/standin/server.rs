//! Accepts the stand-in's connections, and answers each request from the script.

use std::io;
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use parking_lot::Mutex;
use serde_json::{Value, json};
use skilltrial_core::Cancel;

use super::http::{Request, Response};
use super::route::Route;
use super::turn::{Turn, TurnContent, estimate_tokens};
use super::{
    ModelRequest, ScriptedReply, anthropic, bedrock, dialect, gemini, login, openai, responses,
};
use crate::Protocol;

pub(super) struct Server {
    pub script: Box<dyn Fn(&ModelRequest) -> ScriptedReply + Send + Sync>,
    pub log: Mutex<Log>,
    pub stop: Cancel,
}

#[derive(Default)]
pub(super) struct Log {
    pub requests: Vec<ModelRequest>,
    pub refused: Vec<String>,
    pub refreshes: Vec<String>,
}

impl Server {
    pub fn listen(self: Arc<Self>, socket: &TcpListener) {
        for connection in socket.incoming() {
            if self.stop.is_cancelled() {
                return;
            }
            let Ok(stream) = connection else {
                // Out of descriptors, most likely; wait for some to close.
                self.stop.sleep(Cancel::POLL);
                continue;
            };
            let server = Arc::clone(&self);
            // Agents are stopped mid-request on purpose, so a broken connection is nothing to
            // report.
            let _ = thread::Builder::new().spawn(move || server.serve(&stream));
        }
    }

    fn serve(&self, stream: &TcpStream) -> io::Result<()> {
        let response = match Request::read(stream, &self.stop) {
            Ok(request) => self.respond(request),
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                Some(anthropic::error(400, &error.to_string()))
            }
            Err(error) => return Err(error),
        };
        response.map_or(Ok(()), |response| response.write(stream))
    }

    fn respond(&self, request: Request) -> Option<Response> {
        let (protocol, model, streaming) = match Route::of(&request) {
            Route::Model {
                protocol,
                model,
                streaming,
            } => (protocol, model, streaming),
            Route::Proxy => {
                self.log
                    .lock()
                    .refused
                    .push(format!("{} {}", request.method, request.target));
                return Some(anthropic::error(403, "a rehearsal reaches no other host"));
            }
            Route::RefreshLogin => {
                return Some(login::refresh(
                    &request.body,
                    &mut self.log.lock().refreshes,
                ));
            }
            Route::CountTokens => {
                let tokens = estimate_tokens(request.body.len());
                // Bedrock and Gemini spell the key their own ways.
                let counts =
                    json!({ "input_tokens": tokens, "inputTokens": tokens, "totalTokens": tokens });
                return Some(Response::json(200, &counts));
            }
            // Codex falls back on plain HTTP at once for this status, and only after 7 s for any
            // other.
            Route::WebSocket => return Some(Response::json(426, &json!({}))),
            Route::Other => return Some(Response::json(200, &json!({}))),
        };
        let body: Value = match serde_json::from_slice(&request.body) {
            Ok(body) => body,
            Err(error) => {
                return Some(refusal(
                    protocol,
                    400,
                    &format!("the body is not JSON: {error}"),
                ));
            }
        };
        let streaming = streaming || body["stream"] == true;
        let model = model
            .or_else(|| body["model"].as_str().map(str::to_owned))
            .unwrap_or_default();
        let input_tokens = estimate_tokens(request.body.len());
        if let Some(text) = gemini::housekeeping(&body) {
            return Some(answer(
                protocol,
                streaming,
                &Turn {
                    serial: 0,
                    model,
                    input_tokens,
                    content: TurnContent::Text(text),
                },
            ));
        }
        let model_request = ModelRequest {
            protocol,
            path: request.target,
            headers: request.headers,
            body,
            model,
        };
        let serial = {
            let mut log = self.log.lock();
            log.requests.push(model_request.clone());
            log.requests.len()
        };
        let reply = (self.script)(&model_request);
        let say = |content| {
            let model = model_request.model.clone();
            answer(
                protocol,
                streaming,
                &Turn {
                    serial,
                    model,
                    input_tokens,
                    content,
                },
            )
        };
        self.perform(reply, &model_request, &say)
    }

    /// `say` puts a turn of the model's into the request's protocol.
    fn perform(
        &self,
        reply: ScriptedReply,
        request: &ModelRequest,
        say: &dyn Fn(TurnContent) -> Response,
    ) -> Option<Response> {
        Some(match reply {
            ScriptedReply::Text(text) => say(TurnContent::Text(text)),
            ScriptedReply::Truncated(text) => say(TurnContent::Truncated(text)),
            ScriptedReply::Refused(text) => say(TurnContent::Refused(text)),
            ScriptedReply::Body(body) => Response::json(200, &body),
            ScriptedReply::Tool { name, input } => {
                say(dialect::translate(vec![(name, input)], request))
            }
            ScriptedReply::Tools(calls) => say(dialect::translate(calls, request)),
            ScriptedReply::Error {
                status,
                message,
                retry_after,
            } => {
                let mut response = refusal(request.protocol, status, &message);
                if let Some(seconds) = retry_after {
                    response
                        .headers
                        .push(("retry-after".into(), seconds.to_string()));
                }
                response
            }
            ScriptedReply::WithHeaders(headers, reply) => {
                let mut response = self.perform(*reply, request, say)?;
                response.headers.extend(headers);
                response
            }
            ScriptedReply::After(delay, reply) if self.stop.sleep(delay) => {
                self.perform(*reply, request, say)?
            }
            ScriptedReply::After(..) | ScriptedReply::Hangup => return None,
        })
    }
}

fn answer(protocol: Protocol, streaming: bool, turn: &Turn) -> Response {
    match (protocol, streaming) {
        (Protocol::OpenAi, false) => openai::completion(turn),
        (Protocol::OpenAi, true) => openai::stream(turn),
        (Protocol::Responses, false) => Response::json(200, &responses::response(turn)),
        (Protocol::Responses, true) => responses::stream(turn),
        (Protocol::Gemini, false) => Response::json(200, &gemini::content(turn)),
        (Protocol::Gemini, true) => gemini::stream(turn),
        (Protocol::Bedrock, true) => bedrock::stream(&anthropic::events(turn)),
        (_, false) => Response::json(200, &anthropic::message(turn)),
        (_, true) => anthropic::stream(turn),
    }
}

fn refusal(protocol: Protocol, status: u16, message: &str) -> Response {
    match protocol {
        Protocol::Anthropic | Protocol::Vertex => anthropic::error(status, message),
        Protocol::Bedrock => Response::json(status, &json!({ "message": message })),
        Protocol::Gemini => gemini::error(status, message),
        Protocol::OpenAi | Protocol::Responses => {
            Response::json(status, &json!({ "error": { "message": message } }))
        }
    }
}
