//! The agent's way out of its container to its model.
//!
//! It leads to a provider or a stand-in on the host's loopback and, from a container without a
//! network, to a provider elsewhere. Nothing else gets through.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::os::unix::net::UnixStream;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use url::{Position, Url};

use super::address::ServerAddress;
use super::protocol::ExecSpec;
use crate::sandbox::Actor;
use crate::sandbox::network::{NO_PROXY_VARIABLES, PROXY_VARIABLES};

/// Where an agent in a container without a network finds our proxy.
const PROXY_PORT: u16 = 38128;
const MAX_HEAD_BYTES: usize = 64 << 10;
const MAX_HEADERS: usize = 256;
const REFUSAL: &[u8] = b"HTTP/1.1 403 This container has no network\r\ncontent-length: 0\r\n\r\n";

/// Serves the connections that one command in the container makes to the host.
#[derive(Default)]
pub(super) struct Relay {
    /// The addresses that the command was given.
    named: Vec<ServerAddress>,
    offers_proxy: bool,
    /// The user's own proxy, which ours then goes through.
    upstream: Option<ServerAddress>,
}

impl Relay {
    /// Finds the command's addresses, and points `env` at our proxy if that is the only way out.
    pub fn new(spec: &ExecSpec, argv: &[String], env: &mut BTreeMap<String, String>) -> Self {
        let is_agent = spec.actor == Actor::Agent;
        let mut relay = Self::default();
        if spec.is_offline {
            let proxies = PROXY_VARIABLES.map(|name| env.remove(name).unwrap_or_default());
            if !is_agent {
                return relay;
            }
            let mut addresses = proxies.iter().flat_map(|url| ServerAddress::all_in(url));
            relay.upstream = addresses.next();
            relay.offers_proxy = true;
        }
        for (name, value) in env.iter() {
            if !spec.suite_variables.contains(name) {
                relay.named.extend(ServerAddress::all_in(value));
            }
        }
        for argument in argv {
            // Any other argument may be the prompt or a script, whose addresses stay closed.
            if is_agent && argument.contains("base_url=") {
                relay.named.extend(ServerAddress::all_in(argument));
            }
        }
        if relay.offers_proxy {
            for name in PROXY_VARIABLES {
                env.insert(name.into(), format!("http://127.0.0.1:{PROXY_PORT}"));
            }
            for name in NO_PROXY_VARIABLES {
                env.insert(name.into(), "127.0.0.1,localhost,::1".into());
            }
        }
        relay
    }

    /// The loopback ports on which the container must listen.
    pub fn ports(&self) -> Vec<u16> {
        let mut ports: Vec<u16> = self.on_localhost().map(|address| address.port).collect();
        if self.offers_proxy {
            ports.push(PROXY_PORT);
        }
        ports
    }

    /// Serves one connection. It starts with the port on which it arrived in the container.
    pub fn serve(&self, mut client: UnixStream) -> io::Result<()> {
        let mut port = [0; 2];
        client.read_exact(&mut port)?;
        let port = u16::from_be_bytes(port);
        match self.on_localhost().find(|address| address.port == port) {
            Some(address) => join(client, address.connect()?),
            None if self.offers_proxy => self.proxy(client),
            None => Ok(()),
        }
    }

    fn on_localhost(&self) -> impl Iterator<Item = &ServerAddress> {
        self.named.iter().filter(|address| address.is_localhost())
    }

    fn proxy(&self, mut client: UnixStream) -> io::Result<()> {
        let request = match ProxyRequest::parse(&read_head(&mut client)?) {
            Some(request) if self.allows(&request.server) => request,
            _ => return client.write_all(REFUSAL),
        };
        let upstream = if request.server.is_loopback() {
            None
        } else {
            self.upstream.as_ref()
        };
        let mut next_hop = upstream.unwrap_or(&request.server).connect()?;
        if request.is_tunnel() && upstream.is_none() {
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        } else {
            next_hop.write_all(&request.forwarded_head(upstream))?;
        }
        join(client, next_hop)
    }

    fn allows(&self, server: &ServerAddress) -> bool {
        let is_same =
            |named: &ServerAddress| named.host == server.host && named.port == server.port;
        server.is_provider() || self.named.iter().any(is_same)
    }
}

/// The head of a request to our proxy.
struct ProxyRequest {
    method: String,
    url: Url,
    server: ServerAddress,
    /// The 1 of `HTTP/1.1`, or the 0 of `HTTP/1.0`.
    minor_version: u8,
    /// The header lines, each with its line end.
    headers: Vec<u8>,
}

impl ProxyRequest {
    fn parse(head: &[u8]) -> Option<Self> {
        let mut slots = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut parsed = httparse::Request::new(&mut slots);
        if parsed.parse(head).ok()?.is_partial() {
            return None;
        }
        let url = match (parsed.method?, parsed.path?) {
            ("CONNECT", authority) => Url::parse(&format!("https://{authority}")).ok()?,
            (_, url) => Url::parse(url).ok()?,
        };
        let mut headers = Vec::new();
        for header in parsed.headers.iter() {
            headers.extend([header.name.as_bytes(), b": ", header.value, b"\r\n"].concat());
        }
        Some(Self {
            method: parsed.method?.to_owned(),
            server: ServerAddress::of(&url)?,
            url,
            minor_version: parsed.version?,
            headers,
        })
    }

    fn is_tunnel(&self) -> bool {
        self.method == "CONNECT"
    }

    /// The head to send to the user's proxy or, without one, to the server. Its target is written
    /// from the parsed URL, so the next hop cannot read another host into it than we allowed.
    fn forwarded_head(&self, upstream: Option<&ServerAddress>) -> Vec<u8> {
        let target = if self.is_tunnel() {
            let host = &self.url[Position::BeforeHost..Position::AfterHost];
            format!("{host}:{}", self.server.port)
        } else if upstream.is_some() {
            self.url[..Position::AfterQuery].to_owned()
        } else {
            self.url[Position::BeforePath..Position::AfterQuery].to_owned()
        };
        let mut head = format!("{} {target} HTTP/1.{}\r\n", self.method, self.minor_version);
        if let Some(login) = upstream.and_then(|proxy| proxy.login.as_ref()) {
            head += &format!("Proxy-Authorization: Basic {}\r\n", STANDARD.encode(login));
        }
        if !self.is_tunnel() {
            // A connection carries only one request, since a second could name another host.
            head += "Connection: close\r\n";
        }
        [head.as_bytes(), &self.headers, b"\r\n"].concat()
    }
}

/// Reads one byte at a time, so that whatever follows the head stays in the socket.
fn read_head(client: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") && head.len() < MAX_HEAD_BYTES {
        let mut byte = [0];
        client.read_exact(&mut byte)?;
        head.extend(byte);
    }
    Ok(head)
}

/// Copies both ways until both have ended.
pub(super) fn join(socket: UnixStream, network: TcpStream) -> io::Result<()> {
    network.set_nodelay(true)?;
    std::thread::scope(|scope| {
        std::thread::Builder::new().spawn_scoped(scope, || {
            _ = io::copy(&mut &socket, &mut &network);
            _ = network.shutdown(Shutdown::Write);
        })?;
        _ = io::copy(&mut &network, &mut &socket);
        socket.shutdown(Shutdown::Write)
    })
}

/// These tests only parse and decide. They open no connection.
#[cfg(test)]
mod tests {
    use super::{ProxyRequest, Relay, ServerAddress};

    fn address(url: &str) -> ServerAddress {
        ServerAddress::all_in(url).next().unwrap()
    }

    fn forwarded(head: &str, upstream: Option<&str>) -> String {
        let request = ProxyRequest::parse(head.as_bytes()).unwrap();
        String::from_utf8(request.forwarded_head(upstream.map(address).as_ref())).unwrap()
    }

    #[test]
    fn only_providers_and_named_addresses_are_let_out() {
        let text = r#"{"baseURL":"https://me:pw@Gateway.example:8443/v1"} http://[::1]:9/"#;
        let relay = Relay {
            named: ServerAddress::all_in(text).collect(),
            ..Relay::default()
        };
        let allows = |url| relay.allows(&address(url));
        let allowed = [
            "https://api.anthropic.com",
            "https://gateway.example:8443",
            "https://bedrock-runtime.us-east-1.amazonaws.com",
        ];
        assert!(allowed.into_iter().all(allows));
        let refused = [
            "https://gateway.example",
            "https://api.anthropic.com.example",
            "http://api.openai.com",
            "https://s3.us-east-1.amazonaws.com",
        ];
        assert!(!refused.into_iter().any(allows));
        assert_eq!(relay.ports(), [9]);
    }

    #[test]
    fn a_server_gets_the_path_and_a_proxy_the_whole_url() {
        let head = "POST http://gateway.example:81/v1?a=b HTTP/1.1\r\nHost: g\r\n\r\n";
        let rest = "HTTP/1.1\r\nConnection: close\r\nHost: g\r\n\r\n";
        assert_eq!(forwarded(head, None), format!("POST /v1?a=b {rest}"));
        assert_eq!(
            forwarded(head, Some("http://proxy.example")),
            format!("POST http://gateway.example:81/v1?a=b {rest}")
        );
    }

    #[test]
    fn the_login_of_the_users_proxy_is_decoded() {
        let head = "CONNECT gateway.example:443 HTTP/1.1\r\n\r\n";
        assert_eq!(
            forwarded(head, Some("http://me:p%40ss@proxy.example:3128")),
            // This is `me:p@ss` in Base64.
            "CONNECT gateway.example:443 HTTP/1.1\r\n\
             Proxy-Authorization: Basic bWU6cEBzcw==\r\n\r\n"
        );
    }

    #[test]
    fn a_request_that_names_no_web_server_is_not_understood() {
        for head in [
            "\r\n\r\n",
            "GET /v1 HTTP/1.1\r\n\r\n",
            "GET ftp://gateway.example/ HTTP/1.1\r\n\r\n",
            "CONNECT gateway.example:99999 HTTP/1.1\r\n\r\n",
            "GET http://gateway.example/ HTTP/1.1\r\nHost: cut sho",
        ] {
            assert!(ProxyRequest::parse(head.as_bytes()).is_none(), "{head}");
        }
    }
}
