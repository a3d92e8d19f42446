//! The agent's way out of its container to its model: to a provider or stand-in on the host's loopback, and,
//! from a container without a network, to a provider elsewhere. Nothing else gets through.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::os::unix::net::UnixStream;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::enter::ExecSpec;
use crate::sandbox::Actor;

/// Where an agent in a container without a network finds our proxy.
const PROXY_PORT: u16 = 38128;
const PROXY_VARIABLES: [&str; 6] = [
    "HTTPS_PROXY",
    "https_proxy",
    "HTTP_PROXY",
    "http_proxy",
    "ALL_PROXY",
    "all_proxy",
];
const MAX_HEAD: usize = 64 << 10;

#[derive(Clone, Debug, PartialEq)]
struct Address {
    host: String,
    port: u16,
    /// `user:password`
    login: Option<String>,
}

#[derive(Default)]
pub(super) struct Routes {
    /// The addresses that the command was given.
    named: Vec<Address>,
    offers_proxy: bool,
    /// The user's own proxy, which ours then goes through.
    upstream: Option<Address>,
}

impl Routes {
    /// Points `env` at our proxy where that is the only way out.
    pub fn new(way: &ExecSpec, argv: &[String], env: &mut BTreeMap<String, String>) -> Self {
        let mut routes = Self::default();
        if way.is_offline {
            let proxies =
                Vec::from_iter(PROXY_VARIABLES.iter().filter_map(|name| env.remove(*name)));
            if way.actor != Actor::Agent {
                return routes;
            }
            routes.upstream = proxies.iter().find_map(|proxy| addresses(proxy).next());
            routes.offers_proxy = true;
        }
        let variables = env
            .iter()
            .filter(|(name, _)| !way.named_variables.contains(name))
            .map(|(_, value)| value);
        // Other arguments may be the prompt or a script, whose addresses are not ours to open.
        let settings = argv
            .iter()
            .filter(|it| way.actor == Actor::Agent && it.contains("base_url="));
        routes.named = variables
            .chain(settings)
            .flat_map(|text| addresses(text))
            .collect();
        if routes.offers_proxy {
            env.extend(
                PROXY_VARIABLES.map(|name| (name.into(), format!("http://127.0.0.1:{PROXY_PORT}"))),
            );
            env.extend(
                ["NO_PROXY", "no_proxy"]
                    .map(|name| (name.into(), "127.0.0.1,localhost,::1".into())),
            );
        }
        routes
    }

    pub fn ports(&self) -> Vec<u16> {
        let local = self
            .named
            .iter()
            .filter(|it| it.is_local())
            .map(|it| it.port);
        local
            .chain(self.offers_proxy.then_some(PROXY_PORT))
            .collect()
    }

    pub fn serve(&self, mut client: UnixStream) -> io::Result<()> {
        let mut port = [0; 2];
        client.read_exact(&mut port)?;
        let port = u16::from_be_bytes(port);
        match self
            .named
            .iter()
            .find(|it| it.is_local() && it.port == port)
        {
            Some(address) => join(client, address.connect()?),
            None if self.offers_proxy => self.proxy(client),
            None => Ok(()),
        }
    }

    fn proxy(&self, mut client: UnixStream) -> io::Result<()> {
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") && head.len() < MAX_HEAD {
            let mut byte = [0];
            client.read_exact(&mut byte)?;
            head.extend(byte);
        }
        let head = String::from_utf8_lossy(&head);
        let (request, headers) = head.split_once("\r\n").unwrap_or_default();
        let is_tunnel = request.starts_with("CONNECT ");
        let target = request.split(' ').nth(1).unwrap_or_default();
        let target = addresses(&if is_tunnel {
            format!("https://{target}")
        } else {
            target.to_owned()
        })
        .next();
        let Some(target) = target.filter(|target| self.allows(target)) else {
            return client.write_all(
                b"HTTP/1.1 403 This container has no network\r\ncontent-length: 0\r\n\r\n",
            );
        };
        let upstream = self.upstream.as_ref().filter(|_| !target.is_loopback());
        let mut server = upstream.unwrap_or(&target).connect()?;
        if is_tunnel && upstream.is_none() {
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        } else {
            let login = upstream.and_then(|proxy| proxy.login.as_ref());
            let login = login
                .map(|login| format!("Proxy-Authorization: Basic {}\r\n", STANDARD.encode(login)));
            let to_server = request.split_once("http://").filter(|_| upstream.is_none());
            let to_server = to_server
                .and_then(|(method, rest)| Some(format!("{method}/{}", rest.split_once('/')?.1)));
            let request = to_server.as_deref().unwrap_or(request);
            // One request a connection, since a second could name another host.
            let once = if is_tunnel {
                ""
            } else {
                "Connection: close\r\n"
            };
            write!(
                server,
                "{request}\r\n{}{once}{headers}",
                login.unwrap_or_default()
            )?;
        }
        join(client, server)
    }

    fn allows(&self, target: &Address) -> bool {
        let is_provider = match target.host.split('.').collect::<Vec<_>>()[..] {
            ["api", "anthropic" | "openai", "com"]
            | ["bedrock" | "bedrock-runtime", _, "amazonaws", "com"] => true,
            [service, "googleapis", "com"] => {
                service == "generativelanguage" || service.ends_with("aiplatform")
            }
            _ => false,
        };
        (is_provider && target.port == 443)
            || self
                .named
                .iter()
                .any(|named| named.host == target.host && named.port == target.port)
    }
}

impl Address {
    fn is_local(&self) -> bool {
        ["127.0.0.1", "localhost", "::1"].contains(&self.host.as_str())
    }

    fn is_loopback(&self) -> bool {
        self.is_local()
            || self
                .host
                .parse::<std::net::IpAddr>()
                .is_ok_and(|ip| ip.is_loopback())
    }

    fn connect(&self) -> io::Result<TcpStream> {
        TcpStream::connect((self.host.as_str(), self.port))
    }
}

/// Every `http` or `https` address in a text.
fn addresses(text: &str) -> impl Iterator<Item = Address> {
    text.match_indices("://").filter_map(|(at, _)| {
        let (before, after) = (text.get(..at)?, text.get(at + 3..)?);
        let usual_port = [("https", 443), ("http", 80)]
            .into_iter()
            .find(|(scheme, _)| before.ends_with(scheme))?
            .1;
        let authority = after
            .split(|letter: char| "/?#\"',".contains(letter) || letter.is_whitespace())
            .next()?;
        let (login, place) = authority
            .rsplit_once('@')
            .map_or((None, authority), |(login, place)| (Some(login), place));
        let with_port = place
            .rsplit_once(':')
            .and_then(|(host, port)| Some((host, port.parse().ok()?)));
        let (host, port) = with_port.unwrap_or((place, usual_port));
        Some(Address {
            host: host.trim_matches(['[', ']']).to_lowercase(),
            port,
            login: login.map(String::from),
        })
    })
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

#[cfg(test)]
mod tests {
    use super::{Routes, addresses};

    #[test]
    fn only_providers_and_named_addresses_are_let_out() {
        let named =
            addresses(r#"{"baseURL":"https://me:pw@Gateway.example:8443/v1"} http://[::1]:9/"#)
                .collect();
        let routes = Routes {
            named,
            ..Routes::default()
        };
        let allows = |url| routes.allows(&addresses(url).next().unwrap());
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
        assert_eq!(routes.ports(), [9]);
    }
}
