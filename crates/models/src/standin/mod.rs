//! A scripted model server on loopback that speaks the providers' wire protocols.

mod anthropic;
mod bedrock;
mod dialect;
mod gemini;
mod http;
mod model_request;
mod openai;
mod responses;
mod route;

use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use serde_json::{Value, json};
use skilltrial_core::Cancel;

pub use crate::listing::{parse_listing, render_listing};
pub use crate::protocol::Protocol;
use http::{Request, Response};
pub use model_request::ModelRequest;
use route::Route;

/// Serves until it is dropped.
pub struct StandIn {
    address: SocketAddr,
    server: Arc<Server>,
    listener: Option<JoinHandle<()>>,
}

/// What the scripted model does with one request. `Skill`, `Read`, `Write`, `Bash` and `StructuredOutput`
/// stand for whatever the agent offers in their place.
#[derive(Clone, Debug, PartialEq)]
pub enum ScriptedReply {
    Text(String),
    /// Text that ends at the output limit.
    Truncated(String),
    Tool {
        name: String,
        input: Value,
    },
    /// Several calls in one turn.
    Tools(Vec<(String, Value)>),
    /// `retry_after` is in seconds.
    Error {
        status: u16,
        message: String,
        retry_after: Option<u64>,
    },
    After(Duration, Box<ScriptedReply>),
    /// Closes the connection without an answer.
    Hangup,
}

impl StandIn {
    pub fn start(
        script: impl Fn(&ModelRequest) -> ScriptedReply + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let address = socket.local_addr()?;
        let server = Arc::new(Server {
            script: Box::new(script),
            log: Mutex::default(),
            stop: Cancel::default(),
        });
        let listening = Arc::clone(&server);
        let listener = thread::Builder::new().spawn(move || listening.listen(&socket))?;
        Ok(Self {
            address,
            server,
            listener: Some(listener),
        })
    }

    /// Such as `http://127.0.0.1:40123`.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The model requests so far, in order of arrival.
    pub fn requests(&self) -> Vec<ModelRequest> {
        self.server.log().requests.clone()
    }

    /// What clients asked of it as a proxy, such as `CONNECT example.com:443`. It forwards nothing.
    pub fn refused(&self) -> Vec<String> {
        self.server.log().refused.clone()
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        self.server.stop.cancel();
        // Only a connection wakes a thread that waits in `accept`.
        if TcpStream::connect_timeout(&self.address, Duration::from_secs(1)).is_ok()
            && let Some(listener) = self.listener.take()
        {
            let _ = listener.join();
        }
    }
}

struct Server {
    script: Box<dyn Fn(&ModelRequest) -> ScriptedReply + Send + Sync>,
    log: Mutex<Log>,
    stop: Cancel,
}

#[derive(Default)]
struct Log {
    requests: Vec<ModelRequest>,
    refused: Vec<String>,
}

impl Server {
    fn log(&self) -> MutexGuard<'_, Log> {
        self.log.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn listen(self: Arc<Self>, socket: &TcpListener) {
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
            // Agents are stopped mid-request on purpose, so a broken connection is nothing to report.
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
                self.log()
                    .refused
                    .push(format!("{} {}", request.method, request.target));
                return Some(anthropic::error(403, "the stand-in forwards nothing"));
            }
            Route::CountTokens => {
                let tokens = estimate_tokens(request.body.len());
                // Bedrock and Gemini spell the key their own ways.
                let counts =
                    json!({ "input_tokens": tokens, "inputTokens": tokens, "totalTokens": tokens });
                return Some(Response::json(200, &counts));
            }
            // Codex falls back on plain HTTP at once for this status, and only after 7 s for any other.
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
                    said: Said::Text(text),
                },
            ));
        }
        let seen = ModelRequest {
            protocol,
            path: request.target,
            headers: request.headers,
            body,
            model,
        };
        let serial = {
            let mut log = self.log();
            log.requests.push(seen.clone());
            log.requests.len()
        };
        let mut reply = (self.script)(&seen);
        let said = loop {
            match reply {
                ScriptedReply::Text(text) => break Said::Text(text),
                ScriptedReply::Truncated(text) => break Said::Truncated(text),
                ScriptedReply::Tool { name, input } => {
                    break dialect::translate(vec![(name, input)], &seen);
                }
                ScriptedReply::Tools(calls) => break dialect::translate(calls, &seen),
                ScriptedReply::Error {
                    status,
                    message,
                    retry_after,
                } => {
                    return Some(Response {
                        retry_after,
                        ..refusal(protocol, status, &message)
                    });
                }
                ScriptedReply::After(delay, next) if self.stop.sleep(delay) => reply = *next,
                ScriptedReply::After(..) | ScriptedReply::Hangup => return None,
            }
        };
        Some(answer(
            protocol,
            streaming,
            &Turn {
                serial,
                model: seen.model,
                input_tokens,
                said,
            },
        ))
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

/// A model's turn, before it is put into a protocol.
struct Turn {
    /// Makes ids unique.
    serial: usize,
    model: String,
    input_tokens: usize,
    said: Said,
}

enum Said {
    Text(String),
    Truncated(String),
    Calls(Vec<(String, Value)>),
}

impl Turn {
    fn output_tokens(&self) -> usize {
        estimate_tokens(match &self.said {
            Said::Text(text) | Said::Truncated(text) => text.len(),
            Said::Calls(calls) => calls
                .iter()
                .map(|(name, input)| name.len() + input.to_string().len())
                .sum(),
        })
    }
}

/// About four bytes make a token.
fn estimate_tokens(bytes: usize) -> usize {
    bytes.div_ceil(4).max(1)
}
