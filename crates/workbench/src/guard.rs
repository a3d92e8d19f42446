//! Who may ask. The workbench edits files and spends money, so no other site or user must reach it.

use std::io::{self, Read};

use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

/// A second line of defence: even markup that slipped through could run nothing and load nothing.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; \
    frame-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
const HEADERS: [(&str, &str); 5] = [
    ("content-security-policy", POLICY),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

#[derive(Clone)]
pub struct Token {
    pub secret: String,
    pub port: u16,
}

impl Token {
    pub fn new(port: u16) -> io::Result<Self> {
        let mut bytes = [0; 16];
        fs_err::File::open("/dev/urandom")?.read_exact(&mut bytes)?;
        Ok(Self {
            secret: format!("{:032x}", u128::from_le_bytes(bytes)),
            port,
        })
    }

    /// Hashes compare in constant time.
    fn is(&self, given: &str) -> bool {
        blake3::hash(given.as_bytes()) == blake3::hash(self.secret.as_bytes())
    }

    /// Cookies are shared by all ports, so each workbench names its own.
    fn cookie_start(&self) -> String {
        format!("skilltrial-{}=", self.port)
    }
}

#[derive(PartialEq)]
enum Proof {
    Address,
    Bearer,
    Cookie,
}

pub async fn guard(State(token): State<Token>, request: Request, next: Next) -> Response {
    let proof = admit(&token, &request);
    let mut response = match proof {
        Ok(_) => next.run(request).await,
        Err(refusal) => refusal.into_response(),
    };
    let cookie = format!(
        "{}{}; HttpOnly; SameSite=Strict; Path=/",
        token.cookie_start(),
        token.secret
    );
    if let (Ok(Proof::Address), Ok(cookie)) = (proof, HeaderValue::try_from(cookie)) {
        response.headers_mut().insert(header::SET_COOKIE, cookie);
    }
    for (name, value) in HEADERS {
        response
            .headers_mut()
            .entry(name)
            .or_insert(HeaderValue::from_static(value));
    }
    response
}

fn admit(token: &Token, request: &Request) -> Result<Proof, (StatusCode, &'static str)> {
    let header = |name: &str| {
        request
            .headers()
            .get(name)
            .map(|value| value.to_str().unwrap_or_default())
    };
    // Any port, since a tunnel may change it. Another name means that someone's DNS points here.
    let host = header("host").unwrap_or_default();
    if !matches!(
        host.rsplit_once(':').map_or(host, |(name, _)| name),
        "127.0.0.1" | "localhost"
    ) {
        return Err((
            StatusCode::FORBIDDEN,
            "The workbench answers only to 127.0.0.1 and localhost.",
        ));
    }
    let foreign = (
        StatusCode::FORBIDDEN,
        "The workbench takes no request from another site.",
    );
    if header("origin").is_some_and(|origin| origin.strip_prefix("http://") != Some(host)) {
        return Err(foreign);
    }
    let is_reading = matches!(*request.method(), Method::GET | Method::HEAD);
    let mut query = request.uri().query().unwrap_or_default().split('&');
    if is_reading
        && query.any(|pair| {
            pair.strip_prefix("token=")
                .is_some_and(|given| token.is(given))
        })
    {
        return Ok(Proof::Address);
    }
    if header("authorization")
        .and_then(|value| value.strip_prefix("Bearer "))
        .is_some_and(|given| token.is(given))
    {
        return Ok(Proof::Bearer);
    }
    let mut cookies = header("cookie").unwrap_or_default().split(';');
    if !cookies.any(|cookie| {
        cookie
            .trim()
            .strip_prefix(&token.cookie_start())
            .is_some_and(|given| token.is(given))
    }) {
        return Err((
            StatusCode::UNAUTHORIZED,
            "Open the address that `skilltrial serve` printed, with its token.",
        ));
    }
    // A page on another port of this machine is sent the cookie too.
    let is_own = header("sec-fetch-site").is_none_or(|site| matches!(site, "same-origin" | "none"));
    if is_own && (is_reading || header("origin").is_some()) {
        Ok(Proof::Cookie)
    } else {
        Err(foreign)
    }
}
