//! The network addresses that a command's variables and requests name.

use std::io;
use std::net::{IpAddr, TcpStream};

use percent_encoding::percent_decode_str;
use url::{Host, Url};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct ServerAddress {
    /// A name in lower case, or an IP address without brackets.
    pub host: String,
    pub port: u16,
    /// The URL's `user:password`, decoded.
    pub login: Option<Vec<u8>>,
}

impl ServerAddress {
    /// The server of an `http` or `https` URL.
    pub fn of(url: &Url) -> Option<Self> {
        if !matches!(url.scheme(), "http" | "https") {
            return None;
        }
        let host = match url.host()? {
            Host::Ipv6(address) => address.to_string(),
            other => other.to_string(),
        };
        let login = match (url.username(), url.password()) {
            ("", None) => None,
            (user, password) => {
                let written = format!("{user}:{}", password.unwrap_or_default());
                Some(percent_decode_str(&written).collect())
            }
        };
        Some(Self {
            host,
            port: url.port_or_known_default()?,
            login,
        })
    }

    /// The server of every `http` or `https` URL in a text, such as a JSON document or a list.
    pub fn all_in(text: &str) -> impl Iterator<Item = Self> {
        let ends_url = |sign: char| sign.is_whitespace() || "\"',".contains(sign);
        text.match_indices("http").filter_map(move |(start, _)| {
            let rest = &text[start..];
            if !rest.starts_with("http://") && !rest.starts_with("https://") {
                return None;
            }
            Self::of(&Url::parse(rest.split(ends_url).next()?).ok()?)
        })
    }

    /// Whether a connection to it, made in the container, arrives where `inside` listens.
    pub fn is_localhost(&self) -> bool {
        ["127.0.0.1", "localhost", "::1"].contains(&self.host.as_str())
    }

    pub fn is_loopback(&self) -> bool {
        self.is_localhost() || self.host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    }

    /// Whether it is a model provider's own API.
    pub fn is_provider(&self) -> bool {
        let labels: Vec<&str> = self.host.split('.').collect();
        let is_providers_host = match labels[..] {
            ["api", "anthropic" | "openai", "com"]
            | ["bedrock" | "bedrock-runtime", _, "amazonaws", "com"] => true,
            [service, "googleapis", "com"] => {
                service == "generativelanguage" || service.ends_with("aiplatform")
            }
            _ => false,
        };
        is_providers_host && self.port == 443
    }

    pub fn connect(&self) -> io::Result<TcpStream> {
        TcpStream::connect((self.host.as_str(), self.port))
    }
}
