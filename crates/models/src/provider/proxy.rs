//! Which proxy, if any, a request goes through.

use std::net::IpAddr;

use skilltrial_core::{Code, Problem};
use ureq::http::Uri;
use ureq::{Proxy, ProxyProtocol};

use super::Variables;

pub fn proxy_for(url: &Uri, variables: Variables<'_>) -> Result<Option<Proxy>, Problem> {
    let secure = url.scheme_str() == Some("https");
    let host = url
        .host()
        .unwrap_or_default()
        .trim_matches(['[', ']'])
        .to_ascii_lowercase();
    let port = url.port_u16().unwrap_or(if secure { 443 } else { 80 });
    let exempt = variables
        .first(&["no_proxy", "NO_PROXY"])
        .map_or("", |(_, list)| list);
    if is_loopback(&host)
        || exempt
            .split([',', ' '])
            .any(|entry| covers(entry, &host, port))
    {
        return Ok(None);
    }
    let own = if secure {
        ["https_proxy", "HTTPS_PROXY"]
    } else {
        ["http_proxy", "HTTP_PROXY"]
    };
    let Some((name, value)) = variables
        .first(&own)
        .or(variables.first(&["all_proxy", "ALL_PROXY"]))
    else {
        return Ok(None);
    };
    match Proxy::new(value) {
        Ok(proxy) if matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https) => {
            Ok(Some(proxy))
        }
        // The value may hold a password, so it is not repeated.
        _ => Err(Problem::error(
            Code::BadVariable,
            format!("{name} is not the URL of an HTTP proxy"),
        )
        .remedy("write it as http://HOST:PORT; SOCKS proxies are not supported")),
    }
}

fn is_loopback(host: &str) -> bool {
    let address = host.parse::<IpAddr>();
    covers("localhost", host, 0)
        || address.is_ok_and(|address| address.is_loopback() || address.is_unspecified())
}

/// A `NO_PROXY` entry covers a host and its subdomains, on one port if it names one.
fn covers(entry: &str, host: &str, port: u16) -> bool {
    let domain = entry.strip_suffix(&format!(":{port}")).unwrap_or(entry);
    let domain = domain.trim_start_matches(['*', '.']).to_ascii_lowercase();
    entry == "*"
        || (!domain.is_empty() && (host == domain || host.ends_with(&format!(".{domain}"))))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn loopback_and_exempt_hosts_go_direct() {
        let variables = BTreeMap::from(
            [
                ("HTTPS_PROXY", "http://proxy.test:3128"),
                ("NO_PROXY", ".inside.test, one.test:8443"),
            ]
            .map(|(name, value)| (name.to_owned(), value.to_owned())),
        );
        let proxied = |url: &str| {
            proxy_for(&url.parse().unwrap(), Variables(&variables))
                .unwrap()
                .is_some()
        };
        for url in [
            "https://api.test",
            "https://notinside.test",
            "https://one.test",
        ] {
            assert!(proxied(url), "{url}");
        }
        for url in [
            "https://localhost",
            "https://[::1]:9",
            "https://a.inside.test",
            "https://one.test:8443",
        ] {
            assert!(!proxied(url), "{url}");
        }
        assert!(!proxied("http://api.test"));
    }
}
