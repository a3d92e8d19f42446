//! A scripted model server on loopback that speaks the providers' wire protocols.

mod anthropic;
mod bedrock;
mod dialect;
mod gemini;
mod http;
mod login;
mod model_request;
mod openai;
mod responses;
mod route;
mod server;
mod turn;

use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use serde_json::Value;
use skilltrial_core::Cancel;

pub use crate::listing::{parse_listing, render_listing};
pub use crate::protocol::Protocol;
pub use login::chatgpt_token;
pub use model_request::ModelRequest;
use server::Server;

/// Serves until it is dropped.
pub struct StandIn {
    address: SocketAddr,
    server: Arc<Server>,
    listener: Option<JoinHandle<()>>,
}

/// What the scripted model does with one request. `Skill`, `Read`, `Write`, `Bash` and
/// `StructuredOutput` stand for whatever the agent offers in their place.
#[derive(Clone, Debug, PartialEq)]
pub enum ScriptedReply {
    Text(String),
    /// Text that ends at the output limit.
    Truncated(String),
    /// Text that the provider's filter stopped, in a successful response.
    Refused(String),
    /// The whole body of a successful response, for parts that the other replies lack.
    Body(Value),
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
    /// A reply with more headers, each a name and a value.
    WithHeaders(Vec<(String, String)>, Box<ScriptedReply>),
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
            log: Default::default(),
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
        self.server.log.lock().requests.clone()
    }

    /// The refresh tokens that were sent to `/oauth/token`, in order. Each works only once.
    pub fn refreshes(&self) -> Vec<String> {
        self.server.log.lock().refreshes.clone()
    }

    /// What clients asked of it as a proxy, such as `CONNECT example.com:443`. It forwards nothing.
    pub fn refused(&self) -> Vec<String> {
        self.server.log.lock().refused.clone()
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
