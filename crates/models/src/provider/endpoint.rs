//! Posts JSON to one URL, and turns every way that can fail into a cause.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;
use skilltrial_core::text::{one_line, shorten};
use skilltrial_core::{Cancel, Cause, Code, Problem, Unmeasured};
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Uri};
use ureq::tls::{RootCerts, TlsConfig};

use super::Variables;
use super::proxy::proxy_for;
use crate::{ChatError, classify};

const MAX_REPLY_BYTES: u64 = 16 << 20;
const MAX_DETAIL_CHARS: usize = 500;
/// Shorter "keys" are placeholders for local servers, and hiding them would garble messages.
const MIN_SECRET_BYTES: usize = 8;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// Keeps a deadline within what a clock can hold.
const MAX_TIMEOUT: Duration = Duration::from_secs(24 * 60 * 60);

pub struct Endpoint {
    agent: ureq::Agent,
    url: Uri,
    headers: HeaderMap,
    secrets: Vec<String>,
}

struct Received {
    status: u16,
    retry_after: Option<Duration>,
    body: Vec<u8>,
}

impl Endpoint {
    /// `variable` is where the URL came from.
    pub fn new(url: &str, variable: &str, variables: Variables<'_>) -> Result<Self, Problem> {
        let url = (url.parse::<Uri>().ok())
            .filter(|url| matches!(url.scheme_str(), Some("http" | "https")))
            .ok_or_else(|| {
                Problem::error(Code::BadVariable, format!("{variable} is not a URL"))
                    .remedy("write the server's address, starting with http:// or https://")
            })?;
        #[allow(
            deprecated,
            reason = "ring has no post-quantum key exchange, but builds far faster than aws-lc"
        )]
        let crypto = rustls::crypto::ring::default_provider();
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(crypto))
            .build();
        let config = ureq::Agent::config_builder()
            .tls_config(tls)
            .proxy(proxy_for(&url, variables)?)
            .http_status_as_error(false)
            // Following a redirect would hand the key to whichever host it names.
            .max_redirects(0)
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .user_agent(concat!("skilltrial/", env!("CARGO_PKG_VERSION")))
            .build();
        Ok(Self {
            agent: config.new_agent(),
            url,
            headers: HeaderMap::new(),
            secrets: Vec::new(),
        })
    }

    /// Sends this header with every request. `variable` is where it came from.
    pub fn header(&mut self, name: &str, value: &str, variable: &str) -> Result<(), Problem> {
        let (Ok(name), Ok(value)) = (HeaderName::try_from(name), HeaderValue::try_from(value))
        else {
            return Err(Problem::error(
                Code::BadVariable,
                format!("{variable} cannot be sent as a header"),
            )
            .remedy("look for a line break or another stray character in it"));
        };
        self.headers.insert(name, value);
        Ok(())
    }

    /// Keeps this text out of errors, in which some servers repeat what they were sent.
    pub fn hide(&mut self, secret: &str) {
        if secret.len() >= MIN_SECRET_BYTES {
            self.secrets.push(secret.to_owned());
        }
    }

    pub fn post(
        &self,
        body: &Value,
        timeout: Duration,
        cancel: &Cancel,
    ) -> Result<Value, ChatError> {
        let Received {
            status,
            retry_after,
            body,
        } = self.exchange(body, timeout.min(MAX_TIMEOUT), cancel)?;
        let reply = match serde_json::from_slice(&body) {
            // Gemini's compatible API wraps an error in a list.
            Ok(Value::Array(list)) => list.into_iter().next().unwrap_or_default(),
            reply => reply.unwrap_or_default(),
        };
        let succeeded = (200..300).contains(&status);
        if succeeded && reply.is_object() && reply["error"].is_null() {
            return Ok(reply);
        }
        let message =
            error_message(&reply).unwrap_or_else(|| String::from_utf8_lossy(&body).into_owned());
        // Gateways that have already begun to answer put the real status in the body.
        let inner_status = reply["error"]["code"]
            .as_u64()
            .and_then(|code| u16::try_from(code).ok());
        let cause = classify(
            if succeeded {
                inner_status
            } else {
                Some(status)
            },
            &message,
        );
        Err(ChatError {
            retry_after,
            ..self.error(cause, &format!("HTTP {status}: {message}"))
        })
    }

    /// For a successful reply that is not what the protocol describes.
    pub fn unreadable(&self, reply: &Value) -> ChatError {
        self.error(
            Cause::Outage,
            &format!("the reply holds no message: {reply}"),
        )
    }

    /// A blocking request cannot be interrupted, so it runs on a thread that we can stop waiting
    /// for.
    fn exchange(
        &self,
        body: &Value,
        timeout: Duration,
        cancel: &Cancel,
    ) -> Result<Received, ChatError> {
        let interrupted = || ChatError {
            fault: Unmeasured::interrupted(),
            retry_after: None,
        };
        if cancel.is_cancelled() {
            return Err(interrupted());
        }
        let mut request = self.agent.post(&self.url).content_type("application/json");
        for (name, value) in &self.headers {
            request = request.header(name, value);
        }
        let request = request.config().timeout_global(Some(timeout)).build();
        let body = body.to_string();
        let started = Instant::now();
        let (sender, receiver) = mpsc::channel();
        thread::Builder::new()
            .spawn(move || drop(sender.send(request.send(body).and_then(receive))))
            .map_err(|error| self.error(Cause::Crashed, &error.to_string()))?;
        loop {
            return match receiver.recv_timeout(Cancel::POLL) {
                Ok(Ok(received)) => Ok(received),
                _ if cancel.is_cancelled() => Err(interrupted()),
                Ok(Err(ureq::Error::Timeout(ureq::Timeout::Global))) => Err(self.stalled(timeout)),
                _ if started.elapsed() >= timeout => Err(self.stalled(timeout)),
                Ok(Err(ureq::Error::BodyExceedsLimit(_))) => {
                    let message = format!("the reply is larger than {} MiB", MAX_REPLY_BYTES >> 20);
                    Err(self.error(Cause::RequestRejected, &message))
                }
                Ok(Err(error)) => Err(self.error(Cause::Outage, &error.to_string())),
                Err(RecvTimeoutError::Disconnected) => {
                    Err(self.error(Cause::Crashed, "the request was lost"))
                }
                Err(RecvTimeoutError::Timeout) => continue,
            };
        }
    }

    fn stalled(&self, timeout: Duration) -> ChatError {
        self.error(Cause::Stalled, &format!("no reply within {timeout:.0?}"))
    }

    fn error(&self, cause: Cause, message: &str) -> ChatError {
        let mut message = message.to_owned();
        for secret in &self.secrets {
            message = message.replace(secret, "[hidden]");
        }
        let host = self.url.host().unwrap_or_default();
        let detail = format!("{host}: {}", shorten(&one_line(&message), MAX_DETAIL_CHARS));
        ChatError {
            fault: Unmeasured::new(cause, detail),
            retry_after: None,
        }
    }
}

fn receive(mut response: ureq::http::Response<ureq::Body>) -> Result<Received, ureq::Error> {
    let seconds = response
        .headers()
        .get("retry-after")
        .and_then(|value| value.to_str().ok()?.parse().ok());
    Ok(Received {
        status: response.status().as_u16(),
        retry_after: seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()),
        body: response
            .body_mut()
            .with_config()
            .limit(MAX_REPLY_BYTES)
            .read_to_vec()?,
    })
}

/// The error's text, then its code or type.
fn error_message(reply: &Value) -> Option<String> {
    let error = &reply["error"];
    let message = [
        &error["message"],
        error,
        &reply["message"],
        &reply["detail"],
    ]
    .into_iter()
    .find_map(Value::as_str)?;
    Some(match error["code"].as_str().or(error["type"].as_str()) {
        Some(kind) => format!("{message} ({kind})"),
        None => message.to_owned(),
    })
}
